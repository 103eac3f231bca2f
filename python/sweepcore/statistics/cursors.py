"""The ways to lay windows along a contig: by bases, by SNPs, or as listed."""

import math
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.statistics.jobs import Job, snp_indices

MAX_WINDOWS_PER_CONTIG = 10**9
_WINDOWS_AT_ONCE = 2**16


class ByBases:
    """Windows of `size` that start at multiples of `step`, from `earliest`.

    By default they are all those that overlap the contig's span. With `centered`, they are those
    whose middle is the nearest to some base of it. More than `most` are refused.
    """

    def __init__(
        self,
        size: int,
        step: int,
        *,
        centered: bool = False,
        earliest: float = 0,
        most: int = MAX_WINDOWS_PER_CONTIG,
    ) -> None:
        self._size, self._step, self._earliest, self._most = size, step, earliest, most
        # A window is wanted when this part of it overlaps the span.
        self._core = ((size - step) / 2, (size + step) / 2) if centered else (0, size)
        self._next: int | None = None
        self._first = 0

    @property
    def needed_from(self) -> float:
        return (self._next or 0) * self._step

    def take(self, haplotypes: Haplotypes, settled: float) -> Iterator[Job]:
        start, end = haplotypes.span
        if start >= end:
            return
        if self._next is None:
            first = math.floor((start - self._core[1]) / self._step) + 1
            self._first = self._next = max(first, math.ceil(self._earliest / self._step))
        stop = math.ceil((end - self._core[0]) / self._step)
        if stop - self._first > self._most:
            raise InputError(
                f"a step of {self._step:,} gives over {self._most:,} windows on a "
                f"contig that reaches {end:,.0f}; use a larger step"
            )
        if settled < math.inf:
            stop = min(stop, math.floor((settled - self._size) / self._step) + 1)
        while self._next < stop:
            first, self._next = self._next, min(stop, self._next + _WINDOWS_AT_ONCE)
            starts = np.arange(first * self._step, self._next * self._step, self._step, dtype=float)
            yield Job(haplotypes, np.add.outer(starts, (0.0, self._size)))


class BySnps:
    """Windows of `size` SNPs that start every `step` SNPs. A last, shorter one is left out.

    A window's bounds are the bases of its first and last SNP.
    """

    def __init__(self, size: int, step: int) -> None:
        self._size, self._step = size, step
        # The next window starts so many SNPs after the first one at this position.
        self.needed_from, self._skip = 0.0, 0

    def take(self, haplotypes: Haplotypes, settled: float) -> Iterator[Job]:
        sites = snp_indices(haplotypes)
        positions = haplotypes.positions[sites]
        first = int(positions.searchsorted(self.needed_from)) + self._skip
        starts = np.arange(first, positions.searchsorted(settled) - self._size + 1, self._step)
        if not starts.size:
            return
        self.needed_from = positions[starts[-1]]
        self._skip = int(starts[-1] - positions.searchsorted(self.needed_from)) + self._step
        ends = np.column_stack([starts, starts + self._size - 1])
        past_last = np.array([0, 1])
        yield Job(
            haplotypes,
            np.floor(positions[ends]) + past_last,
            (sites[ends] + past_last).astype(np.uintp),
        )


class Listed:
    """The given rows of (start, end), in order of their starts."""

    def __init__(self, windows: NDArray[np.float64]) -> None:
        self._windows = windows[np.lexsort(windows.T[::-1])] if len(windows) > 1 else windows

    @property
    def needed_from(self) -> float:
        return self._windows[0, 0] if len(self._windows) else math.inf

    def take(self, haplotypes: Haplotypes, settled: float) -> Iterator[Job]:
        count = len(self._windows)
        if settled < math.inf:
            begun = self._windows[: bisect_right(self._windows[:, 0], settled)]
            count = int(np.maximum.accumulate(begun[:, 1]).searchsorted(settled, "right"))
        if count:
            ready, self._windows = self._windows[:count], self._windows[count:]
            yield Job(haplotypes, ready)
