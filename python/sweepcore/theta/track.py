"""The `theta` job: θ along the contigs of files."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, Unpack, cast

import polars as pl

from sweepcore.files import PathLike, check_output, followed, is_stream
from sweepcore.inputs import Inputs, ReadOptions, open_source
from sweepcore.plots.formats import figure_format
from sweepcore.provenance import provenance
from sweepcore.statistics.layout import Layout, name_last, whole_table
from sweepcore.statistics.spectra import surveyed_sample_size
from sweepcore.statistics.streaming import in_genome_order
from sweepcore.tables import Provenance, check_table_path, write_table
from sweepcore.theta.methods import Methods, ThetaOptions
from sweepcore.theta.surveying import Surveying
from sweepcore.theta.windows import WindowEstimator, windows_at_once


class TrackOptions(ReadOptions, ThetaOptions, total=False):
    """Keyword options of `theta_track`. None means the default."""

    size: int | str | None
    step: int | str | None
    snps: int | None
    windows: PathLike | None
    """Which windows, as for `stats`."""
    method: str | Iterable[str] | None
    """One or more of those of `estimate_theta`, or `haplotype`."""
    population_size: float | None
    """The diploid N, which adds the column `mu`."""
    threads: int | None


def theta_track(
    inputs: Inputs, *, plot: PathLike | None = None, **options: Unpack[TrackOptions]
) -> pl.DataFrame:
    """A table of θ = 4NμL, with a row for each window and method.

    Windows and reading are as for `stats`. After `chrom`, `start` and `end` come `theta`, for the
    window's accessible bases; with the method `haplotype`, its 90% interval `theta_low` and
    `theta_high`; `theta_per_base`; `mu`, given `population_size`; `bases`; `method`; and a BED
    file's `name`.

    The default method is `pi` if the data rejects a constant size, and otherwise `adaptive` for
    40 haplotypes and `watterson` for other numbers. `plot` names a .png, .svg or .pdf file.
    """
    with _open_track(inputs, None, plot, options, in_memory=True) as track:
        return whole_table(track.tables)


def write_theta_track(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    plot: PathLike | None = None,
    **options: Unpack[TrackOptions],
) -> None:
    """Stream the table of `theta_track` to a file, or to standard output."""
    with _open_track(inputs, output, plot, options, in_memory=plot is not None) as track:
        write_table(track.tables, output, provenance=track.provenance)


class _Track(NamedTuple):
    tables: Iterator[pl.DataFrame]
    provenance: Provenance


@contextmanager
def _open_track(
    inputs: Inputs,
    output: PathLike | None,
    plot: PathLike | None,
    options: TrackOptions,
    *,
    in_memory: bool,
) -> Iterator[_Track]:
    reading: dict[str, Any] = dict(options)
    layout = Layout._make(reading.pop(name, None) for name in Layout._fields)
    method, population_size, threads = (
        reading.pop(name, None) for name in ("method", "population_size", "threads")
    )
    own = {name: reading.pop(name) for name in ThetaOptions.__annotations__ if name in reading}
    methods = Methods.parse("auto" if method is None else method, cast(ThetaOptions, own))
    if plot is not None:
        figure_format(plot)
    with open_source(inputs, threads=threads, **reading) as source:
        read = [*source.paths, layout.windows, *reading.values()]
        check_table_path(output, read)
        check_output(plot, read)
        estimator = WindowEstimator(
            methods, population_size, source.phased, source.polarised, surveyed_sample_size, threads
        )
        most = max((sample.haplotypes for sample in source.samples.values()), default=0)
        windows = layout.on(source, in_memory=in_memory)
        windows = windows._replace(new_cursor=partial(Surveying, windows.new_cursor))
        candidates = starmap(estimator.candidates, windows.batches(windows_at_once(most)))
        tables = map(name_last, _finished(in_genome_order(candidates, source), estimator, output))
        kept: list[pl.DataFrame] = []
        settings = layout._asdict() | own
        settings |= {"method": methods.names, "population_size": population_size}
        yield _Track(
            tables if plot is None else _keeping(tables, kept),
            lambda: provenance(
                inputs=source.paths,
                **settings,
                reading=source.summary.to_dict(),
                samples=estimator.describe(),
            ),
        )
    if plot is not None:
        from sweepcore.plots.style import save_figure
        from sweepcore.plots.theta import theta_figure

        save_figure(theta_figure(pl.concat(kept)), plot)


def _finished(
    candidates: Iterable[pl.DataFrame], estimator: WindowEstimator, output: PathLike | None
) -> Iterator[pl.DataFrame]:
    if estimator.methods.names != ("auto",):
        yield from (estimator.finish(table, []) for table in candidates)
        estimator.conclude()
        return
    # The choice rests on all the data, which may come through a pipe, so the rows wait on disk.
    # The system's temporary folder may be memory.
    folder = None if output is None or is_stream(output) else followed(output).parent
    with tempfile.TemporaryFile(dir=folder) as spool:
        sizes = [spool.write(table.write_ipc(None).getbuffer()) for table in candidates]
        rejecting = estimator.conclude()
        spool.seek(0)
        for size in sizes:
            yield estimator.finish(pl.read_ipc(spool.read(size)), rejecting)


def _keeping(tables: Iterable[pl.DataFrame], kept: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for table in tables:
        kept.append(table)
        yield table
