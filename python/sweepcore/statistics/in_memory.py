"""Statistics of haplotypes that are already in memory."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sweepcore.arguments import check_number
from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.matrices import numbers
from sweepcore.statistics import names
from sweepcore.statistics.columns import StatisticColumns
from sweepcore.statistics.grid import Grid
from sweepcore.statistics.jobs import Job, compute
from sweepcore.statistics.spectra import is_polarised, must_fold, usual_sample_size, whole_spectra
from sweepcore.statistics.spectrum_array import Spectra

if TYPE_CHECKING:
    import polars as pl

_FURTHEST = 9e18
"""Whole bounds are returned as 64-bit integers."""


def window_stats(
    haplotypes: Haplotypes,
    starts: ArrayLike,
    ends: ArrayLike,
    *,
    stats: str | Iterable[str] | None = None,
    threads: int | None = None,
) -> "pl.DataFrame":
    """One row for each 0-based window [start, end), in the order given.

    The columns are `start`, `end` and `stats`, by default the seven. A window with no accessible
    base, or with no SNP and under 10% of its bases accessible, is null but for `bases`. A
    statistic that is undefined, like D without SNPs, is NaN.

    >>> haplotypes = Haplotypes([[0, 0, 1, 1], [0, 0, 0, 1]], [2, 7])
    >>> window_stats(haplotypes, [0], [10], stats="snps,haplotypes,h1").row(0)
    (0, 10, 2, 3, 0.375)
    """
    import polars as pl

    windows = _windows(starts, ends)
    chosen = _chosen(stats, haplotypes)
    columns = StatisticColumns(chosen, phased=haplotypes.phased, threads=threads)
    values = columns.of([Job(haplotypes, windows)])
    columns.warn_of_sparse_windows()
    whole = all(np.asarray(edges).dtype.kind in "iu" for edges in (starts, ends))
    bounds = windows.astype(np.int64) if whole else windows
    return pl.DataFrame([pl.Series("start", bounds[:, 0]), pl.Series("end", bounds[:, 1]), *values])


def sfs(
    haplotypes: Haplotypes,
    starts: ArrayLike,
    ends: ArrayLike,
    *,
    folded: bool | None = None,
    sample_size: int | None = None,
    threads: int | None = None,
) -> Spectra:
    """The site frequency spectrum of each window, as windows × classes.

    Column i counts the SNPs with i + 1 copies. If at least half of the SNPs have an ancestral
    allele, those give n − 1 classes of the derived allele. Other data, or `folded=True`, gives
    n // 2 classes of the minor allele.

    Each site is projected from its own number of calls down to n = `sample_size`, by default the
    number that 95% of all the SNPs reach. A window's spectrum is scaled up for its SNPs with fewer
    calls or, if unfolded, no ancestral allele. It is NaN if those are the majority, or if no base
    is accessible. The array has the attributes `sample_size` and `folded`, for `estimate_theta`.

    >>> haplotypes = Haplotypes([[0, 1, 1, 1], [0, 0, 1, 1]], [2, 7], polarised=True)
    >>> sfs(haplotypes, [0], [10]).tolist(), sfs(haplotypes, [0], [10], folded=True).tolist()
    ([[0.0, 1.0, 1.0]], [[1.0, 1.0]])
    """
    folded = must_fold(folded, polarised=is_polarised(_checked(haplotypes)))
    jobs, count = [Job(haplotypes, _windows(starts, ends))], haplotypes.shape[1]
    if sample_size is None:
        sample_size = usual_sample_size(haplotypes)
    if count < 2:
        raise InputError("a spectrum needs at least 2 haplotypes, and the sample has 1")
    check_number("sample_size", sample_size, whole=True, least=2, most=count)
    spectra, _ = whole_spectra(jobs, sample_size=sample_size, folded=folded, threads=threads)
    return Spectra.of(spectra, int(sample_size), folded)


def features(
    haplotypes: Haplotypes,
    center: float | None = None,
    *,
    grid: Grid | None = None,
    stats: str | Iterable[str] | None = None,
    threads: int | None = None,
) -> NDArray[np.float64]:
    """The grid of raw statistics around `center`, as statistic × size (small first) × position.

    `center` is 0-based, and by default the middle of the haplotypes' span. The default grid and
    statistics give the shape (7, 21, 21). Windows with no accessible base are NaN.
    """
    grid = grid or Grid()
    chosen = _chosen(stats, haplotypes)
    job = Job(haplotypes, grid.windows(_center(haplotypes, center)))
    return np.ascontiguousarray(grid.arrange(compute([job], chosen, threads=threads))[0])


def sfs_grid(
    haplotypes: Haplotypes,
    center: float | None = None,
    *,
    grid: Grid | None = None,
    folded: bool | None = None,
    sample_size: int | None = None,
    threads: int | None = None,
) -> Spectra:
    """`sfs` over the windows of `features`, as frequency class × size × position."""
    grid = grid or Grid()
    starts, ends = grid.windows(_center(_checked(haplotypes), center)).reshape(-1, 2).T
    spectra = sfs(haplotypes, starts, ends, folded=folded, sample_size=sample_size, threads=threads)
    arranged = np.ascontiguousarray(grid.arrange(spectra)[0])
    return Spectra.of(arranged, spectra.sample_size, spectra.folded)


def _chosen(stats: str | Iterable[str] | None, haplotypes: Haplotypes) -> list[str]:
    phased, wanted = _checked(haplotypes).phased, names.listed(stats)
    # Asking takes a pass over every site, however few the windows.
    polarised = "fay_wu_h" in (wanted or ()) and is_polarised(haplotypes)
    return names.resolve(wanted, phased=phased, polarised=polarised)


def _checked(haplotypes: Haplotypes) -> Haplotypes:
    if not isinstance(haplotypes, Haplotypes):
        raise TypeError(
            f"expected Haplotypes, not {type(haplotypes).__name__}: make them with "
            "Haplotypes(matrix, positions), or with read() from a file or tree sequence"
        )
    return haplotypes


def _center(haplotypes: Haplotypes, center: float | None) -> float:
    check_number("center", center, least=-math.inf)
    middle = sum(haplotypes.span) / 2 if center is None else center
    if middle == math.inf:
        raise InputError("give a finite center, or haplotypes with a length")
    return middle


def _windows(starts: ArrayLike, ends: ArrayLike) -> NDArray[np.float64]:
    first, last = numbers("starts", starts), numbers("ends", ends)
    if first.shape != last.shape or first.ndim != 1:
        raise InputError(
            f"starts and ends must be lists of one length, not {first.shape} and {last.shape}"
        )
    if not (right := (first >= -_FURTHEST) & (first <= last) & (last <= _FURTHEST)).all():
        index = right.argmin()
        raise InputError(
            f"window {index} runs from {first[index]} to {last[index]}; "
            f"its bounds must be in order, and no further from 0 than {_FURTHEST:.0e}"
        )
    return np.column_stack([first, last])
