"""Recasts an observer's raw arrays as numbers that are easy to learn from.

Everything is on a log, logit or root scale, and the same for a locus and its mirror image.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError, suggestion
from sweepcore.learning.learner import Inputs
from sweepcore.learning.scales import fold, rescale
from sweepcore.learning.task import Floats
from sweepcore.observation import RADIAL_STATISTICS, STATISTICS, Arrays, Observer
from sweepcore.observation.lineages import OCTAVES

FEATURES = (*STATISTICS[:-1], "rare", "spectra", "tracts", "splits")
# Without θ_H, one model serves data with and without ancestral alleles.
DEFAULT_FEATURES = tuple(name for name in FEATURES if name != "theta_h")
MAP = "map"
"""A further feature, which only a scan with a recombination map has."""

_ARRAYS_OF = {
    "spectra": ("spectra",),
    "tracts": ("tracts", "escapes", "moments"),
    "splits": ("splits", "split_distances"),
    MAP: ("rates",),
}
_SHARES = ("h1", "h12", "p1", "p2", "p3", "rare")


def choose_features(names: str | Iterable[str] | None, offered: Sequence[str]) -> tuple[str, ...]:
    if names is None:
        return tuple(name for name in offered if name in DEFAULT_FEATURES)
    wanted = names.replace(",", " ").split() if isinstance(names, str) else list(names)
    for name in wanted or [""]:
        if name not in offered:
            raise InputError(f"this learner has no statistic {name!r}; {suggestion(name, offered)}")
    return tuple(name for name in offered if name in wanted)


class RichEncoding:
    """The inputs of the trees."""

    features: Sequence[str] = FEATURES

    def arrays(self, features: Sequence[str]) -> tuple[str, ...]:
        return (
            "radial",
            "local",
            *(name for each in features for name in _ARRAYS_OF.get(each, ())),
        )

    def encode(self, arrays: Arrays, observer: Observer, features: Sequence[str]) -> Inputs:
        """One row for each locus. NaN marks what could not be measured."""
        radial, local = (
            rescale(arrays[name][:, :, rows], features, observer.widths(name)[rows])
            for name, rows in (("radial", slice(0, None, 3)), ("local", slice(1, None, 2)))
        )
        # Differences get their sign from the side on which the chosen statistics sum higher.
        side = np.where(np.nansum(radial[..., 0] - radial[..., 1], axis=(1, 2)) < 0, -1, 1)
        radial_mean, radial_difference = fold(radial, side)
        local_mean, local_difference = fold(local, side)
        parts = [radial_mean[:, :, 1::2], radial[..., 2], radial_difference[:, :, 3::2]]
        parts += [local_mean, local_difference[:, :, 7::4]]
        parts += areas(arrays, observer, features)
        if "spectra" in features:
            parts += _densities(arrays, side)
        parts += lineage_summaries(arrays, observer, features)
        if MAP in features:
            parts += fold(np.log(arrays["rates"][:, 12::3] + 1e-11), side)
        rows = [part.reshape(len(side), -1) for part in parts]
        return np.concatenate(rows, axis=1, dtype=np.float32)


def areas(arrays: Arrays, observer: Observer, features: Sequence[str]) -> list[Floats]:
    """The areas under and over each curve of shares, against distance and against its log.
    They measure a sweep's width with less noise than any one radius does."""
    parts = []
    for name in ("radial", "local"):
        found = _areas(arrays[name], features, observer.radii)
        parts += [fold(found, np.ones(len(found), int))[0], found[..., 2:]]
    return parts


def lineage_summaries(arrays: Arrays, observer: Observer, features: Sequence[str]) -> list[Floats]:
    parts = _tracts(arrays) if "tracts" in features else []
    return parts + (_splits(arrays, observer.grid.length / 2) if "splits" in features else [])


def _areas(raw: Floats, features: Sequence[str], radii: NDArray[np.float64]) -> Floats:
    rows = [name.partition("_")[0] for name in RADIAL_STATISTICS]
    shares = raw[:, [name in _SHARES and name in features for name in rows]]
    # NumPy sums over the first axis many times faster than over one in the middle.
    shares = np.ascontiguousarray(shares.transpose(2, 0, 1, 3))
    shells = np.diff(radii, prepend=0).astype(np.float32)[:, None, None, None]
    weights = ~np.isnan(shares) * (shells / shells.sum())
    known = np.fmax(shares, 0)
    under = (known * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-9)
    logs = np.log([under + 1e-5, np.maximum(1 - under, 0) + 1e-5])
    return np.concatenate([*logs, known.mean(axis=0)], axis=1)


def _densities(arrays: Arrays, side: NDArray[np.int_]) -> list[Floats]:
    """SNPs per accessible base, by frequency and pair of shells."""
    spectra = arrays["spectra"]
    counts = spectra[:, :, ::2] + spectra[:, :, 1::2]
    reached = arrays["radial"][:, RADIAL_STATISTICS.index("bases"), 1::2, :2]
    bases = np.diff(reached, axis=1, prepend=np.float32(0))[:, None]
    bases[bases < 1] = np.nan
    sides = np.sqrt(counts.sum(axis=1, keepdims=True) / bases)
    pooled = counts.sum(axis=-1) / (np.fmax(bases[..., 0], 0) + np.fmax(bases[..., 1], 1))
    return [100 * np.sqrt(pooled), 100 * fold(sides, side)[1]]


def _tracts(arrays: Arrays) -> list[Floats]:
    tracts, escapes = np.log1p(arrays["tracts"]), np.log1p(arrays["escapes"])
    usual = arrays["moments"][:, 0, 1, None, None]
    return [
        tracts[:, :2].mean(axis=1)[:, ::2],
        tracts[:, 2],
        escapes,
        escapes[:, :, 0] - usual,
        arrays["moments"],
    ]


def _splits(arrays: Arrays, reach: float) -> list[Floats]:
    """Splits by size and distance: as they are, and relative to the sweep's own width."""
    logs = np.log2(arrays["split_distances"] / reach + 1e-9)
    width = logs[:, 0, -4:].mean(axis=1)
    within = arrays["splits"].cumsum(axis=-1)
    octaves = np.clip(width[:, None] + OCTAVES - 1 + np.arange(-5, 3), 0, OCTAVES - 1 - 1e-4)
    lower, share = octaves.astype(int)[:, None, None], (octaves % 1)[:, None, None]
    near, far = (np.take_along_axis(within, index, -1) for index in (lower, lower + 1))
    relative = np.diff(near + share * (far - near), prepend=0).clip(0)
    distances = [logs[:, 0], logs[:, 1:, :6] - width[:, None, None]]
    return [np.log1p(within[:, 0, :, 1::2]), np.sqrt(relative), *distances]
