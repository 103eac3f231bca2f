"""`Observer`, which turns haplotypes around a centre into arrays of raw values."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError, StorageError
from sweepcore.haplotypes import Haplotypes
from sweepcore.observation.lineages import LINEAGE_ARRAYS, lineage_arrays
from sweepcore.observation.masking import random_accessibility
from sweepcore.scenarios import Scenario
from sweepcore.scenarios.map_files import Markers
from sweepcore.scenarios.maps import mean_rates
from sweepcore.statistics.grid import Grid
from sweepcore.statistics.jobs import Job, compute, compute_log_spectra
from sweepcore.statistics.names import SEVEN

FEATURE_VERSION = 1
STATISTICS = (*SEVEN, "p1", "p2", "p3", "singletons", "theta_h", "bases")
RADIAL_STATISTICS = (*STATISTICS, *(f"rare_{2**power}" for power in range(7)))
RADII = 40
SPECTRUM_BINS = 7
ARRAYS = ("grid", "radial", "local", "spectra", *LINEAGE_ARRAYS)

Arrays = dict[str, NDArray[np.float32]]


class Locus(NamedTuple):
    """Haplotypes, and the 0-based centres at which to look at them."""

    haplotypes: Haplotypes
    centers: NDArray[np.float64]
    markers: Markers | None = None
    """A recombination map: positions in bases and in morgans."""


@dataclass(frozen=True, kw_only=True)
class Observer:
    """Turns haplotypes around a centre into arrays of raw values.

    - `grid`: `STATISTICS` × size × position. The first seven rows are those of `features`.
    - `radial`: `RADIAL_STATISTICS` × radius × (left, right, both), for windows that start at the
      centre. `rare_n` is the share of haplotypes that have at most n copies.
    - `local`: the same statistics × radius × (left, right), for a short window that ends at each
      radius. Its groups are the families of lineages that have escaped the sweep by then.
    - `spectra`: minor-allele count (in log bins) × radius × (left, right), for the shell between
      each radius and the one before.
    - `tracts`: (left, right, their sum) × rank × quantile over haplotypes, for the distance from
      the centre to each haplotype's k-th minor allele. `moments` has means, spreads and the
      correlation between the sides of the logs of these.
    - `escapes`: for the families of haplotypes with the shortest tracts, those lengths and how
      many haplotypes share them on both sides and on one.
    - `splits`: how often a group of identical haplotypes splits, plain and weighted by the
      group's size, × the size of the smaller part × octave of distance. `split_distances` is
      the least size of that part × rank, for how far out the k-th such split lies.
    - `rates`, on request: radius × (left, right), for a map's mean recombination rate.

    Args:
        grid: The windows; its length is the locus that a model looks at.
        ploidy: Each individual's ploidy, to take simulated haplotypes as unphased individuals.
        masked: Hide random stretches of simulated loci, as gaps, masks and contig ends do.
    """

    grid: Grid = field(default_factory=Grid)
    ploidy: tuple[int, ...] | None = None
    masked: bool = False

    @classmethod
    def for_scenario(cls, scenario: Scenario) -> Self:
        """The paper's grid, scaled to the scenario's locus."""
        return cls(grid=Grid.over(scenario.length))

    def to_dict(self) -> dict[str, Any]:
        return {
            "feature_version": FEATURE_VERSION,
            "grid": asdict(self.grid),
            "ploidy": None if self.ploidy is None else list(self.ploidy),
            "masked": self.masked,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        if (version := stored["feature_version"]) != FEATURE_VERSION:
            raise StorageError(f"features of version {version} need a newer sweepcore")
        ploidy = None if stored["ploidy"] is None else tuple(stored["ploidy"])
        return cls(grid=Grid(**stored["grid"]), ploidy=ploidy, masked=stored["masked"])

    def observe(self, haplotypes: Haplotypes, *, seed: int, index: int) -> Arrays:
        """The arrays at the middle of one simulated replicate, made to look like the data."""
        start, end = haplotypes.span
        if end - start < self.grid.length:
            raise InputError(
                f"the grid spans {self.grid.length:,} bases, but the locus only {end - start:,.0f}"
            )
        if self.ploidy is not None:
            haplotypes = haplotypes.regroup(self.ploidy, phased=False)
        if self.masked:
            generator = np.random.Generator(np.random.PCG64([seed, index]))
            haplotypes = haplotypes.restrict(start + random_accessibility(end - start, generator))
        arrays = self.measure([Locus(haplotypes, np.array([(start + end) / 2]))], threads=1)
        return {name: array[0] for name, array in arrays.items()}

    def measure(
        self, loci: Sequence[Locus], names: Collection[str] = ARRAYS, *, threads: int | None
    ) -> Arrays:
        """`radial` and the named arrays at each centre of each locus, stacked."""

        def jobs(offsets: NDArray[np.float64]) -> list[Job]:
            return [Job(each.haplotypes, np.add.outer(each.centers, offsets)) for each in loci]

        # One call for all kinds of window, so that they share the preparation of the calls.
        kinds = {name: each for name, each in self._windows.items() if name in {"radial", *names}}
        flat = np.concatenate([offsets.reshape(-1, 2) for offsets in kinds.values()])
        rows = compute(jobs(flat), RADIAL_STATISTICS, threads=threads)
        values = rows.reshape(-1, len(flat), rows.shape[1]).transpose(0, 2, 1)
        arrays: dict[str, Any] = {}
        for name, offsets in kinds.items():
            own, values = values[..., : offsets.size // 2], values[..., offsets.size // 2 :]
            own = own[:, : len(STATISTICS)] if name == "grid" else own
            arrays[name] = own.reshape(*own.shape[:2], *offsets.shape[:-1])
        if "spectra" in names:
            binned = compute_log_spectra(jobs(self._shells), SPECTRUM_BINS, threads=threads)
            arrays["spectra"] = binned.reshape(-1, RADII, 2, SPECTRUM_BINS).transpose(0, 3, 1, 2)
        if wanted := [name for name in LINEAGE_ARRAYS if name in names]:
            walks = lineage_arrays(
                (each[:2] for each in loci), self.grid.length / 2, threads=threads
            )
            arrays |= {name: walks[name] for name in wanted}
        if "rates" in names:
            arms = self._windows["radial"][:, :2]
            arrays["rates"] = np.concatenate(
                [mean_rates(each.markers, np.add.outer(each.centers, arms)) for each in loci]
            )
        return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}

    @cached_property
    def radii(self) -> NDArray[np.float64]:
        return np.geomspace(self.grid.smallest / 16, self.grid.length / 2, RADII)

    def widths(self, name: str) -> NDArray[np.float64]:
        """The width of each window of `grid`, `radial` or `local`."""
        return np.diff(self._windows[name])[..., 0]

    @cached_property
    def _shells(self) -> NDArray[np.float64]:
        return _on_both_sides(np.append(0, self.radii[:-1]), self.radii)

    @cached_property
    def _windows(self) -> dict[str, NDArray[np.float64]]:
        """Each array's windows, around a centre at 0."""
        radii, smallest = self.radii, self.grid.smallest
        short = np.minimum(radii, smallest * np.cbrt(radii / smallest))
        return {
            "grid": self.grid.windows(0),
            "radial": np.multiply.outer(radii, np.array([[-1, 0], [0, 1], [-1, 1]])),
            "local": _on_both_sides(radii - short, radii),
        }


def _on_both_sides(near: NDArray[np.float64], far: NDArray[np.float64]) -> NDArray[np.float64]:
    """Distance × (left, right) × (start, end)."""
    return np.stack([np.column_stack([-far, -near]), np.column_stack([near, far])], axis=1)
