"""Trees and a network together. They err differently, so their mean beats both."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sweepcore.learning.encoding import RichEncoding
from sweepcore.learning.learner import Examples, Fitted, Inputs, Resources, Scorer, bundle
from sweepcore.learning.network import Network
from sweepcore.learning.task import Heads, Task
from sweepcore.learning.trees import Trees
from sweepcore.observation import Arrays, Observer


@dataclass(frozen=True)
class Blend(RichEncoding):
    """The mean of a `network` and `trees`, trained on the same replicates."""

    network: Network = field(default_factory=Network)
    trees: Trees = field(default_factory=Trees)
    name = "blend"

    def encode(self, arrays: Arrays, observer: Observer, features: Sequence[str]) -> Inputs:
        parts = self.network, self.trees
        return bundle(**{part.name: part.encode(arrays, observer, features) for part in parts})

    def fit(
        self, task: Task, training: Examples, held_out: Examples, seed: int, resources: Resources
    ) -> Fitted:
        # `device` is the network's, since few builds of LightGBM could follow it.
        sides, on_cpu = (training, held_out), Resources(resources.threads)
        first, second = (replace(each, inputs=each.inputs[self.network.name]) for each in sides)
        parts = {self.network.name: self.network.fit(task, first, second, seed, resources)}
        first, second = (
            replace(each, inputs=_apart(each.inputs[self.trees.name])) for each in sides
        )
        parts[self.trees.name] = self.trees.fit(task, first, second, seed, on_cpu)
        both = Fitted({}, {})
        for part, fitted in parts.items():
            both.files.update({f"{part}/{name}": each for name, each in fitted.files.items()})
            both.curves.update({f"{part}: {name}": each for name, each in fitted.curves.items()})
        return both

    def load(self, task: Task, files: Mapping[str, bytes], resources: Resources) -> Scorer:
        scorers = {}
        for part in (self.network, self.trees):
            prefix = f"{part.name}/"
            own = {name[len(prefix) :]: files[name] for name in files if name.startswith(prefix)}
            scorers[part.name] = part.load(task, own, resources)
        return lambda inputs: Heads.mean(score(inputs[name]) for name, score in scorers.items())


def _apart(field: Inputs) -> Inputs:
    """A contiguous copy on disk. LightGBM would make one in memory."""
    with tempfile.TemporaryFile() as file:
        # Written, not assigned through the map, so that a full disk is an error and no crash.
        for start in range(0, len(field), 4096):
            file.write(field[start : start + 4096].tobytes())
        file.flush()
        return np.memmap(file, field.dtype, "r", shape=field.shape)
