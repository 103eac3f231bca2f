"""Which windows a user asked for along the contigs of files."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import polars as pl

from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.inputs import Source
from sweepcore.sizes import parse_size
from sweepcore.statistics.bed_windows import BedWindows
from sweepcore.statistics.cursors import MAX_WINDOWS_PER_CONTIG, ByBases, BySnps
from sweepcore.statistics.streaming import Cursor, Piece, locate, windowed, within_memory

MAX_RETURNED_WINDOWS_PER_CONTIG = 10**8


class Windows(NamedTuple):
    """A layout on an open source."""

    source: Source
    new_cursor: Callable[[str], Cursor]
    """Makes the cursor of a contig, given its name."""
    bed: BedWindows | None = None

    def batches(self, at_once: int) -> Iterator[tuple[list[Piece], pl.DataFrame]]:
        """Pieces, with the columns of `locate` and any `name` from a BED file."""
        for pieces in windowed(self.source, self.new_cursor, windows_at_once=at_once):
            yield self._located(pieces)
        if self.bed:
            self.bed.check_all_arrived()
        # The empty batch gives a table without windows its columns.
        yield self._located([])

    def _located(self, pieces: list[Piece]) -> tuple[list[Piece], pl.DataFrame]:
        places = locate(pieces, self.source)
        return pieces, places.hstack(self.bed.labels(pieces)) if self.bed else places


class Layout(NamedTuple):
    """The options of that name, as `stats` takes them."""

    size: int | str | None
    step: int | str | None
    snps: int | None
    windows: PathLike | None

    def on(self, source: Source, *, in_memory: bool) -> Windows:
        size, step, snps, windows = self
        if sum(each is not None for each in (size, snps, windows)) != 1:
            raise InputError("say which windows with one of --size, --snps and --windows")
        if windows is not None:
            if step is not None:
                raise InputError("windows from a BED file have no step")
            bed = BedWindows(source, windows)
            return Windows(source, bed.cursor, bed)
        width = parse_size(size if snps is None else snps)  # type: ignore[arg-type]
        stride = width if step is None else parse_size(step)
        if snps is not None:
            return Windows(source, lambda _contig: BySnps(width, stride))
        most = MAX_RETURNED_WINDOWS_PER_CONTIG if in_memory else MAX_WINDOWS_PER_CONTIG
        return Windows(source, lambda _contig: ByBases(width, stride, most=most))


def whole_table(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(within_memory(tables, lambda table: table.height * table.width))


def name_last(table: pl.DataFrame) -> pl.DataFrame:
    """A BED file's names go last, so that they move no other column."""
    return table.select(pl.exclude("name"), "name") if "name" in table.columns else table
