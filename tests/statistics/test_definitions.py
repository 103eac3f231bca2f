"""The fast statistics against their definitions, on seeded random data."""

import numpy as np
import pytest
from scipy.stats import hypergeom

import sweepcore
from sweepcore.statistics import names
from tests.statistics import reference
from tests.statistics.samples import random_windows, related_calls

SEEDS = range(25)


def check_windows(haplotypes, matrix, units, seed):
    phased, positions = haplotypes.phased, haplotypes.positions
    wanted = [names.column_name(name, phased=phased) for name in names.OFFERED]
    table = sweepcore.window_stats(haplotypes, *random_windows(seed), stats=wanted)
    for row in table.iter_rows(named=True):
        inside = (positions >= row["start"]) & (positions < row["end"])
        expected = reference.frequency_statistics(matrix[inside], row["end"] - row["start"])
        for name, value in (expected | reference.unit_statistics(units[inside])).items():
            found = row[names.column_name(name, phased=phased)]
            assert found == pytest.approx(value, rel=1e-9, abs=1e-12, nan_ok=True), name


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("missing", [0, 0.1])
def test_phased_statistics(seed, missing):
    matrix, positions = related_calls(seed, sites=150 if missing else None, missing=missing)
    haplotypes = sweepcore.Haplotypes(matrix, positions, polarised=True)
    check_windows(haplotypes, matrix, reference.fill(matrix, positions), seed)


@pytest.mark.parametrize(("count", "sites"), [(12, 700), (300, 60), (600, 40)])
def test_the_fill_of_long_and_of_wide_matrices(count, sites):
    matrix, positions = related_calls(count, haplotypes=count, sites=sites, missing=0.03)
    filled = sweepcore.Haplotypes(matrix, positions).filled(threads=2)
    np.testing.assert_array_equal(filled.to_numpy(), reference.fill(matrix, positions))


def test_windows_of_many_lengths_along_a_long_stretch():
    matrix, _ = related_calls(2, haplotypes=40, sites=6000)
    generator = np.random.default_rng(0)
    starts = generator.integers(6000, size=200)
    ends = starts + generator.choice([1, 64, 200, 256, 257, 700], 200)
    haplotypes = sweepcore.Haplotypes(matrix, np.arange(6000), polarised=True)
    table = sweepcore.window_stats(haplotypes, starts, ends, stats="h1")
    for (start, end, h1), row in zip(
        table.rows(), sweepcore.sfs(haplotypes, starts, ends), strict=True
    ):
        sizes = np.unique(matrix[start:end], axis=1, return_counts=True)[1]
        assert h1 == pytest.approx(np.square(sizes / 40).sum())
        np.testing.assert_array_equal(
            row, np.bincount(matrix[start:end].sum(1), minlength=41)[1:-1]
        )


def test_a_large_sample_projects_to_any_size():
    ones = np.array([1, 7, 2500, 4999])
    haplotypes = sweepcore.Haplotypes(np.arange(5000) < ones[:, None], range(4), polarised=True)
    for size in (2, 40, 2500, 4999):
        expected = hypergeom.pmf(np.arange(1, size)[:, None], 5000, ones, size).sum(axis=1)
        found = sweepcore.sfs(haplotypes, [0], [4], sample_size=size)[0]
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_unphased_statistics_compare_allele_counts(seed):
    ploidy = [[2] * 70, [4] * 9, [2, 1, 2, 2, 1] * 4][seed % 3]
    matrix, positions = related_calls(seed, haplotypes=sum(ploidy))
    haplotypes = sweepcore.Haplotypes(
        matrix, positions, ploidy=ploidy, phased=False, polarised=True
    )
    counts = np.add.reduceat(matrix, np.cumsum([0, *ploidy[:-1]]), axis=1)
    check_windows(haplotypes, matrix, counts * (max(ploidy) // np.array(ploidy)), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_spectra_project_each_site_from_its_own_calls(seed):
    matrix, positions = related_calls(seed, haplotypes=20, missing=0.1 * (seed % 2))
    haplotypes = sweepcore.Haplotypes(matrix, positions, polarised=True)
    starts, ends = random_windows(seed)
    size = 20 - seed % 7
    unfolded = sweepcore.sfs(haplotypes, starts, ends, sample_size=size)
    folded = sweepcore.sfs(haplotypes, starts, ends, sample_size=size, folded=True)
    for window, (start, end) in enumerate(zip(starts, ends, strict=True)):
        inside = matrix[(positions >= start) & (positions < end)]
        expected = reference.spectrum(inside, size) * reference.scaling(inside, size)
        np.testing.assert_allclose(unfolded[window], expected, atol=1e-9)
        minor = np.minimum(np.arange(1, size), np.arange(size - 1, 0, -1))
        np.testing.assert_allclose(folded[window], np.bincount(minor, expected)[1:], atol=1e-9)


@pytest.mark.parametrize("phased", [True, False])
def test_sample_order_and_monomorphic_sites_do_not_matter(phased):
    matrix, positions = related_calls(3, haplotypes=130, sites=600, missing=0.1)
    order = np.random.default_rng(0).permutation(np.arange(130).reshape(-1, 2)).ravel()
    snps = reference.snp_rows(matrix)
    tables = [
        sweepcore.window_stats(
            sweepcore.Haplotypes(calls, where, ploidy=2, phased=phased), *random_windows(1, 50)
        )
        for calls, where in [(matrix, positions), (matrix[snps][:, order], positions[snps])]
    ]
    assert tables[0].equals(tables[1])


@pytest.mark.parametrize("missing", [0, 0.02])
def test_a_window_has_the_same_bits_alone_or_among_many_on_any_threads(missing):
    matrix, _ = related_calls(5, haplotypes=130, sites=40_000, missing=missing)
    haplotypes = sweepcore.Haplotypes(matrix, np.arange(40_000))
    starts = np.random.default_rng(0).integers(40_000, size=5000)
    together = sweepcore.window_stats(haplotypes, starts, starts + 150, threads=3)
    assert together.equals(sweepcore.window_stats(haplotypes, starts, starts + 150, threads=1))
    assert together[:9].equals(sweepcore.window_stats(haplotypes, starts[:9], starts[:9] + 150))


def test_windows_without_snps_and_without_bases_differ():
    haplotypes = sweepcore.Haplotypes([[0, 1, 1, 0]], [5], accessible=[[0, 8], [20, 30]])
    half, gap, empty = sweepcore.window_stats(haplotypes, [0, 10, 20], [16, 20, 30]).rows()
    assert half[3] == pytest.approx(2 / 3 / 8)
    assert gap[2:] == (None,) * 7
    assert empty[2:] == pytest.approx((0, 0, np.nan, 1, 1, 1, 0), nan_ok=True)
    assert np.isnan(sweepcore.sfs(haplotypes, [10], [20])).all()


def test_sites_without_an_ancestral_allele_are_not_taken_as_derived():
    matrix = [[1, 0, 0, 0], [1, 1, 1, 0]]
    haplotypes = sweepcore.Haplotypes(matrix, [1, 2], polarised=[True, False])
    assert sweepcore.sfs(haplotypes, [0], [4]).tolist() == [[2, 0, 0]]
    table = sweepcore.window_stats(haplotypes, [0], [4], stats="fay_wu_h")
    assert table["fay_wu_h"][0] == pytest.approx(2 * (1 / 2 - 1 / 6) / 4)
    assert sweepcore.sfs(sweepcore.Haplotypes(matrix, [1, 2]), [0], [4]).tolist() == [[2, 0]]


@pytest.mark.parametrize(("bases", "has_value"), [(1, False), (9, False), (10, True)])
def test_a_few_bases_without_snps_are_a_gap(bases, has_value):
    accessible = [[0, bases], [150, 151]]
    haplotypes = sweepcore.Haplotypes([[0, 0, 0], [0, 1, 1]], [0, 150], accessible=accessible)
    windows = [0, 100], [100, 200]
    table = sweepcore.window_stats(haplotypes, *windows, stats="h12,bases")
    assert table.select("h12", "bases").rows() == [(1 if has_value else None, bases), (1, 1)]
    theta = sweepcore.window_theta(haplotypes, *windows, method="watterson")
    assert theta["theta"].to_list() == [0 if has_value else None, pytest.approx(2 / 3)]
    assert theta["bases"].to_list() == [bases, 1]
    grid = sweepcore.Grid(length=200, dimension=3, smallest=50)
    assert sweepcore.features(haplotypes, 50, grid=grid, stats="h12")[0, -1, 1] == 1


@pytest.mark.parametrize("known", [1, 49, 50])
def test_half_of_the_snps_must_have_an_ancestral_allele(known):
    # Sites that do not segregate have no say.
    matrix = [[0, 1, 1, 1]] * 100 + [[0, 0, 0, 0]] * 200
    polarised = (np.arange(300) < known) | (np.arange(300) >= 100)
    data = sweepcore.Haplotypes(matrix, range(300), polarised=polarised), [0], [300]
    assert sweepcore.sfs(*data).tolist() == [[0, 0, 100] if known == 50 else [100, 0]]
    for unfolded in (
        lambda: sweepcore.sfs(*data, folded=False),
        lambda: sweepcore.window_theta(*data, folded=False),
        lambda: sweepcore.window_stats(*data, stats="fay_wu_h"),
        lambda: sweepcore.features(data[0], 150, stats="fay_wu_h"),
    ):
        if known == 50:
            assert len(unfolded()) == 1
        else:
            with pytest.raises(sweepcore.InputError, match="most SNPs have none"):
                unfolded()


@pytest.mark.parametrize("poor", [0, 30, 99])
def test_one_snp_with_few_calls_does_not_shrink_the_spectrum(poor):
    matrix = np.tile([0, 0, 0, 0, 1, 1], (100, 1))
    matrix[poor] = [0, 1, -1, -1, -1, -1]
    haplotypes = sweepcore.Haplotypes(matrix, range(100), polarised=True)
    # A SNP among 2 calls stands for as many among 6 as their trees' lengths differ.
    doubletons = 39 + 137 / 60 if poor == 30 else 40
    np.testing.assert_allclose(sweepcore.sfs(haplotypes, [10], [50]), [[0, doubletons, 0, 0, 0]])
    assert len(sweepcore.sfs_grid(haplotypes, 50)) == 5


def test_a_window_with_few_polarised_snps_has_no_fay_wu_h():
    polarised = np.arange(30) >= 9
    haplotypes = sweepcore.Haplotypes([[0, 1, 1, 1]] * 30, range(30), polarised=polarised)
    values = sweepcore.window_stats(haplotypes, [0, 4], [10, 14], stats="fay_wu_h")["fay_wu_h"]
    np.testing.assert_allclose(values, [np.nan, 1 / 2 - 3 / 2])
