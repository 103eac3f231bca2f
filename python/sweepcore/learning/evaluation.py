"""Measures a model on a dataset whose truth is known."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sweepcore.datasets import Dataset
from sweepcore.errors import InputError
from sweepcore.files import PathLike, own_folder, publishing
from sweepcore.learning.examples import encode_shards
from sweepcore.learning.metrics import measure, with_truth
from sweepcore.learning.model import Model, sample_kind
from sweepcore.learning.task import Heads
from sweepcore.progress import log
from sweepcore.provenance import provenance, write_json
from sweepcore.tables import write_table

_FIGURES = ("true_against_inferred_*", "confusion", "calibration", "roc", "learning_curves")
_FIGURE_FILES = [f"{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf")]
_OUTPUTS = ("predictions.tsv", *_FIGURE_FILES, "metrics.json")


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found."""

    metrics: dict[str, Any]
    """As in `metrics.json`."""
    predictions: pl.DataFrame
    """Each replicate's index, truth and answer."""

    def summary(self) -> pl.DataFrame:
        """The metrics as rows of `metric` and `value`, without those that come in lists."""
        flat = pl.json_normalize(self.metrics).select(pl.selectors.numeric().cast(pl.Float64))
        return flat.unpivot(variable_name="metric")


def evaluate(
    model: Model | PathLike,
    dataset: Dataset | PathLike,
    output: PathLike | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
) -> Evaluation:
    """Compare a model's answers with the truth, leaving out replicates that it was fitted to.

    The dataset may come from another scenario, to test robustness, but must have the model's
    sample size and windows. The folder `output` gets `metrics.json`, `predictions.tsv` and plots.
    """
    loaded = Model.load(model).using(threads=threads, device=device)
    dataset = dataset if isinstance(dataset, Dataset) else Dataset.open(dataset)
    _check_fit(loaded, dataset)
    if output is None:
        return _compare(loaded, dataset)
    record = provenance(
        model=model, seed=loaded.record["seed"], dataset=dataset.path, dataset_seed=dataset.seed
    )
    with own_folder(output, job="evaluate", names=_OUTPUTS, inputs=[model]) as folder:
        evaluation = _compare(loaded, dataset)
        with publishing(folder, _OUTPUTS) as draft:
            _write(evaluation, loaded, record, draft)
    return evaluation


def _compare(model: Model, dataset: Dataset) -> Evaluation:
    scores, seen = [], []
    for shard in encode_shards([dataset], model.encoder, threads=model.resources.threads):
        scores.append(model.scores(shard.inputs))
        seen.append(shard.fingerprints)
    fresh = ~np.isin(np.concatenate(seen), model.fingerprints)
    if not fresh.all():
        message = f"the model was fitted to {(~fresh).sum():,} of the replicates in {dataset.path}"
        advice = "For a full test, simulate with another --seed."
        if not fresh.any():
            raise InputError(f"{message}, which is all of them. {advice}")
        log.warning(f"Leaving out part of the dataset: {message}. {advice}")
    answers = with_truth(model.describe(Heads.stack(scores)), dataset.parameters, model.task)
    predictions = answers.with_row_index("replicate").filter(fresh)
    return Evaluation(measure(predictions, model.task), predictions)


def _check_fit(model: Model, dataset: Dataset) -> None:
    found = sample_kind(dataset.scenario.haplotypes, dataset.observer.ploidy)
    if found != (trained := sample_kind(model.haplotypes, model.observer.ploidy)):
        raise InputError(f"{dataset.path} has {found}, but the model was trained for {trained}")
    if dataset.observer.grid != model.observer.grid:
        raise InputError(
            f"{dataset.path} was measured on {dataset.observer.grid}, "
            f"but the model was trained on {model.observer.grid}"
        )


def _write(evaluation: Evaluation, model: Model, record: dict[str, Any], folder: Path) -> None:
    from sweepcore.plots.evaluation import evaluation_figures
    from sweepcore.plots.style import save_figure

    write_table(evaluation.predictions, folder / "predictions.tsv")
    for name, figure in evaluation_figures(evaluation, model).items():
        for extension in ("png", "pdf"):
            save_figure(figure, folder / f"{name}.{extension}", record=record)
    write_json(evaluation.metrics | {"provenance": record}, folder / "metrics.json")
