"""The training loop that all torch modules share."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import torch

from sweepcore.errors import SweepcoreError
from sweepcore.progress import progress_bar

Curves = dict[str, dict[str, list[float]]]
Losses = dict[str, torch.Tensor]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """AdamW, by default on a one-cycle schedule that peaks at `learning_rate`."""

    epochs: int = 50
    batch_size: int = 64
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    patience: int | None = None
    """Keep the rate constant, and return to the best weights after so many epochs without a
    lower held-out loss."""


class Objective(Protocol):
    """Examples, and a module's named losses on some of them."""

    def __len__(self) -> int: ...

    def losses(self, module: torch.nn.Module, rows: torch.Tensor) -> Losses: ...


def fit_module(
    module: torch.nn.Module,
    training: Objective,
    held_out: Objective,
    schedule: Schedule,
    weights: Mapping[str, float],
) -> Curves:
    """Trains in place. `weights` scales the named losses; the others count once."""
    device = next(module.parameters()).device
    batch_size = min(schedule.batch_size, len(training))
    steps = len(training) // batch_size
    optimiser = torch.optim.AdamW(
        module.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )

    def step(rows: torch.Tensor) -> Losses:
        losses = training.losses(module, rows)
        optimiser.zero_grad()
        torch.autograd.backward(_total(losses, weights))
        optimiser.step()
        if cycle:
            cycle.step()
        return {name: loss.detach() for name, loss in losses.items()}

    cycle = None
    if schedule.patience is None:
        cycle = torch.optim.lr_scheduler.OneCycleLR(
            optimiser,
            schedule.learning_rate,
            max(schedule.epochs * steps, 10),
            pct_start=0.25,
            cycle_momentum=False,
        )
    curves: Curves = {}
    best_loss, best_epoch, best_state = math.inf, 0, module.state_dict()
    with progress_bar("Learning", total=schedule.epochs if cycle else None, unit="epochs") as bar:
        for epoch in range(schedule.epochs):
            module.train()
            order = torch.randperm(len(training))[: steps * batch_size].to(device)
            _record(curves, "training", [step(rows) for rows in order.view(steps, -1)])
            means = _record(curves, "held_out", _check(module, held_out, device))
            bar.update()
            if schedule.patience is None:
                continue
            if (loss := _total(means, weights).item()) < best_loss:
                best_loss, best_epoch, best_state = loss, epoch, copy.deepcopy(module.state_dict())
            elif epoch - best_epoch >= schedule.patience:
                break
    module.load_state_dict(best_state)
    return curves


def _total(losses: Losses, weights: Mapping[str, float]) -> torch.Tensor:
    return torch.stack([weights.get(name, 1) * loss for name, loss in losses.items()]).sum()


def _check(module: torch.nn.Module, held_out: Objective, device: torch.device) -> list[Losses]:
    module.eval()
    batches = torch.arange(len(held_out), device=device).tensor_split(-(-len(held_out) // 512))
    with torch.no_grad():
        return [held_out.losses(module, rows) for rows in batches]


def _record(curves: Curves, split: str, batches: list[Losses]) -> Losses:
    means = {name: torch.stack([losses[name] for losses in batches]).mean() for name in batches[0]}
    for name, mean in means.items():
        if not mean.isfinite():
            raise SweepcoreError(f"training diverged: the {name} loss is {mean}")
        curves.setdefault(name, {}).setdefault(split, []).append(mean.item())
    return means
