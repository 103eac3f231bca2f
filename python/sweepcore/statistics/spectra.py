"""Which spectrum a sample gets: of how many calls, and whether folded."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sweepcore._core import stats
from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.statistics.jobs import Job, are_snps, snp_indices

SURVEYED_SNPS = 2000
_SHARE_WITH_FEWER_CALLS = 0.05


def enough_polarised(polarised: float, snps: float) -> bool:
    """Whether the SNPs with an ancestral allele may stand for all."""
    return bool(2 * polarised >= snps)


def is_polarised(haplotypes: Haplotypes) -> bool:
    if not haplotypes._packed.any_polarised:
        return False
    if (known := haplotypes.polarised).all():
        return True
    snps = snp_indices(haplotypes)
    return enough_polarised(int(known[snps].sum()), len(snps))


def must_fold(folded: bool | None, *, polarised: bool) -> bool:
    """`folded` is the user's wish, if any."""
    if folded is False and not polarised:
        raise InputError("an unfolded spectrum needs ancestral alleles, and most SNPs have none")
    return bool(folded) or not polarised


def usual_sample_size(jobs: Sequence[Job]) -> int:
    """The number of calls that 95% of the first SNPs reach, from the first window on."""
    if all(job.haplotypes._packed.complete for job in jobs):
        return jobs[0].haplotypes.shape[1]
    found: list[int] = []
    for haplotypes, start in _by_haplotypes(jobs):
        ones, called = stats.allele_counts(haplotypes._packed)
        surveyed = are_snps(ones, called) & (haplotypes.positions >= start)
        found += called[surveyed][:SURVEYED_SNPS].tolist()
        if len(found) >= SURVEYED_SNPS:
            break
    if not found:
        return jobs[0].haplotypes.shape[1]
    return int(np.quantile(found[:SURVEYED_SNPS], _SHARE_WITH_FEWER_CALLS, method="lower"))


def _by_haplotypes(jobs: Sequence[Job]) -> Iterator[tuple[Haplotypes, float]]:
    for index, job in enumerate(jobs):
        if index == 0 or job.haplotypes is not jobs[index - 1].haplotypes:
            yield job.haplotypes, job.windows[:, 0].min(initial=math.inf)
