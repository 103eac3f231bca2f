"""VCF Zarr, as bio2zarr and sgkit write it."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweepcore._core.readers import match_contig
from sweepcore.errors import InputError, import_extra
from sweepcore.inputs.blocks import Block
from sweepcore.inputs.regions import Region

_NEEDED = (
    "sample_id",
    "contig_id",
    "variant_contig",
    "variant_position",
    "variant_allele",
    "call_genotype",
)
_TEXT = "OSTU"
# Axes, by variant, sample, contig, allele, ploidy and filter; and the kinds of NumPy type.
_LAYOUT = {
    "sample_id": ("s", _TEXT),
    "contig_id": ("c", _TEXT),
    "filter_id": ("f", _TEXT),
    "variant_contig": ("v", "iu"),
    "variant_position": ("v", "iu"),
    "variant_length": ("v", "iu"),
    "variant_allele": ("va", _TEXT),
    "variant_filter": ("vf", "biu"),
    "call_genotype": ("vsp", "i"),
    "call_genotype_phased": ("vs", "biu"),
}
_CALL_FIELDS = {"depths": "call_DP", "qualities": "call_GQ", "phase_sets": "call_PS"}
_FLANK = 500
_OPENING = 2000
_NO_ALLELE = {"", ".", "<*>", "<NON_REF>"}


def load(path: Path) -> Any:
    """The Zarr group in a folder."""
    if not any((path / name).exists() for name in (".zgroup", "zarr.json")):
        raise InputError(f"{path}: this is a folder, and not VCF Zarr; name the files in it")
    try:
        return import_extra("zarr", "zarr").open_group(path, mode="r")
    except ValueError as error:
        raise InputError(f"{path}: the Zarr store is damaged: {error}") from error


class VcfZarr:
    """The arrays of a Zarr group, read a chunk of records at a time."""

    def __init__(self, group: Any, name: str) -> None:
        self._arrays, self._name = dict(group.arrays()), name
        if lacking := [array for array in _NEEDED if array not in self._arrays]:
            raise InputError(f"{name}: this is not VCF Zarr: it has no {lacking[0]}")
        self._check_shapes()
        self.samples: list[str] = self._text("sample_id")
        self.contigs: list[str] = self._text("contig_id")

    def blocks(self, region: Region | None) -> Iterator[Block]:
        """The records, of which chunks far from the region are skipped."""
        contigs, starts = self._read("variant_contig"), self._read("variant_position") - 1.0
        if contigs.size and not 0 <= contigs.min() <= contigs.max() < len(self.contigs):
            raise InputError(f"{self._name}: variant_contig names a contig that contig_id lacks")
        first, last = self._near(region, contigs, starts) if region else (0, starts.size)
        size = self._arrays["call_genotype"].chunks[0]
        edges = np.union1d(np.flatnonzero(np.diff(contigs)) + 1, np.arange(0, starts.size, size))
        opening_end = min(starts.size, _OPENING)
        # The first records show whether invariant sites are listed, whatever the region.
        for low, high in [(0, min(first, _OPENING)), (first, last), (last, opening_end)]:
            inner = edges[(edges > low) & (edges < high)].tolist()
            for start, end in pairwise([low, *inner, high] if low < high else []):
                contig = self.contigs[contigs[start]]
                yield self._block(contig, starts[start:end], slice(start, end))

    def _check_shapes(self) -> None:
        sizes: dict[str, int] = {}
        for name in filter(self._arrays.__contains__, _LAYOUT):
            (axes, kinds), array = _LAYOUT[name], self._arrays[name]
            pairs = zip(axes, array.shape, strict=False)
            fits = all(sizes.setdefault(axis, size) == size for axis, size in pairs)
            if not fits or array.ndim != len(axes) or array.dtype.kind not in kinds:
                raise InputError(f"{self._name}: {name} has the wrong shape or type for VCF Zarr")
        if not sizes["a"] or not sizes["p"]:
            raise InputError(f"{self._name}: the records have no alleles")

    def _near(self, region: Region, contigs: NDArray[Any], starts: NDArray[Any]) -> tuple[int, int]:
        """The rows of the region, with enough on each side to judge its gaps."""
        name = match_contig(region.contig, self.contigs)
        rows = np.flatnonzero(contigs == (self.contigs.index(name) if name else -1))
        if not rows.size:
            return 0, 0
        if rows[-1] - rows[0] >= rows.size or (np.diff(starts[rows]) < 0).any():
            return rows[0], rows[-1] + 1  # the reader reports the first record out of order
        before, after = np.searchsorted(starts[rows], [region.start, region.end])
        return rows[max(before - _FLANK, 0)], rows[min(after + _FLANK, rows.size - 1)] + 1

    def _block(self, contig: str, starts: NDArray[np.float64], rows: slice) -> Block:
        genotypes, alleles = self._read("call_genotype", rows), self._text("variant_allele", rows)
        lengths = np.array([len(each[0]) for each in alleles])
        if "variant_length" in self._arrays:
            lengths = self._read("variant_length", rows)
        invariant = np.array([_NO_ALLELE.issuperset(each[1:]) for each in alleles])
        phased = np.zeros(genotypes.shape[:2], bool)
        if "call_genotype_phased" in self._arrays:
            phased = self._read("call_genotype_phased", rows).astype(bool)
        numbers = {
            field: self._read(array, rows).astype(np.int32).ravel()
            for field, array in _CALL_FIELDS.items()
            if array in self._arrays and self._arrays[array].dtype.kind in "iu"
        }
        return Block(
            contig=contig,
            starts=starts,
            ends=starts + np.where(invariant, np.maximum(lengths, 1), 1),
            alleles=[
                ",".join([each[0], *(a for a in each[1:] if a.strip("."))]) for each in alleles
            ],
            passed=self._passed(rows, starts.size),
            ploidy=genotypes.shape[2],
            genotypes=np.minimum(genotypes, 127).astype(np.int8).ravel(),
            phased=phased.ravel(),
            ancestral=self._ancestral(rows),
            **numbers,
        )

    def _ancestral(self, rows: slice) -> list[str]:
        values = self._text("variant_AA", rows) if "variant_AA" in self._arrays else []
        # A header that declares any number of values gives each record a list.
        return [each if isinstance(each, str) else next(iter(each), "") for each in values]

    def _passed(self, rows: slice, count: int) -> NDArray[np.bool_]:
        if not {"variant_filter", "filter_id"} <= self._arrays.keys():
            return np.ones(count, bool)
        failures = [at for at, name in enumerate(self._text("filter_id")) if name != "PASS"]
        return np.asarray(~self._read("variant_filter", rows)[:, failures].any(axis=1))

    def _read(self, array: str, rows: slice = slice(None)) -> NDArray[Any]:
        try:
            return np.asarray(self._arrays[array][rows])
        except (ValueError, RuntimeError) as error:
            raise InputError(f"{self._name}: {array} is damaged: {error}") from error

    def _text(self, array: str, rows: slice = slice(None)) -> list[Any]:
        return list(self._read(array, rows).astype(np.dtypes.StringDType()).tolist())
