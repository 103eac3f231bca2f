"""The statistics as other programs use them."""

import multiprocessing
import pickle
import signal
import threading

import allel
import numpy as np
import pytest

import sweepcore
from sweepcore import Grid, Haplotypes, InputError
from tests.statistics.samples import related_calls

MATRIX, POSITIONS = related_calls(1, haplotypes=70, sites=200)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
@pytest.mark.parametrize("order", ["C", "F", "strided"])
def test_any_integer_type_and_memory_order(dtype, order):
    if order == "strided":
        matrix = np.repeat(MATRIX.astype(dtype), 2, axis=1)[:, ::2]
    else:
        matrix = MATRIX.astype(dtype, order=order)
    np.testing.assert_array_equal(Haplotypes(matrix, POSITIONS).to_numpy(), MATRIX)


@pytest.mark.parametrize("order", ["C", "F"])
def test_missing_calls_survive_packing_and_pickling(order):
    matrix, positions = related_calls(2, haplotypes=70, sites=200, missing=0.1)
    haplotypes = Haplotypes(np.asarray(matrix, order=order), positions, ploidy=2, length=2000)
    copy = pickle.loads(pickle.dumps(haplotypes))
    assert copy == haplotypes
    np.testing.assert_array_equal(copy.to_numpy(), matrix)
    masked = np.ma.masked_array(np.maximum(matrix, 0).astype(np.uint8), matrix < 0)
    assert Haplotypes(masked, positions, ploidy=2, length=2000) == haplotypes


@pytest.mark.parametrize("shape", [(0, 5), (1, 1), (3000, 7), (700, 64), (3, 20_001)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_packing_any_shape_with_one_missing_call(shape, order):
    matrix = np.random.default_rng(0).integers(2, size=shape, dtype=np.int16)
    matrix[len(matrix) // 2 :][:1, -1] = -7
    haplotypes = Haplotypes(np.asarray(matrix, order=order), np.arange(len(matrix)))
    np.testing.assert_array_equal(haplotypes.to_numpy(), matrix.clip(-1))


def test_any_byte_but_zero_is_true():
    flags = np.array([[0, 1, 2, 255]], np.uint8).view(bool)
    assert Haplotypes(flags, [1]).to_numpy().tolist() == [[0, 1, 1, 1]]


def test_scikit_allel_genotypes_are_unphased_unless_marked():
    genotypes = allel.GenotypeArray([[[0, 1], [1, 1]], [[1, 0], [0, 0]]])
    assert "g12" in sweepcore.window_stats(Haplotypes(genotypes, [1, 2]), [0], [5]).columns
    genotypes.is_phased = np.ones((2, 2), bool)
    genotypes.mask = np.array([[False, False], [False, True]])
    haplotypes = Haplotypes(genotypes, [1, 2])
    assert haplotypes.phased
    assert haplotypes.to_numpy().tolist() == [[0, 1, 1, 1], [1, 0, -1, -1]]


def test_further_alleles_follow_the_rule_for_vcfs():
    calls = allel.HaplotypeArray([[0, 2, 2], [0, 1, 2], [1, 2, -1]])
    haplotypes = Haplotypes(calls, [1, 3, 5], polarised=True, length=10)
    assert haplotypes.to_numpy().tolist() == [[0, 1, 1], [0, 1, -1]]
    assert haplotypes.polarised.tolist() == [True, False]
    assert haplotypes.accessible.tolist() == [[0, 3], [4, 10]]


@pytest.mark.parametrize(
    ("matrix", "positions", "options", "message"),
    [
        ([[0, 1, 2]], [1], {}, "site 0 holds the value 2"),
        (np.array([[0, 255]], np.uint8), [1], {}, "holds the value 255"),
        ([[0.0, 1.0]], [1], {}, "integers or bools"),
        ([0, 1], [1], {}, "sites × haplotypes"),
        ([[0, 1], [1]], [1, 2], {}, "do not form a matrix"),
        ([[0, 1, 1]], [1, 2, 3], {}, "has 1 rows"),
        ([[0, 1], [1, 0]], [5, 2], {}, "must be sorted"),
        ([[0, 1]], [-1], {}, "outside the span"),
        ([[0, 1]], [np.nan], {}, "outside the span"),
        ([[0, 1, 1]], [1], {"ploidy": 2}, "do not make individuals"),
        ([[0, 1]], [1], {"phased": False}, "need a ploidy"),
        ([[0, 1]], [1], {"accessible": [[5, 2]]}, "does not run forwards"),
        (np.zeros((1, 0), int), [1], {}, "0 haplotypes"),
    ],
)
def test_bad_arrays_are_explained(matrix, positions, options, message):
    with pytest.raises(InputError, match=message):
        Haplotypes(matrix, positions, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda h: sweepcore.window_stats(h, [5], [2]), "window 0 runs from 5"),
        (lambda h: sweepcore.window_stats(h, [0, 1], [2]), "one length"),
        (lambda h: sweepcore.window_stats(h, [0], [2], stats="tajima"), "mean 'tajimas_d'"),
        (lambda h: sweepcore.window_stats(h, [0], [2], stats="g12"), "these are phased"),
        (lambda h: sweepcore.window_stats(h, [0], [2], stats="fay_wu_h"), "ancestral"),
        (lambda h: sweepcore.window_stats(h.regroup(2, phased=False), [0], [2], stats="h1"), "g1"),
        (lambda h: sweepcore.sfs(h, [0], [2], folded=False), "ancestral"),
        (lambda h: sweepcore.sfs(h, [0], [2], sample_size=71), "from 2 to 70"),
        (sweepcore.features, "give a finite center"),
        (lambda h: Grid(length=5000), "smallest window"),
        (lambda h: Grid(length=np.inf), "length must be"),
        (lambda h: Grid(length="1mb"), "length must be"),
        (lambda h: Grid(dimension=2.5), "whole number from 2 to 201"),
        (lambda h: Grid(dimension=10**6), "whole number from 2 to 201"),
        (lambda h: Grid.over(10**6, smallest=0), "smallest window"),
        (lambda h: sweepcore.features(h, np.nan), "center must be a finite number"),
        (lambda h: sweepcore.features(h, "2:500"), "center must be a finite number"),
        (lambda h: sweepcore.features(h, 5, threads=1.5), "threads must be a whole number"),
        (lambda h: sweepcore.features(h, 5, stats=[1]), "no statistic named '1'"),
        (lambda h: sweepcore.window_stats(h, [0], [2**64 - 1]), "no further from 0"),
        (lambda h: sweepcore.window_stats(h, [0], [10**400]), "must be numbers"),
        (lambda h: sweepcore.window_stats(h, [np.nan], [5]), "window 0 runs from nan"),
        (lambda h: sweepcore.sfs(h, [0], [2], sample_size=4.5), "whole number"),
        (lambda h: sweepcore.sfs(Haplotypes([[0]], [1]), [0], [2]), "at least 2 haplotypes"),
        (
            lambda h: sweepcore.sfs(Haplotypes([[0] * 10**5], [1]), [0] * 10**5, [2] * 10**5),
            "fewer",
        ),
        (lambda h: h.slice(np.nan, 5), "cannot run from nan"),
    ],
)
def test_bad_requests_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call(Haplotypes(MATRIX, POSITIONS))


def test_no_windows_give_an_empty_table():
    table = sweepcore.window_stats(Haplotypes(MATRIX, POSITIONS), [], [])
    assert table.shape == (0, 9)


def test_the_spectra_of_the_grid_add_up_to_its_snps():
    haplotypes = Haplotypes(MATRIX, POSITIONS, length=1000)
    grid = Grid(length=1000, dimension=5, smallest=20)
    spectra = sweepcore.sfs_grid(haplotypes, grid=grid)
    assert spectra.shape == (35, 5, 5)
    np.testing.assert_array_equal(spectra.sum(0), sweepcore.features(haplotypes, grid=grid)[0])


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_long_work(threads):
    haplotypes = Haplotypes(np.resize(MATRIX, (10**6, 70)), np.arange(10**6))
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        sweepcore.window_stats(haplotypes, [0], [10**6], stats="zns", threads=threads)


def linkage_on_threads():
    haplotypes = Haplotypes(MATRIX, POSITIONS)
    return sweepcore.features(
        haplotypes, 500, grid=Grid(length=1000, smallest=9), stats="zns", threads=2
    )


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_threads_work_after_a_fork():
    in_parent = linkage_on_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(linkage_on_threads).get(60), in_parent)
