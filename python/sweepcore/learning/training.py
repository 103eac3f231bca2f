"""Trains a model on datasets."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.arguments import check_number
from sweepcore.datasets import Dataset
from sweepcore.errors import InputError
from sweepcore.files import PathLike, is_stream
from sweepcore.learning.archive import check_replaceable
from sweepcore.learning.calibration import Calibration
from sweepcore.learning.encoding import choose_features
from sweepcore.learning.examples import Encoder, Labelled, encode_shards, spooled
from sweepcore.learning.familiarity import Familiarity
from sweepcore.learning.learner import DEFAULT_LEARNER, Learner, Resources, get_learner
from sweepcore.learning.metrics import headline, measure, with_truth
from sweepcore.learning.model import Model, sample_kind, score_in_batches
from sweepcore.learning.task import ClassSpec, Task, column_of
from sweepcore.progress import log
from sweepcore.provenance import provenance
from sweepcore.threads import thread_count

MIN_PER_MODE = 10
MAX_ENSEMBLE = 100
HELD_OUT_SHARE = 0.2
MAX_HELD_OUT = 12_000


def train(
    datasets: Dataset | PathLike | Iterable[Dataset | PathLike],
    output: PathLike | None = None,
    *,
    learner: str | Learner = DEFAULT_LEARNER,
    stats: str | Iterable[str] | None = None,
    classes: ClassSpec | None = None,
    targets: str | Sequence[str] = (),
    ensemble: int = 1,
    seed: int = 1,
    device: str = "auto",
    threads: int | None = None,
) -> Model:
    """Train a model, and save it if `output` is given.

    A fifth of the replicates, or 12,000 if that is fewer, is held out to calibrate the model.

    Args:
        datasets: One or several, with the same sample size and features.
        learner: `lightgbm`, `network`, `blend` (both), `cnn` (the paper's), or a `TorchLearner`.
        stats: The statistics to learn from; by default all that need no ancestral alleles.
        classes: Which modes to keep and merge, like `"hard,soft=rnm+sgv"`.
        targets: Parameters to estimate besides s, like `final_frequency`.
        ensemble: How many times to train; the answers are averaged.
        device: `cpu`, `cuda`, or another of torch's; `auto` takes a GPU if there is one.
    """
    check_number("ensemble", ensemble, whole=True, least=1, most=MAX_ENSEMBLE)
    check_number("seed", seed, whole=True, most=2**63)
    if output is not None:
        check_replaceable(output)
    opened = _open_alike(datasets)
    for each in opened:
        _warn_if_off_centre(each)
    chosen = get_learner(learner)
    encoder = Encoder(chosen, opened[0].observer, choose_features(stats, chosen.features))
    parameters = pl.concat([each.parameters for each in opened], how="diagonal_relaxed")
    task = Task.of(parameters, classes=classes, targets=targets)
    _require_enough(parameters.filter(task.covers(parameters)))
    resources = Resources(thread_count(threads), device)
    beside = None if output is None or is_stream(output) else Path(output).resolve().parent
    if beside is not None:
        beside.mkdir(parents=True, exist_ok=True)
    labels = parameters.with_columns(held_out=_choose_held_out(parameters["mode"], seed))
    shards = _distinct(opened, encoder, labels, task.covers(parameters), resources.threads)
    with spooled(shards, beside) as (training, held_out):
        model = fit_model(
            encoder,
            task,
            training,
            held_out,
            datasets=[_describe(each) for each in opened],
            ensemble=ensemble,
            seed=seed,
            resources=resources,
        )
    if output is not None:
        model.save(output)
    return model


def fit_model(
    encoder: Encoder,
    task: Task,
    training: Labelled,
    held_out: Labelled,
    *,
    datasets: list[dict[str, Any]],
    ensemble: int,
    seed: int,
    resources: Resources,
) -> Model:
    """Fit and calibrate. `datasets` says, for the record, where the replicates came from."""
    learner = encoder.learner
    fitting, checking = (each.examples(task, encoder.features) for each in (training, held_out))
    log.info(f"Training {learner.name} on {len(fitting.inputs):,} replicates.")
    members = [
        learner.fit(task, fitting, checking, seed + index, resources) for index in range(ensemble)
    ]
    scorers = [learner.load(task, member.files, resources) for member in members]
    scores = score_in_batches(scorers, checking.inputs)
    model = Model(
        learner=learner,
        task=task,
        observer=encoder.observer,
        features=encoder.features,
        haplotypes=datasets[0]["scenario"]["sample"]["haplotypes"],
        familiarity=Familiarity.fit(training.encoded.profiles, held_out.encoded.profiles),
        calibration=Calibration.fit(task, scores, checking.truth),
        members=[member.files for member in members],
        fingerprints=np.sort(training.encoded.fingerprints),
        record=provenance(
            seed=seed, datasets=datasets, curves=[member.curves for member in members]
        ),
        resources=resources,
    )
    # With this, a scan needs no map that the scenario names.
    rates = column_of(training.parameters, "recombination_rate")
    if np.isfinite(rates).all():
        model.record["recombination_rate"] = float(rates.mean())
    answers = with_truth(model.describe(scores), held_out.parameters, task)
    model.record["held_out"] = measure(answers, task)
    log.info(f"On {len(answers):,} held-out replicates: {headline(model.record['held_out'])}.")
    return model


def _distinct(
    datasets: Sequence[Dataset],
    encoder: Encoder,
    parameters: pl.DataFrame,
    wanted: NDArray[np.bool_],
    threads: int,
) -> Iterator[Labelled]:
    """A replicate that is in several datasets counts once, or it could be on both sides."""
    seen: set[int] = set()
    start = 0
    for encoded in encode_shards(datasets, encoder, threads=threads):
        rows = slice(start, start := start + len(encoded.inputs))
        kept = wanted[rows].copy()
        for row, fingerprint in enumerate(encoded.fingerprints.tolist()):
            kept[row] &= fingerprint not in seen
            seen.add(fingerprint)
        yield Labelled(encoded.rows(kept), parameters[rows].filter(kept))


def _choose_held_out(modes: pl.Series, seed: int) -> NDArray[np.bool_]:
    generator = np.random.Generator(np.random.PCG64(seed))
    share = min(HELD_OUT_SHARE, MAX_HELD_OUT / len(modes))
    chosen = np.zeros(len(modes), bool)
    for mode in modes.unique(maintain_order=True):
        rows = generator.permutation(np.flatnonzero(modes == mode))
        chosen[rows[: int(np.ceil(share * len(rows)))]] = True
    return chosen


def _open_alike(datasets: Dataset | PathLike | Iterable[Dataset | PathLike]) -> list[Dataset]:
    listed = [datasets] if isinstance(datasets, Dataset | str | os.PathLike) else list(datasets)
    opened = [each if isinstance(each, Dataset) else Dataset.open(each) for each in listed]
    if not opened:
        raise InputError("training needs at least one dataset")
    first = opened[0]
    for other in opened[1:]:
        kinds = [
            sample_kind(each.scenario.haplotypes, each.observer.ploidy) for each in (first, other)
        ]
        if kinds[0] != kinds[1]:
            raise InputError(f"{first.path} has {kinds[0]}, but {other.path} has {kinds[1]}")
        if first.observer != other.observer:
            raise InputError(
                f"{first.path} and {other.path} were measured differently: "
                f"{first.observer} and {other.observer}"
            )
    return opened


def _warn_if_off_centre(dataset: Dataset) -> None:
    """That happens when a preset's length is edited and its position is not."""
    position, middle = dataset.scenario.priors.get("sweep.position"), dataset.scenario.length / 2
    if position and position.low == position.high and abs(position.low - middle) > 1:
        log.warning(
            f"The sweeps of {dataset.path} are all at {position.low:,.0f}, but a model looks at "
            f"the middle, {middle:,.0f}. To centre them, delete sweep.position from the scenario."
        )


def _require_enough(parameters: pl.DataFrame) -> None:
    mode, count = parameters["mode"].value_counts(sort=True).row(-1)
    if count < MIN_PER_MODE:
        raise InputError(
            f"there are only {count} {mode} replicates, and training needs {MIN_PER_MODE} of each "
            "mode (thousands for a good model); simulate more"
        )


def _describe(dataset: Dataset) -> dict[str, Any]:
    return {
        "scenario": dataset.scenario.to_dict(),
        "engine": dataset.engine,
        "seed": dataset.seed,
        "count": len(dataset),
    }
