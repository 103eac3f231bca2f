"""`sfs` followed by `estimate_theta` gives what `window_theta` gives."""

import copy
import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sweepcore import Grid, Haplotypes, InputError, estimate_theta, sfs, sfs_grid, window_theta

GENERATOR = np.random.default_rng(1)
WEIGHTS = 1 / np.arange(1, 40)
COPIES = GENERATOR.choice(np.arange(1, 40), 5000, p=WEIGHTS / WEIGHTS.sum())
CALLS = GENERATOR.permuted(np.arange(40) < COPIES[:, None], axis=1).astype(np.int8)
SITES = np.arange(5000)
STARTS = np.arange(0, 5000, 500)
WINDOWS = STARTS, STARTS + 500
WATTERSON = 500 / WEIGHTS.sum()


def test_the_sample_size_comes_from_all_snps():
    calls = CALLS.copy()
    calls[3000:, :2] = -1
    haplotypes = Haplotypes(calls, SITES, polarised=True)
    spectra = sfs(haplotypes, *WINDOWS)
    assert spectra.sample_size == 38
    assert_allclose(estimate_theta(spectra, "watterson"), WATTERSON, rtol=0.03)
    together = window_theta(haplotypes, *WINDOWS, method="iterated_fu")["theta"]
    for index in (0, 9):
        window = [STARTS[index]], [STARTS[index] + 500]
        assert_array_equal(sfs(haplotypes, *window)[0], spectra[index])
        alone = window_theta(haplotypes, *window, method="iterated_fu")["theta"]
        assert alone.item() == pytest.approx(together[index])


@pytest.mark.parametrize("cause", ["unpolarised", "missing"])
def test_spectra_make_up_for_the_snps_left_out(cause):
    left_out = (SITES % 5 < 2) | (SITES < 100)
    calls = CALLS.copy()
    if cause == "missing":
        calls[left_out, calls[left_out].argmin(axis=1)] = -1
    polarised = ~left_out | (cause == "missing")
    haplotypes = Haplotypes(calls, SITES, polarised=polarised)
    spectra = sfs(haplotypes, *WINDOWS, sample_size=40)
    assert np.isnan(spectra[0]).all()
    assert_allclose(estimate_theta(spectra[1:], "watterson"), WATTERSON, rtol=0.02)
    table = window_theta(haplotypes, *WINDOWS, method="adaptive", sample_size=40)
    assert_allclose(estimate_theta(spectra[1:], "adaptive"), table["theta"][1:], rtol=1e-6)
    grid = Grid(length=1000, dimension=3, smallest=100)
    around = sfs_grid(haplotypes, 500, grid=grid, sample_size=40)
    assert_array_equal(around[:, -1, ::2].T, spectra[:2])
    assert estimate_theta(around[:, -1, 2], "watterson") == pytest.approx(WATTERSON, rel=0.02)


@pytest.mark.parametrize("count", [39, 40])
@pytest.mark.parametrize(
    "change",
    [
        lambda s: s,
        lambda s: s[3],
        lambda s: s[s.sum(axis=1) > 0][::2],
        lambda s: s.sum(axis=0),
        lambda s: np.nanmean(s, axis=0),
        lambda s: np.nan_to_num(s) / 2,
        lambda s: np.where(np.isnan(s), 0, s),
        lambda s: np.concatenate([s, s]),
        lambda s: np.vstack([s[0], s[1]]),
        lambda s: np.stack([s, s]),
        lambda s: pickle.loads(pickle.dumps(s)),
        lambda s: pickle.loads(pickle.dumps(s, protocol=5)),
        copy.deepcopy,
        np.copy,
        list,
        sum,
    ],
)
def test_spectra_remember_their_sample(count, change):
    spectra = sfs(Haplotypes(CALLS[:, :count], SITES), *WINDOWS)
    expected = estimate_theta(change(np.asarray(spectra)), folded=True, sample_size=count)
    found = estimate_theta(change(spectra))
    assert type(found) is type(expected)
    assert_array_equal(found, expected)


def test_spectra_behave_as_arrays():
    spectra = sfs(Haplotypes(CALLS, SITES), *WINDOWS)
    assert isinstance(spectra, np.ndarray)
    assert (spectra.sample_size, spectra.folded) == (40, True)
    assert type(spectra.sum()) is type(spectra.mean()) is type(spectra[0, 0]) is np.float64
    assert pl.DataFrame(spectra).shape == (10, 20)
    spectra += 1
    assert (spectra.sample_size, spectra.min() > 0) == (40, True)


def test_options_come_before_what_is_remembered():
    folded = sfs(Haplotypes(CALLS, SITES), *WINDOWS)
    unfolded = sfs(Haplotypes(CALLS, SITES, polarised=True), *WINDOWS)
    by_hand = (unfolded + unfolded[:, ::-1])[:, :20] / np.append(np.ones(19), 2)
    assert_allclose(estimate_theta(by_hand, folded=True), estimate_theta(folded))
    for wrong, options in [(folded, {"folded": False}), (folded.T, {}), (unfolded[:, 1:], {})]:
        with pytest.raises(InputError, match="spectra of 40 haplotypes"):
            estimate_theta(wrong, **options)
    with pytest.raises(InputError, match="one sample_size"):
        estimate_theta(
            [folded[0], sfs(Haplotypes(CALLS[:, :21], SITES, polarised=True), [0], [9])[0]]
        )
