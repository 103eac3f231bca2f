"""A dataset of format 1, which every later version must read. It is never made again.

Its recombination map no longer exists.
"""

import json
import zlib
from pathlib import Path

import numpy as np

from sweepcore import Dataset, Grid, export_dataset, read, recompute_features

FOLDER = Path(__file__).parents[1] / "data" / "formats"
EXPECTED = json.loads((FOLDER / "dataset.expected.json").read_text())


def crc(array):
    return zlib.crc32(array.tobytes())


def test_it_opens_whole_with_the_same_values():
    dataset = Dataset.open(FOLDER / "dataset")
    assert (len(dataset), dataset.seed, dataset.engine) == (5, 11, "native")
    assert dataset.scenario.to_dict()["sweep"] == dataset.recipe.scenario["sweep"]
    assert dataset.scenario.epochs[0].generations_ago.high == 400
    assert dataset.observer.grid == Grid(length=20_000, dimension=5, smallest=20)
    assert dataset.parameters.to_dicts() == EXPECTED["parameters"]
    arrays = {name: dataset.array(name) for name in dataset.array_names}
    assert EXPECTED["arrays"] == {
        name: {"shape": list(values.shape), "crc32": crc(values)} for name, values in arrays.items()
    }
    assert EXPECTED["haplotypes"] == [
        {"shape": list(each.shape), "calls": crc(each.to_numpy()), "positions": crc(each.positions)}
        for each in map(dataset.haplotypes, range(5))
    ]


def test_its_haplotypes_still_give_its_features(tmp_path):
    dataset = Dataset.open(FOLDER / "dataset")
    again = recompute_features(dataset, tmp_path / "again", observer=dataset.observer)
    assert again.parameters.equals(dataset.parameters)
    for name in dataset.array_names:
        np.testing.assert_allclose(again.array(name), dataset.array(name), rtol=1e-5, atol=1e-6)


def test_it_still_exports(tmp_path):
    export_dataset(FOLDER / "dataset", tmp_path / "out.vcf.gz")
    assert (
        crc(read(tmp_path / "out.vcf.gz", region="5").to_numpy())
        == (EXPECTED["haplotypes"][4]["calls"])
    )
