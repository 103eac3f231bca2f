"""The unit of work that the Rust statistics take: haplotypes, and windows over them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sweepcore._core import Packed, stats
from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.threads import thread_count

MAX_VALUES = 10**9
"""The most that a function returns in memory."""
_LEAST_ACCESSIBLE_PERCENT = 10
_PLANNING_VALUES = 12
_SURELY_FITS = 2**23


class Job(NamedTuple):
    haplotypes: Haplotypes
    windows: NDArray[np.float64]
    """Any shape that ends in (start, end)."""
    sites: NDArray[np.uintp] | None = None
    """Each window's range of site indices, where its bounds do not settle them."""

    def site_ranges(self) -> NDArray[np.intp]:
        """The first site of each window, and the one after its last."""
        if self.sites is None:
            return self.haplotypes.positions.searchsorted(self.windows)
        return self.sites.astype(np.intp)

    def split(self, most: int) -> Iterator["Job"]:
        """The same windows, in jobs of at most so many."""
        if 0 < len(self.windows) <= most:
            yield self
            return
        for start in range(0, len(self.windows), most):
            rows = slice(start, start + most)
            yield Job(
                self.haplotypes,
                self.windows[rows],
                None if self.sites is None else self.sites[rows],
            )


def compute(
    jobs: Sequence[Job], statistics: Sequence[str], *, threads: int | None
) -> NDArray[np.float64]:
    """A row of statistics for each window of each job."""
    flat = _flatten(jobs, len(statistics))
    values = stats.window_stats(flat, list(statistics), thread_count(threads))
    return values.reshape(-1, len(statistics))


def compute_spectra(
    jobs: Sequence[Job], *, sample_size: int, folded: bool, threads: int | None
) -> NDArray[np.float64]:
    """A row of frequency classes for each window of each job."""
    classes = sample_size // 2 if folded else sample_size - 1
    values = stats.spectra(_flatten(jobs, classes), sample_size, folded, thread_count(threads))
    return values.reshape(-1, classes)


def compute_log_spectra(
    jobs: Sequence[Job], bins: int, *, threads: int | None
) -> NDArray[np.float64]:
    """A row of SNP counts, by the log of the minor allele's frequency, for each window."""
    return stats.log_spectra(_flatten(jobs, bins), bins, thread_count(threads)).reshape(-1, bins)


def compute_genealogy_summaries(
    jobs: Sequence[Job], *, sample_size: int, threads: int | None
) -> NDArray[np.float64]:
    """A row of haplotype and LD statistics for each window of phased data, SNP count first."""
    width = stats.GENEALOGY_SUMMARIES
    values = stats.genealogy_summaries(_flatten(jobs, width), sample_size, thread_count(threads))
    return values.reshape(-1, width)


def are_gaps(
    jobs: Sequence[Job], bases: NDArray[np.float64], *, threads: int | None
) -> NDArray[np.bool_]:
    """The windows that tables give no value: with no accessible base, or with so few that a lack
    of SNPs says nothing. `bases` are those of each window."""
    gaps: NDArray[np.bool_] = bases == 0
    sparse = ~gaps & (100 * bases < _LEAST_ACCESSIBLE_PERCENT * lengths(jobs))
    if sparse.any():
        gaps |= sparse & (compute(jobs, ["snps"], threads=threads)[:, 0] == 0)
    return gaps


def lengths(jobs: Sequence[Job]) -> NDArray[np.float64]:
    windows = np.concatenate([np.empty((0, 2)), *(job.windows for job in jobs)])
    return windows[:, 1] - windows[:, 0]


def are_snps(ones: NDArray[np.uint32], called: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return (ones > 0) & (ones < called)


def snp_indices(haplotypes: Haplotypes) -> NDArray[np.intp]:
    """The indices of the sites that segregate."""
    return np.flatnonzero(are_snps(*stats.allele_counts(haplotypes._packed)))


def _flatten(
    jobs: Sequence[Job], width: int
) -> list[tuple[Packed, NDArray[np.float64], NDArray[np.uintp] | None]]:
    windows = sum(job.windows.size for job in jobs) // 2
    if windows * width > MAX_VALUES:
        raise InputError(
            f"{windows:,} windows of {width:,} values are more than the {MAX_VALUES:,} values "
            "that one call may return; ask for fewer at a time"
        )
    if (room := windows * (width + _PLANNING_VALUES)) > _SURELY_FITS:
        np.empty(room)  # Short of memory, this raises MemoryError where Rust would abort.
    return [
        (haplotypes._packed, edges.ravel(), None if sites is None else sites.ravel())
        for haplotypes, edges, sites in jobs
    ]
