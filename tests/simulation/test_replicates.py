import _thread
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sweepcore import _core
from sweepcore.errors import InputError, ScenarioError
from sweepcore.scenarios import MODES, PRESETS, Scenario, Stretch
from sweepcore.simulation import Failed, NativeEngine, Outcome, Rejected, draw_parameters, simulate

ENDLESS = {"population.size": 10**7, "locus.length": 3_000_000, "population.mutation_rate": 0}


def test_a_replicate_depends_only_on_seed_and_index(small):
    def run(index, seed=3):
        return simulate(small, seed=seed, index=index)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(9))) == [run(index) for index in range(9)]
    assert [run(index).parameters["mode"] for index in range(4)] == ["hard", "rnm", "sgv", "hard"]
    assert run(0) != run(3) != run(3, seed=4)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_give_the_same_keys_in_every_mode(preset):
    scenario = Scenario.load(preset)
    truths = {mode: simulate(scenario, seed=1, mode=mode).parameters for mode in MODES}
    assert len({tuple(truth) for truth in truths.values()}) == 1
    assert truths["neutral"]["selection_coefficient"] is None
    assert truths["hard"]["initial_frequency"] is truths["hard"]["adaptive_mutation_rate"] is None
    assert truths["rnm"]["origins"] >= 2
    assert truths["sgv"]["lineages_at_onset"] >= 2


def test_soft_priors_follow_the_size():
    scenario = Scenario.load("human").replace(
        {"sweep.adaptive_theta": 2, "sweep.initial_copies": 50}
    )
    rnm, sgv = (draw_parameters(scenario, seed=1, mode=m).parameters for m in ("rnm", "sgv"))
    assert 4 * rnm["size"] * rnm["adaptive_mutation_rate"] == pytest.approx(2)
    assert 2 * sgv["size"] * sgv["initial_frequency"] == pytest.approx(50)


def test_only_completed_sweeps_age():
    scenario = Scenario.load("human").replace({"sweep.age": 70})
    sweeps = [draw_parameters(scenario, seed=1, index=i, mode="hard").sweep for i in range(200)]
    assert {(s.final_frequency == 1, s.age) for s in sweeps} == {(True, 70), (False, 0)}


def test_columns_are_exchangeable(small):
    scenario = small.replace({"sweep.final_frequency": 0.5, "sweep.selection_coefficient": 5})
    distances = 0
    for index in range(600):
        matrix = simulate(scenario, seed=1, index=index, mode="hard").haplotypes.to_numpy()
        distances += (matrix != np.roll(matrix, 1, axis=1)).sum(0)
    assert np.ptp(distances) < 0.2 * distances.mean()


def test_large_populations_and_samples(small):
    large = {"population.size": 10**7, "sample.haplotypes": 5000, "locus.length": 2000}
    scenario = small.replace(large | {"sweep.selection_coefficient": 0.002})
    neutral, swept = (simulate(scenario, seed=1, mode=m).haplotypes for m in ("neutral", "hard"))
    assert neutral.shape[0] == pytest.approx(8000 * np.sum(1 / np.arange(1, 5000)), rel=0.03)
    assert swept.shape[1] == 5000
    assert swept.shape[0] < 0.8 * neutral.shape[0]


@settings(max_examples=300)
@given(
    mode=st.sampled_from(MODES),
    size=st.sampled_from([2, 3, 40, 700]),
    past=st.sampled_from([None, 2, 3000]),
    haplotypes=st.sampled_from([2, 4, 64, 65, 300]),
    rates=st.tuples(*[st.sampled_from([0, 1e-9, 1e-5, 1e-3])] * 3),
    position=st.sampled_from([0, 1, 500, 1000]),
    s=st.sampled_from([1e-4, 0.03, 1, 5000]),
    h=st.sampled_from([0, 0.5, 1]),
    final_frequency=st.sampled_from([1e-4, 0.4, 1]),
    age=st.sampled_from([0, 50]),
    seed=st.integers(0, 1000),
)
def test_corners_give_valid_samples(
    small, mode, size, past, haplotypes, rates, position, s, h, final_frequency, age, seed
):
    assume(haplotypes <= 2 * size)
    scenario = small.replace(
        {
            "population.size": size,
            "population.epochs": past and [{"generations_ago": 9, "size": past}],
            "population.mutation_rate": 1e-5,
            "sample.haplotypes": haplotypes,
            "locus.length": 1000,
            "sweep.position": position,
            "sweep.selection_coefficient": s,
            "sweep.dominance": h,
            "sweep.adaptive_mutation_rate": 0.01,
            "sweep.initial_frequency": 0.3,
        }
    )
    draw = draw_parameters(scenario, seed=seed, mode=mode)
    draw = replace(draw, recombination=Stretch((0, 200, 700, 1000), rates))
    if draw.sweep:
        draw = replace(draw, sweep=replace(draw.sweep, final_frequency=final_frequency, age=age))
    outcome = NativeEngine().run(draw, seed=seed)
    if not isinstance(outcome, Outcome):
        assert (outcome, mode) in [(Rejected("hard"), "rnm"), (Rejected("hard"), "sgv")]
        return
    matrix = outcome.haplotypes.to_numpy().astype(int)
    assert np.all((matrix.sum(1) > 0) & (matrix.sum(1) < haplotypes))
    if not any(rates):
        shared, counts = matrix @ matrix.T, matrix.sum(1)
        assert np.all((shared == 0) | (shared == np.minimum.outer(counts, counts)))


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"sweep.dominance": 3}, "never reache. sweep.final_frequency"),
        ({"bottleneck.start": 10**6, "bottleneck.relative_size": 0.5}, "lower bottleneck.start"),
        ({"bottleneck.start": 0, "bottleneck.relative_size": 1e-3}, "sample.haplotypes"),
    ],
)
def test_impossible_scenarios_name_the_parameter(small, changes, advice):
    if "bottleneck.start" in changes:
        changes = changes | {"bottleneck.sweep_start": 0, "bottleneck.duration": 10**6}
    with pytest.raises(ScenarioError, match=advice):
        simulate(small.replace(changes), seed=1, mode="hard")


def test_discarded_draws_are_counted_and_drawn_again():
    class Reluctant(NativeEngine):
        def run(self, draw, *, seed, cancel=None):
            seen.append(draw.sweep.selection_coefficient)
            return answers.pop() if answers else super().run(draw, seed=seed, cancel=cancel)

    seen, answers = [], [Rejected(), Failed(), Rejected()]
    truth = simulate("human", seed=1, mode="hard", engine=Reluctant()).parameters
    assert (truth["rejected_draws"], truth["failed_draws"]) == (2, 1)
    assert len(set(seen)) == 4
    assert truth["selection_coefficient"] == seen[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be"),
        ({"seed": 1, "mode": "hrad"}, "did you mean 'hard'"),
        ({"seed": 1, "engine": "slym"}, "did you mean 'slim'"),
    ],
)
def test_bad_arguments(small, options, message):
    with pytest.raises(InputError, match=message):
        simulate(small, **options)


def test_a_draw_made_by_hand_is_checked(small):
    draw = draw_parameters(small, seed=1)
    with pytest.raises(ScenarioError, match="position"):
        NativeEngine().run(replace(draw, sweep=replace(draw.sweep, position=-1.0)), seed=1)


@pytest.mark.parametrize("mode", ["neutral", "hard"])
def test_cancelling_stops_a_run(small, mode):
    cancel = _core.Cancel()
    threading.Timer(0.1, cancel.request).start()
    with pytest.raises(CancelledError):
        simulate(small.replace(ENDLESS), seed=1, mode=mode, cancel=cancel)


def test_ctrl_c_stops_a_run(small):
    scenario = small.replace(ENDLESS)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        simulate(scenario, seed=1, mode="neutral")
