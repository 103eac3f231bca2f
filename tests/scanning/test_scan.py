"""Whole scans of simulated genomes."""

import errno
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
import pytest

import sweepcore
from sweepcore import InputError, StorageError
from sweepcore.learning.trees import Trees
from tests.learning.scenarios import SMALL
from tests.statistics.samples import write_vcf

COLUMNS = "chrom start end center s s_low s_high mode p_hard p_rnm p_sgv p_sweep called site"
ODD_NAME = "$a^$&amp;x"
ODD_GENE = "=<script>document.title='ran'</script>"
# A small genome could not show a rate of false calls as low as the default.
SETTINGS = {"scenario": SMALL, "simulations": 1500, "false_calls": 30}
HASTY = SETTINGS | {"simulations": 400, "fit": False}


def contig(mode, *, length=600_000, position=250_000):
    changes = {
        "locus.length": length,
        "sweep.position": position,
        "sweep.selection_coefficient": 0.3,
    }
    haplotypes = sweepcore.simulate(SMALL.replace(changes), seed=5, mode=mode).haplotypes
    bases, first = np.unique(haplotypes.positions.astype(int), return_index=True)
    return haplotypes.to_numpy()[first], bases


@pytest.fixture(scope="module")
def contigs():
    return {
        "quiet": contig("neutral"),
        ODD_NAME: contig("hard"),
        "edge": contig("hard", position=15_000),
    }


@pytest.fixture(scope="module")
def vcf(contigs, tmp_path_factory):
    return write_vcf(tmp_path_factory.mktemp("genome") / "<b>genome.vcf", contigs)


@pytest.fixture(scope="module")
def genes(vcf):
    rows = [(ODD_NAME, 249_000, ODD_GENE.replace("=", "%3D")), (ODD_NAME, 500_000, "far")]
    lines = [
        f"{chrom}\t.\tgene\t{at}\t{at + 2000}\t.\t+\t.\tName={name}\n" for chrom, at, name in rows
    ]
    vcf.with_name("genes.gff").write_text("".join(lines))
    return vcf.with_name("genes.gff")


@pytest.fixture(scope="module")
def first(vcf, genes):
    folder = vcf.with_name("out")
    return sweepcore.scan(vcf, folder, genes=genes, figures="svg", **SETTINGS), folder


def test_each_sweep_is_called_once_at_its_place(first):
    result, folder = first
    sweeps = result.sweeps
    assert sweeps["chrom"].to_list() == [ODD_NAME, "edge"]
    np.testing.assert_allclose(sweeps["center"], [250_000, 15_000], atol=6000)
    assert sweeps["center"].is_between(sweeps["center_low"], sweeps["center_high"]).all()
    # The prior spans a hundredfold, and the window only an eighth of this s/r.
    for estimate in (sweeps["s"], sweeps["s_over_r"] * 4e-7):
        np.testing.assert_allclose(np.log(estimate / 0.3), 0, atol=np.log(5))
    assert sweeps["genes"].to_list() == [ODD_GENE, None]
    assert sweepcore.read_bed(folder / "sweeps.bed").equals(sweeps.select("chrom", "start", "end"))
    windows = pl.read_csv(folder / "windows.tsv", separator="\t", null_values="NA")
    assert windows.columns == COLUMNS.split()
    quiet = windows.filter(chrom="quiet")
    assert quiet.select("start", "end").rows() == [
        (at, at + 100_000) for at in range(0, 560_000, 20_000)
    ]
    assert not quiet["called"].any()
    assert result.record["scanned_share"] == pytest.approx(1)
    figures = {path.stem for path in (folder / "figures").glob("*.svg")}
    assert figures == {"genome", "spectrum", "sweep-1", "sweep-2"}


def test_names_stay_text_in_the_report_and_the_table(first):
    page = (first[1] / "report.html").read_text()
    assert "<td>$a^$&amp;amp;x</td>" in page
    assert "&lt;b&gt;genome.vcf" in page
    assert "<b>" not in page
    assert "<script>" not in page
    assert f"\t'{ODD_GENE}\t" in (first[1] / "sweeps.tsv").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_the_report_and_runs_nothing(first, tmp_path):
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", "--dump-dom"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = ["chromium", *options, *offline, (first[1] / "report.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>Sweep scan of &lt;b&gt;genome.vcf</title>" in page
    assert page.count('<img src="data:image/png') == 4


def test_the_saved_model_gives_the_same_scan(cli, first, vcf, tmp_path, caplog):
    result, folder = first
    given = ["--model", folder / "model", "--false-calls", 30, "--threads", 1]
    cli("scan", vcf, *given, "-o", tmp_path / "given")
    assert (tmp_path / "given/windows.tsv").read_bytes() == (folder / "windows.tsv").read_bytes()
    shutil.copytree(folder, tmp_path / "again")
    with caplog.at_level(logging.INFO, "sweepcore"):
        assert sweepcore.scan(vcf, tmp_path / "again", **SETTINGS).windows.equals(result.windows)
    assert "Reusing" in caplog.text
    assert not list((tmp_path / "again/figures").iterdir())


def test_the_saved_scenario_loads_and_its_edits_survive(first, vcf, tmp_path):
    result, folder = first
    assert [sweepcore.Scenario.load(folder / "scenario.toml")] == result.models[0].scenarios
    shutil.copytree(folder, tmp_path / "out")
    edited = tmp_path / "out/scenario.toml"
    edited.write_text(text := edited.read_text().replace("dominance = 0.5", "dominance = 0.4"))
    again = sweepcore.scan(vcf, tmp_path / "out", **HASTY | {"scenario": edited})
    assert again.models[0].scenarios[0].priors["sweep.dominance"].low == 0.4
    assert edited.read_text() == text


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*.*")} | {
        "model": (folder / "model").read_bytes()
    }


def test_a_failed_run_changes_nothing_and_its_training_is_kept(
    first, vcf, tmp_path, monkeypatch, caplog
):
    folder = shutil.copytree(first[1], tmp_path / "out")
    own = [
        folder / name for name in ("figures/sweep-1-edited.svg", "model-2.bak", "scenario-a.toml")
    ]
    for path in own:
        path.write_text("mine")
    before = contents(folder)

    def disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("sweepcore.scanning.outputs.write_json", disk_full)
        with pytest.raises(StorageError, match="No space left"):
            sweepcore.scan(vcf, folder, **HASTY)
    assert contents(folder) == before
    with caplog.at_level(logging.INFO, "sweepcore"):
        sweepcore.scan(vcf, folder, **HASTY)
    assert "Reusing" in caplog.text
    after = contents(folder)
    assert {name for name in after if after[name] == before[name]} <= {*own, folder / "sweeps.bed"}
    assert all(path.read_text() == "mine" for path in own)
    assert [path.name for path in folder.glob(".*")] == [".sweepcore-scan"]


def test_the_model_answers_on_the_chosen_device(first, vcf, tmp_path, monkeypatch):
    devices, load = [], Trees.load

    def spy(learner, task, files, resources):
        devices.append(resources.device)
        return load(learner, task, files, resources)

    monkeypatch.setattr(Trees, "load", spy)
    given = {"model": first[1] / "model", "region": "quiet", "threads": 1}
    sweepcore.scan(vcf, tmp_path, device="cuda", **given)
    assert devices == ["cuda"]


def test_the_scans_model_also_predicts(first, vcf):
    table = sweepcore.predict(
        vcf, first[1] / "model", center=[f"{{{ODD_NAME}}}:250,000", "quiet:300,000"]
    )
    assert dict(table.select("chrom", pl.col("p_sweep") > 0.5).rows()) == {
        "quiet": False,
        ODD_NAME: True,
    }


def test_a_cluster_that_loses_a_worker_gives_the_local_scan(vcf, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = sweepcore.scan(vcf, tmp_path / "local", **HASTY)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    )
    with cluster, distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        killer = threading.Timer(3, os.kill, [victim, signal.SIGKILL])
        killer.start()
        remote = sweepcore.scan(
            vcf, tmp_path / "remote", executor=cluster.scheduler_address, **HASTY
        )
        killer.join()
    assert remote.windows.equals(local.windows)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        settings = {"model": tmp_path / "local/model", "false_calls": 30, "executor": pool}
        assert sweepcore.scan(vcf, tmp_path / "pool", **settings).windows.equals(local.windows)


def test_a_gap_is_never_a_sweep(first, contigs, tmp_path):
    matrix, positions = contigs["quiet"]
    kept = (abs(positions - 150_000) > 20_000) & (abs(positions - 400_000) > 70_000)
    gapped = write_vcf(tmp_path / "gaps.vcf", {"1": (matrix[kept], positions[kept])})
    windows = sweepcore.scan(gapped, tmp_path / "out", model=first[1] / "model").windows
    assert not windows["called"].any()
    assert windows.filter(pl.col("center").is_between(360_000, 440_000))["p_sweep"].is_null().all()


def test_a_window_unlike_any_simulation_says_so(first, contigs, tmp_path):
    matrix, positions = contigs["quiet"]
    # A collapsed duplication makes every sample heterozygous.
    collapsed = np.where(abs(positions - 300_000)[:, None] < 40_000, np.arange(60) % 2, matrix)
    vcf = write_vcf(tmp_path / "in.vcf", {"1": (collapsed, positions)})
    windows = sweepcore.scan(vcf, tmp_path / "out", model=first[1] / "model").windows
    odd = windows.filter(mode="unfamiliar")
    assert 290_001 in odd["center"]
    assert odd["center"].is_between(190_000, 410_000).all()
    assert odd.select(pl.all_horizontal(pl.col("s", "p_hard").is_null())).to_series().all()


def test_a_map_informs_the_scan_and_must_fit_it(first, vcf, tmp_path):
    rates = np.random.default_rng(1).lognormal(np.log(4e-7), 0.2, 60)
    markers = zip(range(0, 610_000, 10_000), np.append(0, rates.cumsum() * 1e6), strict=True)
    text = "".join(f"chredge . {cm} {at}\n" for at, cm in markers)
    path = tmp_path / "plink.map"
    path.write_text(text)
    result = sweepcore.scan(vcf, tmp_path / "out", recombination_map=path, **HASTY)
    assert "map" in result.models[0].features
    best = result.searched.filter(chrom="edge").top_k(1, by="log_ratio")
    assert abs(best["site"].item() - 15_000) < 30_000
    path.unlink()
    alone = sweepcore.scan(vcf, tmp_path / "alone", model=tmp_path / "out/model", false_calls=30)
    assert len(alone.windows) == len(result.windows)
    path.write_text(text)
    with pytest.raises(InputError, match="trained without a recombination map"):
        sweepcore.scan(vcf, tmp_path / "a", model=first[1] / "model", recombination_map=path)
    path.write_text(text.replace("chredge", "7"))
    with pytest.raises(InputError, match="shares no contig with the input"):
        sweepcore.scan(vcf, tmp_path / "a", recombination_map=path, **HASTY)


def test_a_model_from_train_scans_too(vcf, tmp_path):
    changes = {"sweep.modes": ["neutral", "hard"], "sweep.position": {"uniform": [45_000, 55_000]}}
    masked = sweepcore.Observer(grid=sweepcore.Grid.over(100_000), masked=True)
    data = sweepcore.simulate_dataset(
        SMALL.replace(changes), 800, tmp_path / "data", observer=masked
    )
    sweeps = sweepcore.scan(
        vcf, tmp_path / "out", model=sweepcore.train(data), false_calls=30
    ).sweeps
    assert "quiet" not in sweeps["chrom"]
    assert abs(sweeps.filter(chrom=ODD_NAME)["center"].item() - 250_000) < 20_000


def test_each_population_gets_its_own_model(contigs, tmp_path):
    unphased = write_vcf(tmp_path / "in.vcf", {"1": contigs[ODD_NAME]}, separator="/")
    populations = {f"s{index}": "few" if index < 10 else "many" for index in range(30)}
    result = sweepcore.scan(unphased, tmp_path / "out", samples=populations, **HASTY)
    assert [model.observer.ploidy for model in result.models] == [(2,) * 10, (2,) * 20]
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"model", "model-2", "scenario.toml", "scenario-2.toml"} <= names
    assert len(json.loads((tmp_path / "out/provenance.json").read_text())["rules"]) == 2
    for _, windows in result.windows.group_by("population"):
        assert abs(windows["site"][windows["p_sweep"].arg_max()] - 250_000) < 60_000


def test_what_cannot_be_scanned_is_refused(first, vcf, tmp_path):
    model = first[1] / "model"
    with pytest.raises(InputError, match="4 phased haplotypes, but the model was trained for 60"):
        sweepcore.scan(vcf, tmp_path / "a", model=model, samples="s0,s1")
    with pytest.raises(InputError, match="too few for windows of 100,000"):
        sweepcore.scan(vcf, tmp_path / "a", region="quiet:1-1500", **HASTY)
    with pytest.raises(InputError, match="either --model or --scenario"):
        sweepcore.scan(vcf, tmp_path / "a")
    sweeps_only = sweepcore.simulate_dataset(SMALL, 30, tmp_path / "data")
    with pytest.raises(InputError, match="never seen a neutral locus"):
        sweepcore.scan(vcf, tmp_path / "a", model=sweepcore.train(sweeps_only, learner="lightgbm"))
    (tmp_path / "report.html").write_text("my own")
    with pytest.raises(StorageError, match="is not from `sweepcore scan`"):
        sweepcore.scan(vcf, tmp_path, model=model)


def test_ctrl_c_ends_a_scan_without_a_traceback(vcf, tmp_path):
    command = [
        sys.executable,
        "-m",
        "sweepcore",
        "scan",
        vcf,
        "--scenario",
        "paper",
        "-o",
        tmp_path,
    ]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith("Simulating") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not (tmp_path / "windows.tsv").exists()
