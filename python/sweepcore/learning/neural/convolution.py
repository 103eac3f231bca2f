"""Trains `Network`, and hands back its weights as plain arrays."""

from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sweepcore.arguments import check_number
from sweepcore.learning.learner import Examples, Inputs, Resources
from sweepcore.learning.network import PARTS, POOLS, Library, Network, forward
from sweepcore.learning.neural.devices import using
from sweepcore.learning.neural.fitting import Curves, Schedule, fit_module
from sweepcore.learning.neural.objective import SweepObjective
from sweepcore.learning.task import Floats, Task

# Errors in log s are small beside the mode's cross-entropy, and would otherwise be neglected.
LOSS_WEIGHTS = {"parameters": 30}
# In standard deviations. The summary shares no weights, so without noise it is learned by heart.
SUMMARY_NOISE = 0.7
# With less to do, torch's threads mostly spin, which on a busy machine is many times slower.
ROWS_PER_THREAD = 128
_TORCH = Library(functional.linear, functional.silu, torch.softmax, torch.cat, torch.nan_to_num_)


class _Module(nn.Module):
    def __init__(self, network: Network, sample: Inputs, starting_outputs: Floats) -> None:
        super().__init__()
        rungs, inputs = sample["ladder"].shape[1:]
        check_number("width", network.width, whole=True, least=3, most=4096)
        check_number("depth", network.depth, whole=True, most=rungs - 1)
        check_number("epochs", network.epochs, whole=True, least=1)
        channels = network.width * 3 // 8
        for part in PARTS:
            # All rungs share a channel's scale, as they share its weights.
            moments = _moments(sample[part].reshape(-1, sample[part].shape[-1]))
            for name, values in zip(("mean", "scale"), moments, strict=True):
                self.register_buffer(f"{part}_{name}", torch.from_numpy(values))
        self.places = nn.Parameter(torch.zeros(rungs, channels))
        shapes = {
            "ladder": (inputs, channels),
            "summary": (sample["summary"].shape[1], channels),
            "attention": (channels, POOLS),
            "first": ((POOLS + 2) * channels, network.width),
            "second": (network.width, network.width),
            "output": (network.width, len(starting_outputs)),
        }
        for reach in range(1, network.depth + 1):
            shapes |= {f"gather{reach}": (3 * channels, channels), f"mix{reach}": (channels,) * 2}
        for name, shape in shapes.items():
            for kind, parameter in nn.Linear(*shape).named_parameters():
                self.register_parameter(f"{name}_{kind}", parameter)
        self.output_bias = nn.Parameter(torch.from_numpy(starting_outputs))

    def forward(self, ladder: torch.Tensor, summary: torch.Tensor) -> torch.Tensor:
        weights = self.state_dict(keep_vars=True)
        if self.training:
            spread = SUMMARY_NOISE / weights["summary_scale"].clamp(min=1e-9)
            summary = summary + torch.randn_like(summary) * spread
        outputs: torch.Tensor = forward(weights, ladder, summary, library=_TORCH)
        return outputs


def fit_network(
    network: Network,
    task: Task,
    training: Examples,
    held_out: Examples,
    seed: int,
    resources: Resources,
) -> tuple[dict[str, Floats], Curves]:
    schedule = Schedule(
        epochs=network.epochs,
        batch_size=int(np.clip(len(training.inputs) // 200, 32, 256)),
        learning_rate=5e-3,
        weight_decay=0.1,
    )
    center, scale = _moments(training.hints)
    # Starting from the targets' means spares the steps that it takes to walk there.
    outputs = np.zeros(task.output_edges[-1] + training.hints.shape[1], np.float32)
    outputs[slice(*task.output_edges[1:])] = _moments(training.truth.values)[0]
    threads = max(1, min(resources.threads, schedule.batch_size // ROWS_PER_THREAD))
    with using(replace(resources, threads=threads)) as device:
        torch.manual_seed(seed)
        module = _Module(network, training.sample(), outputs)
        objectives = [
            SweepObjective(task, replace(each, hints=(each.hints - center) * scale), device)
            for each in (training, held_out)
        ]
        curves = fit_module(module.to(device), objectives[0], objectives[1], schedule, LOSS_WEIGHTS)
    return {name: each.cpu().numpy() for name, each in module.state_dict().items()}, curves


def _moments(columns: Floats) -> tuple[Floats, Floats]:
    """Means and inverse standard deviations that pass over NaN. A constant column's scale is 0,
    since no weight on it could have been learned."""
    known = np.ma.masked_invalid(columns)
    scale = 1 / np.ma.masked_less(known.std(axis=0, dtype=np.float64), 1e-4)
    mean = known.mean(axis=0, dtype=np.float64)
    return mean.filled(0).astype(np.float32), scale.filled(0).astype(np.float32)
