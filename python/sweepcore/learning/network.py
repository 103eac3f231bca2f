"""Our network: a convolution along the ladder. It trains with torch, and answers without it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from sweepcore.learning.ladder import LadderEncoding
from sweepcore.learning.learner import WEIGHTS, Examples, Fitted, Inputs, Resources, Scorer
from sweepcore.learning.task import Floats, Heads, Task

PARTS = ("ladder", "summary")
POOLS = 2
INPUT_LIMIT = 5.0
"""Standardised inputs are clipped here, so that no odd value can decide an answer alone."""


@dataclass(frozen=True, kw_only=True)
class Network(LadderEncoding):
    """`depth` residual convolutions, each reaching one rung further, then dense layers of `width`
    units. The convolutions have 3/8 as many channels."""

    width: int = 128
    depth: int = 2
    epochs: int = 20
    name = "network"

    def fit(
        self, task: Task, training: Examples, held_out: Examples, seed: int, resources: Resources
    ) -> Fitted:
        from sweepcore.learning.neural.convolution import fit_network

        weights, curves = fit_network(self, task, training, held_out, seed, resources)
        return Fitted({WEIGHTS: safetensors.numpy.save(weights)}, curves)

    def load(self, task: Task, files: Mapping[str, bytes], resources: Resources) -> Scorer:
        weights = safetensors.numpy.load(files[WEIGHTS])

        def score(inputs: Inputs) -> Heads:
            return task.split(forward(weights, *(inputs[part] for part in PARTS), library=_NUMPY))

        return score


class Library(NamedTuple):
    """The functions that NumPy and torch spell differently."""

    linear: Callable[[Any, Any, Any], Any]
    silu: Callable[[Any], Any]
    softmax: Callable[[Any, int], Any]
    concatenate: Callable[[list[Any], int], Any]
    zero_nans: Callable[[Any], Any]


def forward(weights: Mapping[str, Any], ladder: Any, summary: Any, *, library: Library) -> Any:
    """A row of outputs for each locus, on NumPy's arrays or torch's."""
    silu, join = library.silu, library.concatenate

    def dense(name: str, values: Any) -> Any:
        return library.linear(values, weights[f"{name}_weight"], weights[f"{name}_bias"])

    def enter(part: str, values: Any) -> Any:
        scaled = library.zero_nans((values - weights[f"{part}_mean"]) * weights[f"{part}_scale"])
        return dense(part, scaled.clip(-INPUT_LIMIT, INPUT_LIMIT))

    rungs = enter("ladder", ladder) + weights["places"]
    for reach in range(1, 1 + sum(name.startswith("gather") for name in weights) // 2):
        beyond = 0 * rungs[:, :reach]
        below, above = join([beyond, rungs[:, :-reach]], 1), join([rungs[:, reach:], beyond], 1)
        gathered = silu(dense(f"gather{reach}", join([below, rungs, above], 2)))
        rungs = rungs + dense(f"mix{reach}", gathered)
    # Attention finds the rungs at which the sweep ends, wherever they are.
    attended = library.softmax(dense("attention", rungs), 1).swapaxes(1, 2) @ rungs
    found = [attended.reshape(len(rungs), -1), rungs.mean(1), silu(enter("summary", summary))]
    return dense("output", silu(dense("second", silu(dense("first", join(found, 1))))))


def _linear(values: Floats, weight: Floats, bias: Floats) -> Floats:
    flat = values.reshape(-1, values.shape[-1]) @ weight.T + bias
    return flat.reshape(*values.shape[:-1], len(bias))


def _softmax(values: Floats, axis: int) -> Floats:
    return np.asarray(np.exp(values - np.logaddexp.reduce(values, axis, keepdims=True)))


_NUMPY = Library(
    _linear,
    lambda values: values * (1 + np.tanh(values / 2)) / 2,
    _softmax,
    np.concatenate,
    np.nan_to_num,
)
