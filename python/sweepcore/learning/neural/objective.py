"""The losses that teach a module about sweeps."""

import numpy as np
import torch
from torch.nn import functional

from sweepcore.learning.learner import Examples
from sweepcore.learning.neural.devices import Rows
from sweepcore.learning.task import Task


class SweepObjective:
    """A module's outputs are the sweep logit if the task detects, the class logits, the targets
    and then any hints."""

    def __init__(self, task: Task, examples: Examples, device: torch.device) -> None:
        self._task = task
        inputs = examples.inputs
        fields = [inputs[name] for name in inputs.dtype.names] if inputs.dtype.names else [inputs]
        self._inputs = [Rows(each, device) for each in fields]
        parts = (*examples.truth, examples.hints)
        self._truth = [torch.as_tensor(np.array(part), device=device) for part in parts]

    def __len__(self) -> int:
        return len(self._inputs[0])

    def losses(self, module: torch.nn.Module, rows: torch.Tensor) -> dict[str, torch.Tensor]:
        sweep, classes, values, hints = (part[rows] for part in self._truth)
        outputs = module(*(each[rows] for each in self._inputs))
        scores = torch.tensor_split(outputs, self._task.output_edges, dim=1)
        losses = {}
        if self._task.detects:
            losses["sweep"] = functional.binary_cross_entropy_with_logits(scores[0][:, 0], sweep)
        if len(self._task.classes) > 1:
            picked = classes.nan_to_num() * scores[1].log_softmax(dim=1)
            losses["mode"] = -picked.sum() / classes.nansum().clamp(min=1)
        losses["parameters"] = _squared_error(scores[2], values)
        if scores[3].shape[1]:
            losses["hints"] = _squared_error(scores[3], hints)
        return losses


def _squared_error(estimates: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    known = ~truth.isnan()
    return ((estimates - truth.nan_to_num()) * known).square().sum() / known.sum().clamp(min=1)
