"""Spectra of one sample size from sites with missing calls or no known ancestral allele."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from sweepcore._core import stats
from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.statistics.jobs import Job, are_snps, compute_spectra, snp_indices

SURVEYED_SNPS = 2000
_SHARE_WITH_FEWER_CALLS = 0.05
_UNIT_WEIGHT = 2**32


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


def usual_sample_size(haplotypes: Haplotypes) -> int:
    """The number of calls that 95% of the SNPs reach."""
    if haplotypes._packed.complete:
        return haplotypes.shape[1]
    ones, called = stats.allele_counts(haplotypes._packed)
    return _reached_by_most(called[are_snps(ones, called)], haplotypes.shape[1])


def surveyed_sample_size(jobs: Sequence[Job]) -> int:
    """`usual_sample_size` for a stream, of which only the first SNPs from its first window on are
    at hand."""
    count = jobs[0].haplotypes.shape[1]
    if all(job.haplotypes._packed.complete for job in jobs):
        return count
    found: list[int] = []
    for haplotypes, start in _by_haplotypes(jobs):
        ones, called = stats.allele_counts(haplotypes._packed)
        surveyed = are_snps(ones, called) & (haplotypes.positions >= start)
        found += called[surveyed][:SURVEYED_SNPS].tolist()
        if len(found) >= SURVEYED_SNPS:
            break
    return _reached_by_most(np.array(found[:SURVEYED_SNPS]), count)


def whole_spectra(
    jobs: Sequence[Job], *, sample_size: int, folded: bool, threads: int | None
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each window's spectrum, scaled up for the SNPs that could not enter it, and whether those
    are the majority. Then it is NaN, as it is for a window with no accessible base."""
    spectra = compute_spectra(jobs, sample_size=sample_size, folded=folded, threads=threads)
    packed = [job.haplotypes._packed for job in jobs]
    if all(each.complete and (folded or each.polarised().all()) for each in packed):
        return spectra, np.zeros(len(spectra), bool)
    total, entered = _snp_weights(jobs, sample_size, folded)
    too_few = 2 * entered < total
    spectra *= np.divide(total, entered, out=np.ones(len(total)), where=entered > 0)[:, None]
    spectra[too_few] = np.nan
    return spectra, too_few


def _snp_weights(jobs: Sequence[Job], sample_size: int, folded: bool) -> list[NDArray[np.int64]]:
    """For each window, that of all its SNPs and of those that enter the spectrum.

    SNPs weigh as in Watterson's θ, since fewer calls reveal fewer of them. Whole numbers keep a
    window's sums free of rounding by the sites before it.
    """
    packed = [job.haplotypes._packed for job in jobs]
    ones, called = map(np.concatenate, zip(*map(stats.allele_counts, packed), strict=True))
    enters = np.concatenate([each.polarised() | folded for each in packed]) & (
        called >= sample_size
    )
    tree_lengths = np.append([np.inf] * 2, np.cumsum(1 / np.arange(1, packed[0].haplotype_count)))
    weights = are_snps(ones, called) * (_UNIT_WEIGHT / tree_lengths).astype(np.int64)[called]
    before = accumulate((each.site_count for each in packed[:-1]), initial=0)
    sites = np.concatenate([job.site_ranges() + n for job, n in zip(jobs, before, strict=True)])
    return [
        np.diff(np.append(0, np.cumsum(each))[sites])[:, 0] for each in (weights, weights * enters)
    ]


def _reached_by_most(calls: NDArray[np.uint32], haplotypes: int) -> int:
    if not calls.size:
        return haplotypes
    return int(np.quantile(calls, _SHARE_WITH_FEWER_CALLS, method="lower"))


def _by_haplotypes(jobs: Sequence[Job]) -> Iterator[tuple[Haplotypes, float]]:
    for index, job in enumerate(jobs):
        if index == 0 or job.haplotypes is not jobs[index - 1].haplotypes:
            yield job.haplotypes, job.windows[:, 0].min(initial=math.inf)
