from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sweepcore.datasets import Dataset, shards, simulate_dataset
from sweepcore.datasets.batching import map_in_groups
from sweepcore.errors import InputError, ScenarioError, StorageError
from sweepcore.execution import open_workers
from sweepcore.files import locked
from sweepcore.observation import Observer
from sweepcore.simulation import NativeEngine


class Faulty(NativeEngine):
    """Counts its runs, and raises `error` after `limit` of them."""

    def __init__(self, limit=None, error=None):
        self.runs, self.limit, self.error = 0, limit, error

    def run(self, draw, **options):
        self.runs += 1
        if self.error and self.runs > self.limit:
            raise self.error
        return super().run(draw, **options)


@pytest.fixture
def unbroken(scenario, tmp_path, contents, small_shards):
    return contents(simulate_dataset(scenario, 14, tmp_path / "unbroken", threads=1).path)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "set"


def test_threads_do_not_change_a_byte(scenario, folder, unbroken, contents):
    simulate_dataset(scenario, 14, folder, threads=5)
    assert contents(folder) == unbroken
    assert len(unbroken) == 1 + 4


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_BYTES"])
def test_extension_equals_one_run(scenario, tmp_path, contents, monkeypatch, keep, limit):
    monkeypatch.setattr(shards, limit, {"MAX_ROWS": 4, "MAX_BYTES": 100_000}[limit])
    for count in (1, 4, 4, 7, 14):
        grown = simulate_dataset(scenario, count, tmp_path / "grown", keep_haplotypes=keep)
        assert len(grown) == count
    whole = simulate_dataset(scenario, 14, tmp_path / "whole", keep_haplotypes=keep)
    assert contents(grown.path) == contents(whole.path)
    assert len(contents(whole.path)) > 3


def test_an_interruption_keeps_every_finished_replicate(scenario, folder, unbroken, contents):
    with pytest.raises(KeyboardInterrupt):
        simulate_dataset(scenario, 14, folder, engine=Faulty(2, KeyboardInterrupt), threads=1)
    with pytest.raises(StorageError, match="holds 2 of 14"):
        Dataset.open(folder)
    simulate_dataset(scenario, 14, folder)
    assert contents(folder) == unbroken


@pytest.mark.parametrize("first", [0, 4, 12])
def test_only_a_deleted_shard_is_simulated_again(scenario, folder, unbroken, contents, first):
    truth = simulate_dataset(scenario, 14, folder).parameters.slice(first, 4)
    (folder / f"shard-{first:010}.safetensors").unlink()
    (folder / ".shard-0000000004.safetensors.partial" / "draft-1").mkdir(parents=True)
    engine = Faulty()
    simulate_dataset(scenario, 14, folder, engine=engine, threads=1)
    assert contents(folder) == unbroken
    assert engine.runs == (1 + truth["rejected_draws"] + truth["failed_draws"]).sum()


class Newer(NativeEngine):
    version = "next"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 2}, "seed is 1, not 2"),
        ({"engine": Newer()}, 'engine_version is ".*", not "next"'),
        ({"keep_haplotypes": True}, "keep_haplotypes is false, not true"),
        ({"count": 2}, "never shrinks"),
        ({"changes": {"sweep.dominance": 0.1}}, "scenario.sweep.dominance is 0.5, not 0.1"),
    ],
)
def test_other_settings_are_refused(scenario, folder, contents, options, message):
    before = contents(simulate_dataset(scenario, 3, folder).path)
    options = {"count": 5} | options
    with pytest.raises(StorageError, match=message):
        simulate_dataset(scenario.replace(options.pop("changes", {})), output=folder, **options)
    assert contents(folder) == before


def test_arrays_of_another_layout_are_never_mixed_in(scenario, folder, monkeypatch):
    simulate_dataset(scenario, 2, folder)
    monkeypatch.setattr(Observer, "observe", lambda *_, **__: {"grid": np.zeros(3)})
    with pytest.raises(StorageError, match="other features"):
        simulate_dataset(scenario, 3, folder)


def test_a_renamed_scenario_is_the_same_scenario(scenario, scenario_file, folder):
    simulate_dataset(scenario, 2, folder)
    scenario_file.write_text(scenario_file.read_text().replace('"scenario"', '"renamed"'))
    assert len(simulate_dataset(scenario_file, 3, folder)) == 3


def test_a_map_counts_by_its_content(scenario, tmp_path, folder):
    def with_map(name, centimorgans):
        (tmp_path / name).write_text(f"1 a 0 1\n1 b {centimorgans} 100001\n")
        return scenario.replace({"population.recombination_map": str(tmp_path / name)})

    first = with_map("first.map", 10)
    simulate_dataset(first, 2, folder)
    (tmp_path / "first.map").unlink()
    assert simulate_dataset(with_map("moved.map", 10), 3, folder).scenario == first
    with pytest.raises(StorageError, match="recombination_map"):
        simulate_dataset(with_map("moved.map", 11), 4, folder)


def test_a_run_that_made_nothing_does_not_claim_the_folder(scenario, folder):
    with pytest.raises(ScenarioError):
        simulate_dataset(scenario, 3, folder, seed=5, engine=Faulty(0, ScenarioError))
    assert simulate_dataset(scenario, 3, folder, seed=6).seed == 6


@pytest.mark.parametrize("name", ["notes.txt", "dataset.json", "shard-0000000000.safetensors"])
def test_other_peoples_files_are_left_alone(scenario, tmp_path, name):
    (tmp_path / name).write_text("{}")
    for output in (tmp_path, tmp_path / name):
        with pytest.raises(StorageError):
            simulate_dataset(scenario, 1, output)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_a_second_run_is_turned_away(scenario, folder):
    simulate_dataset(scenario, 1, folder)
    with locked(folder), ThreadPoolExecutor(1) as other:
        error = other.submit(simulate_dataset, scenario, 2, folder).exception()
    assert "being written by another run" in str(error)
    assert len(Dataset.open(folder)) == 1


@pytest.mark.parametrize("options", [{"count": 0}, {"count": 2.5}, {"count": 1, "seed": -1}])
def test_bad_numbers_write_nothing(scenario, folder, options):
    with pytest.raises(InputError, match="whole number"):
        simulate_dataset(scenario, output=folder, **options)
    assert not folder.exists()


@pytest.mark.parametrize("count", [1, 7, 5000])
def test_grouping_keeps_every_item_in_order(count):
    with open_workers(threads=3) as workers:
        results = map_in_groups(workers, lambda item, cancel: item, range(count), count=count)
        assert list(results) == list(range(count))
