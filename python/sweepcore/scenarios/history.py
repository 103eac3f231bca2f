"""Population size through time."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

from sweepcore.scenarios.priors import Prior

MAX_SIZE = 10**9
# Exponential change is cut into steps in which the size changes by about this much.
LOG_STEP = 0.02
# What the last few lineages add to a tree's length, in units of 4N generations.
_TRUNK = 1.5


@dataclass(frozen=True)
class Epoch:
    """From `generations_ago` back to the next epoch, the population had `size` diploids.

    With `gradual`, the size moved exponentially from this one to that of the next younger epoch.
    """

    generations_ago: Prior
    size: Prior
    gradual: bool = False

    def to_value(self) -> dict[str, Any]:
        value = {"generations_ago": self.generations_ago.to_value(), "size": self.size.to_value()}
        return value | {"gradual": True} if self.gradual else value


@dataclass(frozen=True)
class History:
    """Steps of size: `sizes[i]` diploids from `times[i]` generations before the sample, back
    to the next time. `times[0]` is 0, and the last size holds for ever.
    """

    times: tuple[int, ...]
    sizes: tuple[int, ...]

    @classmethod
    def from_steps(cls, steps: Iterable[tuple[float, float]]) -> Self:
        """Round (time, size) pairs, youngest first, and drop those that change nothing."""
        times: list[int] = []
        sizes: list[int] = []
        for time, size in {round(time): round(size) for time, size in steps}.items():
            if not sizes or size != sizes[-1]:
                times.append(time)
                sizes.append(size)
        return cls(tuple(times), tuple(sizes))

    def size_at(self, generations_ago: float) -> int:
        return self.sizes[max(0, bisect_right(self.times, generations_ago) - 1)]

    @cached_property
    def effective_size(self) -> float:
        """The constant size that gives the same pairwise diversity."""
        mean_size, apart = 0.0, 1.0
        for start, end, size in zip(
            self.times, (*self.times[1:], math.inf), self.sizes, strict=True
        ):
            coalesced = -apart * math.expm1((start - end) / (2 * size))
            mean_size += coalesced * size
            apart -= coalesced
        return mean_size

    def size_for_sample(self, haplotypes: int) -> float:
        """About the constant size that gives so many genomes as many SNPs. After recent growth
        it is far above `effective_size`, as most lineages are still apart.
        """

        # Lineages fall deterministically: 1 − 1/count shrinks by 1/4N a generation.
        def length(share: float) -> float:
            return -math.log1p(-share) - share

        total, share = 0.0, (whole := 1 - 1 / haplotypes)
        for start, end, size in zip(
            self.times, (*self.times[1:], math.inf), self.sizes, strict=True
        ):
            left = share * math.exp((start - end) / (4 * size))
            total += size * (length(share) - length(left))
            share = left
        return (total + _TRUNK * self.effective_size) / (length(whole) + _TRUNK)


@lru_cache(maxsize=8)
def resolve(size: float, epochs: tuple[tuple[float, float, bool], ...]) -> History:
    """The steps of a present `size` and of drawn (generations_ago, size, gradual) epochs."""
    steps = [(0.0, size)]
    for time, older, gradual in epochs:
        if gradual:
            start, younger = steps.pop()
            growth = math.log(older / younger)
            count = max(1, math.ceil(min(time - start, abs(growth) / LOG_STEP)))
            steps.extend(
                (start + (time - start) * i / count, younger * math.exp(growth * (i + 0.5) / count))
                for i in range(count)
            )
        steps.append((time, older))
    return History.from_steps(steps)
