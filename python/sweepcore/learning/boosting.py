"""Fits `Trees` with LightGBM."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from functools import partial
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from sweepcore._core import Cancel
from sweepcore.errors import InputError
from sweepcore.execution import open_workers
from sweepcore.learning.learner import Examples, Fitted, Resources
from sweepcore.learning.task import Floats, Task
from sweepcore.progress import progress_bar

MAX_ROUNDS = 3000
PATIENCE = 30
COLUMNS_PER_TREE = 250
ROWS_PER_THREAD = 5000


class _Head(NamedTuple):
    name: str
    objective: dict[str, Any]
    labels: Floats
    """NaN for examples that say nothing about this head."""


def fit_trees(
    overrides: Mapping[str, Any],
    task: Task,
    training: Examples,
    held_out: Examples,
    seed: int,
    resources: Resources,
) -> Fitted:
    count, width = training.inputs.shape
    parameters: dict[str, Any] = {
        "learning_rate": 0.06,
        "num_leaves": int(np.clip(np.sqrt(count) / 6, 8, 64)),
        "min_data_in_leaf": int(np.clip(count / 200, 5, 40)),
        "feature_fraction": min(1, COLUMNS_PER_TREE / width),
        "lambda_l2": 10,
        "max_bin": 63,
        "bin_construct_sample_cnt": 5000,
        "enable_bundle": False,
        "seed": seed % 2**31,
        "verbosity": -1,
        **_device_parameters(resources.device),
        **overrides,
    }
    heads = list(zip(_heads(task, training), _heads(task, held_out), strict=True))
    # LightGBM's own threads spin while they wait, which on a busy machine is many times
    # slower than one thread. So the heads run side by side, and share out the threads.
    each = min(resources.threads // len(heads), count // ROWS_PER_THREAD)
    parameters = {"num_threads": max(1, each)} | parameters
    binning = parameters | {"num_threads": resources.threads}
    binned = lightgbm.Dataset(training.inputs, params=binning)
    binned_held_out = lightgbm.Dataset(held_out.inputs, reference=binned, params=binning)
    jobs = [
        (head, _labelled(binned, head.labels), _labelled(binned_held_out, check.labels))
        for head, check in heads
    ]
    fitted = Fitted({}, {})
    with (
        progress_bar("Learning", total=None, unit="rounds") as bar,
        open_workers(threads=resources.threads) as workers,
    ):
        boosted = workers.map(partial(_boost, parameters, bar.update), jobs, backlog=len(jobs))
        for (head, _), (text, curves) in zip(heads, boosted, strict=True):
            fitted.files[f"{head.name}.txt"], fitted.curves[head.name] = text.encode(), curves
    return fitted


def _heads(task: Task, examples: Examples) -> Iterator[_Head]:
    truth = examples.truth
    if task.detects:
        yield _Head("sweep", {"objective": "binary"}, truth.sweep)
    if (classes := len(task.classes)) > 1:
        objective = {"objective": "multiclass", "num_class": classes, "learning_rate": 0.1}
        yield _Head("mode", objective, (truth.classes @ np.arange(classes)).astype(np.float32))
    for target, values in zip(task.targets, truth.values.T, strict=True):
        yield _Head(target.parameter, {"objective": "regression"}, values)


def _labelled(binned: lightgbm.Dataset, labels: Floats) -> lightgbm.Dataset:
    known = np.flatnonzero(~np.isnan(labels))
    return binned.subset(known.tolist()).construct().set_label(labels[known])


def _boost(
    parameters: dict[str, Any],
    tick: Callable[[], object],
    job: tuple[_Head, lightgbm.Dataset, lightgbm.Dataset],
    cancel: Cancel,
) -> tuple[str, dict[str, list[float]]]:
    def after_round(_: object) -> None:
        tick()
        if cancel.requested:
            raise CancelledError

    head, training, held_out = job
    losses: dict[str, Any] = {}
    booster = lightgbm.train(
        parameters | head.objective,
        training,
        MAX_ROUNDS,
        valid_sets=[training, held_out],
        valid_names=["training", "held_out"],
        callbacks=[
            lightgbm.early_stopping(PATIENCE, verbose=False, min_delta=3e-5),
            lightgbm.record_evaluation(losses),
            after_round,
        ],
    )
    curves = {name: list(map(float, *metrics.values())) for name, metrics in losses.items()}
    return booster.model_to_string(), curves


def _device_parameters(device: str) -> dict[str, Any]:
    """LightGBM cannot say which devices its build has, so each is tried on a toy problem."""
    if device == "cuda" or (device == "auto" and shutil.which("nvidia-smi")):
        for kind in ("cuda", "gpu"):
            toy = lightgbm.Dataset(np.arange(64.0)[:, None], np.arange(64.0))
            try:
                lightgbm.train({"device_type": kind, "verbosity": -1}, toy, 1)
            except lightgbm.basic.LightGBMError:
                continue
            return {"device_type": kind}
    if device not in ("auto", "cpu"):
        raise InputError(
            f"this build of LightGBM cannot use the device {device!r}; use cpu, another learner, "
            "or conda-forge's CUDA build of LightGBM"
        )
    # With these, the trees are the same on any number of threads.
    return {"deterministic": True, "force_col_wise": True}
