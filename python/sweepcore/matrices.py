"""Checks and packs the arrays that users hand to `Haplotypes`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sweepcore import _core
from sweepcore.errors import InputError
from sweepcore.progress import log

Calls = NDArray[np.integer[Any] | np.bool_]


@dataclass(frozen=True)
class CallMatrix:
    """Integer calls as sites × haplotypes, and how to read them."""

    calls: Calls
    ploidy: NDArray[np.uint8]
    phased: bool
    multiallelic: bool

    @classmethod
    def of(
        cls,
        matrix: ArrayLike,
        *,
        ploidy: int | Sequence[int] | None,
        phased: bool | None,
        multiallelic: bool | None,
    ) -> Self:
        calls = _integer_calls(matrix)
        by_individual = calls.ndim == 3
        if phased is None:
            phased = not by_individual or bool(np.all(getattr(matrix, "is_phased", None)))
        if multiallelic is None:
            multiallelic = by_individual or type(matrix).__module__.startswith("allel.")
        if ploidy is None:
            if not (phased or by_individual):
                raise InputError("unphased calls need a ploidy, to group them into individuals")
            ploidy = calls.shape[2] if by_individual else 1
        calls = calls.reshape(len(calls), math.prod(calls.shape[1:]))
        return cls(calls, ploidy_of(calls.shape[1], ploidy), phased, multiallelic)

    def pack(self, positions: ArrayLike, *, polarised: ArrayLike, end: float) -> _core.Packed:
        sites = len(self.calls)
        where = _one_per_site("positions", numbers("positions", positions), sites)
        known = np.asarray(polarised, bool)
        known = _one_per_site("polarised", known if known.ndim else np.full(sites, known), sites)
        accessible = None
        if (rows := _pack(self.calls)) is None:
            calls, biallelic, has_zero = self._as_two_alleles()
            rows = _pack(calls[biallelic])
            assert rows is not None
            accessible = _without_bases(where[~biallelic], kept=where[biallelic], end=end)
            where, known = where[biallelic], (known & has_zero)[biallelic]
        span = 0, end
        return _core.Packed.from_rows(
            self.ploidy, self.phased, where, rows, known, span, accessible
        )

    def _as_two_alleles(self) -> tuple[NDArray[np.int8], NDArray[np.bool_], NDArray[np.bool_]]:
        """Each site's lowest allele as 0 and the others as 1; which sites had at most two
        alleles; and which had allele 0."""
        calls = self.calls
        highest = calls.max(axis=1, keepdims=True)
        if not self.multiallelic:
            site = np.argmax(highest > 1)
            raise InputError(
                f"site {site} holds the value {highest[site, 0]}, but a call is 0, 1 or negative "
                "for missing. If such values are further alleles, pass multiallelic=True; "
                "allele counts (0, 1, 2) must first be spread over a column for each copy"
            )
        missing = calls < 0
        lowest = np.where(missing, highest, calls).min(axis=1, keepdims=True)
        biallelic = (missing | (calls == lowest) | (calls == highest)).all(axis=1)
        if left_out := np.count_nonzero(~biallelic):
            log.warning(f"Left out {left_out:,} sites with three or more alleles.")
        recoded = (calls > np.where(highest == lowest, 0, lowest)).astype(np.int8)
        recoded[missing] = -1
        return recoded, biallelic, ((lowest == 0) | (lowest == highest))[:, 0]


def ploidy_of(haplotypes: int, ploidy: int | Sequence[int]) -> NDArray[np.uint8]:
    """Each individual's ploidy, checked against the number of haplotypes."""
    each = np.asarray(ploidy)
    if each.dtype.kind not in "iu" or each.ndim > 1 or not ((each >= 1) & (each <= 255)).all():
        raise InputError(f"ploidy must be a small positive integer or a list of them: {ploidy!r}")
    if each.ndim == 0:
        each = np.full(haplotypes // int(each), each)
    if haplotypes == 0 or each.sum() != haplotypes:
        raise InputError(f"{haplotypes} haplotypes do not make individuals of ploidy {ploidy!r}")
    return each.astype(np.uint8)


def numbers(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        return np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers: {error}") from error


def interval_edges(intervals: ArrayLike) -> NDArray[np.float64]:
    """Rows of (start, end) as one flat array."""
    rows = numbers("intervals", intervals)
    if rows.size and rows.shape[1:] != (2,):
        raise InputError(f"intervals must be rows of (start, end), not of shape {rows.shape}")
    return rows.ravel()


def _integer_calls(matrix: ArrayLike) -> Calls:
    try:
        calls = np.asarray(matrix)
    except ValueError as error:
        raise InputError(f"the calls do not form a matrix: {error}") from error
    if calls.ndim not in (2, 3):
        raise InputError(
            "the calls must be sites × haplotypes or sites × individuals × ploidy, "
            f"not of shape {calls.shape}"
        )
    if calls.dtype.kind not in "biu":
        raise InputError(f"the calls must be integers or bools, not {calls.dtype}")
    calls = calls.astype(calls.dtype.newbyteorder("="), copy=False)
    # NumPy's masked arrays mask calls, and scikit-allel's mask whole genotypes.
    mask = getattr(matrix, "mask", None)
    if isinstance(mask, np.ndarray) and mask.any():
        calls = calls.astype(
            np.int64 if calls.itemsize == 8 else np.promote_types(calls.dtype, "i1")
        )
        calls[mask] = -1
    return calls


def _one_per_site(name: str, values: NDArray[Any], sites: int) -> NDArray[Any]:
    if values.shape != (sites,):
        raise InputError(
            f"the matrix has {sites:,} rows, one for each site, but {name} has shape {values.shape}"
        )
    return np.ascontiguousarray(values)


def _pack(calls: Calls) -> _core.Rows | None:
    transposed = calls.flags.f_contiguous and not calls.flags.c_contiguous
    rows = calls.T if transposed else calls
    flat = np.require(rows, requirements=("C", "A")).ravel().view(f"i{calls.itemsize}")
    return _core.pack(flat, calls.dtype.kind, rows.shape[1], transposed)


def _without_bases(
    lost: NDArray[np.float64], *, kept: NDArray[np.float64], end: float
) -> NDArray[np.float64]:
    """The edges of [0, end) less the bases that hold a lost site and no kept one."""
    bases = np.setdiff1d(np.floor(lost), np.floor(kept))
    return np.concatenate(
        [[0], np.column_stack([bases, np.minimum(bases + 1, end)]).ravel(), [end]]
    )
