"""A trained model: what it was trained for, and how it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.haplotypes import Haplotypes
from sweepcore.learning.archive import read_archive, write_archive
from sweepcore.learning.calibration import Calibration
from sweepcore.learning.examples import Encoder
from sweepcore.learning.familiarity import UNFAMILIAR, Familiarity
from sweepcore.learning.finder import Finder
from sweepcore.learning.learner import LEARNERS, Inputs, Learner, Resources, Scorer, get_learner
from sweepcore.learning.task import Heads, Task
from sweepcore.observation import Locus, Observer
from sweepcore.scenarios import Scenario
from sweepcore.threads import thread_count

_SWEEP_MODES = ("hard", "rnm", "sgv")
SWEEP_PRIOR = 0.05
_FINGERPRINTS = "fingerprints.bin"
_REFERENCES = "references.safetensors"
_ROWS_AT_ONCE = 1024


def score_in_batches(scorers: Sequence[Scorer], inputs: Inputs) -> Heads:
    """The mean raw answer of an ensemble's members."""
    starts = range(0, len(inputs), _ROWS_AT_ONCE)
    batches = (np.array(inputs[start : start + _ROWS_AT_ONCE]) for start in starts)
    return Heads.stack(Heads.mean(scorer(batch) for scorer in scorers) for batch in batches)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    """Made by `train` or `Model.load`."""

    learner: Learner
    task: Task
    observer: Observer
    features: tuple[str, ...]
    haplotypes: int
    familiarity: Familiarity
    calibration: Calibration
    members: list[dict[str, bytes]]
    fingerprints: NDArray[np.uint64]
    record: dict[str, Any]
    """The datasets with their scenarios, the seed, the learning curves and held-out metrics."""
    finder: Finder | None = None
    """What a model from a scan searches with."""
    resources: Resources = field(default_factory=lambda: Resources(thread_count(None)))

    @staticmethod
    def load(source: "Model | PathLike", *, learner: Learner | None = None) -> "Model":
        """Open a model file. One trained with your own module needs that `learner` again."""
        if isinstance(source, Model):
            return source
        stored, files = read_archive(source)
        if learner is not None and learner.name != stored["learner"]:
            raise InputError(
                f"{source} was trained with {stored['learner']!r}, not {learner.name!r}"
            )
        if learner is None and stored["learner"] not in LEARNERS:
            raise InputError(
                f"{source} was trained with the learner {stored['learner']!r}; "
                "open it in Python with Model.load(path, learner=...)"
            )
        return Model(
            learner=get_learner(learner or stored["learner"]),
            task=Task.from_dict(stored["task"]),
            observer=Observer.from_dict(stored["observer"]),
            features=tuple(stored["features"]),
            haplotypes=stored["haplotypes"],
            familiarity=Familiarity.from_stored(stored["familiarity"], files[_REFERENCES]),
            calibration=Calibration.from_dict(stored["calibration"]),
            members=[
                {name: files[f"{index}/{name}"] for name in names}
                for index, names in enumerate(stored["members"])
            ],
            fingerprints=np.frombuffer(files[_FINGERPRINTS], "<u8"),
            record=stored["record"],
            finder=stored["finder"] and Finder.from_stored(stored["finder"], files),
        )

    def save(self, path: PathLike) -> None:
        """Write the model as one file. It may replace another model, and nothing else."""
        familiarity, references = self.familiarity.to_stored()
        finder, finder_files = self.finder.to_stored() if self.finder else (None, {})
        manifest = {
            "learner": self.learner.name,
            "task": self.task.to_dict(),
            "observer": self.observer.to_dict(),
            "features": self.features,
            "haplotypes": self.haplotypes,
            "familiarity": familiarity,
            "calibration": self.calibration.to_dict(),
            "members": [list(member) for member in self.members],
            "record": self.record,
            "finder": finder,
        }
        files = {
            f"{index}/{name}": content
            for index, member in enumerate(self.members)
            for name, content in member.items()
        }
        files |= {_FINGERPRINTS: self.fingerprints.tobytes(), _REFERENCES: references}
        write_archive(path, manifest, files | finder_files)

    def using(self, *, threads: int | None, device: str = "auto") -> "Model":
        """The same model, set to answer with these resources."""
        return replace(self, resources=Resources(thread_count(threads), device))

    @cached_property
    def scenarios(self) -> list[Scenario]:
        """The scenario of each training dataset."""
        return [Scenario.restore(each["scenario"]) for each in self.record["datasets"]]

    def check(self, haplotypes: Haplotypes, where: str, *, polarised: bool) -> None:
        """Refuse a sample of another size or kind than the model was trained for."""
        found = sample_kind(haplotypes.shape[1], unphased_ploidy(haplotypes))
        if found != (trained := sample_kind(self.haplotypes, self.observer.ploidy)):
            raise InputError(
                f"{where} has {found}, but the model was trained for {trained}. Choose samples to "
                "match with --samples, or train a model for this data, as `scan --scenario` does"
            )
        if "theta_h" in self.features and not polarised:
            raise InputError(f"{where} has no ancestral alleles, which this model's theta_h needs")

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.learner, self.observer, self.features)

    def scores(self, inputs: Inputs) -> Heads:
        return score_in_batches(self._scorers, inputs)

    def answer(self, loci: Sequence[Locus]) -> pl.DataFrame:
        """`describe` at each centre. Where the model must not answer, all is null but `refusal`.
        Where the data is unlike any simulation, `mode` says so and only `log_ratio` is given."""
        if self.finder:
            loci = [
                each._replace(haplotypes=each.haplotypes.filled(threads=self.resources.threads))
                for each in loci
            ]
        arrays = self.observer.measure(loci, self.encoder.arrays, threads=self.resources.threads)
        inputs, _, profiles = self.encoder(arrays)
        refusal = pl.Series("refusal", self.familiarity.refusals(profiles), pl.String)
        familiar = pl.Series(~self.familiarity.unfamiliar(profiles))
        table = self.describe(self.scores(inputs)).with_columns(
            pl.when(familiar).then(pl.exclude("mode", "log_ratio")),
            pl.when(familiar).then("mode").otherwise(pl.lit(UNFAMILIAR)),
        )
        return table.select(pl.when(refusal.is_null()).then(pl.all())).with_columns(refusal)

    def describe(self, scores: Heads) -> pl.DataFrame:
        """s with its 90% interval, the mode with its probabilities, and any further targets, all
        given that there is a sweep. A model that has seen neutral loci adds `log_ratio`, the log
        of the likelihood ratio for a sweep."""
        probabilities = self.calibration.probabilities(scores)
        classes = list(self.task.classes)
        columns = self._estimates(scores, 0)
        columns["mode"] = pl.Series(
            np.array(classes)[probabilities.argmax(axis=1)], dtype=pl.String
        )
        if set(classes) <= set(_SWEEP_MODES):
            columns |= {
                f"p_{mode}": pl.repeat(None, len(probabilities), dtype=pl.Float64, eager=True)
                for mode in _SWEEP_MODES
            }
        columns |= {f"p_{name}": probabilities[:, index] for index, name in enumerate(classes)}
        for index in range(1, len(self.task.targets)):
            columns |= self._estimates(scores, index)
        if self.task.detects:
            columns["log_ratio"] = self.calibration.log_ratio(scores)
        return pl.DataFrame(columns)

    def _estimates(self, scores: Heads, index: int) -> dict[str, Any]:
        target = self.task.targets[index]
        scaled = (scores.values[:, index], *self.calibration.bounds(scores, index))
        names = (target.column, f"{target.column}_low", f"{target.column}_high")
        return dict(zip(names, map(target.unscale, scaled), strict=True))

    @cached_property
    def _scorers(self) -> list[Scorer]:
        return [self.learner.load(self.task, files, self.resources) for files in self.members]

    def __getstate__(self) -> Mapping[str, Any]:
        cached = ("_scorers", "scenarios")
        return {name: value for name, value in vars(self).items() if name not in cached}

    def __repr__(self) -> str:
        sample = sample_kind(self.haplotypes, self.observer.ploidy)
        return f"<Model: {self.learner.name} for {sample}, classes {', '.join(self.task.classes)}>"


def sweep_probability(prior: float) -> pl.Expr:
    """`p_sweep` from `log_ratio`, if a share `prior` of all loci hold a sweep."""
    return (1 / (1 + (1 - prior) / prior * (-pl.col("log_ratio")).exp())).alias("p_sweep")


def unphased_ploidy(haplotypes: Haplotypes) -> tuple[int, ...] | None:
    """The `ploidy` of an `Observer` for such data."""
    return None if haplotypes.phased else tuple(sorted(haplotypes.ploidy.tolist()))


def sample_kind(haplotypes: int, ploidy: Sequence[int] | None) -> str:
    """In words, all that a model needs to be the same about a sample."""
    if ploidy is None:
        return f"{haplotypes} phased haplotypes"
    counts = zip(*np.unique(ploidy, return_counts=True), strict=True)
    return " and ".join(f"{count} unphased individuals of ploidy {each}" for each, count in counts)
