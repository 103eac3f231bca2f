"""Which options, folders and contigs a scan takes, and what it does with the rest."""

import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sweepcore
from sweepcore import InputError, StorageError
from sweepcore.scanning.demo import _compare
from sweepcore.scanning.teaching import Course
from sweepcore.scanning.typical import MUTATION, typical_history
from tests.learning.scenarios import SMALL
from tests.learning.test_frozen_models import FOLDER
from tests.statistics.samples import write_vcf

MODEL = FOLDER / "scan.model"


@pytest.fixture
def courses(monkeypatch):
    """What would be trained. A stored model takes the place of the result."""
    taught = []

    def teach(course, *_):
        taught.append(course)
        return sweepcore.Model.load(MODEL)

    monkeypatch.setattr(Course, "teach", teach)
    return taught


@pytest.fixture(scope="module")
def vcf(tmp_path_factory):
    """An autosome, an X with SNPs and one male, and a Y without SNPs."""
    haplotypes = sweepcore.read(FOLDER / "genome.vcf.gz", region="1")
    path = tmp_path_factory.mktemp("genome") / "in.vcf"
    contigs = dict.fromkeys("1X", (haplotypes.to_numpy(), haplotypes.positions))
    positions = np.arange(0, 10_000, 50)
    write_vcf(path, contigs | {"Y": (np.zeros((len(positions), 20), int), positions)})
    lines = []
    for line in path.read_text().splitlines():
        fields = line.split("\t")
        males = {"X": 1, "Y": 10}.get(fields[0], 0)
        fields[9 : 9 + males] = [call[0] for call in fields[9 : 9 + males]]
        lines.append("\t".join(fields) + "\n")
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="module")
def given(vcf):
    return sweepcore.scan(vcf, vcf.with_name("out"), model=MODEL, seed=99, threads=1)


def scan_autosome(vcf, folder, **settings):
    size = sweepcore.Model.load(MODEL).observer.grid.length
    return sweepcore.scan(vcf, folder, size=size, threads=1, **{"region": "1"} | settings)


def test_a_model_leaves_out_the_contigs_that_do_not_suit_it(given):
    assert set(given.windows["chrom"]) == {"1"}
    x, y, *_ = given.record["warnings"]
    assert "contig X has 19 phased haplotypes" in x
    assert "on contig Y" in y


def test_a_contig_without_snps_is_left_out(vcf, tmp_path, courses):
    lines = vcf.read_text().splitlines(keepends=True)
    (no_x := tmp_path / "in.vcf").write_text("".join(each for each in lines if each[0] != "X"))
    result = scan_autosome(no_x, tmp_path, scenario=SMALL, fit=False, region=None)
    assert (len(courses), set(result.windows["chrom"])) == (1, {"1"})
    assert "contig Y has no SNPs" in result.record["warnings"][0]
    assert result.record["fit"] is False
    with pytest.raises(InputError, match="contig Y has no SNPs"):
        scan_autosome(vcf, tmp_path, scenario=SMALL, region="Y")


@pytest.mark.parametrize(
    ("option", "setting"),
    [
        ("--learner", {"learner": "cnn"}),
        ("--no-fit", {"fit": False}),
        ("--simulations", {"simulations": 0}),
        ("--mutation-rate", {"mutation_rate": 1e-8}),
    ],
)
def test_a_model_refuses_the_options_of_training(vcf, tmp_path, option, setting):
    with pytest.raises(InputError, match=f"use {option} with --scenario"):
        sweepcore.scan(vcf, tmp_path, model=MODEL, **setting)


def test_the_record_has_the_models_seed(given):
    assert given.record["seed"] == given.models[0].record["seed"] != 99


def test_results_never_stand_beside_another_model(vcf, tmp_path):
    shutil.copy(MODEL, tmp_path / "model")
    own = sweepcore.Model.load(MODEL)
    other = replace(own, record=own.record | {"scan": own.record["scan"] | {"digest": "other"}})
    with pytest.raises(StorageError, match="holds the model of an earlier scan"):
        scan_autosome(vcf, tmp_path, model=other)
    assert not (tmp_path / "windows.tsv").exists()
    assert len(scan_autosome(vcf, tmp_path, model=tmp_path / "model").windows)


def test_a_given_mutation_rate_survives_a_history(vcf, tmp_path, courses):
    history = {"population.epochs": [{"generations_ago": 500, "size": 2000}]}
    scan_autosome(vcf, tmp_path, scenario=SMALL.replace(history), mutation_rate=2e-6)
    assert courses[0].scenario.priors[MUTATION].middle == pytest.approx(2e-6, rel=0.01)
    assert typical_history(courses[0].scenario).effective_size < 1000


@pytest.mark.parametrize("chromosome", ["1", "7"])
def test_a_scenarios_map_is_used_if_it_is_of_the_data(vcf, tmp_path, courses, chromosome):
    path = tmp_path / "plink.map"
    path.write_text(f"{chromosome} . 0 1\n{chromosome} . 40 1000000\n")
    saved = tmp_path / "saved.toml"
    saved.write_text(SMALL.replace({"population.recombination_map": path}).to_toml())
    record = scan_autosome(vcf, tmp_path / "out", scenario=saved, fit=False).record
    expected = (True, path.resolve()) if chromosome == "1" else (False, None)
    assert (courses[0].uses_map, record["recombination_map"]) == expected


def test_figures_are_saved_by_name(given, tmp_path):
    given.save_figures(tmp_path / "new", "pdf")
    saved = {path.name: path.read_bytes()[:4] for path in (tmp_path / "new").iterdir()}
    assert saved == {f"{name}.pdf": b"%PDF" for name in {"genome", *given.figures()}}
    with pytest.raises(InputError, match="not 'gif'"):
        given.save_figures(tmp_path, "gif")


def test_the_demo_describes_a_call_without_s():
    truth = pl.DataFrame({"chrom": [1], "mode": ["neutral"], "position": [None]})
    call = {"chrom": "1", "mode": "unfamiliar", "center": 2_500_000}
    sweeps = pl.DataFrame([call | dict.fromkeys(["s", "s_low", "s_high"])])
    assert _compare(truth, sweeps).endswith("found: unfamiliar near 2.50 Mb")
