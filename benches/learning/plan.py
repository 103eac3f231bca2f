"""The datasets and models behind the pages on the paper's experiments and on accuracy."""

from dataclasses import dataclass, field
from typing import Any

from sweepcore import Scenario
from sweepcore.statistics.names import SEVEN

PAPER = Scenario.load("paper")
PARTIAL = Scenario.load("paper-partial")
SIZE, MUTATION, RECOMBINATION = (
    PAPER.priors[f"population.{key}"].low for key in ("size", "mutation_rate", "recombination_rate")
)


def _resized(factor: float) -> Scenario:
    """θ and μ/r stay as they were."""
    rates = {"mutation_rate": MUTATION / factor, "recombination_rate": RECOMBINATION / factor}
    return PAPER.replace({"population": {"size": SIZE * factor, **rates}})


def _bottleneck(relative_size: float) -> Scenario:
    start = {"integer_uniform": [1, 2500]}
    timing = {"start": start, "sweep_start": start, "duration": 100}
    return PAPER.replace({"bottleneck": timing | {"relative_size": relative_size}})


def _with_rate(rate: Any) -> Scenario:
    return PAPER.replace({"population.recombination_rate": rate})


STRESS = {
    "r-times-3": _with_rate(RECOMBINATION * 3),
    "r-over-3": _with_rate(RECOMBINATION / 3),
    "n-times-2": _resized(2),
    "n-over-2": _resized(0.5),
    "bottleneck-5": _bottleneck(0.05),
    "bottleneck-1": _bottleneck(0.01),
    "off-500": PAPER.replace({"sweep.position": 500_500}),
    "off-10000": PAPER.replace({"sweep.position": 510_000}),
    "partial": PARTIAL,
    "neutral": PAPER.replace({"sweep.modes": ["neutral"]}),
}
# The sample size and nearly the span of the one piece of the DGRP that is at hand.
DGRP = PAPER.replace({"sample.haplotypes": 145, "locus.length": 200_000, "sweep.position": 100_000})
# The paper's ranges of 4Nμ and of copies, in a population that SLiM runs in a moment.
SMALL = Scenario.from_dict(
    {
        "population": {"size": 2000, "mutation_rate": 2.8e-7, "recombination_rate": 1e-6},
        "sample": {"haplotypes": 100},
        "locus": {"length": 200_000},
        "sweep": {
            "modes": ["hard", "rnm", "sgv"],
            "selection_coefficient": {"log_uniform": [0.1, 20]},
            "adaptive_theta": {"log_uniform": [0.1, 5]},
            "initial_copies": {"log_uniform": [4, 100]},
        },
    }
)


@dataclass(frozen=True)
class Data:
    scenario: Scenario
    count: int
    seed: int
    engine: str = "native"


# These stress tests also judge our own learners, so they are larger.
TARGET_TESTS = {"partial": 3000, "r-times-3": 1500, "r-over-3": 1500}
# Seeds from 100 up are for tests alone: no choice of features or settings was made on them.
DATA = {
    "paper": Data(PAPER, 60_000, 1),
    "test": Data(PAPER, 24_000, 100),
    **{
        name: Data(each, TARGET_TESTS.get(name, 600), seed)
        for seed, (name, each) in enumerate(STRESS.items(), 110)
    },
    "dgrp": Data(DGRP, 2400, 4),
    "paper-partial": Data(PARTIAL, 24_000, 2),
    "any-r": Data(_with_rate({"log_uniform": [RECOMBINATION / 4, RECOMBINATION * 4]}), 9000, 3),
    "small": Data(SMALL, 9000, 5),
    "test-small": Data(SMALL, 3000, 104),
    "test-slim": Data(SMALL, 600, 105, "slim"),
}


@dataclass(frozen=True)
class Training:
    data: str
    count: int | None
    learner: str
    settings: dict[str, Any] = field(default_factory=dict)
    epochs: int = 50
    """For the CNN, unless all its trainings are to have the paper's 50."""


def _cnn(epochs: int = 2, **settings: Any) -> Training:
    # A fifth is held out, which leaves the paper's 12,000.
    return Training("paper", 15_000, "cnn", settings, epochs)


CURVES = dict.fromkeys(("lightgbm", "network"), (1500, 4500, 15_000, 60_000))
REPLICATES = range(1, 11)
MODELS = {
    "cnn": Training("paper", 15_000, "cnn"),
    "cnn-hard-soft": _cnn(8, classes="hard,soft=rnm+sgv"),
    "cnn-rnm-sgv": _cnn(8, classes="rnm,sgv"),
    **{f"cnn-only-{name}": _cnn(stats=name) for name in SEVEN},
    **{f"cnn-without-{name}": _cnn(stats=set(SEVEN) - {name}) for name in SEVEN},
    **{f"cnn-seed-{seed}": _cnn(seed=seed) for seed in REPLICATES},
    "cnn-partial": Training("paper-partial", 15_000, "cnn", epochs=15),
    "cnn-dgrp": Training("dgrp", None, "cnn", epochs=15),
    "trees-on-grid": Training("paper", 15_000, "trees-on-grid"),
    **{
        f"{learner}-{count}": Training("paper", count, learner)
        for learner, counts in CURVES.items()
        for count in counts
    },
    "best": Training("paper", None, "blend"),
    "best-partial": Training("paper-partial", None, "blend"),
    "best-any-r": Training("any-r", None, "blend"),
    **{
        f"small-{learner}": Training("small", None, learner, epochs=20)
        for learner in ("cnn", "lightgbm", "blend")
    },
}
