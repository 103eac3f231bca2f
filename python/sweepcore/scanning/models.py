"""The model for each group of a scan: one that the user gives, or one trained for the data."""

from dataclasses import dataclass

import numpy as np

from sweepcore.errors import InputError, ScenarioError
from sweepcore.execution import Workers
from sweepcore.learning.learner import Learner, Resources
from sweepcore.learning.model import Model, unphased_ploidy
from sweepcore.learning.prediction import place_in_words
from sweepcore.learning.task import NEUTRAL
from sweepcore.progress import log
from sweepcore.scanning.damage import Damage
from sweepcore.scanning.linkage_fit import STRETCHES, fit_linkage
from sweepcore.scanning.matching import match_scenario
from sweepcore.scanning.model_files import ModelFiles
from sweepcore.scanning.recording import Recording
from sweepcore.scanning.survey import Group, Survey
from sweepcore.scanning.teaching import Course
from sweepcore.scanning.typical import RECOMBINATION, cell_size, usual_simulations
from sweepcore.scenarios import Scenario

MIN_STEP = 100
_LINKAGE_CELLS = 100


@dataclass(frozen=True)
class GivenModel:
    model: Model
    uses_map: bool

    def __post_init__(self) -> None:
        if not self.model.task.detects:
            raise InputError(
                "this model has never seen a neutral locus, so it would find a sweep everywhere. "
                "Use it with `predict`, and scan with --scenario, which trains a model that has"
            )
        if self.uses_map and not (self.model.finder and self.model.finder.pyramid.uses_map):
            raise InputError(
                "this model was trained without a recombination map, so it cannot use one; "
                "give the map with --scenario"
            )

    def geometry(self, size: int | None, step: int | None) -> tuple[int, int]:
        length = self.model.observer.grid.length
        if size not in (None, length):
            raise InputError(f"this model looks at windows of {length:,} bases, not {size:,}")
        return length, _checked_step(step or self.model.record.get("scan", {}).get("step"), length)

    def check(self, group: Group, survey: Survey) -> None:
        """Raise if this group cannot be scanned."""
        place = place_in_words(survey.first_contig, group.population)
        self.model.check(survey.empty, place, polarised=survey.polarised)

    def model_for(
        self, group: Group, survey: Survey, recording: Recording, step: int, workers: Workers
    ) -> Model:
        return self.model


@dataclass(frozen=True, kw_only=True)
class TrainedModels:
    """Each population, and each kind of sample in it (an X with males is one), gets a scenario
    and a model. A later run with the same data and settings reuses the models."""

    scenario: Scenario
    files: ModelFiles
    uses_map: bool
    fit: bool
    keeps_mutation_rate: bool
    simulations: int | None
    learner: Learner
    seed: int
    resources: Resources

    def __post_init__(self) -> None:
        if self.scenario.modes == (NEUTRAL,):
            raise ScenarioError(f"scenario {self.scenario.name!r} has no sweeps to learn from")

    def geometry(self, size: int | None, step: int | None) -> tuple[int, int]:
        length = size or self.scenario.length
        return length, _checked_step(step, length)

    def check(self, group: Group, survey: Survey) -> None:
        """Raise if this group cannot be scanned."""
        if not survey.tiles[:, 2:].any():
            place = place_in_words(survey.first_contig, group.population)
            raise InputError(f"{place} has no SNPs in these samples")

    def model_for(
        self, group: Group, survey: Survey, recording: Recording, step: int, workers: Workers
    ) -> Model:
        resized = self.scenario.replace({"locus.length": survey.window, "sweep.position": None})
        matched = match_scenario(
            resized, survey, fit=self.fit, keep_mutation_rate=self.keeps_mutation_rate
        )
        damage = Damage.like(
            survey, 2 * survey.window, enough_genome=matched.enough_genome, seed=self.seed
        )
        scenario, notes = matched.scenario, matched.notes + damage.notes()
        warnings = []
        if matched.history_fitted and scenario.recombination_map is None:
            length = min(survey.window, _LINKAGE_CELLS * cell_size(scenario, survey.window, step))
            anchors = survey.anchors(STRETCHES, np.random.Generator(np.random.PCG64(self.seed)))
            stretches = (
                recording.region(contig, group.population, at - length / 2, at + length / 2)
                for contig, at in sorted(anchors)
            )
            if found := fit_linkage(scenario, damage, stretches, length, workers, self.seed):
                scenario = scenario.replace(found.priors)
                low, high = found.priors[RECOMBINATION]["log_uniform"]
                notes.append(f"Recombination rates fitted to the haplotypes: {low:g} to {high:g}.")
                warnings = found.warnings
        course = Course(
            scenario=scenario,
            damage=damage,
            ploidy=unphased_ploidy(survey.empty),
            window=survey.window,
            step=step,
            uses_map=self.uses_map,
            simulations=self.simulations or usual_simulations(scenario, survey.window),
            learner=self.learner,
            seed=self.seed,
        )
        if saved := self.files.find(course.digest, self.learner):
            log.info(f"Reusing the model of {group}, from the same data and settings.")
            return saved
        header = f"Simulating {course.simulations:,} loci of {group}, from {resized.name!r}."
        log.info("\n  ".join([header, *notes]))
        model = course.teach(workers, self.resources, self.files.folder)
        model.record["scan"] |= {"step": step, "notes": notes, "warnings": warnings}
        self.files.keep(model)
        return model


def _checked_step(step: int | None, length: int) -> int:
    step = step or length // 5
    if step > length:
        raise InputError(f"a step of {step:,} would skip bases between windows of {length:,}")
    if step < (least := max(MIN_STEP, length // 200)):
        raise InputError(
            f"the step must be at least {least:,} bases for windows of {length:,}; "
            "sweeps are located more finely than the step anyway"
        )
    return step
