"""From SLiM's tree sequence to haplotypes: the sample's older ancestry, then its mutations.

As a program, it completes the job that `complete_in_child` left in the working folder.
"""

import json
import math
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Self

import msprime
import numpy as np
import pyslim
import tskit
from numpy.typing import NDArray
from safetensors.numpy import load, save

from sweepcore._core import Cancel
from sweepcore.haplotypes import Haplotypes
from sweepcore.scenarios import History
from sweepcore.simulation import Draw
from sweepcore.slim_engine.contract import TREES, Report, rates_by_end
from sweepcore.slim_engine.processes import SlimError, run_module

_JOB, _ANSWER, _FAULT = "ancestry.json", "haplotypes.safetensors", "fault.json"


@dataclass(frozen=True)
class Job:
    """What becomes of SLiM's trees, in values that JSON can hold."""

    script: str
    seed: int
    smc_distance: int | None
    length: int
    haplotypes: int
    mutation_rate: float
    rate_ends: list[int]
    rates: list[float]
    steps: list[tuple[int, int]]
    bottleneck: tuple[int, int, float] | None
    sample: list[int] | None
    generations: int | None

    @classmethod
    def of(
        cls, draw: Draw, report: Report, *, script: str, seed: int, smc_distance: int | None
    ) -> Self:
        rates = rates_by_end(draw)
        return cls(
            script=script,
            seed=int(seed),
            smc_distance=smc_distance,
            length=draw.length,
            haplotypes=draw.haplotypes,
            mutation_rate=draw.mutation_rate,
            rate_ends=list(rates),
            rates=list(rates.values()),
            steps=list(zip(draw.history.times, draw.history.sizes, strict=True)),
            bottleneck=astuple(draw.bottleneck) if draw.bottleneck else None,
            sample=report.sample,
            generations=report.generations,
        )


def complete_in_child(job: Job, folder: Path, cancel: Cancel) -> Haplotypes:
    """`complete` in a process of its own, since msprime cannot be cancelled on a thread."""
    (folder / _JOB).write_text(json.dumps(asdict(job)), encoding="utf-8")
    run_module(__name__, folder, cancel, name="msprime")
    if (folder / _FAULT).exists():
        raise SlimError(json.loads((folder / _FAULT).read_bytes()))
    return Haplotypes.from_arrays(load((folder / _ANSWER).read_bytes()))


def complete(job: Job, folder: Path) -> Haplotypes:
    """Recapitating only the sample equals a full burn-in in distribution, and is far cheaper."""
    recorded = _load(folder / TREES, job.length, job.script)
    generator = np.random.default_rng(job.seed)
    sample = _sample(recorded, job.sample, job.haplotypes, generator, job.script)
    generations = job.generations
    if generations is None:
        generations = recorded.metadata["SLiM"]["tick"] - 1
    ancestry_seed, mutation_seed = generator.integers(1, 2**32, size=2)
    history = History.from_steps(job.steps)
    if job.bottleneck is not None:
        history = with_bottleneck(history, *job.bottleneck, generations=generations)
    whole = msprime.sim_ancestry(
        initial_state=_genealogy(recorded, sample),
        demography=_demography(history),
        recombination_rate=msprime.RateMap(position=[0, *job.rate_ends], rate=job.rates),
        model=None if job.smc_distance is None else msprime.SMCK(job.smc_distance),
        random_seed=ancestry_seed,
    )
    mutated = msprime.sim_mutations(
        whole.simplify(),
        rate=job.mutation_rate,
        model=msprime.BinaryMutationModel(),
        discrete_genome=False,
        random_seed=mutation_seed,
    )
    matrix = np.empty((mutated.num_sites, job.haplotypes), np.int8)
    for row, variant in zip(matrix, mutated.variants(alleles=("0", "1"), copy=False), strict=True):
        row[:] = variant.genotypes
    return Haplotypes(matrix, mutated.sites_position, polarised=True, length=job.length)


def with_bottleneck(
    history: History, start: int, duration: int, relative_size: float, *, generations: int
) -> History:
    """Sizes back from a sample taken `generations` after the bottleneck's generation 0."""
    stop = generations - start + 1
    during = range(max(0, stop - duration), max(0, stop))

    def size_at(time: int) -> int:
        size = history.size_at(time)
        return max(2, math.floor(size * relative_size + 0.5)) if time in during else size

    times = sorted({*history.times, during.start, during.stop})
    return History.from_steps((time, size_at(time)) for time in times)


def _load(path: Path, length: int, script: str) -> tskit.TreeSequence:
    try:
        recorded = tskit.load(path)
    except (tskit.FileFormatError, EOFError, OSError) as error:
        raise SlimError(
            f"{script}: {path.name} is not a tree sequence of one chromosome"
        ) from error
    if recorded.sequence_length != length:
        raise SlimError(
            f"{script} simulated {recorded.sequence_length:,.0f} bases, and locus.length is "
            f"{length:,}"
        )
    return recorded


def _sample(
    recorded: tskit.TreeSequence,
    chosen: list[int] | None,
    count: int,
    generator: np.random.Generator,
    script: str,
) -> NDArray[np.intp]:
    """The sampled nodes, in random order."""
    alive = np.flatnonzero(recorded.individuals_flags & pyslim.INDIVIDUAL_ALIVE)
    nodes = np.flatnonzero(np.isin(recorded.nodes_individual, alive))
    if chosen is not None:
        pedigree_ids = [recorded.node(node).metadata["slim_id"] for node in nodes]
        nodes = nodes[np.isin(pedigree_ids, chosen)]
    if len(nodes) < count:
        raise SlimError(
            f"{script} leaves {len(nodes):,} living haplosomes to sample, and sample.haplotypes "
            f"is {count:,}"
        )
    sample: NDArray[np.intp] = generator.choice(nodes, count, replace=False)
    if any(pyslim.node_is_vacant(recorded, recorded.node(node)) for node in sample):
        raise SlimError(f"{script} has null haplosomes, so it must report a sample without them")
    return sample


def _genealogy(recorded: tskit.TreeSequence, sample: NDArray[np.intp]) -> tskit.TreeSequence:
    """The sample's ancestry back to the founders, who all come from one population."""
    simplified = recorded.simplify(sample, keep_input_roots=True)
    tables = tskit.TableCollection(simplified.sequence_length)
    tables.time_units = "generations"
    tables.populations.metadata_schema = tskit.MetadataSchema.permissive_json()
    tables.populations.add_row({"name": "pop_0", "description": ""})
    tables.nodes.set_columns(
        flags=simplified.nodes_flags,
        time=simplified.nodes_time,
        population=np.zeros(simplified.num_nodes, np.int32),
    )
    tables.edges.replace_with(simplified.tables.edges)
    return tables.tree_sequence()


def _demography(history: History) -> msprime.Demography:
    demography = msprime.Demography.isolated_model([history.sizes[0]])
    for time, size in zip(history.times[1:], history.sizes[1:], strict=True):
        demography.add_population_parameters_change(time, initial_size=size)
    return demography


def _main() -> None:
    try:
        haplotypes = complete(Job(**json.loads(Path(_JOB).read_bytes())), Path())
    except SlimError as error:
        Path(_FAULT).write_text(json.dumps(str(error)), encoding="utf-8")
    else:
        Path(_ANSWER).write_bytes(save(haplotypes.to_arrays()))


if __name__ == "__main__":
    _main()
