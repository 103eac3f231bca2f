"""The summaries of the genealogy at a centre, and filled calls, against slow versions."""

import numpy as np
import pytest

import sweepcore
from sweepcore.observation.lineages import lineage_arrays
from tests.statistics import reference
from tests.statistics.samples import related_calls

CENTER, REACH = 400, 1000


def arrays_of(matrix, positions, **options):
    haplotypes = sweepcore.Haplotypes(matrix, positions, **options)
    return {
        name: each[0]
        for name, each in lineage_arrays(
            [(haplotypes, np.array([CENTER]))], REACH, threads=1
        ).items()
    }


@pytest.mark.parametrize("seed", range(12))
def test_tracts_and_splits(seed):
    matrix, positions = related_calls(seed, sites=1500 if seed == 0 else None)
    found = arrays_of(matrix, positions)
    distances = reference.minor_allele_distances(matrix, positions, CENTER, 16)
    sides = np.minimum(distances[:, [0, 1, 2, 4, 7, 15]], REACH)
    lengths = np.concatenate([sides, [sides.sum(axis=0)]])
    shares = [0, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1]
    quantiles = np.quantile(lengths, shares, axis=-1, method="nearest")
    np.testing.assert_array_equal(found["tracts"], np.moveaxis(quantiles, 0, -1))
    np.testing.assert_allclose(found["moments"][2], np.log1p(lengths[2]).std(axis=-1), atol=1e-9)
    values, counts = np.unique(lengths[2, 0], return_counts=True)
    expected = np.array([values, counts]).take(range(6), axis=1, mode="clip")
    np.testing.assert_array_equal(found["escapes"][0, [0, 3]], expected)

    splits = reference.splits(matrix, positions, CENTER)
    totals = [len(splits), splits[:, 1:].sum() / matrix.shape[1]]
    np.testing.assert_allclose(found["splits"].sum(axis=(1, 2)), totals)
    ranks = np.array([1, 2, 3, 5, 8, 16, 32, 64, 128]) - 1
    for least, rows in enumerate([splits, splits[splits[:, 1] > 1]]):
        nearest = np.append(rows[:, 0], 1.5 * REACH).take(ranks, mode="clip")
        np.testing.assert_array_equal(found["split_distances"][least], nearest)


@pytest.mark.parametrize("phased", [True, False])
def test_neither_sample_order_nor_allele_coding_matters(phased):
    matrix, positions = related_calls(3, haplotypes=130, sites=600)
    generator = np.random.default_rng(0)
    order = generator.permutation(np.arange(130).reshape(-1, 2)).ravel()
    recoded = (matrix ^ (generator.random((600, 1)) < 0.5))[:, order]
    first, second = (
        arrays_of(each, positions, ploidy=2, phased=phased) for each in (matrix, recoded)
    )
    for name, values in first.items():
        np.testing.assert_allclose(second[name], values, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("phased", [True, False])
@pytest.mark.parametrize("ploidy", [2, [1, 2, 4, 2, 1] * 13])
def test_filled_calls_are_those_that_the_statistics_use(phased, ploidy):
    matrix, positions = related_calls(4, haplotypes=130, sites=300, missing=0.05)
    gappy = sweepcore.Haplotypes(matrix, positions, ploidy=ploidy, phased=phased)
    filled = gappy.filled()
    assert filled.to_numpy().min() == 0
    if ploidy == 2 or phased:
        names = "h1,haplotypes" if phased else "g1,genotypes"
        tables = [
            sweepcore.window_stats(each, [0, 500], [80, 999], stats=names)
            for each in (gappy, filled)
        ]
        assert tables[0].equals(tables[1])
    starts = np.cumsum(gappy.ploidy, dtype=int) - gappy.ploidy
    dosages = [np.add.reduceat(each, starts, axis=1) for each in (matrix, filled.to_numpy())]
    snps = (matrix == 0).any(axis=1) & (matrix == 1).any(axis=1)
    known = (np.minimum.reduceat(matrix, starts, axis=1) >= 0) & snps[:, None]
    np.testing.assert_array_equal(dosages[0][known], dosages[1][known])
