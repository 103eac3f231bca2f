"""Gradient-boosted trees, the learner that a plain install has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sweepcore._core.scan import Forest
from sweepcore.learning.encoding import RichEncoding
from sweepcore.learning.learner import Examples, Fitted, Resources, Scorer
from sweepcore.learning.task import Floats, Heads, Task


@dataclass(frozen=True)
class Trees(RichEncoding):
    """One LightGBM booster for each thing to predict. `parameters` override ours."""

    parameters: Mapping[str, Any] = field(default_factory=dict)
    name = "lightgbm"

    def fit(
        self, task: Task, training: Examples, held_out: Examples, seed: int, resources: Resources
    ) -> Fitted:
        from sweepcore.learning.boosting import fit_trees

        return fit_trees(self.parameters, task, training, held_out, seed, resources)

    def load(self, task: Task, files: Mapping[str, bytes], resources: Resources) -> Scorer:
        forests = {name: Forest(text.decode()) for name, text in files.items()}

        def score(inputs: Floats) -> Heads:
            count, width = inputs.shape
            flat = np.ascontiguousarray(inputs, np.float32).ravel()

            def raw(name: str) -> Floats:
                if (forest := forests.get(f"{name}.txt")) is None:
                    return np.zeros((count, 1), np.float32)
                return forest.score(flat, width).astype(np.float32).reshape(count, forest.outputs)

            values = [raw(target.parameter) for target in task.targets]
            return Heads(raw("sweep")[:, 0], raw("mode"), np.hstack(values))

        return score
