"""Spectra of one sample size from sites with missing calls or no known ancestral allele."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from sweepcore._core import stats
from sweepcore.haplotypes import Haplotypes
from sweepcore.statistics.jobs import Job, are_snps, compute_spectra
from sweepcore.statistics.spectra import SURVEYED_SNPS
from sweepcore.statistics.streaming import Cursor
from sweepcore.theta.moments import Classes, Floats

_LEAST_SHARE = 0.5


class Surveying:
    """Holds a contig's first windows back until `usual_sample_size` has its SNPs, so that the
    result does not depend on where the reader ends its chunks."""

    def __init__(self, new_cursor: Callable[[str], Cursor], contig: str) -> None:
        self._cursor, self._waiting = new_cursor(contig), True

    @property
    def needed_from(self) -> float:
        return self._cursor.needed_from

    def take(self, haplotypes: Haplotypes, settled: float) -> Iterator[Job]:
        if self._waiting and settled < math.inf:
            earliest = stats.snp_before(haplotypes._packed, math.inf, SURVEYED_SNPS)
            if earliest is None or earliest < self.needed_from:
                return
        self._waiting = False
        yield from self._cursor.take(haplotypes, settled)


def whole_spectra(
    jobs: Sequence[Job], classes: Classes, threads: int | None
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each window's spectrum, scaled up for the SNPs that could not enter it, and whether most
    of them did. A gap's is zero."""
    spectra = compute_spectra(jobs, sample_size=classes.n, folded=classes.folded, threads=threads)
    shares = _shares_in_spectrum(jobs, classes)
    spectra[np.isnan(spectra[:, 0])] = 0
    spectra /= shares.clip(_LEAST_SHARE)[:, None]
    return spectra, shares >= _LEAST_SHARE


def _shares_in_spectrum(jobs: Sequence[Job], classes: Classes) -> Floats:
    """SNPs weigh as in Watterson's θ, since fewer calls reveal fewer of them."""
    packed = [job.haplotypes._packed for job in jobs]
    usable = np.concatenate([each.polarised() for each in packed]) | classes.folded
    if all(each.complete for each in packed) and usable.all():
        return np.ones(sum(len(job.windows) for job in jobs))
    ones, called = map(np.concatenate, zip(*map(stats.allele_counts, packed), strict=True))
    tree_lengths = np.append([np.inf] * 2, np.cumsum(1 / np.arange(1, packed[0].haplotype_count)))
    weights = are_snps(ones, called) / tree_lengths[called]
    before = accumulate((each.site_count for each in packed[:-1]), initial=0)
    sites = np.concatenate([job.site_ranges() + n for job, n in zip(jobs, before, strict=True)])
    total, left_out = (
        np.diff(np.append(0, np.cumsum(each))[sites])[:, 0]
        for each in (weights, weights * ~(usable & (called >= classes.n)))
    )
    shares: Floats = 1 - np.divide(left_out, total, out=np.zeros(len(total)), where=total > 0)
    # Rounding in the running totals must not decide on which side of a half a share falls.
    return shares.round(8)
