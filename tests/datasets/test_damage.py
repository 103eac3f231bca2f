"""However a dataset is damaged, reading it gives the right values or names the damage."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from sweepcore import Dataset, StorageError, recompute_features, simulate_dataset
from sweepcore.datasets.shards import _checksum

SHARD = "shard-0000000003.safetensors"
JUNK = [None, True, -1, 0, 4, 1.5, 2**70, "", "x", [], [[]], {}, {"a": 1}]
REMOVED = object()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "data/formats/dataset", tmp_path / "set")


@pytest.fixture
def judge(folder):
    """Says whether the damage was named, and fails if it changed what is read."""

    def everything():
        dataset = Dataset.open(folder)
        arrays = {name: dataset.array(name).tobytes() for name in dataset.array_names}
        return arrays, list(dataset.replicates()), dataset.scenario, dataset.observer

    def named():
        try:
            found = everything()
        except StorageError as error:
            message = str(error)
        else:
            assert found == expected
            return False
        assert str(folder) in message
        assert any(word in message for word in ("damaged", "incomplete", "upgrade"))
        return True

    expected = everything()
    return named


def mutations(document, depth):
    """The document with one value replaced or removed, in every way."""
    yield from JUNK
    if isinstance(document, dict) and depth:
        for key, value in document.items():
            for changed in (REMOVED, *mutations(value, depth - 1)):
                edited = document | {key: changed}
                yield {name: each for name, each in edited.items() if each is not REMOVED}
        yield document | {"other": 1}


def flips(content, offsets):
    for offset in offsets:
        changed = bytearray(content)
        changed[offset] ^= 1 << offset % 8
        yield changed


def header_of(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["sweepcore"])


def test_any_edit_of_the_manifest(folder, judge):
    path = folder / "dataset.json"
    intact = path.read_bytes()
    edits = [json.dumps(each).encode() for each in mutations(json.loads(intact), 3)]
    cuts = [intact[:end] for end in range(0, len(intact) - 1, 97)]
    named = []
    for content in [*edits, *cuts, *flips(intact, range(0, len(intact), 3)), b"[" * 10**5]:
        path.write_bytes(content)
        named.append(judge())
    assert np.mean(named) > 0.9


def test_any_changed_bit_or_cut_of_a_shard(folder, judge):
    intact = (folder / SHARD).read_bytes()
    header_end = 8 + int.from_bytes(intact[:8], "little")
    offsets = [*range(0, header_end, 3), *range(header_end, len(intact), 499)]
    cuts = [intact[:end] for end in (0, 5, 100, header_end, -1)]
    for content in [*flips(intact, offsets), *cuts, intact + b"\0", bytes(len(intact))]:
        (folder / SHARD).write_bytes(content)
        assert judge() or len(content) == len(intact)


def test_any_edit_of_a_shards_header(folder, judge):
    tensors, header = load_file(path := folder / SHARD), header_of(path)
    unnoticed = []
    for edited in mutations(header, 2):
        save_file(tensors, path, {"sweepcore": json.dumps(edited)})
        if not judge():
            unnoticed.append(edited)
    assert unnoticed == [header | {"other": 1}]


@pytest.mark.parametrize(
    "key", ["arrays/grid", "parameters", "haplotypes/0"], ids=lambda key: key[:5]
)
@pytest.mark.parametrize("content", [None, b"", b"[1, 2]", b"[" * 10**5], ids=range(4))
def test_nonsense_with_a_right_checksum(folder, judge, key, content):
    tensors, header = load_file(path := folder / SHARD), header_of(path)
    del tensors[key]
    if content is not None:
        tensors[key] = np.frombuffer(content, np.uint8)
    header["checksums"] = {name: _checksum(each) for name, each in tensors.items()}
    save_file(tensors, path, {"sweepcore": json.dumps(header)})
    assert judge()


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: (path.unlink(), path.mkdir()),
        lambda path: path.rename(path.with_name("shard-0000000004.safetensors")),
        lambda path: shutil.copy(path.with_name("shard-0000000000.safetensors"), path),
    ],
)
@pytest.mark.parametrize("name", [SHARD, "dataset.json"])
def test_a_file_that_is_lost_or_misplaced(folder, judge, name, harm):
    harm(folder / name)
    assert judge()


def test_the_command_mends_what_the_error_says_to_delete(
    scenario, tmp_path, contents, small_shards
):
    intact = contents(folder := simulate_dataset(scenario, 6, tmp_path / "set").path)
    for name in ("dataset.json", "shard-0000000000.safetensors"):
        (folder / name).write_bytes(*flips(intact[name], [len(intact[name]) // 2]))
        with pytest.raises(StorageError, match=f"{name} is damaged"):
            simulate_dataset(scenario, 6, folder)
        (folder / name).unlink()
        with pytest.raises(StorageError, match="settings"):
            simulate_dataset(scenario, 6, folder, seed=2)
        assert contents(simulate_dataset(scenario, 6, folder).path) == intact


def test_a_dataset_needs_none_of_its_scenarios_files(scenario, tmp_path):
    (given := tmp_path / "given").mkdir()
    (given / "plink.map").write_text("1 a 0 1\n1 b 10 100001\n")
    (given / "history.yaml").write_text(
        "time_units: generations\ndemes: [{name: a, epochs: [{start_size: 300}]}]"
    )
    sourced = scenario.replace(
        {
            "population.demes": given / "history.yaml",
            "population.recombination_map": given / "plink.map",
        }
    )
    assert {path.name for path in sourced.files} == {"plink.map", "history.yaml"}
    simulate_dataset(sourced, 2, tmp_path / "set", keep_haplotypes=True)
    shutil.rmtree(given)
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    assert recompute_features(moved, tmp_path / "new").scenario == sourced
