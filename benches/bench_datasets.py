"""What datasets and exports add to the simulations in them, on one core."""

from itertools import count

import pytest

import sweepcore

COUNTS = {"human": 100, "paper": 15}
JOBS = {
    "dataset": (sweepcore.simulate_dataset, "", {}),
    "dataset with haplotypes": (sweepcore.simulate_dataset, "", {"keep_haplotypes": True}),
    "ms": (sweepcore.export_simulations, ".ms", {}),
    "vcf.gz": (sweepcore.export_simulations, ".vcf.gz", {}),
}


@pytest.fixture(params=COUNTS)
def preset(request, benchmark):
    benchmark.group = f"store {COUNTS[request.param]} {request.param} replicates"
    return sweepcore.Scenario.load(request.param)


@pytest.mark.parametrize("job", JOBS)
def test_simulate_into(benchmark, preset, job, tmp_path):
    make, suffix, options = JOBS[job]
    outputs = (tmp_path / f"{number}{suffix}" for number in count())
    wanted = COUNTS[preset.name]
    made = benchmark.pedantic(
        lambda: make(preset, wanted, next(outputs), threads=1, **options), rounds=2
    )
    assert len(made) == wanted


def test_peer_simulation_alone(benchmark, preset):
    def simulate():
        indices = range(COUNTS[preset.name])
        return sum(sweepcore.simulate(preset, seed=1, index=i).haplotypes.shape[0] for i in indices)

    assert benchmark.pedantic(simulate, rounds=2) > 0


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    tiny = sweepcore.Scenario.load("human").replace(
        {"sample.haplotypes": 4, "locus.length": 20_000, "sweep.position": None}
    )
    return sweepcore.simulate_dataset(tiny, 1000, tmp_path_factory.mktemp("stored")).path


def test_read_every_array(benchmark, stored):
    benchmark.group = "read a dataset of 1,000 replicates"
    rows = benchmark.pedantic(
        lambda: sum(len(each.indices) for each in sweepcore.Dataset.open(stored).batches()),
        rounds=5,
    )
    assert rows == 1000


def test_peer_reading_the_bytes(benchmark, stored):
    benchmark.group = "read a dataset of 1,000 replicates"
    assert benchmark.pedantic(lambda: sum(len(f.read_bytes()) for f in stored.iterdir()), rounds=5)
