"""From files to statistics, through Python and the command line."""

import os
import subprocess
import sys

import allel
import numpy as np
import pytest

import sweepcore
from benches.statistics import inputs, peers

pytestmark = pytest.mark.benchmark(max_time=0.5, min_rounds=3)

FROM_MS = "from ms to 8 grids, 205 haplotypes × 26,000 SNPs"
FROM_VCF = "`stats` in 10 kb windows, from a VCF of 200 haplotypes × 20 Mb"
JOBS = {
    "stats": (sweepcore.stats, {"size": "10kb"}),
    "features": (sweepcore.feature_grids, {"step": "200kb"}),
    "theta": (sweepcore.theta_track, {"size": "10kb"}),
}


def test_ms_to_features(benchmark):
    benchmark.group = FROM_MS
    benchmark.extra_info["target"] = 100
    grids = benchmark(sweepcore.feature_grids, inputs.ms("paper", 205, 8), length="1mb", threads=1)
    assert grids.values.shape == (8, 7, 21, 21)


def test_peer_ms_to_features(benchmark):
    benchmark.group, path = FROM_MS, inputs.ms("paper", 205, 8)
    benchmark.extra_info["peer"] = "NumPy and scikit-allel"
    windows = sweepcore.Grid().windows(500_000).reshape(-1, 2)
    rows = benchmark.pedantic(
        lambda: [peers.seven_statistics(*each, windows) for each in peers.ms_replicates(path, 1e6)]
    )
    ours = sweepcore.feature_grids(path, length="1mb").values.reshape(8, 7, -1)
    np.testing.assert_allclose(np.transpose(rows, (0, 2, 1)), ours, atol=1e-9)


@pytest.mark.parametrize("threads", [1, 2])
def test_many_replicates(benchmark, threads):
    benchmark.group, path = (
        "from ms to 300 grids of 100 human haplotypes",
        inputs.ms("human", 100, 300),
    )
    assert len(benchmark(sweepcore.feature_grids, path, length="1mb", threads=threads).loci) == 300


def test_vcf_to_statistics(benchmark):
    benchmark.group = FROM_VCF
    assert len(benchmark(sweepcore.stats, inputs.vcf(1, 1), size="10kb", threads=1)) == 2000


def test_peer_vcf_to_statistics(benchmark):
    benchmark.group, path = FROM_VCF, inputs.vcf(1, 1)
    benchmark.extra_info["peer"] = "scikit-allel"
    windows = np.add.outer(np.arange(0, inputs.LENGTH, 10_000), [0, 10_000])

    def run():
        fields = allel.read_vcf(str(path), fields=["POS", "GT"])
        calls, positions = fields["calldata/GT"], fields["variants/POS"] - 1
        return peers.seven_statistics(calls.reshape(len(calls), -1), positions, windows)

    ours = sweepcore.stats(path, size="10kb")
    np.testing.assert_allclose(benchmark.pedantic(run)[:, 5], ours["h12"])


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("job", JOBS)
def test_long_file(benchmark, job, threads):
    benchmark.group = "a VCF of 200 Mb"
    benchmark.extra_info["variant"] = f"`{job}`"
    function, options = JOBS[job]
    table = benchmark(function, inputs.vcf(1, 10), threads=threads, **options)
    assert getattr(table, "loci", table)["chrom"].n_unique() == 10


@pytest.mark.parametrize("job", ["stats", "theta"])
def test_short_contigs(benchmark, job):
    benchmark.group = f"a VCF of {inputs.CONTIGS:,} contigs of 5 kb"
    benchmark.extra_info["variant"] = f"`{job}`"
    function, options = JOBS[job]
    table = benchmark(function, inputs.vcf(inputs.CONTIGS, 1), threads=1, **options)
    assert len(table) == inputs.CONTIGS


@pytest.mark.parametrize("job", JOBS)
def test_command(benchmark, job, tmp_path):
    benchmark.group = "the command on a VCF of 200 Mb"
    benchmark.extra_info["variant"] = f"`{job}`"
    output = tmp_path / ("out.npz" if job == "features" else "out.tsv")
    options = [f"--{name}={value}" for name, value in JOBS[job][1].items()]
    command = [sys.executable, "-m", "sweepcore", job, inputs.vcf(1, 10), *options, "-o", output]
    environment = os.environ | {"POLARS_MAX_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    benchmark.pedantic(
        lambda: subprocess.run([*command, "--threads=1"], check=True, env=environment), rounds=3
    )
    assert output.exists()
