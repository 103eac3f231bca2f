"""The first stage of a scan: for each small cell, how close the selected site seems to be.

Its windows lie on tracks that neighbouring cells share, which makes a fine search cheap.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sweepcore._core import scan
from sweepcore.learning.scales import rescale
from sweepcore.learning.task import Floats, Target, Task
from sweepcore.observation import STATISTICS, Locus
from sweepcore.scenarios.maps import mean_rates
from sweepcore.statistics.jobs import Job, compute

TASK = Task({}, False, (Target("closeness", False, -np.inf, 0),))
_STATISTICS = ("snps", "pi", "tajimas_d", "haplotypes", "h1", "h12", "p1", "singletons")
# Of the rescaled columns, 1 for those that peak at a selected site, and -1 for those that dip.
_SIGNS = (0, 0, -1, -1, -1, 1, 1, 1, 0)
_SHARPNESS = 8
_CELLS_AT_ONCE = 2048
_TREES = "finder/closeness.txt"


@dataclass(frozen=True)
class Pyramid:
    """Window sizes that halve from half of `length` down to `cell`. Each size is read at a cell
    and at three distances on both sides of it, by interpolation along its track, and is compared
    with the track's extreme nearby."""

    cell: int
    length: int
    uses_map: bool

    def encode(self, locus: Locus) -> Floats:
        """A row for each centre, the same for a locus and its mirror image."""
        layout = scan.Pyramid(locus.centers, self.cell, self.length)
        windows = layout.windows().reshape(-1, 2)
        raw = compute([Job(locus.haplotypes, windows)], STATISTICS, threads=1).astype(np.float32)
        tracks = rescale(raw, _STATISTICS, windows[:, 1] - windows[:, 0])
        if self.uses_map:
            rates = np.log(mean_rates(locus.markers, windows) + 1e-11)
            tracks = np.column_stack([tracks, rates.astype(np.float32)])
        rows = layout.encode(tracks.ravel(), _SIGNS + (0,) * self.uses_map)
        return rows.reshape(len(locus.centers), -1)

    def closeness(self, distances: NDArray[np.float64]) -> Floats:
        """What the finder learns, from each cell's distance to the site; NaN if there is none.
        Unlike a label of the one right cell, this lets every cell teach something."""
        return -np.log1p(np.fmin(abs(distances), self.length) / self.cell).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Finder:
    pyramid: Pyramid
    margin: int
    """How far beyond a window's middle step the search may follow a peak."""
    trees: bytes
    """LightGBM's text."""

    def logits(self, locus: Locus) -> NDArray[np.float64]:
        """For each centre, a score that serves as the log-odds that it is the selected site."""
        starts = range(0, len(locus.centers), _CELLS_AT_ONCE)
        parts = (locus._replace(centers=locus.centers[at : at + _CELLS_AT_ONCE]) for at in starts)
        inputs = map(self.pyramid.encode, parts)
        scores = [self._forest.score(rows.ravel(), rows.shape[1]) for rows in inputs]
        return _SHARPNESS * np.concatenate(scores)

    def distance(self, logits: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far off the selected site seems to be, from cells with these logits."""
        return np.asarray(self.pyramid.cell * np.exp(-logits / _SHARPNESS))

    @cached_property
    def _forest(self) -> scan.Forest:
        return scan.Forest(self.trees.decode(errors="replace"))

    def __getstate__(self) -> Mapping[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_forest"}

    def to_stored(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        return {"pyramid": asdict(self.pyramid), "margin": self.margin}, {_TREES: self.trees}

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any], files: Mapping[str, bytes]) -> Self:
        return cls(Pyramid(**fields["pyramid"]), fields["margin"], files[_TREES])
