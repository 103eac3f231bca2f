"""Sweeps in populations whose size changes."""

import numpy as np
import pytest

from sweepcore import _core
from sweepcore.simulation import draw_parameters, simulate

BOTTLENECK = {
    "bottleneck.start": {"integer_uniform": [1, 2500]},
    "bottleneck.sweep_start": {"integer_uniform": [1, 2500]},
    "bottleneck.duration": 100,
    "bottleneck.relative_size": 0.01,
}


def durations_that_end_now(size_at, s, starts, tries):
    """Start sweeps at every time, and keep those that fix in exactly the present generation."""
    random, kept, weights = np.random.default_rng(1), [], []
    for start in starts:
        frequency = np.full(tries, 1 / (2 * size_at(start)))
        fixed = []
        for ago in range(start - 1, start - 400, -1):
            mean_fitness = 1 + s * frequency
            selected = frequency * (1 + s * (1 + frequency) / 2) / mean_fitness
            frequency = random.binomial(2 * size_at(ago), selected) / (2 * size_at(ago))
            fixed.append(np.sum(frequency == 1))
            frequency = frequency[(frequency > 0) & (frequency < 1)]
            if not frequency.size:
                break
        kept.append(start)
        weights.append(sum(fixed[start - 1 : start]) / sum(fixed))
    mean = np.average(kept, weights=weights)
    return mean, np.sqrt(np.average((np.array(kept) - mean) ** 2, weights=weights))


@pytest.mark.parametrize(("present", "past"), [(5000, 100), (100, 5000)])
def test_the_history_counts_back_from_the_sample(small, present, past):
    scenario = small.replace(
        {
            "population.size": present,
            "population.epochs": [{"generations_ago": 40, "size": past}],
            "locus.length": 1,
            "sweep.selection_coefficient": 0.4,
        }
    )
    runs = [simulate(scenario, seed=1, index=index, mode="hard") for index in range(1000)]
    ours = np.array([run.parameters["duration"] for run in runs])
    mean, deviation = durations_that_end_now(
        lambda ago: present if ago < 40 else past, 0.4, range(20, 140), 4000
    )
    assert ours.mean() == pytest.approx(mean, rel=0.025)
    assert ours.std() == pytest.approx(deviation, rel=0.15)


def test_sweeps_that_end_before_the_bottleneck_are_drawn_again(small):
    scenario = small.replace(BOTTLENECK | {"locus.length": 1})
    runs = [simulate(scenario, seed=1, index=i, mode="hard").parameters for i in range(200)]
    assert all(run["duration"] >= run["bottleneck_start"] for run in runs)
    assert any(run["bottleneck_start"] > 0 for run in runs)
    assert sum(run["rejected_draws"] for run in runs) > 50


def test_a_bottleneck_lowers_diversity_as_theory_says(small):
    timing = {"bottleneck.start": 1, "bottleneck.sweep_start": 501, "sample.haplotypes": 2}
    scenario = small.replace(BOTTLENECK | timing)
    assert draw_parameters(scenario, seed=1, mode="neutral").bottleneck.start == -500
    runs = [simulate(scenario, seed=1, index=i, mode="neutral") for i in range(5000)]
    before, through = np.exp(-401 / 10_000), np.exp(-100 / 100)
    time = 10_000 * (1 - before) + 100 * before * (1 - through) + 10_000 * before * through
    differences = np.mean([run.haplotypes.shape[0] for run in runs])
    assert differences == pytest.approx(2 * time * 1e-7 * 100_000, rel=0.04)


@pytest.mark.parametrize("gradual", [False, True])
def test_a_hard_sweep_has_one_founder_under_growth(small, gradual):
    epochs = [{"generations_ago": 300, "size": 1000, "gradual": gradual}]
    changes = {"population.size": 10_000, "population.epochs": epochs, "locus.length": 1000}
    draw = draw_parameters(small.replace(changes), seed=1, mode="hard")
    summaries = [_core.simulator.simulate(draw, seed, None)[1] for seed in range(300)]
    assert {each["lineages_at_onset"] for each in summaries} == {1}
