"""Models of format 1, which every later version must open and answer alike with.

They are never made again. The expected tables are their answers on the day that they were trained.
"""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sweepcore

FOLDER = Path(__file__).parents[1] / "data" / "formats" / "models"
GENOME = FOLDER / "genome.vcf.gz"
# The last reaches past the start of its contig.
CENTERS = ["1:100000", "2:100000", "3:100000", "2:35000"]


def assert_as_expected(table, name):
    expected = pl.read_csv(
        FOLDER / f"{name}.expected.tsv", separator="\t", schema_overrides=table.schema
    )
    assert table.columns == expected.columns
    for column in expected:
        if column.dtype.is_float():
            np.testing.assert_allclose(table[column.name], column, rtol=1e-3, atol=1e-5)
        else:
            assert table[column.name].to_list() == column.to_list()


@pytest.mark.parametrize("learner", ["lightgbm", "network", "blend", "cnn"])
def test_it_opens_whole_and_predicts_the_same(learner, tmp_path):
    model = sweepcore.Model.load(FOLDER / f"{learner}.model")
    assert (model.learner.name, model.scenarios[0].haplotypes) == (learner, 20)
    assert len(model.fingerprints) + model.record["held_out"]["replicates"] in (300, 400)
    model.save(tmp_path / "copy")
    for each in (model, tmp_path / "copy"):
        assert_as_expected(sweepcore.predict(GENOME, each, center=CENTERS), learner)


def test_a_scans_model_scans_the_same(tmp_path):
    scan = sweepcore.scan(GENOME, tmp_path, model=FOLDER / "scan.model", false_calls=300)
    assert_as_expected(scan.windows, "scan")
