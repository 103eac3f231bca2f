"""Statistics as the columns of a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sweepcore.progress import log
from sweepcore.statistics import names
from sweepcore.statistics.jobs import Job, are_gaps, compute, lengths

if TYPE_CHECKING:
    import polars as pl


class StatisticColumns:
    """Computes one table, batch after batch."""

    def __init__(self, statistics: Sequence[str], *, phased: bool, threads: int | None) -> None:
        self._statistics, self._phased, self._threads = statistics, phased, threads
        self._may_mislead = "bases" not in statistics and bool(names.OF_HAPLOTYPES & {*statistics})
        self._windows = self._sparse = 0

    def of(self, jobs: Sequence[Job]) -> "list[pl.Series]":
        import polars as pl

        *values, bases = compute(jobs, [*self._statistics, "bases"], threads=self._threads).T
        is_gap = are_gaps(jobs, bases, threads=self._threads)
        # A window of so many SNPs has them all, however few of its bases are accessible.
        if self._may_mislead and all(job.sites is None for job in jobs):
            self._windows += len(bases)
            self._sparse += int(np.count_nonzero(~is_gap & (2 * bases < lengths(jobs))))
        gaps, columns = np.flatnonzero(is_gap), []
        for name, value in zip(self._statistics, values, strict=True):
            if name in names.COUNTS:
                value[gaps] = 0
            typed = value.astype(np.int64 if name in names.COUNTS else np.float64, order="C")
            column = pl.Series(names.column_name(name, phased=self._phased), typed)
            columns.append(column.scatter(gaps, None) if gaps.size and name != "bases" else column)
        return columns

    def warn_of_sparse_windows(self) -> None:
        if self._sparse:
            log.warning(
                f"In {self._sparse:,} of {self._windows:,} windows under half of the bases are "
                "accessible, and their few SNPs can look like a sweep in the haplotype statistics. "
                "Add bases to --stats, and filter on it before ranking."
            )
