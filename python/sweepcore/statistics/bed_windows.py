"""The rows of a BED file as windows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.inputs import Source, read_bed
from sweepcore.progress import log
from sweepcore.statistics.contigs import NamedContigs
from sweepcore.statistics.cursors import Listed
from sweepcore.statistics.streaming import Piece

_NO_ROWS = np.empty(0, np.uint32)


class BedWindows:
    """Hands each contig its rows when it arrives."""

    def __init__(self, source: Source, path: PathLike) -> None:
        rows = read_bed(path, names=True)
        self._source, self._path = source, path
        self._contigs = NamedContigs(source, rows["chrom"].unique(maintain_order=True))
        self._arrived: set[str] = set()
        self._labelled = Counter[tuple[str, str | None]]()
        if self._contigs.names and not any(map(source.find_contig, self._contigs.names)):
            try:
                source.contig_name(self._contigs.names[0])
            except InputError as error:
                raise InputError(f"{path}: none of its contigs is in the input: {error}") from None
        if (region := source.region) is not None:
            rows = rows.filter(pl.col("end") > region.start, pl.col("start") < region.end)
        # The order of `Listed`, so that the names can follow its windows.
        self._rows = rows.sort("start", "end", maintain_order=True)
        self._edges = self._rows.select("start", "end").to_numpy().astype(np.float64)
        groups = self._rows.with_row_index().group_by("chrom").agg("index")
        self._indices = {name: own.to_numpy() for name, own in zip(*groups, strict=True)}

    def cursor(self, contig: str) -> Listed:
        self._arrived.update(self._contigs.of(contig))
        return Listed(self._edges[self._indices_on(contig)])

    def labels(self, pieces: Sequence[Piece]) -> list[pl.Series]:
        """The column `name`, if the file has one. Each piece must come once, in order."""
        if "name" not in self._rows.columns:
            return []
        indices = [_NO_ROWS]
        for contig, population, job in pieces:
            first = self._labelled[contig, population]
            self._labelled[contig, population] = stop = first + len(job.windows)
            indices.append(self._indices_on(contig)[first:stop])
        return [self._rows["name"].gather(np.concatenate(indices))]

    def check_all_arrived(self) -> None:
        """To be called once the input has ended."""
        names = self._contigs.names
        absent = [name for name in names if name not in self._arrived]
        if self._source.region is not None:
            # What lies outside the region was not asked for.
            absent = [name for name in absent if not self._source.find_contig(name)]
        if absent and len(absent) == len(names):
            raise InputError(
                f"{self._path}: the input has no records on any of its contigs, "
                f"such as {absent[0]!r}"
            )
        if absent:
            log.warning(
                f"{self._path}: the input has no records on {len(absent):,} of its {len(names):,} "
                f"contigs, such as {absent[0]!r}; their windows are left out."
            )

    def _indices_on(self, contig: str) -> NDArray[np.uint32]:
        own = [self._indices.get(name, _NO_ROWS) for name in self._contigs.of(contig)]
        return own[0] if len(own) == 1 else np.sort(np.concatenate([_NO_ROWS, *own]))
