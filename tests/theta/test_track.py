"""`theta` on files, through Python and the command line."""

import io
import json
import os
import subprocess
import sys

import msprime
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import sweepcore
from sweepcore import Haplotypes, InputError, theta_track, window_theta
from sweepcore.inputs import Chunk, Source
from sweepcore.plots.theta import theta_figure
from tests.inputs.writing import diploid_records, write_vcf

LENGTH, SIZE, RATE = 1_000_000, 10_000, 2e-8


def genome(individuals=20, growth=0.0):
    demography = msprime.Demography.isolated_model([SIZE], growth_rate=[growth])
    ancestry = msprime.sim_ancestry(
        individuals,
        demography=demography,
        sequence_length=LENGTH,
        recombination_rate=2e-8,
        random_seed=1,
    )
    rate = RATE * (10 if growth else 1)
    mutated = msprime.sim_mutations(ancestry, rate, model="binary", random_seed=1)
    return mutated.genotype_matrix(), mutated.sites_position.astype(int)


@pytest.fixture(scope="module")
def neutral():
    return genome()


@pytest.fixture(scope="module")
def vcf(neutral, tmp_path_factory):
    return write_vcf(tmp_path_factory.mktemp("theta"), diploid_records(*neutral, info="AA=A"))


def test_the_command_reports_theta_per_window_per_base_and_mu(cli, vcf, tmp_path):
    result = cli("theta", vcf, "--size", "50kb", "--step", "25kb", "-N", SIZE)
    table = pl.read_csv(io.StringIO(result.stdout), separator="\t", schema_overrides={"chrom": str})
    assert table.columns == [
        "chrom",
        "start",
        "end",
        "theta",
        "theta_per_base",
        "mu",
        "bases",
        "method",
    ]
    assert_frame_equal(table, theta_track(vcf, size="50kb", step="25kb", population_size=SIZE))
    assert table["method"].unique().to_list() == ["adaptive"]
    assert table["mu"].mean() == pytest.approx(RATE, rel=0.1)

    cli("theta", vcf, "--size", "50kb", "-o", tmp_path / "t.csv", "--plot", tmp_path / "t.png")
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
    (sample,) = json.loads((tmp_path / "t.csv.provenance.json").read_text())["samples"]
    assert (sample["n"], sample["folded"], sample["constant_size_rejected"]) == (40, False, False)


@pytest.mark.parametrize("windows", [{"size": "40kb", "step": "15kb"}, {"snps": 300}])
def test_windows_masks_and_gaps_are_those_of_stats(vcf, tmp_path, windows):
    (tmp_path / "bad.bed").write_text("1\t100000\t190000\n1\t300500\t310000\n")
    options = windows | {"exclude_bed": tmp_path / "bad.bed"}
    expected = sweepcore.stats(vcf, stats="theta_w,pi,bases", **options)
    table = theta_track(vcf, method="watterson,pi,haplotype", **options)
    for method, name in (("watterson", "theta_w"), ("pi", "pi")):
        rows = table.filter(method=method).rename({"theta_per_base": name})
        columns = ["chrom", "start", "end", name, "bases"]
        assert_frame_equal(rows[columns], expected[columns])
    assert (table["theta"].is_null() == (table["bases"] == 0)).all()
    assert table["theta"].has_nulls() == ("size" in windows)


@pytest.mark.parametrize("method", ["iterated_fu", "adaptive"])
def test_data_without_ancestral_alleles_is_folded(vcf, neutral, tmp_path, method):
    calls, positions = neutral
    flipped = calls ^ np.random.default_rng(1).integers(2, size=(len(calls), 1))
    plain = write_vcf(tmp_path, diploid_records(flipped, positions, separator="/"))
    table = theta_track(plain, size="50kb", method=method)
    spectra = sweepcore.sfs(Haplotypes(calls, positions), table["start"], table["end"])
    expected = sweepcore.estimate_theta(spectra, method, folded=True, sample_size=40)
    assert_allclose(table["theta"], expected)
    assert_allclose(theta_track(vcf, size="50kb", method=method, folded=True)["theta"], expected)


def test_snps_that_cannot_enter_the_spectrum_still_count(neutral, caplog):
    calls, positions = neutral
    starts = np.arange(0, LENGTH, 100_000)
    known = (np.arange(len(calls)) % 5 > 0) & (positions > 100_000)
    whole, partly = (
        window_theta(
            Haplotypes(calls, positions, polarised=polarised),
            starts,
            starts + 100_000,
            method="watterson,adaptive",
        )
        for polarised in (True, known)
    )
    assert_allclose(partly["theta"][::2], whole["theta"][::2])
    assert partly["theta"][3::2].mean() == pytest.approx(whole["theta"][3::2].mean(), rel=0.03)
    assert partly["method"][:4].to_list() == ["watterson"] * 3 + ["adaptive"]
    assert "In 1 of 10 windows" in caplog.text


def test_missing_calls_are_projected_to_one_sample_size(neutral, tmp_path, caplog):
    calls, positions = neutral
    holed = np.where(np.random.default_rng(1).random(calls.shape) < 0.05, -1, calls)
    path = write_vcf(tmp_path, diploid_records(holed, positions, info="AA=A"))
    with caplog.at_level("INFO", "sweepcore"):
        table = theta_track(path, size="50kb", method="iterated_futschik_gach")
    n = int(np.quantile((holed[:2000] >= 0).sum(axis=1), 0.05))
    assert f"{n} haplotypes, projected from 40" in caplog.text
    assert table["theta_per_base"].mean() == pytest.approx(4 * SIZE * RATE, rel=0.1)


def test_small_chunks_give_what_memory_gives(neutral, tmp_path, monkeypatch):
    calls, positions = neutral
    hidden = np.random.default_rng(1).random(calls.shape) < 0.03 * (positions[:, None] > 200_000)
    path = write_vcf(tmp_path, diploid_records(np.where(hidden, -1, calls), positions))
    whole = sweepcore.read(path)
    chunks = [
        [Chunk("1", None, whole.slice(start, start + 100_000), start == 900_000)]
        for start in range(0, LENGTH, 100_000)
    ]
    monkeypatch.setattr(Source, "batches", lambda _: iter(chunks))
    for method in ("iterated_fu", "haplotype", "auto"):
        table = theta_track(path, size="70kb", step="35kb", method=method).drop("chrom")
        assert_frame_equal(table, window_theta(whole, table["start"], table["end"], method=method))


def test_the_default_is_chosen_for_each_population_after_all_the_data(neutral, tmp_path, caplog):
    grown, places = genome(15, growth=0.01)
    positions = np.union1d(neutral[1], places)
    calls = np.zeros((len(positions), 70), int)
    calls[positions.searchsorted(neutral[1]), :40] = neutral[0]
    calls[positions.searchsorted(places), 40:] = grown
    path = write_vcf(tmp_path, diploid_records(calls, positions))
    samples = {f"s{index}": "steady" if index < 20 else "grown" for index in range(35)}
    for size in ("50kb", "1mb"):
        table = theta_track(path, size=size, samples=samples)
        assert dict(table["population", "method"].rows()) == {"steady": "adaptive", "grown": "pi"}
        assert table["start"].is_sorted()
    assert "The spectrum of grown rejects a constant size" in caplog.text
    assert "of steady rejects" not in caplog.text
    assert len(theta_figure(table).axes) == 2
    theta_track(path, size="50kb", samples=samples, method="iterated_fu")
    assert "That misleads iterated_fu" in caplog.text


@pytest.mark.parametrize("count", [2, 3, 7, 38])
def test_the_default_works_at_once_for_any_sample_size(neutral, count):
    table = window_theta(Haplotypes(neutral[0][:, :count], neutral[1]), [0], [LENGTH])
    assert table["method"][0] == "watterson"
    assert table["theta_per_base"][0] == pytest.approx(4 * SIZE * RATE, rel=0.25)


def test_an_empty_table_keeps_its_columns(vcf, tmp_path):
    table = theta_track(vcf, snps=10**6, plot=tmp_path / "empty.svg")
    assert table.is_empty()
    assert table.schema == theta_track(vcf, size="1mb").schema
    assert window_theta(sweepcore.read(vcf), [], []).is_empty()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "haplotype", "calls": "unphased"}, "needs phased calls"),
        ({"method": "adaptive", "samples": "s0,s1"}, "`sweepcore train-theta 4`"),
        ({"method": "auto,pi"}, "cannot be listed"),
        ({"sample_size": 41}, "there are 40 haplotypes"),
        ({"sample_size": 1}, "from 2 up"),
        ({"population_size": 0}, "population_size must be"),
        ({"folded": False, "ancestral": "none"}, "needs ancestral alleles"),
        ({"plot": "track.gif"}, "svg, pdf, png"),
        ({"size": None}, "say which windows"),
    ],
)
def test_bad_options_are_explained(vcf, options, message):
    with pytest.raises(InputError, match=message):
        theta_track(vcf, **{"size": "50kb"} | options)


def test_no_output_replaces_an_input(vcf, tmp_path):
    (path := tmp_path / "calls.svg").write_bytes(vcf.read_bytes())
    with pytest.raises(sweepcore.StorageError, match="also an input"):
        theta_track(path, size="50kb", plot=path)


def test_mosquitoes_get_pi(public_data, caplog):
    options = {"size": "100kb", "region": "X:8000000-8500000"}
    path = public_data / "real/gambiae_x.vcf.gz"
    assert_allclose(
        theta_track(path, **options)["theta_per_base"], sweepcore.stats(path, **options)["pi"]
    )
    assert "where a constant size gives 17%" in caplog.text


def test_the_provenance_is_the_same_in_every_run(vcf, tmp_path):
    def run(hash_seed):
        command = ["theta", vcf, "--size", "500kb", "--sample-size", "30", "--folded"]
        command += ["--networks", tmp_path, "-o", tmp_path / "t.tsv"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        subprocess.run([sys.executable, "-m", "sweepcore", *command], env=environment, check=True)
        return (tmp_path / "t.tsv.provenance.json").read_text()

    assert run("1") == run("2")
