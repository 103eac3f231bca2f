"""The wait for enough SNPs to choose the sample size of a stream's spectra."""

import math
from collections.abc import Callable, Iterator

from sweepcore._core import stats
from sweepcore.haplotypes import Haplotypes
from sweepcore.statistics.jobs import Job
from sweepcore.statistics.spectra import SURVEYED_SNPS
from sweepcore.statistics.streaming import Cursor


class Surveying:
    """Holds a contig's first windows back until `surveyed_sample_size` has its SNPs, so that the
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
