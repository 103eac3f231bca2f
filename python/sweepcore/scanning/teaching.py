"""Simulates like the data, and trains a scan's finder and then its model."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sweepcore._core import Cancel, __version__
from sweepcore.datasets.batching import map_in_groups
from sweepcore.errors import import_extra
from sweepcore.execution import Result, Workers
from sweepcore.learning import finder
from sweepcore.learning.encoding import MAP, RichEncoding, choose_features
from sweepcore.learning.examples import Encoder, Labelled, spooled
from sweepcore.learning.learner import Examples, Learner, Resources, get_learner
from sweepcore.learning.model import Model
from sweepcore.learning.task import DISTANCE, NEUTRAL, Heads, Task
from sweepcore.learning.training import fit_model
from sweepcore.observation import Observer
from sweepcore.progress import log, progress_bar
from sweepcore.scanning.damage import Damage
from sweepcore.scanning.lessons import RELATIVE_STRENGTH, Lessons
from sweepcore.scanning.spectrum import Bins
from sweepcore.scanning.typical import cell_size, typical_recombination
from sweepcore.scenarios import Scenario
from sweepcore.simulation.native import NativeEngine
from sweepcore.statistics.grid import Grid

MIN_SIMULATIONS = 400
# Shares of the simulations. The rest are the sweeps that the model learns from.
FINDER_SHARE = 0.28
NEUTRAL_SHARE = 0.2
NEUTRAL_WINDOWS = 5
_MARGIN_CELLS = 40
_ROWS_AT_ONCE = 512


def scan_learner(learner: str | Learner) -> Learner:
    """A scan boosts nine sets of trees, so they take longer strides than those of `train`."""
    if learner == "lightgbm":
        from sweepcore.learning.trees import Trees

        return Trees({"learning_rate": 0.1, "feature_fraction": 0.12})
    found = get_learner(learner)
    # These answer without torch, so its absence would show only after the simulations.
    if found.name in ("network", "blend"):
        import_extra("torch", "torch")
    return found


@dataclass(frozen=True, kw_only=True)
class Course:
    """All that decides a scan's model."""

    scenario: Scenario
    damage: Damage
    ploidy: tuple[int, ...] | None
    """As an `Observer` has it."""
    window: int
    step: int
    uses_map: bool
    simulations: int
    learner: Learner
    seed: int

    @cached_property
    def digest(self) -> str:
        """Tells whether a saved model is the one that this would train."""
        parts = vars(self) | {"scenario": self.scenario.to_dict(), "learner": repr(self.learner)}
        known = [parts | {"damage": vars(self.damage)}, __version__, NativeEngine.version]
        text = json.dumps(known, default=lambda array: hashlib.sha256(array.tobytes()).hexdigest())
        return hashlib.sha256(text.encode()).hexdigest()

    def teach(self, workers: Workers, resources: Resources, folder: Path) -> Model:
        cell = cell_size(self.scenario, self.window, self.step)
        margin = min(_MARGIN_CELLS * cell, max(0, self.window - self.step) // 2)
        pyramid = finder.Pyramid(cell, self.window, self.uses_map)
        lessons = Lessons(self.damage, pyramid, self.step, self.seed)
        first, neutral = (round(self.simulations * each) for each in (FINDER_SHARE, NEUTRAL_SHARE))
        length = self.window + self.step + 2 * margin
        # Sweeps lie anywhere in the stretch that is searched. Were they near its middle, a search
        # that cannot place them would be right by default, and intervals would be too short.
        sweeps = self._sweeps(length, length - self.window)
        quiet = self._neutral(self.window + min(self.window, NEUTRAL_WINDOWS * self.step))
        kinds = [sweeps] * 7 + [self._sweeps(length, length)] * 2 + [self._neutral(length)]
        jobs = [(kinds[index % len(kinds)], index) for index in range(first)]
        found = self._train_finder(lessons, margin, workers, jobs, resources)
        rest = range(first, self.simulations)
        jobs = [(quiet if index < first + neutral else sweeps, index) for index in rest]
        return self._train_model(lessons, found, workers, jobs, resources, folder)

    def _sweeps(self, length: int, spread: int) -> Scenario:
        modes = [mode for mode in self.scenario.modes if mode != NEUTRAL]
        position = {"uniform": [(length - spread) / 2, (length + spread) / 2]}
        return self.scenario.replace(
            {"locus.length": length, "sweep.modes": modes, "sweep.position": position}
        )

    def _neutral(self, length: int) -> Scenario:
        return self._sweeps(length, 0).replace({"sweep.modes": [NEUTRAL]})

    def _train_finder(
        self,
        lessons: Lessons,
        margin: int,
        workers: Workers,
        jobs: list[tuple[Scenario, int]],
        resources: Resources,
    ) -> finder.Finder:
        cells = list(_simulated("Simulating, 1 of 2", workers, lessons.for_finder, jobs))

        def examples(chosen: list[Any]) -> Examples:
            inputs, labels = map(np.concatenate, zip(*chosen, strict=True))
            nothing = np.empty((len(labels), 0), np.float32)
            return Examples(inputs, (), Heads(labels * np.nan, nothing, labels[:, None]), nothing)

        learner = scan_learner("lightgbm")
        # A device that was chosen for another learner may be one that LightGBM cannot use.
        if self.learner.name != learner.name:
            resources = replace(resources, device="cpu")
        log.info(f"Training {learner.name} to search in cells of {lessons.pyramid.cell:,} bases.")
        held = len(cells) // 7
        sides = examples(cells[held:]), examples(cells[:held])
        cells.clear()
        (trees,) = learner.fit(finder.TASK, *sides, self.seed, resources).files.values()
        return finder.Finder(lessons.pyramid, margin, trees)

    def _train_model(
        self,
        lessons: Lessons,
        found: finder.Finder,
        workers: Workers,
        jobs: list[tuple[Scenario, int]],
        resources: Resources,
        folder: Path,
    ) -> Model:
        encoder, bins = self._encoder(), Bins.for_sample(self.scenario.haplotypes)
        neutral_tallies, neutral_windows = [], []

        def shards() -> Iterator[Labelled]:
            lesson = partial(lessons.for_model, found, encoder, bins)
            results = _simulated("Simulating, 2 of 2", workers, lesson, jobs)
            parts, rows = [], []
            for (scenario, index), each in zip(jobs, results, strict=True):
                neutral = scenario.modes == (NEUTRAL,)
                # The false-call rate rests on the rarest neutral scores, so half are held out.
                held_out = index % 2 == 0 if neutral else index % 5 == 0
                if each.tally is not None:
                    neutral_tallies.append(each.tally)
                    neutral_windows.append(each.windows * held_out)
                if each.arrays:
                    parts.append(each.arrays)
                    rows += [row | {"held_out": held_out} for row in each.parameters]
                if len(rows) >= _ROWS_AT_ONCE or (rows and index == jobs[-1][1]):
                    joined = {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}
                    yield Labelled(encoder(joined), pl.from_dicts(rows, infer_schema_length=None))
                    parts, rows = [], []

        with spooled(shards(), folder) as (training, held_out):
            frequency = self.scenario.priors["sweep.final_frequency"]
            targets = [RELATIVE_STRENGTH, DISTANCE]
            targets += ["final_frequency"] * (frequency.low < frequency.high)
            modes = {mode: [mode] for mode in (NEUTRAL, *self.scenario.modes)}
            source = {"engine": NativeEngine.name, "seed": self.seed, "count": self.simulations}
            model = fit_model(
                encoder,
                Task.of(training.parameters, classes=modes, targets=targets),
                training,
                held_out,
                datasets=[{"scenario": self.scenario.to_dict(), **source}],
                ensemble=1,
                seed=self.seed,
                resources=resources,
            )
        model.record["recombination_rate"] = typical_recombination(self.scenario)
        model.record["scan"] = {
            "digest": self.digest,
            "neutral_bases": int(sum(neutral_windows)) * self.step,
            "neutral_tally": np.sum(neutral_tallies, axis=0).tolist(),
        }
        return replace(model, finder=found)

    def _encoder(self) -> Encoder:
        features = choose_features(None, self.learner.features)
        if isinstance(self.learner, RichEncoding):
            features += ("theta_h",) * bool(self.damage.polarised_share) + (MAP,) * self.uses_map
        observer = Observer(grid=Grid.over(self.window), ploidy=self.ploidy, masked=True)
        return Encoder(self.learner, observer, features)


def _simulated(
    description: str,
    workers: Workers,
    lesson: Callable[[tuple[Scenario, int], Cancel], Result],
    jobs: list[tuple[Scenario, int]],
) -> Iterator[Result]:
    """A scenario may hold a map, so the scenarios travel once, and the tasks are numbers."""
    with progress_bar(description, total=len(jobs), unit="loci") as bar:
        task = partial(_numbered, lesson, jobs)
        for result in map_in_groups(workers, task, range(len(jobs)), count=len(jobs)):
            yield result
            bar.update()


def _numbered(
    lesson: Callable[[tuple[Scenario, int], Cancel], Result],
    jobs: list[tuple[Scenario, int]],
    number: int,
    cancel: Cancel,
) -> Result:
    return lesson(jobs[number], cancel)
