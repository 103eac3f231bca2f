"""What a scan takes from the data for its simulations."""

import msprime
import numpy as np
import pytest

import sweepcore
from sweepcore.execution import open_workers
from sweepcore.inputs import Chunk
from sweepcore.scanning.damage import Damage
from sweepcore.scanning.history_fit import expected_spectrum
from sweepcore.scanning.linkage_fit import fit_linkage
from sweepcore.scanning.matching import match_scenario
from sweepcore.scanning.mimics import sample_warnings
from sweepcore.scanning.survey import survey
from sweepcore.scanning.typical import MUTATION, RECOMBINATION, typical_history

WINDOW = 200_000
RATES = {"mutation_rate": 1.25e-8, "recombination_rate": 1e-8, "recombination_variation": None}
GUESS = sweepcore.Scenario.load("human").replace(
    {"population": RATES, "locus.length": WINDOW, "sweep.position": None}
)


def genome(changes=(), *, contigs=8, length=4_000_000):
    truth = {"population.size": 10_000, "locus.length": length, "sample.haplotypes": 60}
    scenario = GUESS.replace(truth | dict(changes))
    return [
        sweepcore.simulate(scenario, seed=1, index=i, mode="neutral").haplotypes
        for i in range(contigs)
    ]


def surveyed(contigs):
    chunks = [Chunk(str(name), None, each, True) for name, each in enumerate(contigs)]
    (found,) = survey([chunks], WINDOW).values()
    return found


def changed(contigs, change, **options):
    settings = {"ploidy": 2, "phased": True, "polarised": True} | options
    pairs = ((change(each.to_numpy(), each.positions), each.span[1]) for each in contigs)
    return [sweepcore.Haplotypes(*pair, length=length, **settings) for pair, length in pairs]


@pytest.fixture(scope="module")
def constant():
    return genome()


def test_expected_spectra_equal_theory_and_msprime():
    np.testing.assert_allclose(
        expected_spectrum(np.zeros(1), np.ones(1), 900), 4 / np.arange(1, 900)
    )
    demography = msprime.Demography.isolated_model([5000])
    demography.add_population_parameters_change(400, initial_size=300)
    demography.add_population_parameters_change(700, initial_size=2000)
    trees = msprime.sim_ancestry(4, demography=demography, num_replicates=8000, random_seed=1)
    mean = np.mean(
        [each.allele_frequency_spectrum(mode="branch", polarised=True) for each in trees], axis=0
    )
    expected = expected_spectrum(np.array([0, 400, 700]), np.array([5000, 300, 2000]), 8)
    np.testing.assert_allclose(expected, mean[1:-1], rtol=0.08)


def test_a_constant_size_is_found_whatever_the_guess_and_then_kept(constant):
    found = surveyed(constant)
    matched = match_scenario(GUESS.replace({"population.size": 10**6}), found, fit=True)
    assert typical_history(matched.scenario).sizes == pytest.approx([10_000], rel=0.06)
    assert matched.scenario.haplotypes == 60
    assert match_scenario(matched.scenario, found, fit=True).scenario == matched.scenario


def test_standing_variants_stay_rare_in_a_small_population(constant):
    faster = GUESS.replace({"population": {"mutation_rate": 5e-7, "recombination_rate": 4e-7}})
    matched = match_scenario(faster, surveyed(constant), fit=True).scenario
    assert matched.priors["sweep.initial_copies"].high == pytest.approx(0.2 * 2 * 250, rel=0.1)


def test_growth_is_found():
    epochs = [{"generations_ago": 1000, "size": 8000}]
    grown = surveyed(genome({"population.size": 100_000, "population.epochs": epochs}))
    history = typical_history(match_scenario(GUESS, grown, fit=True).scenario)
    assert history.size_at(300) > 4 * history.size_at(5000)
    assert history.effective_size == pytest.approx(8450, rel=0.1)


def test_a_short_region_changes_the_size_only_if_the_priors_lack_it(constant):
    short = surveyed([constant[0].slice(0, 10**6)])
    assert (
        match_scenario(GUESS, short, fit=True).scenario.priors["population.size"]
        == GUESS.priors["population.size"]
    )
    wrong = GUESS.replace({"population.size": 500_000})
    assert match_scenario(wrong, short, fit=True).scenario.priors[
        "population.size"
    ].middle == pytest.approx(10_000, rel=0.25)
    assert match_scenario(wrong, short, fit=False).scenario.priors["population.size"].low == 500_000


def test_a_frequency_filter_is_noticed_and_copied(constant):
    def common(matrix, positions):
        kept = abs(matrix.mean(axis=1) - 0.5) <= 0.4001
        return matrix[kept], positions[kept]

    assert surveyed(constant).frequency_filter is None
    filtered = surveyed(changed(constant, common))
    assert filtered.frequency_filter == pytest.approx((0.1, 0.1), abs=0.01)
    history = typical_history(match_scenario(GUESS, filtered, fit=True).scenario)
    assert history.effective_size == pytest.approx(10_000, rel=0.1)
    damage = Damage.like(filtered, WINDOW, enough_genome=True, seed=1)
    copy = damage.apply(constant[0], 10**6, np.random.default_rng(1)).to_numpy()
    assert abs(copy.mean(axis=1) - 0.5).max() == pytest.approx(0.4)


@pytest.mark.parametrize("wrong", [0, 0.04, None])
def test_wrong_ancestral_alleles_are_measured(constant, wrong):
    generator = np.random.default_rng(1)

    def recode(matrix, positions):
        # Without a rate, the major allele is passed off as ancestral.
        major = matrix.mean(axis=1, keepdims=True) > 0.5
        flipped = major if wrong is None else generator.random(major.shape) < wrong
        return matrix ^ flipped, positions

    damage = Damage.like(surveyed(changed(constant, recode)), WINDOW, enough_genome=True, seed=1)
    assert damage.polarised_share == (wrong is not None)
    assert damage.wrong_ancestral == pytest.approx(wrong or 0, abs=0.008)


def test_missing_calls_masks_and_lack_of_phase_are_copied(constant):
    def gappy(matrix, positions):
        return np.where(np.arange(60) < 6, -1, matrix), positions

    stripes = np.add.outer(np.arange(0, 4e6, 10_000), [0, 6000])
    data = changed(constant, gappy, phased=False, accessible=stripes)
    damage = Damage.like(surveyed(data), WINDOW, enough_genome=True, seed=1)
    assert (damage.missing == 0b111111).all()
    locus = constant[0].slice(0, WINDOW)
    copies = [damage.apply(locus, WINDOW / 2, np.random.default_rng(seed)) for seed in range(21)]
    assert np.median([np.diff(each.accessible).sum() for each in copies]) == 0.6 * WINDOW
    assert {(each.phased, len(each.ploidy), each.to_numpy().min()) for each in copies} == {
        (False, 30, 0)
    }


def test_errors_are_few_and_leave_the_rest_of_a_locus_as_it_was(constant):
    damage = Damage.like(surveyed(constant), WINDOW, enough_genome=True, seed=1)
    locus = constant[0].slice(0, WINDOW)
    genotypes, changes = locus.to_numpy().reshape(-1, 30, 2).sum(axis=2), []
    for seed in range(100):
        copy = damage.apply(locus, WINDOW / 2, np.random.default_rng(seed))
        old = np.isin(copy.positions, locus.positions)
        before = genotypes[locus.positions.searchsorted(copy.positions[old])]
        after = copy.to_numpy().reshape(-1, 30, 2).sum(axis=2)
        assert (np.minimum(after[~old].sum(axis=1), 60 - after[~old].sum(axis=1)) <= 4).all()
        changes.extend((before != after[old]).any(axis=1))
    # A wrong call or ancestral allele in 1.1% and 0.5% of SNPs, on average.
    assert np.mean(changes) == pytest.approx(0.017, abs=0.007)


def test_nothing_is_fitted_to_loci_that_are_centred_on_sweeps():
    sweep = {"sweep.selection_coefficient": 0.01, "sweep.final_frequency": 1}
    scenario = GUESS.replace(sweep | {"population.size": 100_000, "sample.haplotypes": 20})
    neutral, swept = (
        surveyed(
            sweepcore.simulate(scenario, seed=1, index=i, mode=mode).haplotypes for i in range(15)
        )
        for mode in ("neutral", "hard")
    )
    assert match_scenario(scenario, neutral, fit=True).history_fitted
    matched = match_scenario(scenario, swept, fit=True)
    assert matched.scenario == match_scenario(scenario, swept, fit=False).scenario
    assert "dips in the middle" in matched.notes[0]


def linkage(contigs, guess):
    found = surveyed(contigs)
    scenario = match_scenario(GUESS.replace({RECOMBINATION: guess}), found, fit=True).scenario
    damage = Damage.like(found, WINDOW, enough_genome=True, seed=1)
    stretches = (
        each.slice(at, at + WINDOW) for each in contigs for at in range(0, 4 * 10**6, WINDOW)
    )
    with open_workers(threads=1) as workers:
        return fit_linkage(scenario, damage, stretches, WINDOW, workers, 1)


def test_a_wrong_guess_at_recombination_is_put_right(constant):
    low, high = linkage(constant, 3e-8).priors[RECOMBINATION]["log_uniform"]
    assert low < 1e-8 < high < 3e-8


@pytest.mark.parametrize(("guess", "side"), [(1e-7, "lower"), (1e-8, None), (1.5e-9, "higher")])
def test_a_recombination_rate_beyond_the_fits_reach_is_warned_of(constant, guess, side):
    warnings = linkage(constant, guess).warnings
    assert [f"may be {side} still" in each for each in warnings] == [True] * bool(side)


def test_a_given_mutation_rate_stays_and_the_history_moves(constant):
    found = surveyed(constant)
    epochs = [{"generations_ago": {"integer_uniform": [901, 1101]}, "size": 10_001}]
    changes = {"population.size": 10_000, "population.epochs": epochs, MUTATION: 2.5e-8}
    moved, kept = (
        match_scenario(GUESS.replace(changes), found, fit=True, keep_mutation_rate=keep)
        for keep in (False, True)
    )
    assert moved.scenario.priors[MUTATION].middle == pytest.approx(1.25e-8, rel=0.06)
    assert kept.scenario.priors[MUTATION].middle == pytest.approx(2.5e-8, rel=0.01)
    assert typical_history(kept.scenario).effective_size == pytest.approx(5000, rel=0.06)
    assert kept.scenario.epochs[0].generations_ago.middle == pytest.approx(500, rel=0.06)
    assert (moved.history_fitted, kept.history_fitted) == (False, True)


def test_relatives_and_mixed_populations_are_warned_of(constant):
    def warnings(contigs):
        return " ".join(sample_warnings(surveyed(contigs), [f"s{index}" for index in range(30)]))

    assert not warnings(changed(constant, lambda *same: same))
    child = [*range(59), 2]
    assert "s1 and s29." in warnings(changed(constant, lambda matrix, at: (matrix[:, child], at)))
    demography = msprime.Demography.island_model([5000, 5000], 2e-4)
    options = {"sequence_length": 10**6, "recombination_rate": 1e-8, "num_replicates": 12}
    ancestries = msprime.sim_ancestry(
        {0: 15, 1: 15}, demography=demography, random_seed=1, **options
    )
    mutated = (
        msprime.sim_mutations(each, 1.25e-8, model="binary", random_seed=1) for each in ancestries
    )
    assert "several populations" in warnings([sweepcore.read(each) for each in mutated])


def test_relatives_in_the_data_give_relatives_in_the_simulations(constant):
    def distinct(contigs):
        damage = Damage.like(surveyed(contigs), WINDOW, enough_genome=True, seed=1)
        copies = (damage.apply(constant[0], 2e6, np.random.default_rng(seed)) for seed in range(30))
        tables = (sweepcore.window_stats(each, [1_900_000], [2_100_000]) for each in copies)
        return damage.shared, np.mean([each["h1"][0] for each in tables if each["h1"][0]])

    twins = [*range(50), *range(10)]
    alone, related = (
        distinct(changed(constant, lambda *same: same)),
        distinct(changed(constant, lambda matrix, at: (matrix[:, twins], at))),
    )
    assert (alone[0], related[0]) == pytest.approx((0, 1 / 6), abs=0.01)
    assert related[1] > 1.15 * alone[1]
