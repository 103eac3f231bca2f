import numpy as np
import pytest

from sweepcore.scenarios import Scenario


@pytest.fixture(scope="session")
def small():
    """A population small enough for slow peers, with ρ = 200 and θ = 200."""
    return Scenario.load("paper").replace(
        {
            "population.size": 5000,
            "population.mutation_rate": 1e-7,
            "population.recombination_rate": 1e-7,
            "sample.haplotypes": 24,
            "locus.length": 100_000,
            "sweep.position": None,
            "sweep.selection_coefficient": 0.1,
            "sweep.adaptive_mutation_rate": 1e-4,
            "sweep.initial_frequency": 0.01,
        }
    )


@pytest.fixture(scope="session")
def assert_same_means():
    """Checks that two sets of replicates (rows) agree in every statistic (columns)."""

    def check(ours, theirs):
        ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
        error = np.sqrt(ours.var(0) / len(ours) + theirs.var(0) / len(theirs))
        scores = (ours.mean(0) - theirs.mean(0)) / np.maximum(error, 1e-12)
        assert np.abs(scores).max() < 4, scores.round(1)

    return check
