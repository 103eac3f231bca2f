"""The scan's inner loops, beside slow and obvious versions."""

import lightgbm
import numpy as np
import pytest

import sweepcore
from sweepcore import InputError
from sweepcore._core import scan
from sweepcore.observation import Locus
from sweepcore.scanning.search import Search

GENERATOR = np.random.default_rng(1)


def booster(**parameters):
    inputs = np.random.default_rng(2).normal(size=(2000, 6)).astype(np.float32).round(1)
    labels = (inputs[:, :3].sum(axis=1) * inputs[:, 3] > 0).astype(int) + (inputs[:, 4] > 0.5)
    inputs[::7, 1:3] = np.nan
    settings = {"verbosity": -1, "num_threads": 1, "min_data_in_leaf": 3} | parameters
    return lightgbm.train(settings, lightgbm.Dataset(inputs, labels), 12)


@pytest.mark.parametrize(
    "parameters",
    [{"num_leaves": 150}, {"objective": "multiclass", "num_class": 3}, {"min_data_in_leaf": 1500}],
)
@pytest.mark.parametrize("count", [0, 1, 333])
def test_a_forest_gives_the_bits_of_lightgbm(parameters, count):
    trained = booster(**parameters)
    rows = GENERATOR.normal(size=(333, 6)).astype(np.float32).round(1)
    odd = GENERATOR.random(rows.shape) < 0.2
    rows[odd] = GENERATOR.choice([np.nan, np.inf, -np.inf, 0], odd.sum())
    scores = scan.Forest(trained.model_to_string()).score(rows[:count].ravel(), 6)
    np.testing.assert_array_equal(scores, trained.predict(rows, raw_score=True)[:count].ravel())


@pytest.mark.parametrize("option", ["linear_tree", "zero_as_missing"])
def test_a_forest_refuses_trees_that_it_would_misread(option):
    with pytest.raises(InputError, match="not supported"):
        scan.Forest(booster(**{option: True}).model_to_string())


def test_the_pyramid_reads_each_track_at_the_cell_and_around_it():
    cell, length, center = 10, 1000, 2345.0
    layout = scan.Pyramid(np.array([1900, center]), cell, length)
    windows = layout.windows().reshape(-1, 2)
    values = GENERATOR.normal(size=len(windows)).astype(np.float32)
    middles, means, differences, leads = [], [], [], []
    for size in length / 2.0 ** np.arange(1, 7):
        own = np.isclose(np.diff(windows)[:, 0], size)
        places, track, step = windows[own].mean(axis=1), values[own], max(size / 4, cell)
        furthest = (length - size) / 2 - step
        offsets = np.minimum(np.array([0.5, 1.25, 3]) * size, furthest)
        reach = min(max(25 * cell, offsets[-1]), furthest)
        left, right = (np.interp(center + side * offsets, places, track) for side in (-1, 1))
        middles.append(np.interp(center, places, track))
        means.extend((left + right) / 2 - middles[-1])
        differences.extend(left - right)
        lowest = [track[abs(places - place) <= reach].min() for place in places]
        leads.append(np.interp(center, places, lowest - track))
    expected = [*middles, *means, *np.sign(sum(differences)) * np.array(differences), *leads]
    np.testing.assert_allclose(layout.encode(values, [-1]).reshape(2, -1)[1], expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_a_peak_is_the_run_around_the_best_cell(seed):
    logits = np.random.default_rng(seed).normal(size=100).cumsum()
    cells = np.arange(5.0, 1000, 10)
    search = Search(lambda locus: np.interp(locus.centers, cells, logits), 10, step=200, margin=300)
    sites = search.run(Locus(sweepcore.Haplotypes([[0, 1]], [5], length=1000), np.array([500.0])))
    first = last = best = 40 + logits[40:60].argmax()
    low = logits < logits[best] - 3
    while first > 10 and not (first > 11 and low[first - 1] and low[first - 2]):
        first -= 1
    while last < 89 and not (last < 88 and low[last + 1] and low[last + 2]):
        last += 1
    places, weights = cells[first : last + 1], np.exp(logits[first : last + 1])
    position = np.average(places, weights=weights)
    spread = np.quantile(abs(places - position), 0.9, weights=weights, method="inverted_cdf") + 5
    expected = position, spread, np.log(weights.max()), np.log(np.exp(logits[40:60]).mean())
    np.testing.assert_allclose(np.ravel(sites), expected)
