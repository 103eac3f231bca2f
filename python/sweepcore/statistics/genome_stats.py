"""The `stats` job: a table of statistics along the contigs of files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Unpack

import numpy as np
import polars as pl

from sweepcore.errors import InputError
from sweepcore.files import PathLike, check_output
from sweepcore.inputs import Inputs, ReadOptions, Source, open_source, read_bed
from sweepcore.provenance import provenance
from sweepcore.sizes import parse_size
from sweepcore.statistics import names
from sweepcore.statistics.cursors import ByBases, BySnps, Listed
from sweepcore.statistics.in_memory import statistic_columns
from sweepcore.statistics.streaming import Cursor, in_genome_order, locate, windowed
from sweepcore.tables import write_table

_WINDOWS_AT_ONCE = 2**16


def stats(
    inputs: Inputs,
    *,
    size: int | str | None = None,
    step: int | str | None = None,
    snps: int | None = None,
    windows: PathLike | None = None,
    stats: str | Iterable[str] | None = None,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """A table of `chrom`, `start`, `end` (as in BED) and `stats`, by default the seven.

    Give one of `size`, for windows of so many bases that start at multiples of `step`; `snps`,
    for windows of so many SNPs, with `step` in SNPs; and `windows`, a BED file. `step` defaults
    to the window. With a table of populations, a `population` column follows `end`.
    """
    with open_source(inputs, threads=threads, **options) as source:
        return pl.concat(_tables(source, size, step, snps, windows, stats, threads))


def write_stats(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    size: int | str | None = None,
    step: int | str | None = None,
    snps: int | None = None,
    windows: PathLike | None = None,
    stats: str | Iterable[str] | None = None,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Stream the table of `stats` to a file, or to standard output, without holding it."""
    with open_source(inputs, threads=threads, **options) as source:
        check_output(output, [*source.paths, windows, *options.values()])
        write_table(
            _tables(source, size, step, snps, windows, stats, threads),
            output,
            provenance=lambda: provenance(inputs=source.paths, reading=source.summary.to_dict()),
        )


def _tables(
    source: Source,
    size: int | str | None,
    step: int | str | None,
    snps: int | None,
    windows: PathLike | None,
    stats: str | Iterable[str] | None,
    threads: int | None,
) -> Iterator[pl.DataFrame]:
    chosen = names.resolve(stats, phased=source.phased, polarised=source.polarised)
    batches = windowed(
        source, window_layout(source, size, step, snps, windows), windows_at_once=_WINDOWS_AT_ONCE
    )
    tables = (
        locate(pieces, source).hstack(
            statistic_columns(
                [piece.job for piece in pieces], chosen, phased=source.phased, threads=threads
            )
        )
        # The empty batch gives a table without windows its columns.
        for pieces in chain(batches, [[]])
    )
    return in_genome_order(tables, source)


def window_layout(
    source: Source,
    size: int | str | None,
    step: int | str | None,
    snps: int | None,
    windows: PathLike | None,
) -> Callable[[str], Cursor]:
    if sum(each is not None for each in (size, snps, windows)) != 1:
        raise InputError("say which windows with one of --size, --snps and --windows")
    if windows is not None:
        if step is not None:
            raise InputError("windows from a BED file have no step")
        return partial(_listed, _bed_windows(source, windows))
    width = parse_size(size if snps is None else snps)  # type: ignore[arg-type]
    kind = ByBases if snps is None else BySnps
    stride = width if step is None else parse_size(step)
    return lambda _contig: kind(width, stride)


def _bed_windows(source: Source, path: PathLike) -> dict[str, pl.DataFrame]:
    rows = read_bed(path)
    try:
        known = {
            name: source.contig_name(name) for name in rows["chrom"].unique(maintain_order=True)
        }
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    rows = rows.with_columns(pl.col("chrom").replace(known))
    if (region := source.region) is not None:
        rows = rows.filter(pl.col("end") > region.start, pl.col("start") < region.end)
    by_contig = rows.partition_by("chrom", as_dict=True, include_key=False)
    return {str(contig): windows for (contig,), windows in by_contig.items()}


def _listed(by_contig: dict[str, pl.DataFrame], contig: str) -> Listed:
    found = by_contig.get(contig)
    return Listed(np.empty((0, 2)) if found is None else found.to_numpy().astype(np.float64))
