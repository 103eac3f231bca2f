"""The native engine beside msprime, its costlier cases, and datasets on one and two threads."""

from itertools import count
from typing import NamedTuple

import msprime
import pytest

from sweepcore import simulate_dataset
from sweepcore.scenarios import Scenario
from sweepcore.simulation import simulate

PAPER = Scenario.load("paper")
HARD = PAPER.replace({"sweep.modes": ["hard"], "sweep.selection_coefficient": 0.1})
HUMAN = Scenario.load("human").replace(
    {
        "population.size": 10_000,
        "population.mutation_rate": 1.25e-8,
        "population.recombination_rate": 1e-8,
        "population.recombination_variation": None,
        "sweep.modes": ["hard"],
        "sweep.selection_coefficient": 0.02,
        "sweep.final_frequency": 1,
        "sweep.age": 0,
    }
)


class Job(NamedTuple):
    group: str
    scenario: Scenario
    s: float
    ours: int
    theirs: int
    target: int


# msprime has only hard sweeps under weak selection, so it runs s = 0.1 beside the whole prior.
JOBS = {
    "paper": Job("a sweep, averaged over the `paper` prior", PAPER, 0.1, 60, 1, 60),
    "hard": Job("a hard sweep of `paper` at s = 0.1", HARD, 0.1, 30, 1, 60),
    "human": Job("a human-like sweep", HUMAN, 0.02, 200, 20, 10),
}
FLY = {"population.size": 10**6, "population.mutation_rate": 4e-9}
CASES = {
    "s = 0.001": {"sweep.selection_coefficient": 0.001},
    "a size change during the sweep": {
        "population.epochs": [{"generations_ago": 500, "size": 9000}]
    },
    "5,000 haplotypes": {"sample.haplotypes": 5000},
    "10 Mb": {"locus.length": 10**7, "sweep.position": 5e6},
    "N = 10⁷ at the same 4Nr and 4Nμ": {
        "population": {"size": 10**7, "mutation_rate": 1.25e-11, "recombination_rate": 1e-11}
    },
    "N = 10⁶": FLY,
    "N = 10⁶, 10⁵ generations old": FLY | {"sweep.age": 10**5},
}


def in_batches(benchmark, run, size):
    """Replicates differ in cost, so each round is the mean of a batch of new ones."""
    indices = count()
    return benchmark.pedantic(lambda: run(next(indices)), rounds=3, iterations=size)


def native(benchmark, scenario, size):
    replicate = in_batches(benchmark, lambda i: simulate(scenario, seed=1, index=i), size)
    assert replicate.haplotypes.shape[1] == scenario.haplotypes


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_native(benchmark, job):
    benchmark.group = job.group
    native(benchmark, job.scenario, job.ours)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_peer_msprime(benchmark, job):
    benchmark.group, benchmark.extra_info["target"] = job.group, job.target
    scenario = job.scenario
    size, mutation_rate, recombination_rate = (
        scenario.priors[f"population.{key}"].low
        for key in ("size", "mutation_rate", "recombination_rate")
    )
    sweep = msprime.SweepGenicSelection(
        position=scenario.length / 2,
        start_frequency=1 / (2 * size),
        end_frequency=1 - 1 / (2 * size),
        s=job.s,
        dt=1 / (40 * size),
    )

    def run(index):
        ancestry = msprime.sim_ancestry(
            [msprime.SampleSet(scenario.haplotypes, ploidy=1)],
            population_size=size,
            recombination_rate=recombination_rate,
            sequence_length=scenario.length,
            model=[sweep, msprime.SMCK(1)],
            random_seed=index + 1,
        )
        return msprime.sim_mutations(ancestry, mutation_rate, random_seed=index + 1)

    assert in_batches(benchmark, run, job.theirs).num_samples == scenario.haplotypes


@pytest.mark.parametrize("case", CASES)
def test_case(benchmark, case):
    benchmark.group = f"the same with {case}"
    native(benchmark, HUMAN.replace(CASES[case]), 4)


@pytest.mark.parametrize("preset", ["human", "drosophila", "anopheles"])
def test_preset(benchmark, preset):
    benchmark.group = f"a replicate of `{preset}`"
    native(benchmark, Scenario.load(preset), 200 if preset == "human" else 16)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("preset", "size"), [("paper", 60), ("human", 400)])
def test_dataset(benchmark, tmp_path, preset, size, threads):
    benchmark.group = f"`simulate {preset} -n {size}`"
    folders = (tmp_path / str(number) for number in count())
    dataset = benchmark.pedantic(
        lambda: simulate_dataset(preset, size, next(folders), threads=threads), rounds=3
    )
    assert len(dataset) == size
