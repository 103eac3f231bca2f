import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from sweepcore.datasets import Dataset, recompute_features, simulate_dataset
from sweepcore.errors import InputError, StorageError
from sweepcore.observation import Observer
from sweepcore.simulation import simulate

SECOND = "shard-0000000004.safetensors"


@pytest.fixture
def dataset(scenario, tmp_path, small_shards):
    return simulate_dataset(scenario, 10, tmp_path / "set", seed=7, keep_haplotypes=True)


def test_rows_are_the_replicates_that_simulate_gives(dataset, scenario):
    assert (len(dataset), dataset.seed, dataset.engine) == (10, 7, "native")
    assert dataset.scenario == scenario
    assert dataset.observer == Observer.for_scenario(scenario)
    for index in range(10):
        replicate = simulate(scenario, seed=7, index=index)
        assert dataset.haplotypes(index) == replicate.haplotypes
        assert dataset.parameters.row(index, named=True) == replicate.parameters
        observed = dataset.observer.observe(replicate.haplotypes, seed=7, index=index)
        assert tuple(observed) == dataset.array_names
        for name, values in observed.items():
            np.testing.assert_array_equal(dataset.array(name)[index], values, strict=True)


def test_batches_cover_the_dataset_once_in_any_order(dataset):
    batches = list(dataset.batches(["grid"], shuffle=np.random.default_rng(3)))
    assert [batch.indices for batch in batches] == [range(8, 10), range(4, 8), range(4)]
    for batch in batches:
        np.testing.assert_array_equal(batch.arrays["grid"], dataset.array("grid")[batch.indices])
        assert batch.parameters.equals(dataset.parameters[batch.indices])


def test_indices_and_names_are_checked(dataset):
    assert dataset.haplotypes(-1) == dataset.haplotypes(9)
    with pytest.raises(IndexError, match="no index 10"):
        dataset.haplotypes(10)
    with pytest.raises(InputError, match="did you mean 'grid'"):
        dataset.array("gird")


def test_an_open_dataset_is_unchanged_by_its_extension(dataset, scenario):
    longer = simulate_dataset(scenario, 14, dataset.path, seed=7, keep_haplotypes=True)
    assert dataset.parameters.equals(longer.parameters.head(10))
    np.testing.assert_array_equal(dataset.array("grid"), longer.array("grid")[:10])


def test_recomputing_equals_simulating_with_the_new_observer(dataset, tmp_path, contents):
    observer = replace(dataset.observer, grid=replace(dataset.observer.grid, dimension=5))
    recomputed = recompute_features(dataset.path, tmp_path / "new", observer=observer)
    direct = simulate_dataset(dataset.scenario, 10, tmp_path / "direct", seed=7, observer=observer)
    assert recomputed.array("grid").shape[2:] == (5, 5)
    assert contents(recomputed.path) == contents(direct.path)
    with pytest.raises(InputError, match="--keep-haplotypes"):
        recompute_features(recomputed, tmp_path / "third")
    with pytest.raises(InputError, match="the dataset being read"):
        recompute_features(dataset, dataset.path)


def test_a_shard_of_another_dataset_is_named(dataset, scenario, tmp_path):
    other = simulate_dataset(scenario, 8, tmp_path / "other", seed=8, keep_haplotypes=True)
    shutil.copy(other.path / SECOND, dataset.path)
    with pytest.raises(StorageError, match="belongs to another dataset"):
        Dataset.open(dataset.path)


def test_a_missing_shard_leaves_the_dataset_incomplete(dataset):
    (dataset.path / SECOND).unlink()
    with pytest.raises(StorageError, match="incomplete: it holds 6 of 10"):
        Dataset.open(dataset.path)


def test_a_newer_format_asks_for_an_upgrade(dataset):
    path = dataset.path / "dataset.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    with pytest.raises(StorageError, match="upgrade sweepcore"):
        Dataset.open(dataset.path)


def test_what_is_no_dataset_is_named(tmp_path):
    with pytest.raises(StorageError, match="no such folder"):
        Dataset.open(tmp_path / "absent")
    with pytest.raises(StorageError, match=r"has no dataset\.json"):
        Dataset.open(tmp_path)
    (tmp_path / "dataset.json").write_bytes(b'{"format": \xff')
    with pytest.raises(StorageError, match="damaged"):
        Dataset.open(tmp_path)
