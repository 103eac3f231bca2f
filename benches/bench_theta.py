"""The estimators of θ, on one core, beside scikit-allel and a solve for each step."""

import allel
import numpy as np
import pytest

import sweepcore
from sweepcore._core import Cancel
from sweepcore.theta import model_based
from sweepcore.theta.moments import Classes
from sweepcore.theta.simulations import neutral_locus
from tests.theta import reference

pytestmark = pytest.mark.benchmark(max_time=0.3, min_rounds=3)

WINDOWS = 2000


def spectra(n, count):
    rng = np.random.default_rng(1)
    return rng.poisson(np.outer(rng.uniform(0, 100, count), Classes(n).mean)).astype(float)


@pytest.fixture(scope="module")
def million():
    return spectra(40, 10**6)


@pytest.fixture(scope="module")
def chromosome():
    """Windows with θ = ρ = 36."""
    haplotypes = neutral_locus(40, 36 * WINDOWS, np.array([36.0 * WINDOWS]), 1, Cancel())
    edges = np.linspace(*haplotypes.span, WINDOWS + 1)
    return haplotypes, edges[:-1], edges[1:]


@pytest.mark.parametrize(
    "method", ["watterson", "iterated_fu", "iterated_futschik_gach", "linear", "adaptive"]
)
def test_a_million_spectra(benchmark, million, method):
    benchmark.group = "θ from a million spectra of 40 haplotypes"
    estimates = benchmark.pedantic(sweepcore.estimate_theta, (million, method))
    assert estimates.mean() == pytest.approx(50, rel=0.05)


def test_a_large_sample(benchmark):
    benchmark.group = "iterated Fu on 1,000 spectra of 5,000 haplotypes, with the decomposition"
    rows = spectra(5000, 1000)
    estimates = benchmark.pedantic(
        lambda: sweepcore.estimate_theta(rows, "iterated_fu"),
        setup=model_based.decompose.cache_clear,
        rounds=3,
    )
    assert estimates.mean() == pytest.approx(50, rel=0.1)


def test_iterated(benchmark):
    benchmark.group = "iterated Fu on 200 spectra of 200 haplotypes"
    assert benchmark(sweepcore.estimate_theta, spectra(200, 200), "iterated_fu").min() >= 0


def test_peer_a_solve_for_each_step(benchmark):
    benchmark.group = "iterated Fu on 200 spectra of 200 haplotypes"
    rows, moments = spectra(200, 200), reference.moments(200)
    estimates = benchmark.pedantic(
        lambda: [reference.iterate(reference.fu, *moments, row) for row in rows]
    )
    np.testing.assert_allclose(estimates, sweepcore.estimate_theta(rows, "iterated_fu"), atol=1e-6)


@pytest.mark.parametrize("method", ["watterson", "auto", "haplotype"])
def test_windows(benchmark, chromosome, method):
    benchmark.group = f"θ in {WINDOWS:,} windows of 40 haplotypes"
    table = benchmark(sweepcore.window_theta, *chromosome, method=method, threads=1)
    assert table["theta"].mean() == pytest.approx(36, rel=0.05)


def test_peer_allel_watterson(benchmark, chromosome):
    benchmark.group = f"θ in {WINDOWS:,} windows of 40 haplotypes"
    benchmark.extra_info["peer"] = "scikit-allel's Watterson"
    haplotypes, starts, ends = chromosome
    calls, positions = allel.HaplotypeArray(haplotypes.to_numpy()), haplotypes.positions.astype(int)
    windows = np.column_stack([starts + 1, ends]).astype(int)
    per_base, _, bases, _ = benchmark(
        lambda: allel.windowed_watterson_theta(
            positions + 1, calls.count_alleles(), windows=windows
        )
    )
    assert (per_base * bases).mean() == pytest.approx(36, rel=0.05)
