"""The `features` job: grids of statistics around positions in files."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.files import PathLike, check_output, replacing
from sweepcore.inputs import Inputs, ReadOptions, Source
from sweepcore.provenance import provenance, to_json
from sweepcore.statistics import names
from sweepcore.statistics.grid import Grid
from sweepcore.statistics.jobs import Job, compute
from sweepcore.statistics.loci import Centers, centers_of, locate_loci, open_loci
from sweepcore.statistics.streaming import Piece


@dataclass(frozen=True)
class FeatureGrids:
    loci: pl.DataFrame
    """`chrom`, `start`, `end` and the 1-based `center` of each grid."""
    values: NDArray[np.float64]
    """Locus × statistic × size × position."""
    statistics: list[str]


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
    grid = grid or Grid()
    with open_loci(inputs, grid.length, center=center, step=step, threads=threads, **options) as (
        source,
        batches,
    ):
        parts = list(_grids(source, batches, grid, stats, threads))
    values = np.concatenate([part.values for part in parts])
    return FeatureGrids(pl.concat(part.loci for part in parts), values, parts[0].statistics)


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
    """Stream `feature_grids` into an `.npz` file, which holds `features`, `statistics`, `sizes`,
    `provenance` and the columns of the loci."""
    if Path(output).suffix.lower() != ".npz":
        raise InputError(f"{output}: the name of a file of features must end in .npz")
    grid = grid or Grid()
    with (
        open_loci(inputs, grid.length, center=center, step=step, threads=threads, **options) as (
            source,
            batches,
        ),
        replacing(output) as scratch,
        # An array's header gives its length, so the values wait on disk until that is known.
        tempfile.TemporaryFile(dir=scratch.parent) as spool,
        zipfile.ZipFile(scratch, "w") as archive,
    ):
        check_output(output, [*source.paths, *options.values()])
        tables = []
        for part in _grids(source, batches, grid, stats, threads):
            tables.append(part.loci)
            spool.write(part.values.astype("<f8", copy=False).ravel().data)
        loci = pl.concat(tables)
        spool.seek(0)
        with archive.open("features.npy", "w", force_zip64=True) as member:
            shape = (len(loci), *part.values.shape[1:])
            header = {"descr": "<f8", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(member, header)
            shutil.copyfileobj(spool, member)
        record = to_json(provenance(inputs=source.paths, reading=source.summary.to_dict()))
        rest: dict[str, Any] = {
            "statistics": part.statistics,
            "sizes": grid.sizes,
            "provenance": record,
        }
        for name, values in (rest | loci.to_dict(as_series=False)).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def _grids(
    source: Source,
    batches: Iterable[list[Piece]],
    grid: Grid,
    stats: str | Iterable[str] | None,
    threads: int | None,
) -> Iterator[FeatureGrids]:
    chosen = names.resolve(stats, phased=source.phased, polarised=source.polarised)
    columns = [names.column_name(name, phased=source.phased) for name in chosen]
    # The empty batch gives a result without loci its shape.
    for pieces in chain(batches, [[]]):
        jobs = [
            Job(haplotypes, grid.windows(centers)) for haplotypes, centers in centers_of(pieces)
        ]
        values = grid.arrange(compute(jobs, chosen, threads=threads))
        yield FeatureGrids(locate_loci(pieces, source), values, columns)
