"""The `predict` job: the strength and mode of sweeps whose positions are known."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from sweepcore._core import Cancel
from sweepcore.errors import InputError
from sweepcore.execution import open_workers
from sweepcore.files import PathLike
from sweepcore.inputs import Inputs, ReadOptions, Region, Source
from sweepcore.learning.familiarity import UNFAMILIAR
from sweepcore.learning.model import SWEEP_PRIOR, Model, sweep_probability
from sweepcore.learning.task import DISTANCE
from sweepcore.observation import Locus
from sweepcore.progress import log
from sweepcore.provenance import provenance
from sweepcore.simulation.rescaling import rescale_selection
from sweepcore.statistics.loci import Centers, centers_of, locate_loci, open_loci
from sweepcore.statistics.streaming import Piece
from sweepcore.tables import check_table_path, write_table

_PIECES_AT_ONCE = 32


def predict(
    inputs: Inputs,
    model: Model | PathLike,
    output: PathLike | None = None,
    *,
    center: Centers | None = None,
    real_size: float | None = None,
    device: str = "auto",
    threads: int | None = None,
    **options: Unpack[ReadOptions],
) -> pl.DataFrame:
    """s with a 90% interval, and the mode, of a sweep at each 1-based `CHROM:POS` of `center`.

    Without `center`, the sweep is at the middle of the region, or of each ms replicate. A model
    that has seen neutral loci adds `p_sweep`. The table is also written to `output`, if given.

    If the model's scenario is a population of `real_size` diploids scaled down, `s_real` and its
    interval give the matching s in that population; see `rescale_selection`.
    """
    loaded = Model.load(model).using(threads=threads, device=device)
    rescale = None if real_size is None else _rescaler(loaded, real_size)
    length = loaded.observer.grid.length
    loci = open_loci(inputs, length, center=center, step=None, threads=threads, **options)
    with loci as (source, batches), open_workers(threads=threads) as workers:
        check_table_path(output, [*source.paths, model, *options.values()])
        groups = (
            pieces[start : start + _PIECES_AT_ONCE]
            for pieces in batches
            for start in range(0, len(pieces), _PIECES_AT_ONCE)
        )
        tables = list(workers.map(partial(_answer, loaded, source), groups))
    table = without_refusals(tables, unit="loci")
    if loaded.task.detects:
        table = table.with_columns(sweep_probability(SWEEP_PRIOR)).drop(
            "log_ratio", f"^{DISTANCE}.*$"
        )
    if rescale is not None:
        for end in ("", "_low", "_high"):
            real = pl.Series(f"s_real{end}", rescale(table[f"s{end}"].to_numpy()))
            table = table.with_columns(real.fill_nan(None))
    if output is not None:
        record = provenance(
            inputs=source.paths,
            center=center,
            real_size=real_size,
            model=model,
            seed=loaded.record["seed"],
            reading=source.summary.to_dict(),
        )
        write_table(table, output, provenance=lambda: record)
    return table


def _answer(model: Model, source: Source, pieces: Sequence[Piece], _: Cancel) -> pl.DataFrame:
    for piece in pieces:
        _require_whole(piece, source.region)
        place = place_in_words(piece.contig, piece.population)
        model.check(piece.job.haplotypes, place, polarised=source.polarised)
    answers = model.answer([Locus(*each) for each in centers_of(pieces)])
    return locate_loci(pieces, source).hstack(answers)


def _rescaler(model: Model, real_size: float) -> Callable[[ArrayLike], NDArray[np.float64]]:
    settings: dict[str, Any] = {}
    for name, key in {"size": "population.size", "dominance": "sweep.dominance"}.items():
        priors = [each.priors[key] for each in model.scenarios]
        values = {end for prior in priors for end in (prior.low, prior.high)}
        if len(values) > 1 or any(each.epochs for each in model.scenarios):
            raise InputError(f"rescaling s needs a model whose scenario has one constant {key}")
        settings[name] = values.pop()
    return partial(rescale_selection, real_size=real_size, **settings)


def _require_whole(piece: Piece, region: Region | None) -> None:
    """A model would take the region's edges for the ends of the contig, and misjudge s."""
    if region is None or not len(loci := piece.job.windows):
        return
    start, end = max(0, loci[:, 0].min()), loci[:, 1].max()
    slack = (loci[0, 1] - loci[0, 0]) / 100
    if region.start > start + slack or region.end < end - slack:
        raise InputError(
            f"the model looks at {Region(piece.contig, start, end)}, and the region holds only "
            "part of that; widen it, or give --center alone"
        )


def place_in_words(contig: str, population: str | None) -> str:
    """For messages, where in the input something is."""
    return f"contig {contig}" + (f" in population {population}" if population else "")


def refusal_counts(table: pl.DataFrame) -> dict[str, int]:
    return dict(table["refusal"].drop_nulls().value_counts(sort=True).rows())


def without_refusals(tables: Sequence[pl.DataFrame], *, unit: str) -> pl.DataFrame:
    """Joins tables of answers, and reports why any are missing. To have none is an error."""
    if not tables:
        raise InputError("the input has no records to look at")
    table = pl.concat(tables)
    refusals = refusal_counts(table)
    if sum(refusals.values()) == len(table):
        chrom, center = table.select("chrom", "center").row(0)
        advice = (
            "Check the position and any mask; `simulate --masked` trains for gaps"
            if all("accessible" in reason for reason in refusals)
            else "It needs training on a scenario that fits this data"
        )
        raise InputError(
            f"the model cannot answer at {chrom}:{center}{' or elsewhere' * (len(table) > 1)}: "
            f"{'; '.join(refusals)}. {advice}"
        )
    for reason, count in refusals.items():
        log.warning(f"No answer for {count:,} of {len(table):,} {unit}: {reason}.")
    if count := len(table.filter(mode=UNFAMILIAR)):
        log.warning(
            f"{count:,} of {len(table):,} {unit} are unlike any simulation that the model has "
            f"seen, so they have no s, and their mode is {UNFAMILIAR!r}."
        )
    return table.drop("refusal")
