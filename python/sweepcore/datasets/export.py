"""Writing replicates as ms or VCF, with their true parameters, for other tools."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from sweepcore._core import Cancel
from sweepcore.datasets.dataset import Dataset, parameter_table
from sweepcore.datasets.source import Simulations
from sweepcore.datasets.text_formats import FORMATS, Layout, TextFormat, bgzf
from sweepcore.errors import InputError, StorageError
from sweepcore.execution import ExecutorLike, open_workers
from sweepcore.files import PathLike, check_output, followed, is_stream, writing
from sweepcore.progress import progress_bar
from sweepcore.provenance import provenance, to_json
from sweepcore.scenarios import Scenario
from sweepcore.simulation import Engine, Replicate
from sweepcore.tables import PROVENANCE_SUFFIX, as_text

_TRUTH_SUFFIX = ".parameters.tsv"
_OTHER_SUFFIXES = (".gz", ".bgz", ".bcf", ".txt", ".tsv", ".csv", ".parquet", ".npz", ".trees")
# Enough to ride out a slow replicate; each waits as megabytes of text.
_BACKLOG = 4
# A row takes several times the memory as a dict that it does in a table.
_ROWS_AT_ONCE = 4096
_Encoded = tuple[dict[str, Any], list[bytes]]


def is_export_name(path: PathLike) -> bool:
    """Whether the name asks for a file, even in a format that we lack, and not for a folder."""
    return Path(path).suffix.lower() in (*FORMATS, *_OTHER_SUFFIXES) or is_stream(path)


def export_simulations(
    scenario: Scenario | PathLike,
    count: int,
    output: PathLike,
    *,
    seed: int = 1,
    engine: str | Engine = "native",
    overwrite: bool = False,
    threads: int | None = None,
    executor: "ExecutorLike | None" = None,
) -> pl.DataFrame:
    """Write the replicates that `simulate_dataset` would make as `.ms[.gz]` or `.vcf[.gz]`.

    Returns their true parameters, which also go to `OUTPUT.parameters.tsv`. Its `chrom` column
    is the replicate's number from 1, and its contig in a VCF.
    """
    simulations = Simulations.prepare(scenario, count, seed=seed, engine=engine)
    loaded, runner = simulations.scenario, simulations.engine
    encoder = _Encoder.of(output, loaded, simulations.count, simulations.seed)
    _check(output, [*loaded.files, getattr(runner, "script", None)], overwrite=overwrite)
    record = _record(loaded, simulations.seed, runner.name, runner.version)
    task = partial(simulations.run_then, encoder.replicate)
    with open_workers(threads=threads, executor=executor) as workers:
        return _write(output, encoder, workers.map(task, range(count), backlog=_BACKLOG), record)


def export_dataset(
    dataset: Dataset | PathLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    threads: int | None = None,
    executor: "ExecutorLike | None" = None,
) -> pl.DataFrame:
    """Like `export_simulations`, from the haplotypes that a dataset has kept."""
    source = dataset if isinstance(dataset, Dataset) else Dataset.open(dataset)
    source.require_haplotypes()
    encoder = _Encoder.of(output, source.scenario, len(source), source.seed)
    _check(output, source.files, overwrite=overwrite)
    record = _record(source.scenario, source.seed, source.engine, source.recipe.engine_version)
    with open_workers(threads=threads, executor=executor) as workers:
        encoded = workers.map(encoder.replicate, enumerate(source.replicates()), backlog=_BACKLOG)
        return _write(output, encoder, encoded, record)


@dataclass(frozen=True)
class _Encoder:
    format: TextFormat
    layout: Layout
    compressed: bool

    @staticmethod
    def of(path: PathLike, scenario: Scenario, count: int, seed: int) -> "_Encoder":
        name = Path(path).name.lower()
        if (chosen := FORMATS.get(Path(name.removesuffix(".gz")).suffix)) is None:
            raise InputError(f"{path} must end in .ms, .vcf, .ms.gz or .vcf.gz")
        layout = Layout(count, scenario.haplotypes, scenario.length, seed)
        return _Encoder(chosen, layout, name.endswith(".gz"))

    def replicate(self, numbered: tuple[int, Replicate], cancel: Cancel) -> _Encoded:
        index, replicate = numbered
        pieces = self.format.replicate(replicate.haplotypes, index, self.layout)
        return dict(replicate.parameters), [self.packed(piece) for piece in pieces]

    def packed(self, text: bytes) -> bytes:
        return bgzf(text) if self.compressed else text


def _check(path: PathLike, inputs: Sequence[object], *, overwrite: bool) -> None:
    truth = f"{path if is_stream(path) else followed(path)}{_TRUTH_SUFFIX}"
    for each in (path, truth, truth + PROVENANCE_SUFFIX):
        check_output(each, inputs)
        if Path(each).is_file() and not (overwrite or is_stream(path)):
            raise StorageError(f"{each} exists; choose another name, or pass --overwrite")


def _record(scenario: Scenario, seed: int, engine: str, version: str) -> dict[str, Any]:
    return provenance(scenario=scenario.to_dict(), seed=seed, engine=engine, engine_version=version)


def _write(
    path: PathLike, encoder: _Encoder, encoded: Iterable[_Encoded], record: dict[str, Any]
) -> pl.DataFrame:
    header = encoder.format.header(encoder.layout)
    companions: dict[str, bytes] = {}
    with (
        progress_bar("Exporting", total=encoder.layout.replicates, unit="replicates") as bar,
        writing(path, lambda: companions) as file,
    ):

        def written() -> Iterator[dict[str, Any]]:
            for number, (parameters, pieces) in enumerate(encoded, 1):
                file.writelines(pieces)
                bar.update()
                yield {"chrom": number, **parameters}

        file.write(encoder.packed(header))
        rows = written()
        truth = parameter_table(iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), []))
        file.write(encoder.packed(b""))
        companions[_TRUTH_SUFFIX] = b"".join(as_text(truth))
        companions[_TRUTH_SUFFIX + PROVENANCE_SUFFIX] = to_json(record).encode()
    return truth
