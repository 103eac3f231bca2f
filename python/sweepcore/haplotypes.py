"""`Haplotypes`, the one form in which real and simulated data reach the statistics."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sweepcore import _core
from sweepcore.errors import InputError
from sweepcore.matrices import CallMatrix, interval_edges, ploidy_of
from sweepcore.threads import thread_count


class Haplotypes:
    """Biallelic sites along one contig, packed one bit to a call. Immutable.

    Args:
        matrix: Sites × haplotypes, or sites × individuals × ploidy, of any integer or bool type:
            0, 1, or negative (or masked) for a missing call. scikit-allel's arrays qualify.
        positions: The sorted, 0-based position of each site. They may repeat or be fractional.
        ploidy: How many adjacent columns of a 2-D matrix make an individual, or each individual.
        phased: By default a 2-D matrix is phased. A 3-D one is not, unless it is a scikit-allel
            array whose `is_phased` is true throughout.
        polarised: Whether 0 is the ancestral allele, for all sites or for each.
        length: Where the contig ends.
        accessible: Rows of (start, end) on which SNPs could be seen; by default everywhere.
            Sites outside them are left out.
        multiallelic: Take values above 1 as further alleles, which is the default for 3-D and
            scikit-allel arrays. As in a VCF, a site with three carried alleles is left out.

    >>> haplotypes = Haplotypes([[0, 1, 1], [1, 0, -1]], [10, 25])
    >>> haplotypes.shape, haplotypes.to_numpy()[1].tolist()
    ((2, 3), [1, 0, -1])
    """

    __slots__ = ("_packed",)
    _packed: _core.Packed

    def __init__(
        self,
        matrix: ArrayLike,
        positions: ArrayLike,
        *,
        ploidy: int | Sequence[int] | None = None,
        phased: bool | None = None,
        polarised: bool | ArrayLike = False,
        length: float | None = None,
        accessible: ArrayLike | None = None,
        multiallelic: bool | None = None,
    ) -> None:
        calls = CallMatrix.of(matrix, ploidy=ploidy, phased=phased, multiallelic=multiallelic)
        self._packed = calls.pack(
            positions, polarised=polarised, end=math.inf if length is None else length
        )
        if accessible is not None:
            self._packed = self._packed.restrict(interval_edges(accessible))

    @classmethod
    def _wrap(cls, packed: _core.Packed) -> Self:
        haplotypes = object.__new__(cls)
        haplotypes._packed = packed
        return haplotypes

    @classmethod
    def join(cls, parts: Sequence["Haplotypes"]) -> Self:
        """Join stretches of the same samples that follow each other along a contig."""
        return cls._wrap(_core.Packed.join([part._packed for part in parts]))

    def slice(self, start: float, end: float) -> Self:
        """The part in [start, end), in the same coordinates."""
        if math.isnan(start) or math.isnan(end):
            raise InputError(f"a slice cannot run from {start} to {end}")
        return self._wrap(self._packed.slice(start, end))

    def restrict(self, accessible: ArrayLike) -> Self:
        """The same stretch, with only the bases in these (start, end) rows left accessible."""
        return self._wrap(self._packed.restrict(interval_edges(accessible)))

    def regroup(self, ploidy: int | Sequence[int], *, phased: bool) -> Self:
        """The same calls, with adjacent haplotypes taken as individuals of this ploidy."""
        return self._wrap(self._packed.regroup(ploidy_of(self.shape[1], ploidy), bool(phased)))

    def filled(self, *, threads: int | None = 1) -> Self:
        """A copy whose missing calls are filled as the haplotype statistics fill them."""
        if self._packed.complete:
            return self
        return self._wrap(_core.stats.filled(self._packed, thread_count(threads)))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of sites and of haplotypes."""
        return self._packed.site_count, self._packed.haplotype_count

    @property
    def positions(self) -> NDArray[np.float64]:
        """The 0-based position of each site."""
        return self._packed.positions()

    @property
    def ploidy(self) -> NDArray[np.uint8]:
        """The number of adjacent haplotypes that each individual has."""
        return self._packed.ploidy()

    @property
    def phased(self) -> bool:
        """Whether the columns are true haplotypes, and not only an individual's alleles."""
        return self._packed.phased

    @property
    def polarised(self) -> NDArray[np.bool_]:
        """For each site, whether allele 0 is known to be ancestral."""
        return self._packed.polarised()

    @property
    def span(self) -> tuple[float, float]:
        """The half-open stretch of the contig that this covers, accessible or not."""
        return self._packed.span

    @property
    def accessible(self) -> NDArray[np.float64]:
        """Rows of (start, end): the bases on which a SNP could have been seen."""
        return self._packed.accessible().reshape(-1, 2)

    def to_numpy(self) -> NDArray[np.int8]:
        """The calls as sites by haplotypes: 0, 1, or -1 for missing."""
        count = self.shape[1]
        calls = _unpack(self._packed.alleles(), count)
        if (missing := self._packed.missing()).size:
            calls -= _unpack(missing, count)
        return calls

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Everything, still packed, as flat arrays that `from_arrays` takes."""
        return {
            "ploidy": self.ploidy,
            "phased": np.array([self.phased]),
            "positions": self.positions,
            "alleles": self._packed.alleles(),
            "missing": self._packed.missing(),
            "polarised": self.polarised,
            "span": np.array(self.span),
            "accessible": self._packed.accessible(),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The inverse of `to_arrays`."""
        start, end = arrays["span"]
        return cls._wrap(
            _core.Packed(
                arrays["ploidy"],
                bool(arrays["phased"][0]),
                arrays["positions"],
                arrays["alleles"],
                arrays["missing"],
                arrays["polarised"],
                (start, end),
                arrays["accessible"],
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_arrays, (self.to_arrays(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Haplotypes) and self._packed == other._packed

    def __hash__(self) -> int:
        return hash((self.shape, self.span))

    def __repr__(self) -> str:
        sites, count = self.shape
        kind = "haplotypes" if self.phased else "unphased copies"
        return f"<Haplotypes: {sites:,} sites, {count:,} {kind}>"


def _unpack(words: NDArray[np.uint64], count: int) -> NDArray[np.int8]:
    rows = words.astype("<u8", copy=False).reshape(-1, -(-count // 64)).view(np.uint8)
    return np.unpackbits(rows, axis=1, count=count, bitorder="little").view(np.int8)
