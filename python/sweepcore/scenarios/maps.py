"""Recombination maps, and the stretch of one that a replicate takes."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import ScenarioError
from sweepcore.scenarios.map_files import Markers, read_map
from sweepcore.scenarios.priors import check_keys

_KEY = "population.recombination_map"
_SEGMENTS = 512
# The width in segments of each scale of variation, and its part of a standard deviation of 1.
_SCALES = {1: 0.85, 16: 0.42, 128: 0.32}


@dataclass(frozen=True)
class Stretch:
    """Recombination along a locus: `rates[i]` crossovers per base and generation from
    `edges[i]` to `edges[i + 1]`. The edges run from 0 to the locus length.
    """

    edges: tuple[float, ...]
    rates: tuple[float, ...]

    @classmethod
    def varying(cls, length: int, rate: float, variation: float, seed: int) -> Self:
        """Hotspots and cold regions: the log of the rate has the standard deviation `variation`,
        most of it at the finest scale, and the mean over the locus is `rate`."""
        bits, logs = np.random.PCG64(seed), np.zeros(_SEGMENTS)
        for width, weight in _SCALES.items():
            # Box and Muller's normal draws, from the one stream that NumPy never changes.
            radius, angle = ((bits.random_raw((2, _SEGMENTS // width + 1)) >> 11) + 1) / 2**53
            normal = np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
            logs += (weight * normal).repeat(width)[bits.random_raw() % width :][:_SEGMENTS]
        rates = np.exp(variation * logs)
        return cls(_even_edges(length), tuple((rate * rates / (rates.sum() / _SEGMENTS)).tolist()))


@lru_cache(maxsize=8)
def _even_edges(length: int) -> tuple[float, ...]:
    return tuple(np.linspace(0, length, _SEGMENTS + 1).tolist())


@dataclass(frozen=True)
class RecombinationMap:
    """A map file, identified by a hash of its markers.

    One that comes from a stored scenario reads its file only when a replicate needs it. A
    pickled one takes its markers along, so workers need no access to the file.
    """

    sha256: str
    path: Path = field(compare=False)
    chromosome: str | None = field(default=None, compare=False)
    mean_rate: float | None = field(default=None, compare=False)
    """Known only if the file was read when the map was parsed."""

    @classmethod
    def parse(cls, value: Any, folder: Path) -> Self:
        """Read a path, or a table with `path` and perhaps `chromosome` and `sha256`."""
        if isinstance(value, str | Path):
            value = {"path": value}
        check_keys(value, ("path", "chromosome", "sha256"), _KEY)
        path = parse_path(value.get("path"), folder, f"{_KEY}.path")
        chromosome = str(value["chromosome"]) if "chromosome" in value else None
        if "sha256" in value:
            return cls(str(value["sha256"]), path, chromosome)
        markers = read_map(path, chromosome)
        parsed = cls(_digest(markers), path, chromosome, overall_rate(markers))
        vars(parsed)["markers"] = markers
        return parsed

    def to_value(self) -> dict[str, str]:
        value = {"path": str(self.path), "sha256": self.sha256}
        return value if self.chromosome is None else value | {"chromosome": self.chromosome}

    @cached_property
    def markers(self) -> dict[str, Markers]:
        """Each chromosome's positions in bases and in morgans."""
        markers = read_map(self.path, self.chromosome)
        if _digest(markers) != self.sha256:
            raise ScenarioError(
                f"{self.path} is no longer the map that this scenario was made with; "
                f"restore it, or remove {_KEY}.sha256 to use it as it is now"
            )
        return markers

    def __getstate__(self) -> dict[str, Any]:
        if self.path.is_file():
            return vars(self) | {"markers": self.markers}
        return vars(self)

    def stretch(self, length: int, quantile: float) -> Stretch:
        """The stretch that starts at this quantile of all the places where `length` bases fit."""
        chromosomes = [each for each in self.markers.values() if np.ptp(each[0][[0, -1]]) >= length]
        if not chromosomes:
            raise ScenarioError(
                f"no chromosome of {self.path} spans the {length:,} bases to simulate, which are "
                "locus.length, or in a scan twice the window"
            )
        room = np.cumsum([0] + [bases[-1] - bases[0] - length + 1 for bases, _ in chromosomes])
        offset = np.floor(quantile * room[-1])
        chosen = int(np.searchsorted(room, offset, side="right")) - 1
        bases, morgans = chromosomes[chosen]
        return _cut(bases, morgans, bases[0] + offset - room[chosen], length)


def overall_rate(markers: dict[str, Markers]) -> float:
    """The mean recombination rate of a whole map."""
    bases, morgans = np.sum([np.ptp(each, axis=1) for each in markers.values()], axis=0)
    return float(morgans / max(bases, 1))


def mean_rates(markers: Markers | None, windows: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean recombination rate of each (start, end), and NaN where no map reaches."""
    if markers is None:
        return np.full(windows.shape[:-1], np.nan)
    covered = np.clip(windows, markers[0][0], markers[0][-1])
    with np.errstate(invalid="ignore"):
        return (np.diff(np.interp(covered, *markers)) / np.diff(covered))[..., 0]


def _cut(
    bases: NDArray[np.float64], morgans: NDArray[np.float64], start: float, length: int
) -> Stretch:
    first = np.searchsorted(bases, start, side="right") - 1
    covering = slice(first, np.searchsorted(bases, start + length) + 1)
    rates = np.diff(morgans[covering]) / np.diff(bases[covering])
    edges = np.clip(bases[covering] - start, 0, length)
    return Stretch(tuple(edges.tolist()), tuple(rates.tolist()))


def _digest(markers: dict[str, Markers]) -> str:
    digest = hashlib.sha256()
    for bases, morgans in markers.values():
        digest.update(np.concatenate([[len(bases)], bases, morgans]).astype("<f8").tobytes())
    return digest.hexdigest()


def parse_path(value: Any, folder: Path, key: str) -> Path:
    """A path in a scenario, which is relative to the scenario's own folder."""
    if not isinstance(value, str | Path) or re.search(r"[\0-\x1f]", str(value)):
        raise ScenarioError(
            f"{key} must be a path, not {value!r:.200}; put one with backslashes in single quotes"
        )
    try:
        return (folder / Path(value).expanduser()).resolve()
    except (OSError, RuntimeError) as error:
        raise ScenarioError(f"{key}: cannot find {value}: {error}") from error
