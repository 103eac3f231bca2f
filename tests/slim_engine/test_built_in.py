import os
import pickle
import sys
import tempfile
import threading
from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import psutil
import pytest

from sweepcore import window_stats
from sweepcore._core import Cancel
from sweepcore.datasets import Dataset, simulate_dataset
from sweepcore.errors import MissingDependencyError, ScenarioError
from sweepcore.scenarios import History, Stretch
from sweepcore.simulation import Bottleneck, Failed, Rejected, draw_parameters, simulate
from sweepcore.slim_engine import SlimEngine, SlimError, engine, pilots
from sweepcore.slim_engine.ancestry import with_bottleneck


@pytest.mark.parametrize("mode", ["hard", "rnm", "sgv", "neutral"])
def test_each_mode_reports_what_the_native_engine_does(scenario, mode):
    slim, native = (simulate(scenario, seed=1, mode=mode, engine=e) for e in ("slim", "native"))
    kinds = [{key: type(v) for key, v in each.parameters.items()} for each in (slim, native)]
    assert kinds[0] == kinds[1]
    assert slim.haplotypes.span == (0, 50_000)
    assert slim.haplotypes.polarised.all()
    assert set(slim.haplotypes.to_numpy().sum(axis=1)) <= set(range(1, 30))
    if softness := {"rnm": "origins", "sgv": "lineages_at_onset"}.get(mode):
        assert slim.parameters[softness] >= 2


def test_a_hard_sweep_clears_its_own_site(scenario):
    changes = {"sweep.position": 2000, "population.recombination_rate": 1e-5}
    haplotypes = simulate(scenario.replace(changes), seed=2, engine="slim").haplotypes
    near, far = window_stats(haplotypes, [1500, 40_000], [2500, 50_000])["pi"]
    assert near < far / 4
    assert far == pytest.approx(4 * 300 * 2e-6, rel=0.4)


def test_the_command_gives_the_same_dataset_as_more_threads(cli, scenario, tmp_path):
    (path := tmp_path / "small.toml").write_text(scenario.to_toml())
    cli("simulate", path, "-n", 4, "-o", tmp_path / "one", "--engine", "slim", "--threads", 1)
    many = simulate_dataset(scenario, 4, tmp_path / "many", engine="slim", threads=4)
    assert Dataset.open(tmp_path / "one").engine == "slim"
    (shard,) = many.path.glob("shard-*")
    assert shard.read_bytes() == (tmp_path / "one" / shard.name).read_bytes()


def test_a_child_interpreter_gives_the_same_replicate(scenario, monkeypatch):
    expected = simulate(scenario, seed=3, engine="slim")
    monkeypatch.setattr(engine, "QUICK_RHO", 0)
    assert simulate(scenario, seed=3, engine=pickle.loads(pickle.dumps(SlimEngine()))) == expected


def test_the_smc_shortcut_is_recorded_and_keeps_diversity(scenario):
    shortcut = SlimEngine(smc_distance=100)
    assert shortcut.version != SlimEngine().version
    exact, quick = (
        simulate(scenario, seed=1, mode="neutral", engine=e) for e in ("slim", shortcut)
    )
    assert quick != exact
    assert quick.haplotypes.shape[0] == pytest.approx(exact.haplotypes.shape[0], rel=0.3)


def test_the_script_discards_what_the_model_does(scenario, monkeypatch):
    monkeypatch.setattr(pilots, "plan", lambda *_, **__: pilots.Aim())
    soft = draw_parameters(scenario, seed=1, mode="rnm")
    lonely = replace(soft, sweep=replace(soft.sweep, adaptive_mutation_rate=1e-12))
    late = replace(soft, bottleneck=Bottleneck(start=5000, duration=1, relative_size=0.5))
    narrow = replace(soft, bottleneck=Bottleneck(start=1, duration=5000, relative_size=0.01))
    results = [SlimEngine().run(draw, seed=1) for draw in (lonely, late, narrow)]
    assert results == [Rejected("hard"), Rejected("early"), Failed("small")]


def test_a_map_puts_recombination_where_it_says(scenario):
    draw = draw_parameters(scenario, seed=1)
    draw = replace(draw, recombination=Stretch((0.0, 25_000.0, 50_000.0), (0.0, 2e-5)))
    draw = replace(draw, sweep=replace(draw.sweep, position=49_000.0))
    haplotypes = SlimEngine().run(draw, seed=1).haplotypes

    def has_four_gametes(start, end):
        ones = haplotypes.slice(start, end).to_numpy().astype(int)
        return np.any((ones @ ones.T) * (ones @ (1 - ones).T) * ((1 - ones) @ ones.T))

    assert not has_four_gametes(0, 25_000)
    assert has_four_gametes(25_000, 50_000)


@pytest.mark.parametrize("start", [-40, -3, 0, 4, 18, 30])
def test_the_bottleneck_lands_in_its_generations(scenario, start):
    history = History((0, 15, 50), (300, 105, 10))
    combined = with_bottleneck(history, start, 6, 0.1, generations=20)
    for ago in range(80):
        size = history.size_at(ago)
        shrunk = {300: 30, 105: 11, 10: 2}[size]
        assert combined.size_at(ago) == (shrunk if start <= 20 - ago < start + 6 else size)


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"sweep.adaptive_mutation_rate": 1e-15}, "sweep.adaptive_mutation_rate"),
        ({"population.size": 10**6}, "population.size"),
    ],
)
def test_an_impossible_scenario_never_starts_slim(scenario, monkeypatch, changes, advice):
    monkeypatch.setattr(engine, "run_program", None)
    with pytest.raises(ScenarioError, match=advice):
        simulate(scenario.replace(changes), seed=1, mode="rnm", engine="slim")


def test_cancelling_leaves_no_process_or_file(scenario, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    endless = scenario.replace({"sweep.age": 10**6})
    monkeypatch.setattr(pilots, "plan", lambda *_, **__: pilots.Aim())
    threading.Timer(0.3, (cancel := Cancel()).request).start()
    with pytest.raises(CancelledError):
        simulate(endless, seed=1, engine="slim", cancel=cancel)
    assert "slim" not in [child.name() for child in psutil.Process().children()]
    assert not list(tmp_path.iterdir())


def test_without_slim_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingDependencyError, match="conda-forge slim"):
        SlimEngine()


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
@pytest.mark.parametrize(
    ("version", "error", "message"),
    [("4.3", MissingDependencyError, "is SLiM version 4.3"), ("5.99", SlimError, "a worker has")],
)
def test_another_slim_is_refused(scenario, tmp_path, monkeypatch, version, error, message):
    began = SlimEngine()
    (tmp_path / "slim").write_text(f"#!/bin/sh\necho 'SLiM version {version}, built today'\n")
    (tmp_path / "slim").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(error, match=message):
        simulate(scenario, seed=1, engine=began)
