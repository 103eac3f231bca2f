"""Turns one simulated locus into what a scan's two stages learn from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from sweepcore._core import Cancel
from sweepcore.learning.examples import Encoder
from sweepcore.learning.finder import Finder, Pyramid
from sweepcore.learning.task import DISTANCE, NEUTRAL, STRENGTH, Floats
from sweepcore.observation import Arrays, Locus
from sweepcore.scanning.damage import Damage
from sweepcore.scanning.search import Search
from sweepcore.scanning.spectrum import Bins, Values
from sweepcore.scenarios import Scenario
from sweepcore.scenarios.map_files import Markers

RELATIVE_STRENGTH = "s_over_r"
OTHER_CELLS = 10
_MAP_WITHHELD_CHANCE = 0.15
# Standard deviations, in the log, of a map's error over a locus and between two markers.
_MAP_ERRORS = (0.15, 0.5)


class Described(NamedTuple):
    """The sites that the search finds in one locus."""

    arrays: Arrays
    parameters: list[dict[str, Any]]
    windows: int
    """How many were searched."""
    tally: Values | None
    """Of a neutral locus."""


@dataclass(frozen=True)
class Lessons:
    """The loci of a scenario are a window longer than the stretch that is searched in them."""

    damage: Damage
    pyramid: Pyramid
    step: int
    seed: int

    def for_finder(self, job: tuple[Scenario, int], cancel: Cancel) -> tuple[Floats, Floats]:
        """Cells near the selected site and anywhere, with their closeness to it. So the finder
        learns the flanks of sweeps, as well as neutral sequence."""
        locus, parameters, generator = self._simulate(*job, cancel)
        cell, (start, end) = self.pyramid.cell, self._searched(locus)
        places = generator.uniform(start, end, OTHER_CELLS)
        site = np.nan if parameters["position"] is None else parameters["position"]
        if start <= site < end:
            near = cell * ((end - start) / cell / 2) ** generator.random(OTHER_CELLS // 2)
            near = site + near * generator.choice([-1, 1], len(near))
            places[: len(near)] = np.where(
                (start <= near) & (near < end), near, places[: len(near)]
            )
            places = np.append(places, site)
        cells = (np.unique(places // cell) + 0.5) * cell
        return self.pyramid.encode(locus._replace(centers=cells)), self.pyramid.closeness(
            cells - site
        )

    def for_model(
        self,
        finder: Finder,
        encoder: Encoder,
        bins: Bins,
        job: tuple[Scenario, int],
        cancel: Cancel,
    ) -> Described:
        """A sweep's best site, or each distinct site of a neutral locus, as a scan finds them."""
        locus, parameters, _ = self._simulate(*job, cancel)
        start, end = self._searched(locus)
        count = max(1, int((end - start) // self.step))
        centers = (start + end) / 2 + (np.arange(count) - (count - 1) / 2) * self.step
        search = Search(finder.logits, self.pyramid.cell, self.step, finder.margin)
        sites = search.run(locus._replace(centers=centers), (start, end))
        found = np.flatnonzero(~np.isnan(sites.height))
        chosen: list[float] = []
        for position in sites.position[found[np.argsort(-sites.height[found])]].tolist():
            if all(abs(position - other) > self.step / 4 for other in chosen):
                chosen.append(position)
        neutral, whole = parameters["mode"] == NEUTRAL, np.array([locus.haplotypes.span])
        tally = bins.tally(locus.haplotypes, whole)[0] if neutral else None
        if not chosen:
            return Described({}, [], 0, tally)
        if not neutral:
            del chosen[1:]
            parameters[DISTANCE] = abs(chosen[0] - parameters["position"]) + self.pyramid.cell / 10
        asked = [locus._replace(centers=np.array(chosen))]
        arrays = encoder.observer.measure(asked, encoder.arrays, threads=1)
        return Described(arrays, [parameters] * len(chosen), len(found), tally)

    def _searched(self, locus: Locus) -> tuple[float, float]:
        return self.pyramid.length / 2, locus.haplotypes.span[1] - self.pyramid.length / 2

    def _simulate(
        self, scenario: Scenario, index: int, cancel: Cancel
    ) -> tuple[Locus, dict[str, Any], Generator]:
        replicate, generator = self.damage.simulate(scenario, self.seed, index, cancel)
        parameters: dict[str, Any] = dict(replicate.parameters)
        stretch, locus = replicate.recombination, Locus(replicate.haplotypes, np.empty(0))
        assert stretch is not None, "a fresh replicate has its rates"
        edges = np.fromiter(stretch.edges, float)
        morgans = (edges[1:] - edges[:-1]) * np.fromiter(stretch.rates, float)
        if parameters["mode"] != NEUTRAL:
            site, reach = parameters["position"], self.pyramid.length / 2
            start, end = max(site - reach, 0), min(site + reach, scenario.length)
            before, after = np.interp((start, end), *_markers(edges, morgans))
            rate = (after - before) / (end - start)
            parameters[RELATIVE_STRENGTH] = parameters[STRENGTH] / max(rate, 1e-12)
        if self.pyramid.uses_map and generator.random() > _MAP_WITHHELD_CHANCE:
            overall, local = _MAP_ERRORS
            errors = generator.lognormal(-(local**2) / 2, local, len(morgans))
            errors *= generator.lognormal(0, overall)
            locus = locus._replace(markers=_markers(edges, morgans * errors))
        return locus, parameters, generator


def _markers(edges: Values, morgans: Values) -> Markers:
    """From the genetic length of each interval."""
    return edges, np.concatenate([(0,), morgans.cumsum()])
