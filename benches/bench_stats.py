"""The statistics of haplotypes in memory, beside scikit-allel and tskit."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import sweepcore
from benches.statistics import inputs, peers
from sweepcore.observation import Observer

pytestmark = pytest.mark.benchmark(max_time=0.3, min_rounds=3)

PAPER = "grid, 205 haplotypes × 26,000 SNPs"
HUMAN = "grid, 200 human haplotypes"
LOCI = {
    PAPER: lambda: inputs.locus("paper", 205),
    HUMAN: lambda: inputs.locus("human", 200),
    f"{HUMAN}, one SNP in 2 kb": lambda: inputs.locus("human", 200, 1e-9),
    f"{HUMAN}, half masked": lambda: inputs.masked(LOCI[HUMAN]()),
    f"{HUMAN}, unphased": lambda: LOCI[HUMAN]().regroup(2, phased=False),
    f"{HUMAN}, 5% missing": lambda: inputs.with_missing_calls(LOCI[HUMAN](), 0.05),
    "grid, 20 human haplotypes": lambda: inputs.locus("human", 20),
    "grid, 2,000 human haplotypes": lambda: inputs.locus("human", 2000),
    "grid, 5,000 human haplotypes": lambda: inputs.locus("human", 5000),
}
EDGES = np.arange(0, inputs.LENGTH + 1, 50_000)
SLIDING = {"pi": "π", "tajimas_d": "Tajima's D", "h12": "H12", "sfs": "the SFS"}
ALONG = "in 400 windows along 20 Mb"
OVERLAPPING = "seven statistics in 800 overlapping windows along 20 Mb"


@pytest.mark.parametrize("name", LOCI)
def test_grid(benchmark, name):
    benchmark.group = name
    benchmark.extra_info.update(variant="", target=300 if name == PAPER else None)
    assert benchmark(sweepcore.features, LOCI[name](), threads=1).shape == (7, 21, 21)


@pytest.mark.parametrize(
    ("dtype", "order"),
    [("int8", "C"), ("bool", "F"), ("int32", "C"), ("int64", "C"), ("int64", "F")],
)
def test_grid_from_numpy(benchmark, dtype, order):
    benchmark.group, locus = PAPER, LOCI[PAPER]()
    benchmark.extra_info |= {"variant": f"from NumPy {dtype} in {order} order", "target": 100}
    matrix, positions = locus.to_numpy().astype(dtype, order), locus.positions
    found = benchmark(
        lambda: sweepcore.features(sweepcore.Haplotypes(matrix, positions), 500_000, threads=1)
    )
    np.testing.assert_array_equal(found, sweepcore.features(locus))


def test_only_reading(benchmark):
    benchmark.group = "NumPy's `max` of that int64 matrix, which only reads it"
    assert benchmark(LOCI[PAPER]().to_numpy().astype(np.int64).max) == 1


@pytest.mark.parametrize("name", LOCI)
def test_peer_grid(benchmark, name):
    benchmark.group, locus = name, LOCI[name]()
    benchmark.extra_info["peer"] = "scikit-allel"
    arguments = locus.to_numpy(), locus.positions, sweepcore.Grid().windows(500_000).reshape(-1, 2)
    rounds = 5 if name == PAPER else 3 if locus.shape[1] < 1000 else 1
    rows = benchmark.pedantic(
        peers.seven_statistics, arguments, {"phased": locus.phased}, rounds=rounds
    )
    if not name.endswith(("masked", "missing")):
        np.testing.assert_allclose(rows.T, sweepcore.features(locus).reshape(7, -1), atol=1e-9)


def test_what_a_model_sees(benchmark):
    benchmark.group = "all arrays that a model sees, 205 haplotypes × 26,000 SNPs"
    arrays = benchmark(Observer().observe, LOCI[PAPER](), seed=1, index=0)
    assert arrays["grid"].shape == (13, 21, 21)


def sliding(statistic):
    windows = inputs.chromosome(), EDGES[:-1], EDGES[1:]
    if statistic == "sfs":
        return sweepcore.sfs(*windows, threads=1)
    return sweepcore.window_stats(*windows, stats=statistic, threads=1)[statistic]


@pytest.mark.parametrize("statistic", SLIDING)
def test_sliding(benchmark, statistic):
    benchmark.group = f"{SLIDING[statistic]} {ALONG}"
    benchmark.extra_info["target"] = 50
    sliding(statistic)
    assert len(benchmark(sliding, statistic)) == 400


@pytest.mark.parametrize("statistic", SLIDING)
def test_peer_sliding(benchmark, statistic):
    benchmark.group, haplotypes = f"{SLIDING[statistic]} {ALONG}", inputs.chromosome()
    benchmark.extra_info["peer"] = "scikit-allel"
    found = benchmark(peers.sliding, statistic, haplotypes.to_numpy(), haplotypes.positions, EDGES)
    np.testing.assert_allclose(found, sliding(statistic), atol=1e-9)


@pytest.mark.parametrize("statistic", ["pi", "tajimas_d", "sfs"])
def test_peer_tskit(benchmark, statistic):
    benchmark.group, trees = f"{SLIDING[statistic]} {ALONG}", inputs.trees()
    function = {
        "pi": trees.diversity,
        "tajimas_d": trees.Tajimas_D,
        "sfs": partial(trees.allele_frequency_spectrum, polarised=True, span_normalise=False),
    }[statistic]
    found = benchmark(function, windows=EDGES)
    found = found[:, 1:-1] if statistic == "sfs" else found
    np.testing.assert_allclose(found, sliding(statistic), atol=1e-9)


def overlapping(haplotypes, threads):
    starts = np.arange(0, haplotypes.span[1], 25_000)
    return sweepcore.window_stats(haplotypes, starts, starts + 50_000, threads=threads)


def test_overlapping(benchmark):
    benchmark.group = OVERLAPPING
    assert len(benchmark(overlapping, inputs.chromosome(), 1)) == 800


def test_peer_overlapping(benchmark):
    benchmark.group, haplotypes = OVERLAPPING, inputs.chromosome()
    benchmark.extra_info["peer"] = "scikit-allel"
    windows = np.add.outer(np.arange(0, inputs.LENGTH, 25_000), [0, 50_000])
    rows = benchmark(peers.seven_statistics, haplotypes.to_numpy(), haplotypes.positions, windows)
    np.testing.assert_allclose(rows[:, 3:], overlapping(haplotypes, 1)[:, 5:], atol=1e-9)


@pytest.mark.benchmark(max_time=1)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("copies", "missing"), [(10, 0), (100, 0), (1, 0.05)])
def test_long(benchmark, copies, missing, threads):
    benchmark.group = f"the same along {20 * copies:,} Mb" + f", {missing:.0%} missing" * bool(
        missing
    )
    one = (
        inputs.with_missing_calls(inputs.chromosome(), missing) if missing else inputs.chromosome()
    )
    assert len(benchmark(overlapping, inputs.repeated(one, copies), threads)) == 800 * copies


@pytest.mark.benchmark(max_time=1)
@pytest.mark.parametrize("threads", [1, 2])
def test_ceiling(benchmark, threads):
    """Two jobs that share nothing show the most that a second core can give on this machine."""
    benchmark.group = "two separate jobs of 1,000 Mb, for the machine's own ceiling"
    genomes = [inputs.repeated(inputs.chromosome(), 50) for _ in range(2)]
    with ThreadPoolExecutor(threads) as pool:
        first, second = benchmark(lambda: list(pool.map(overlapping, genomes, [1, 1])))
    assert first.equals(second)
