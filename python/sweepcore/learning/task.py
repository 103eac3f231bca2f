"""What a model is asked: which classes to tell apart, and which parameters to estimate."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.errors import InputError, suggestion

NEUTRAL = "neutral"
STRENGTH = "selection_coefficient"
DISTANCE = "distance"
"""From where a scan looks to the selected site."""
DETECTED = 3.0
"""The log likelihood ratio from which a scan's sweeps are likely to be called."""
Floats = NDArray[np.float32]
ClassSpec = str | Sequence[str] | Mapping[str, str | Sequence[str]]


class Heads(NamedTuple):
    """One row per example: a model's raw answers, or the truth with NaN where it has none."""

    sweep: Floats
    """The log-odds of a sweep; as truth, 1 or 0."""
    classes: Floats
    """A logit for each class; as truth, 1 for the right one and 0 for the others."""
    values: Floats
    """Each target, on its own scale."""

    def rows(self, chosen: Any) -> "Heads":
        return Heads(*(part[chosen] for part in self))

    @staticmethod
    def mean(answers: Iterable["Heads"]) -> "Heads":
        return Heads(*(np.mean(parts, axis=0) for parts in zip(*answers, strict=True)))

    @staticmethod
    def stack(parts: Iterable["Heads"]) -> "Heads":
        return Heads(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Target:
    """A parameter to estimate, with its range in training on the scale that is learned."""

    parameter: str
    logarithmic: bool
    low: float
    high: float

    @classmethod
    def spanning(cls, parameter: str, values: NDArray[np.float64]) -> Self:
        logarithmic = bool(values.min() > 0 and values.max() / values.min() >= 10)
        logarithmic |= parameter in (STRENGTH, DISTANCE)
        scaled = np.log10(values) if logarithmic else values
        return cls(parameter, logarithmic, float(scaled.min()), float(scaled.max()))

    @property
    def column(self) -> str:
        return "s" if self.parameter == STRENGTH else self.parameter

    def scale(self, values: NDArray[Any]) -> NDArray[Any]:
        with np.errstate(divide="ignore"):
            return np.log10(values) if self.logarithmic else values

    def unscale(self, scaled: NDArray[Any]) -> NDArray[np.float64]:
        bounded: NDArray[np.float64] = np.clip(scaled.astype(np.float64), self.low, self.high)
        return 10**bounded if self.logarithmic else bounded


@dataclass(frozen=True)
class Task:
    classes: dict[str, tuple[str, ...]]
    """The sweep modes that make up each class."""
    detects: bool
    """Whether sweeps are also told from neutral loci."""
    targets: tuple[Target, ...]

    @classmethod
    def of(
        cls, parameters: pl.DataFrame, *, classes: ClassSpec | None, targets: str | Sequence[str]
    ) -> Self:
        """The task that these replicates can teach."""
        groups = _groups(classes, parameters["mode"].unique(maintain_order=True).to_list())
        detects = groups.pop(NEUTRAL, None) is not None
        if not groups:
            raise InputError("training needs sweeps, and there are only neutral replicates")
        modes = [mode for group in groups.values() for mode in group]
        sweeps = parameters.filter(pl.col("mode").is_in(modes))
        named = _listed(targets, ",")
        wanted = dict.fromkeys([STRENGTH, *(STRENGTH if each == "s" else each for each in named)])
        return cls(groups, detects, tuple(_target(name, sweeps) for name in wanted))

    @property
    def locates(self) -> bool:
        """Whether this is a scan's task. Only called sweeps are shown, so its intervals and
        metrics are for those that are detected."""
        return any(target.parameter == DISTANCE for target in self.targets)

    @property
    def output_edges(self) -> list[int]:
        """Where the sweep logit (if any), class logits and targets end in a row of outputs."""
        return list(itertools.accumulate([int(self.detects), len(self.classes), len(self.targets)]))

    def split(self, outputs: Floats) -> Heads:
        sweep, classes, values, _ = np.split(outputs, self.output_edges, axis=1)
        return Heads(sweep.sum(axis=1), classes, values)

    def covers(self, parameters: pl.DataFrame) -> NDArray[np.bool_]:
        """Which replicates are of a mode that the task knows."""
        modes = [mode for group in self.classes.values() for mode in group]
        return parameters["mode"].is_in(modes + [NEUTRAL] * self.detects).to_numpy()

    def truth(self, parameters: pl.DataFrame) -> Heads:
        mode = parameters["mode"]
        classes = np.column_stack([mode.is_in(list(group)) for group in self.classes.values()])
        values = [each.scale(column_of(parameters, each.parameter)) for each in self.targets]
        known = classes.any(axis=1, keepdims=True)
        return Heads(
            (mode != NEUTRAL).to_numpy().astype(np.float32),
            np.where(known, classes, np.nan).astype(np.float32),
            np.where(known, np.column_stack(values), np.nan).astype(np.float32),
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        classes = {name: tuple(modes) for name, modes in stored["classes"].items()}
        return cls(classes, stored["detects"], tuple(Target(**each) for each in stored["targets"]))


def column_of(parameters: pl.DataFrame, name: str) -> NDArray[np.float64]:
    """A parameter as floats, with NaN for replicates that lack it."""
    if name not in parameters.columns:
        return np.full(len(parameters), np.nan)
    return parameters[name].cast(pl.Float64).to_numpy()


def _listed(names: str | Sequence[str], separator: str) -> list[str]:
    parts = names.split(separator) if isinstance(names, str) else names
    return [name.strip() for name in parts if name.strip()]


def _groups(given: ClassSpec | None, present: list[str]) -> dict[str, tuple[str, ...]]:
    """Reads classes written like `hard,soft=rnm+sgv`. A name that repeats gathers its modes."""
    if given is None:
        return {mode: (mode,) for mode in present}
    classes: dict[str, list[str]] = {}
    if isinstance(given, Mapping):
        classes = {name: _listed(modes, "+") for name, modes in given.items()}
    else:
        for each in _listed(given, ","):
            name, _, members = each.replace(" ", "").partition("=")
            classes.setdefault(name.replace("+", "_"), []).extend(_listed(members or name, "+"))
    listed = [mode for modes in classes.values() for mode in modes]
    for name, modes in classes.items():
        if not name.isidentifier() or name == "sweep" or not modes:
            raise InputError(f"{name!r} cannot be a class; write classes like hard,soft=rnm+sgv")
        if (name == NEUTRAL or NEUTRAL in modes) and (name, *modes) != (NEUTRAL, NEUTRAL):
            raise InputError("neutral can be kept or left out, but not merged or renamed")
    for mode in listed:
        if mode not in present:
            raise InputError(f"no replicate has the mode {mode!r}; {suggestion(mode, present)}")
        if listed.count(mode) > 1:
            raise InputError(f"the mode {mode!r} is in more than one class")
    return {name: tuple(modes) for name, modes in classes.items()}


def _target(name: str, sweeps: pl.DataFrame) -> Target:
    numeric = [column for column, dtype in sweeps.schema.items() if dtype.is_numeric()]
    if name not in numeric:
        raise InputError(f"the sweeps have no parameter {name!r}; {suggestion(name, numeric)}")
    values = sweeps[name].drop_nulls().cast(pl.Float64).to_numpy()
    if name != STRENGTH and len(np.unique(values)) < 2:
        raise InputError(f"{name} never varies, so it cannot be learned; give it a prior")
    return Target.spanning(name, values)
