import gzip
import json
import shutil
import subprocess

import allel
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepcore.datasets import export_dataset, export_simulations, simulate_dataset
from sweepcore.datasets.text_formats import bgzf, distinct_bases
from sweepcore.errors import InputError, StorageError
from sweepcore.inputs.reading import read
from sweepcore.simulation import simulate


def test_ms_holds_the_replicates_and_the_table_their_truth(scenario, tmp_path):
    truth = export_simulations(scenario, 5, tmp_path / "out.ms", seed=3)
    header, *blocks = (tmp_path / "out.ms").read_text().split("\n//\n")
    assert header == f"ms 12 5 {scenario.length}\n3\n"
    assert read(tmp_path / "out.ms", region="1").span == (0, scenario.length)
    assert len(blocks) == 5
    for index, block in enumerate(blocks):
        replicate = simulate(scenario, seed=3, index=index)
        segsites, positions, *rows = block.splitlines()
        assert segsites == f"segsites: {replicate.haplotypes.shape[0]}"
        bases = np.array(positions.split()[1:], float) * scenario.length
        np.testing.assert_allclose(bases, replicate.haplotypes.positions, rtol=0, atol=1e-7)
        alleles = np.array([list(row) for row in rows], int)
        np.testing.assert_array_equal(alleles.T, replicate.haplotypes.to_numpy())
        assert truth.row(index, named=True) == {"chrom": index + 1, **replicate.parameters}
    table = tmp_path / "out.ms.parameters.tsv"
    assert pl.read_csv(table, separator="\t", null_values="NA").rows() == truth.rows()
    record = json.loads((tmp_path / f"{table.name}.provenance.json").read_text())
    assert (record["seed"], record["scenario"]) == (3, scenario.to_dict())


@pytest.mark.parametrize("count", [12, 7])
def test_scikit_allel_reads_the_vcf(scenario, tmp_path, count):
    scenario = scenario.replace({"sample.haplotypes": count, "population.mutation_rate": 2e-5})
    export_simulations(scenario, 3, tmp_path / "out.vcf.gz")
    calls = allel.read_vcf(str(tmp_path / "out.vcf.gz"))
    for index in range(3):
        expected = simulate(scenario, seed=1, index=index).haplotypes
        rows = calls["variants/CHROM"] == str(index + 1)
        alleles = calls["calldata/GT"][rows].reshape(rows.sum(), -1)
        np.testing.assert_array_equal(alleles[:, :count], expected.to_numpy())
        positions = calls["variants/POS"][rows]
        assert np.diff(positions).min() >= 1
        assert np.median(positions - np.floor(expected.positions)) == 1


@pytest.mark.parametrize("count", [12, 7])
@pytest.mark.parametrize(("name", "options"), [("out.vcf", {}), ("out.ms.gz", {"length": 20_000})])
def test_we_read_our_own_exports(scenario, tmp_path, count, name, options):
    scenario = scenario.replace({"sample.haplotypes": count})
    export_simulations(scenario, 1, tmp_path / name)
    found, expected = read(tmp_path / name, **options), simulate(scenario, seed=1).haplotypes
    np.testing.assert_array_equal(found.to_numpy(), expected.to_numpy())
    np.testing.assert_allclose(found.positions, expected.positions, atol=2)
    assert found.phased
    assert found.polarised.all()


@pytest.mark.skipif(not shutil.which("bcftools"), reason="needs bcftools")
def test_bcftools_indexes_the_vcf_without_complaint(scenario, tmp_path):
    export_simulations(scenario, 3, path := tmp_path / "out.vcf.gz")
    run = {"capture_output": True, "text": True, "check": True}
    assert not subprocess.run(["bcftools", "index", path], **run).stderr
    second = subprocess.run(["bcftools", "view", "-H", "-r", "2", path], **run)
    assert not second.stderr
    assert second.stdout.count("\n") == simulate(scenario, seed=1, index=1).haplotypes.shape[0]


@pytest.mark.parametrize("suffix", [".ms", ".vcf"])
def test_a_dataset_exports_the_same_text(scenario, tmp_path, suffix):
    dataset = simulate_dataset(scenario, 6, tmp_path / "set", keep_haplotypes=True)
    export_dataset(dataset.path, packed := tmp_path / f"kept{suffix}.gz", threads=3)
    export_simulations(scenario, 6, plain := tmp_path / f"fresh{suffix}", threads=1)
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()


def test_replicates_without_snps(scenario, tmp_path):
    scenario = scenario.replace({"population.mutation_rate": 0})
    export_simulations(scenario, 2, tmp_path / "out.ms")
    assert (tmp_path / "out.ms").read_text().endswith("\n1\n" + "\n//\nsegsites: 0\n\n" * 2)
    export_simulations(scenario, 2, tmp_path / "out.vcf.gz")
    assert (tmp_path / "out.vcf.gz").read_bytes().count(bgzf(b"")) == 1


def test_more_snps_than_bases_leave_no_vcf(scenario, tmp_path):
    dense = scenario.replace({"population.mutation_rate": 0.01, "locus.length": 50})
    with pytest.raises(InputError, match="export it as ms"):
        export_simulations(dense, 1, tmp_path / "out.vcf")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.ms", "out.ms.parameters.tsv"])
def test_files_are_replaced_only_on_request(scenario, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(StorageError, match="--overwrite"):
        export_simulations(scenario, 1, tmp_path / "out.ms")
    assert (tmp_path / name).read_text() == "mine"
    export_simulations(scenario, 1, tmp_path / "out.ms", overwrite=True)
    assert (tmp_path / name).read_text() != "mine"


@given(st.lists(st.floats(0, 20, exclude_max=True), max_size=20))
def test_bases_are_those_of_shuffling_sites_along(positions):
    positions.sort()
    expected = []
    for position in positions:
        expected.append(max([int(position), *expected]) + 1)
    for rank in reversed(range(len(expected))):
        expected[rank] = min(expected[rank], min([21, *expected[rank + 1 :]]) - 1)
    assert distinct_bases(np.array(positions), 20).tolist() == expected


def test_bgzf_blocks_hold_even_what_does_not_compress():
    noise = np.random.default_rng(1).bytes(200_000)
    assert gzip.decompress(bgzf(noise)) == noise
    assert bgzf(b"").hex() == "1f8b08040000000000ff0600424302001b0003000000000000000000"
