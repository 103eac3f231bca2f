"""`scan --model` beside the read of its file, and a scan's simulations on one and two threads.

The first run makes the inputs and trains a model, which takes about two minutes.
"""

import gzip
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import sweepcore
from benches.options import PUBLIC_DATA
from sweepcore.datasets.batching import map_in_groups
from sweepcore.execution import open_workers
from sweepcore.inputs import open_source
from sweepcore.scanning.damage import Damage
from sweepcore.scanning.lessons import Lessons
from sweepcore.scanning.spectrum import Bins

WORK = Path(__file__).parent / "work/scan"
HAPLOTYPES = 198
GENOME = {
    "population.size": 10_000,
    "population.mutation_rate": 1.25e-8,
    "population.recombination_rate": 1e-8,
    "sample.haplotypes": HAPLOTYPES,
    "locus.length": 20_000_000,
    "sweep.modes": ["neutral"],
}
FILES = {
    "thousand_genomes": "100 Mb of the 1000 Genomes' records",
    "simulated": "100 Mb with only the SNPs that segregate",
}


@pytest.fixture(scope="module")
def simulated():
    if not (path := WORK / "simulated.vcf.gz").exists():
        sweepcore.export_simulations(sweepcore.Scenario.load("human").replace(GENOME), 5, path)
    return path


@pytest.fixture(scope="module")
def thousand_genomes():
    """The 2 Mb around *LCT* in 99 samples, as 49 contigs."""
    path, source = WORK / "thousand_genomes.vcf.gz", PUBLIC_DATA / "real/lct_ceu.vcf.gz"
    if path.exists():
        return path
    if not (source.exists() and shutil.which("bgzip")):
        pytest.skip("needs the public data, and bgzip")
    header, _, records = gzip.decompress(source.read_bytes()).partition(b"\n2\t")
    WORK.mkdir(parents=True, exist_ok=True)
    with (scratch := WORK / "unfinished").open("wb") as file:
        with subprocess.Popen(["bgzip"], stdin=subprocess.PIPE, stdout=file) as bgzip:
            bgzip.stdin.write(header + b"\n")
            for number in range(49):
                name = b"copy%d\t" % number
                bgzip.stdin.write(name + records.replace(b"\n2\t", b"\n" + name))
        assert bgzip.returncode == 0
    return scratch.replace(path)


@pytest.fixture(scope="module")
def model(simulated):
    if not (path := WORK / "training/model").exists():
        sweepcore.scan(simulated, path.parent, scenario="human", fit=False)
    return sweepcore.Model.load(path)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", FILES)
def test_scan(benchmark, request, monkeypatch, tmp_path, model, name, threads):
    benchmark.group = f"`scan --model` less its report, {FILES[name]}"
    monkeypatch.setattr("sweepcore.scanning.scan.portraits", lambda *_: [])
    monkeypatch.setattr("sweepcore.scanning.outputs._draw", lambda *_: {})
    monkeypatch.setattr("sweepcore.scanning.outputs.write_report", lambda *_: None)
    scan = partial(sweepcore.scan, request.getfixturevalue(name), tmp_path, model=model)
    result = benchmark.pedantic(scan, kwargs={"threads": threads}, rounds=5, warmup_rounds=1)
    assert result.windows["p_sweep"].count() > 400


@pytest.mark.parametrize("name", FILES)
def test_peer_read(benchmark, request, name):
    benchmark.group = f"`scan --model` less its report, {FILES[name]}"
    benchmark.extra_info |= {"peer": "the read alone", "target": 0.5}
    path = request.getfixturevalue(name)

    def read():
        with open_source(path, threads=1) as source:
            return sum(chunk.haplotypes.shape[0] for batch in source.batches() for chunk in batch)

    assert benchmark.pedantic(read, rounds=5, warmup_rounds=1) > 200_000


@pytest.mark.parametrize("threads", [1, 2])
def test_lessons(benchmark, model, threads):
    benchmark.group = "simulate, damage, search and measure 200 loci for a scan"
    damage = Damage(
        ploidy=np.full(HAPLOTYPES // 2, 2, np.uint8),
        phased=True,
        masks=[np.array([[-2e6, 2e6]])],
        missing=np.empty(0, np.uint64),
        frequency_filter=None,
        polarised_share=1,
        wrong_ancestral=0,
        shared=0,
    )
    lessons = Lessons(damage, model.finder.pyramid, step=200_000, seed=1)
    lesson = partial(lessons.for_model, model.finder, model.encoder, Bins.for_sample(HAPLOTYPES))
    places = {"locus.length": 2_000_000, "sweep.position": {"uniform": [500_000, 1_500_000]}}
    jobs = [(model.scenarios[0].replace(places), index) for index in range(200)]

    def run():
        with open_workers(threads=threads) as workers:
            return sum(each.windows for each in map_in_groups(workers, lesson, jobs, count=200))

    assert benchmark.pedantic(run, rounds=3) > 800
