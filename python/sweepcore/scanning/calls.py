"""From scored windows to calls, and from calls to distinct sweeps."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from sweepcore.learning.model import Model, sweep_probability
from sweepcore.learning.task import DISTANCE
from sweepcore.scanning.lessons import RELATIVE_STRENGTH
from sweepcore.scanning.spectrum import Values

PER_BASES = 10**8
# A sweep shows out to about a quarter of s/r on either side.
REACH = 0.25
# A call is no shoulder of another that is this many of its own reaches away, or this many times
# further than the finder puts the nearest selected site.
OWN_REACHES = 8
OWN_REMOTENESS = 25
_TAIL_SHARE = 0.01
_MIN_TAIL = 20
_MIN_CONTIG_WINDOWS = 25
_MIN_BACKGROUND_WINDOWS = 100
_BACKGROUND_QUANTILE = 0.25


@dataclass(frozen=True)
class Null:
    """The scores of the distinct sites found in neutral simulations. Their upper tail is taken to
    be exponential, so that rates can be set beyond the few highest."""

    scores: Values
    bases: float
    ceiling: float = math.inf
    """A threshold above this would lose most clear sweeps. A model from few simulations gives
    them all about one score, which the extrapolated tail can overshoot."""

    @classmethod
    def of(cls, model: Model, step: int) -> Self:
        scores = np.array(model.calibration.neutral_ratios)
        bases = model.record.get("scan", {}).get("neutral_bases", len(scores) * step)
        ceiling = model.record["held_out"].get("detection", {}).get("clear_log_ratio")
        return cls(scores, bases, math.inf if ceiling is None else ceiling)

    def threshold(self, rate: float) -> float:
        """The score that `rate` sites in `PER_BASES` exceed."""
        count, start, scale = self._tail()
        allowed = rate * self.bases / PER_BASES
        if allowed < count:
            return start + scale * math.log(count / allowed)
        return float(self.scores[max(0, len(self.scores) - 1 - int(allowed))])

    def rate(self, threshold: float) -> float:
        count, start, scale = self._tail()
        above = (self.scores > threshold).sum()
        above = count * math.exp((start - threshold) / scale) if threshold > start else above
        return float(above * PER_BASES / self.bases)

    def _tail(self) -> tuple[int, float, float]:
        count = min(max(_MIN_TAIL, int(_TAIL_SHARE * len(self.scores))), len(self.scores) - 1)
        start = float(self.scores[-count - 1])
        scale = float(np.mean(self.scores[-count:] - start)) if count else 1.0
        return max(count, 1), start, max(scale, 0.1)


@dataclass(frozen=True)
class Rule:
    """How one group's windows are called."""

    shift: float
    """Taken off each log ratio, if even the genome's quiet windows score above neutral ones."""
    threshold: float
    false_calls: float
    """The number to expect in all that was scanned."""
    rate_met: bool
    """Whether the threshold is as high as the wanted rate of false calls asks."""

    @classmethod
    def of(cls, windows: pl.DataFrame, null: Null, *, prior: float, rate: float) -> Self:
        """A sweep must be likelier than not, and score above all but `rate` neutral sites."""
        answered = windows.drop_nulls("log_ratio")
        background = answered.filter(pl.len().over("chrom") >= _MIN_CONTIG_WINDOWS)["log_ratio"]
        shift = 0.0
        if len(background) >= _MIN_BACKGROUND_WINDOWS:
            quiet = [np.quantile(each, _BACKGROUND_QUANTILE) for each in (background, null.scores)]
            shift = max(0.0, float(quiet[0] - quiet[1]))
        wanted = null.threshold(rate)
        threshold = max(min(wanted, null.ceiling), math.log((1 - prior) / prior))
        expected = null.rate(threshold) * float(answered["bases"].sum()) / PER_BASES
        return cls(shift, threshold, expected, threshold >= wanted)

    def apply(self, windows: pl.DataFrame, prior: float) -> pl.DataFrame:
        """Adds `p_sweep` and `called`."""
        return windows.with_columns(pl.col("log_ratio") - self.shift).with_columns(
            sweep_probability(prior),
            called=(pl.col("log_ratio") > self.threshold).fill_null(False),
        )


def distinct_sweeps(windows: pl.DataFrame, size: int) -> pl.DataFrame:
    """The called windows whose site is neither that of a better one nor on its shoulder."""
    # A sweep that is unlike any simulation has no s, and may well be stronger than them all.
    called = windows.with_row_index("row").filter("called")
    called = called.with_columns(
        pl.col(DISTANCE).fill_null(size / 2),
        reach=(REACH * pl.col(f"{RELATIVE_STRENGTH}_high")).fill_null(2 * size),
    )
    kept: dict[int, float] = {}
    for track in called.sort("height", descending=True).partition_by("chrom", "group"):
        site, distance, reach, height = (
            track.select("site", DISTANCE, "reach", "height").to_numpy().T
        )
        own = np.minimum(OWN_REACHES * reach, OWN_REMOTENESS * track["remoteness"].to_numpy())
        left = np.ones(len(track), bool)
        while left.any():
            best = int(left.argmax())
            apart = abs(site - site[best])
            shoulder = (apart < reach[best] + distance[best]) & (apart < own)
            separate = (apart > distance + distance[best]) & ~shoulder
            # Windows that climbed one peak tie, and which is kept must not decide the interval.
            kept[track["row"][best]] = distance[(height == height[best]) & ~separate].max()
            left &= separate
    widest = pl.col("row").replace_strict(kept, return_dtype=pl.Float64).alias(DISTANCE)
    sweeps = called.filter(pl.col("row").is_in(list(kept))).with_columns(widest)
    return sweeps.drop("row", "reach", "called")
