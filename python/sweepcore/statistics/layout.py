"""Which windows a user asked for along the contigs of files."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.inputs import Source, read_bed
from sweepcore.progress import log
from sweepcore.sizes import parse_size
from sweepcore.statistics.cursors import MAX_WINDOWS_PER_CONTIG, ByBases, BySnps, Listed
from sweepcore.statistics.streaming import Cursor, within_memory

MAX_RETURNED_WINDOWS_PER_CONTIG = 10**8


class Layout(NamedTuple):
    """The options of that name, as `stats` takes them."""

    size: int | str | None
    step: int | str | None
    snps: int | None
    windows: PathLike | None

    def cursors(self, source: Source, *, in_memory: bool) -> Callable[[str], Cursor]:
        """Makes the cursor of a contig, given its name."""
        size, step, snps, windows = self
        if sum(each is not None for each in (size, snps, windows)) != 1:
            raise InputError("say which windows with one of --size, --snps and --windows")
        if windows is not None:
            if step is not None:
                raise InputError("windows from a BED file have no step")
            return partial(_listed, _bed_windows(source, windows))
        width = parse_size(size if snps is None else snps)  # type: ignore[arg-type]
        stride = width if step is None else parse_size(step)
        if snps is not None:
            return lambda _contig: BySnps(width, stride)
        most = MAX_RETURNED_WINDOWS_PER_CONTIG if in_memory else MAX_WINDOWS_PER_CONTIG
        return lambda _contig: ByBases(width, stride, most=most)


def whole_table(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(within_memory(tables, lambda table: table.height * table.width))


def _bed_windows(source: Source, path: PathLike) -> dict[str, NDArray[np.float64]]:
    rows = read_bed(path)
    known = _shared_contigs(source, rows["chrom"].unique(maintain_order=True), path)
    rows = rows.filter(pl.col("chrom").is_in(list(known)))
    rows = rows.with_columns(pl.col("chrom").replace(known))
    if (region := source.region) is not None:
        rows = rows.filter(pl.col("end") > region.start, pl.col("start") < region.end)
    by_contig = rows.partition_by("chrom", as_dict=True, include_key=False)
    return {str(name): own.to_numpy().astype(np.float64) for (name,), own in by_contig.items()}


def _shared_contigs(source: Source, names: Iterable[str], path: PathLike) -> dict[str, str]:
    """The input's name for each of those that it has."""
    known, absent = {}, {}
    for name in names:
        try:
            known[name] = source.contig_name(name)
        except InputError as error:
            absent[name] = str(error)
    if absent:
        first, reason = next(iter(absent.items()))
        if not known:
            raise InputError(f"{path}: none of its contigs is in the input: {reason}")
        log.warning(
            f"{path}: the input lacks {len(absent):,} of its {len(absent) + len(known):,} "
            f"contigs, such as {first!r}; their windows are left out."
        )
    return known


def _listed(by_contig: dict[str, NDArray[np.float64]], contig: str) -> Listed:
    return Listed(by_contig.get(contig, np.empty((0, 2))))
