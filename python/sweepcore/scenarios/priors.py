"""Model parameters: constants, or distributions that each replicate draws from."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import accumulate
from numbers import Real
from typing import Any

from sweepcore.errors import ScenarioError, suggestion

Uniform = Callable[[], float]
_RANGES = ("uniform", "log_uniform", "integer_uniform")


class Prior(ABC):
    """The distribution of one parameter. Every draw lies from `low` to `high`."""

    low: float
    high: float

    @property
    def middle(self) -> float:
        """A typical value: the geometric mean of the ends, or half way if they start at 0."""
        return math.sqrt(self.low * self.high) if self.low > 0 else self.high / 2

    @abstractmethod
    def draw(self, uniform: Uniform) -> float:
        """One value, made from numbers that are uniform on [0, 1)."""

    @abstractmethod
    def to_value(self) -> Any:
        """The prior as a scenario file writes it."""

    @abstractmethod
    def can_equal(self, value: float) -> bool:
        """Whether exactly this value has a probability above zero."""


@dataclass(frozen=True)
class Range(Prior):
    kind: str
    low: float
    high: float

    def draw(self, uniform: Uniform) -> float:
        if self.low == self.high:
            return self.low
        if self.kind == "integer_uniform":
            return self.low + math.floor(uniform() * (self.high - self.low + 1))
        if self.kind == "log_uniform":
            return min(self.high, self.low * math.pow(self.high / self.low, uniform()))
        return self.low + uniform() * (self.high - self.low)

    def to_value(self) -> Any:
        return self.low if self.low == self.high else {self.kind: [self.low, self.high]}

    def can_equal(self, value: float) -> bool:
        discrete = self.low == self.high or (self.kind == "integer_uniform" and value % 1 == 0)
        return discrete and self.low <= value <= self.high


@dataclass(frozen=True)
class Mixture(Prior):
    parts: tuple[Prior, ...]
    weights: tuple[float, ...]
    low: float
    high: float

    def draw(self, uniform: Uniform) -> float:
        *edges, total = accumulate(self.weights)
        return self.parts[bisect_right(edges, uniform() * total)].draw(uniform)

    def to_value(self) -> Any:
        return {"mixture": [part.to_value() for part in self.parts], "weights": list(self.weights)}

    def can_equal(self, value: float) -> bool:
        return any(part.can_equal(value) for part in self.parts)


def constant(value: float) -> Prior:
    return Range("constant", value, value)


def check_keys(table: Any, known: Collection[str], where: str) -> Mapping[str, Any]:
    """`table`, once it is known to be a table with no unknown key."""
    if not isinstance(table, Mapping):
        raise ScenarioError(f"{where} must be a table, not {table!r:.80}")
    for key in table:
        if key not in known:
            raise ScenarioError(f"{where} has no key {key!r:.80}; {suggestion(str(key), known)}")
    return table


def parse_number(value: Any, key: str) -> float:
    """A finite number. Whole numbers become `int`, so that 1e6 and 1_000_000 are stored alike."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and abs(value) < 1e100):
        hint = " without quotes" if isinstance(value, str) else ""
        raise ScenarioError(f"{key} must be a finite number{hint}, not {value!r:.80}")
    if 0 < abs(number := float(value)) < 1e-100:
        raise ScenarioError(f"{key} is too close to 0: {number}")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def parse_prior(value: Any, key: str) -> Prior:
    """Read a constant, a range such as `{"uniform": [0, 1]}`, or a mixture of these."""
    if isinstance(value, Prior):
        return value
    if isinstance(value, list | tuple):
        raise ScenarioError(f"{key} is a list; write a range as {{ uniform = [low, high] }}")
    if not isinstance(value, Mapping):
        return constant(parse_number(value, key))
    check_keys(value, (*_RANGES, "mixture", "weights"), key)
    if value.keys() - {"weights"} == {"mixture"}:
        return _parse_mixture(value["mixture"], value.get("weights"), key)
    if len(value) != 1 or "weights" in value:
        raise ScenarioError(f"{key} needs exactly one of {', '.join(_RANGES)} or mixture")
    [(kind, bounds)] = value.items()
    return _parse_range(kind, bounds, f"{key}.{kind}")


def _parse_range(kind: str, bounds: Any, key: str) -> Prior:
    if not isinstance(bounds, list | tuple) or len(bounds) != 2:
        raise ScenarioError(f"{key} needs two bounds, [low, high], not {bounds!r:.80}")
    low, high = (parse_number(bound, key) for bound in bounds)
    if low > high:
        raise ScenarioError(f"{key} needs its lower bound first, not [{low}, {high}]")
    if kind == "log_uniform" and low <= 0:
        raise ScenarioError(f"{key} needs bounds above 0, not {low}; they are not logarithms")
    if kind == "integer_uniform" and (low % 1 or high % 1):
        raise ScenarioError(f"{key} needs whole bounds, not [{low}, {high}]")
    return constant(low) if low == high else Range(kind, low, high)


def _is_mixture(value: Any) -> bool:
    return isinstance(value, Mapping) and "mixture" in value


def _parse_mixture(parts: Any, weights: Any, key: str) -> Prior:
    if not isinstance(parts, list | tuple) or not parts or any(map(_is_mixture, parts)):
        raise ScenarioError(f"{key}.mixture must be a list of numbers or ranges")
    if weights is None:
        weights = [1] * len(parts)
    if not isinstance(weights, list | tuple) or len(weights) != len(parts):
        raise ScenarioError(f"{key}.weights must list one weight for each part of the mixture")
    shares = tuple(parse_number(weight, f"{key}.weights") for weight in weights)
    if min(shares) <= 0:
        raise ScenarioError(f"{key}.weights must all be above 0")
    priors = tuple(parse_prior(part, f"{key}.mixture") for part in parts)
    return Mixture(priors, shares, min(p.low for p in priors), max(p.high for p in priors))
