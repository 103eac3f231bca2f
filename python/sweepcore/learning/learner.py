"""The interface that every learner has, and how one is found by name."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError, suggestion
from sweepcore.learning.task import Floats, Heads, Task
from sweepcore.observation import Arrays, Observer

LEARNERS = {
    "lightgbm": "sweepcore.learning.trees.Trees",
    "network": "sweepcore.learning.network.Network",
    "blend": "sweepcore.learning.blend.Blend",
    "cnn": "sweepcore.learning.neural.modules.PaperCnn",
}

DEFAULT_LEARNER = "lightgbm"
WEIGHTS = "weights.safetensors"

Inputs = NDArray[Any]
"""One entry for each locus: an array of floats, or a record of several."""
Scorer = Callable[[Inputs], Heads]


def bundle(**parts: Inputs) -> Inputs:
    """Several arrays as one, with a record for each locus."""
    fields = [(name, part.dtype, part.shape[1:]) for name, part in parts.items()]
    return np.asarray(np.rec.fromarrays(list(parts.values()), np.dtype(fields))).view(fields)


@dataclass(frozen=True)
class Examples:
    """Encoded replicates. `inputs` is mapped from disk, so it may be larger than memory."""

    inputs: Inputs
    features: Sequence[str]
    truth: Heads
    hints: Floats
    """Further true parameters, on a log scale, that a learner may use as side tasks."""

    def sample(self) -> Inputs:
        """Enough inputs to set scales by. Modes take turns, so no stride will do."""
        rows = np.random.Generator(np.random.PCG64(0)).permutation(len(self.inputs))[:4000]
        return np.asarray(self.inputs[np.sort(rows)])


@dataclass(frozen=True)
class Resources:
    threads: int
    device: str = "auto"


@dataclass(frozen=True)
class Fitted:
    """One member of an ensemble."""

    files: dict[str, bytes]
    curves: dict[str, dict[str, list[float]]]
    """For each loss, its `training` and `held_out` values as the fit went on."""


class Learner(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def features(self) -> Sequence[str]:
        """The statistics that it can use."""

    def arrays(self, features: Sequence[str]) -> tuple[str, ...]:
        """The observer's arrays that it needs for these statistics."""

    def encode(self, arrays: Arrays, observer: Observer, features: Sequence[str]) -> Inputs: ...

    def fit(
        self, task: Task, training: Examples, held_out: Examples, seed: int, resources: Resources
    ) -> Fitted: ...

    def load(self, task: Task, files: Mapping[str, bytes], resources: Resources) -> Scorer: ...


def get_learner(learner: str | Learner) -> Learner:
    if not isinstance(learner, str):
        return learner
    if learner not in LEARNERS:
        raise InputError(f"there is no learner {learner!r}; {suggestion(learner, LEARNERS)}")
    module, _, name = LEARNERS[learner].rpartition(".")
    found: Learner = getattr(importlib.import_module(module), name)()
    return found
