"""The `features` job: grids of statistics around positions in files."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.files import PathLike, check_output, is_stream, replacing
from sweepcore.inputs import Inputs, ReadOptions, Source
from sweepcore.progress import log
from sweepcore.provenance import provenance, to_json
from sweepcore.statistics import names
from sweepcore.statistics.grid import Grid
from sweepcore.statistics.jobs import MAX_VALUES, Job, compute
from sweepcore.statistics.loci import Centers, centers_of, locus_columns, open_loci
from sweepcore.statistics.streaming import Piece, within_memory

if TYPE_CHECKING:
    import polars as pl

MAX_WRITTEN_VALUES_PER_CONTIG = 10**10
_WINDOWS_AT_ONCE = 2**17


@dataclass(frozen=True)
class FeatureGrids:
    """The result of `feature_grids`."""

    loci: "pl.DataFrame"
    """`chrom`, `start`, `end` and the 1-based `center` of each grid."""
    values: NDArray[np.float64]
    """Locus × statistic × size × position."""
    statistics: list[str]
    """The names along the second axis of `values`."""
    bases: NDArray[np.float64]
    """Locus × size × position: the accessible bases of each window."""


def feature_grids(
    inputs: Inputs,
    *,
    center: Centers | None = None,
    step: int | str | None = None,
    grid: Grid | None = None,
    stats: str | Iterable[str] | None = None,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> FeatureGrids:
    """`features` at each 1-based `CHROM:POS` of `center`, or for loci that start at multiples of
    `step`. With neither, it is at the middle of the region, or of each ms replicate."""
    import polars as pl

    grid = grid or Grid()
    with _open_grids(inputs, center, step, grid, stats, threads, MAX_VALUES, options) as opened:
        parts = list(within_memory(opened.parts, lambda part: part.values.size + part.bases.size))
    loci = _joined([part.loci for part in parts])
    values = np.empty((len(loci["chrom"]), *parts[0].values.shape[1:]))
    np.concatenate([part.values for part in parts], out=values)
    bases = np.concatenate([part.bases for part in parts])
    return FeatureGrids(pl.DataFrame(loci), values, opened.statistics, bases)


def write_features(
    inputs: Inputs,
    output: PathLike,
    *,
    center: Centers | None = None,
    step: int | str | None = None,
    grid: Grid | None = None,
    stats: str | Iterable[str] | None = None,
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> None:
    """Stream `feature_grids` into an `.npz` file, which holds `features`, `bases`, `statistics`,
    `sizes`, `provenance` and the columns of the loci."""
    if Path(output).suffix.lower() != ".npz" and not is_stream(output):
        raise InputError(f"{output}: the name of a file of features must end in .npz")
    grid, most = grid or Grid(), MAX_WRITTEN_VALUES_PER_CONTIG
    with _open_grids(inputs, center, step, grid, stats, threads, most, options) as opened:
        source, statistics, parts = opened
        check_output(output, [*source.paths, *options.values()])
        with replacing(output) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            loci = _write_values(parts, archive, scratch.parent)
            settings = {"step": step, "grid": asdict(grid), "stats": statistics}
            record = provenance(inputs=source.paths, **settings, reading=source.summary.to_dict())
            rest = {"statistics": statistics, "sizes": grid.sizes, "provenance": to_json(record)}
            for name, values in (rest | loci).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, np.asarray(values), allow_pickle=False)


class _Part(NamedTuple):
    loci: dict[str, NDArray[Any]]
    values: NDArray[np.float64]
    bases: NDArray[np.float64]


class _Grids(NamedTuple):
    source: Source
    statistics: list[str]
    parts: Iterator[_Part]


@contextmanager
def _open_grids(
    inputs: Inputs,
    center: Centers | None,
    step: int | str | None,
    grid: Grid,
    stats: str | Iterable[str] | None,
    threads: int | None,
    most_values: int,
    options: ReadOptions,
) -> Iterator[_Grids]:
    windows, wanted = grid.dimension**2, names.listed(stats)
    with open_loci(
        inputs,
        grid.length,
        center=center,
        step=step,
        threads=threads,
        at_once=_WINDOWS_AT_ONCE // windows,
        most_per_contig=most_values // (windows * len(wanted or names.SEVEN)),
        **options,
    ) as (source, batches):
        chosen = names.resolve(wanted, phased=source.phased, polarised=source.may_be_polarised)

        def measure(pieces: list[Piece]) -> _Part:
            jobs = [Job(each, grid.windows(centers)) for each, centers in centers_of(pieces)]
            values = grid.arrange(compute(jobs, [*chosen, "bases"], threads=threads))
            return _Part(locus_columns(pieces, source), values[:, :-1], values[:, -1])

        columns = [names.column_name(name, phased=source.phased) for name in chosen]
        if step is not None:
            batches = _noting_short_contigs(batches, source, grid)
        # The empty batch gives a result without loci its shape.
        yield _Grids(source, columns, map(measure, chain(batches, [[]])))


def _noting_short_contigs(
    batches: Iterable[list[Piece]], source: Source, grid: Grid
) -> Iterator[list[Piece]]:
    """The batches, and then a word on the contigs that got no locus."""
    with_loci: set[str] = set()
    for pieces in batches:
        with_loci.update(piece.contig for piece in pieces)
        yield pieces
    contigs = source.summary.totals["contigs"]
    if short := contigs - len(with_loci):
        message = (
            f"{short:,} of {contigs:,} contigs got no locus, as no record was read on them past "
            f"about half of a locus of {grid.length:,} bases; give a smaller --size"
        )
        if not with_loci:
            raise InputError(message)
        log.warning(f"{message}.")


def _write_values(
    parts: Iterable[_Part], archive: zipfile.ZipFile, folder: Path
) -> dict[str, NDArray[Any]]:
    """Writes the arrays `features` and `bases`, and returns the columns of the loci."""
    # An array's header gives its length, so the values wait on disk until that is known.
    with tempfile.TemporaryFile(dir=folder) as values, tempfile.TemporaryFile(dir=folder) as bases:
        spools, columns = {"features": values, "bases": bases}, []
        for places, *arrays in parts:
            columns.append(places)
            for spool, array in zip(spools.values(), arrays, strict=True):
                spool.write(array.astype("<f8", copy=False).ravel().data)
        loci = _joined(columns)
        for (name, spool), array in zip(spools.items(), arrays, strict=True):
            spool.seek(0)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                shape = (len(loci["chrom"]), *array.shape[1:])
                header = {"descr": "<f8", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                shutil.copyfileobj(spool, member, 2**20)
    return loci


def _joined(tables: list[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
