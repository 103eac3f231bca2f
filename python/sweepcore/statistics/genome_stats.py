"""The `stats` job: a table of statistics along the contigs of files."""

from collections.abc import Iterable, Iterator
from typing import Unpack

import polars as pl

from sweepcore.files import PathLike
from sweepcore.inputs import Inputs, ReadOptions, open_source
from sweepcore.provenance import provenance
from sweepcore.statistics import names
from sweepcore.statistics.columns import StatisticColumns
from sweepcore.statistics.layout import Layout, Windows, name_last, whole_table
from sweepcore.statistics.streaming import in_genome_order
from sweepcore.tables import check_table_path, write_table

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

    Rows follow the input's contigs and then `start`, whatever the order of a BED file. Its fourth
    column, if it has one, comes last as `name`.
    """
    with open_source(inputs, threads=threads, **options) as source:
        laid = Layout(size, step, snps, windows).on(source, in_memory=True)
        return whole_table(_tables(laid, stats, threads))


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
    layout, wanted = Layout(size, step, snps, windows), names.listed(stats)
    with open_source(inputs, threads=threads, **options) as source:
        check_table_path(output, [*source.paths, windows, *options.values()])
        write_table(
            _tables(layout.on(source, in_memory=False), wanted, threads),
            output,
            provenance=lambda: provenance(
                inputs=source.paths,
                **layout._asdict(),
                stats=wanted,
                reading=source.summary.to_dict(),
            ),
        )


def _tables(
    windows: Windows, stats: str | Iterable[str] | None, threads: int | None
) -> Iterator[pl.DataFrame]:
    source = windows.source
    chosen = names.resolve(stats, phased=source.phased, polarised=source.may_be_polarised)
    columns = StatisticColumns(chosen, phased=source.phased, threads=threads)

    def tables() -> Iterator[pl.DataFrame]:
        for pieces, places in windows.batches(_WINDOWS_AT_ONCE):
            yield name_last(places.hstack(columns.of([piece.job for piece in pieces])))
        columns.warn_of_sparse_windows()

    return in_genome_order(tables(), source)
