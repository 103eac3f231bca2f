"""Spectra, diversity, haplotypes and the decay of LD must agree with msprime's."""

import msprime
import numpy as np
import pytest

from sweepcore.simulation import simulate

WINDOWS = 10
LD_STEPS = (1, 4, 16, 64)


def summarise(matrix, positions, length):
    count = matrix.shape[1]
    derived = matrix.sum(1)
    spectrum = np.histogram(derived, [1, 2, 3, 5, 9, count // 2, count])[0]
    window = (positions * WINDOWS / length).astype(int)
    diversity = np.bincount(window, derived * (count - derived), WINDOWS)
    haplotypes = [
        len({column.tobytes() for column in matrix[window == each].T}) for each in range(WINDOWS)
    ]
    scaled = (matrix - matrix.mean(1, keepdims=True)) / matrix.std(1, keepdims=True)
    decay = [np.mean((scaled[:-step] * scaled[step:]).mean(1) ** 2) for step in LD_STEPS]
    return np.concatenate([spectrum, diversity, haplotypes, decay, [diversity.std()]])


def mirrored(summaries):
    spectrum, diversity, haplotypes, rest = np.split(
        summaries, [6, 6 + WINDOWS, 6 + 2 * WINDOWS], 1
    )
    return np.hstack([spectrum, diversity[:, ::-1], haplotypes[:, ::-1], rest])


def native(scenario, mode, replicates):
    for index in range(replicates):
        haplotypes = simulate(scenario, seed=1, index=index, mode=mode).haplotypes
        yield summarise(haplotypes.to_numpy(), haplotypes.positions, scenario.length)


def peer(scenario, replicates, **model):
    ancestries = msprime.sim_ancestry(
        [msprime.SampleSet(scenario.haplotypes, ploidy=1)],
        sequence_length=scenario.length,
        discrete_genome=False,
        num_replicates=replicates,
        random_seed=1,
        **model,
    )
    rate = scenario.priors["population.mutation_rate"].low
    for seed, ancestry in enumerate(ancestries, 1):
        trees = msprime.sim_mutations(ancestry, rate, discrete_genome=False, random_seed=seed)
        yield summarise(trees.genotype_matrix(), trees.sites_position, scenario.length)


@pytest.fixture(scope="module")
def constant_size(small):
    return list(peer(small, 400, population_size=5000, recombination_rate=1e-7))


def test_neutral(small, constant_size, assert_same_means):
    assert_same_means(list(native(small, "neutral", 1000)), constant_size)


@pytest.mark.parametrize(
    "change", [{"population.recombination_rate": 1.3e-7}, {"population.size": 5300}]
)
def test_the_comparison_notices_a_wrong_model(small, constant_size, assert_same_means, change):
    with pytest.raises(AssertionError):
        assert_same_means(list(native(small.replace(change), "neutral", 1000)), constant_size)


def test_neutral_under_growth_and_a_bottleneck(small, assert_same_means):
    epochs = [
        {"generations_ago": 1000, "size": 1000, "gradual": True},
        {"generations_ago": 1500, "size": 6000},
    ]
    scenario = small.replace({"population.size": 50_000, "population.epochs": epochs})
    demography = msprime.Demography.isolated_model([50_000], growth_rate=[np.log(50) / 1000])
    demography.add_population_parameters_change(1000, initial_size=1000, growth_rate=0)
    demography.add_population_parameters_change(1500, initial_size=6000)
    theirs = peer(scenario, 400, demography=demography, recombination_rate=1e-7)
    assert_same_means(list(native(scenario, "neutral", 1000)), list(theirs))


def test_neutral_under_a_map(small, tmp_path, assert_same_means):
    rates = msprime.RateMap(position=[0, 30e3, 34e3, 60e3, 100e3], rate=[2e-8, 2e-6, 0, 1e-7])
    path = tmp_path / "plink.map"
    markers = zip(rates.position, rates.get_cumulative_mass(rates.position), strict=True)
    path.write_text("".join(f"1 . {100 * morgans} {bases:.0f}\n" for bases, morgans in markers))
    scenario = small.replace({"population.recombination_map": path})
    theirs = peer(scenario, 400, population_size=5000, recombination_rate=rates)
    assert_same_means(list(native(scenario, "neutral", 1000)), list(theirs))


@pytest.mark.parametrize(("rate", "age"), [(1e-7, 0), (1e-7, 1500), (2e-6, 0), (2.1e-6, 400)])
def test_a_weak_hard_sweep(small, assert_same_means, rate, age):
    """At the higher rates, the ends of the locus lie beyond the sweep's horizon, and the time since
    the sweep is bridged by SMC′."""
    scenario = small.replace(
        {
            "population.recombination_rate": rate,
            "population.mutation_rate": 2e-7,
            "sweep.selection_coefficient": 0.02,
            "sweep.age": age,
        }
    )
    dt = 1e-12 / rate  # msprime fits at most one event into a step
    sweep = msprime.SweepGenicSelection(
        position=50_000, start_frequency=1e-4, end_frequency=1 - 1e-4, s=0.02, dt=dt
    )
    model = [msprime.StandardCoalescent(duration=age), sweep, msprime.SMCK(1)]
    replicates = 300 if rate < 1e-6 else 20
    theirs = peer(scenario, replicates, population_size=5000, recombination_rate=rate, model=model)
    both = [np.array(list(each)) for each in (native(scenario, "hard", 2 * replicates), theirs)]
    # The model is the same in a mirror. So are our aged sweeps, but msprime's keep 15% more
    # diversity just right of the site than left of it, so the sides are pooled.
    assert_same_means(both[0], mirrored(both[0]))
    assert_same_means(*((each + mirrored(each)) / 2 for each in both))
