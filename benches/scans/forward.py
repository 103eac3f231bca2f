"""Genomes from SLiM: background selection, sweeps of every mode, and the paper's sweeps."""

import subprocess
import tempfile
from importlib import resources
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import polars as pl
import pyslim
import tskit

import sweepcore
from benches.scans.coalescent import SWEEP_LENGTH, SWEEP_SITES, mutated, next_seed
from benches.scans.genomes import (
    INDIVIDUALS,
    MB,
    MUTATION_RATE,
    RECOMBINATION_RATE,
    SIZE,
    Contig,
    Genome,
)
from sweepcore.slim_engine import SlimEngine

MODES = ("hard", "rnm", "sgv")
# Of a standing variant: mostly fewer than the preset has, and so close to a hard sweep.
COPIES = (4, 400)
# The bands of s, and how many times smaller the population is in each. Rescaled, s is at most 0.4.
BANDS = dict(zip(pairwise([0.005, 0.0125, 0.025, 0.05, 0.2]), [10, 5, 4, 2], strict=True))
PER_CELL = 25
# Each takes about 25 s. To extend the dataset, raise this and delete its truth.tsv.
PAPER_SWEEPS = 26
BACKGROUND_RESCALING = 10


def background(genome: Genome, seed: int) -> None:
    def contig(number: int) -> Contig:
        return _background_contig(np.random.default_rng([seed, number]))

    genome.write(genome.simulate(15, contig))


def sweep_grid(genome: Genome, seed: int) -> None:
    cells = list(product(BANDS, MODES))
    engine = SlimEngine()

    def contig(number: int) -> Contig:
        band, mode = cells[(number - 1) % len(cells)]
        replicate = sweepcore.simulate(
            _rescaled_human(band), seed=seed, index=number, mode=mode, engine=engine
        )
        drawn, factor = replicate.parameters, BANDS[band]
        return replicate.haplotypes, {
            "site": int(drawn["position"]) + 1,
            "mode": mode,
            "s": _compounded(drawn["selection_coefficient"], 1 / factor),
            "final_frequency": drawn["final_frequency"],
            "age": drawn["age"] * factor,
            "band": "–".join(f"{each / RECOMBINATION_RATE / MB:g}" for each in band),
        }

    genome.write(genome.simulate(PER_CELL * len(cells), contig))


def paper_sweeps(genome: Genome, seed: int) -> None:
    """Full size, with the preset's priors but for weak sweeps, which take SLiM minutes each."""
    scenario = sweepcore.Scenario.load("paper").replace(
        {
            "sweep.position": {"integer_uniform": [400_000, 600_000]},
            "sweep.selection_coefficient": {"log_uniform": [0.3, 100]},
        }
    )
    dataset = sweepcore.simulate_dataset(
        scenario,
        PAPER_SWEEPS,
        genome.folder / "dataset",
        seed=seed,
        engine=SlimEngine(script=_guided_script(genome.folder), smc_distance=1000),
        keep_haplotypes=True,
        threads=1,
    )
    sweepcore.export_dataset(dataset, genome.folder / "genome.ms.gz", overwrite=True, threads=1)
    drawn = sweepcore.export_dataset(dataset, genome.vcf, overwrite=True, threads=1)
    genome.finish(
        drawn.select(
            "chrom",
            "mode",
            length=scenario.length,
            site=pl.col("position").cast(int) + 1,
            s="selection_coefficient",
        )
    )


def _guided_script(folder: Path) -> Path:
    built_in = resources.files("sweepcore.slim_engine") / "scripts/sweep.slim"
    addition = Path(__file__).with_name("guided_drift.slim")
    folder.mkdir(parents=True, exist_ok=True)
    (script := folder / "sweep.slim").write_text(built_in.read_text() + addition.read_text())
    return script


def _rescaled_human(band: tuple[float, float]) -> sweepcore.Scenario:
    factor, human = BANDS[band], sweepcore.Scenario.load("human")
    size = SIZE // factor
    # Standing variation keeps its frequency, but needs two copies in the smaller population.
    copies = [max(2, each / factor) for each in COPIES]
    return human.replace(
        {
            "population.size": size,
            "population.mutation_rate": MUTATION_RATE * factor,
            "population.recombination_rate": RECOMBINATION_RATE * factor,
            "locus.length": SWEEP_LENGTH,
            "sweep.position": {"integer_uniform": list(SWEEP_SITES)},
            "sweep.selection_coefficient": {"log_uniform": [_compounded(s, factor) for s in band]},
            "sweep.age": {"integer_uniform": [0, int(human.priors["sweep.age"].high) // factor]},
            "sweep.initial_copies": {"log_uniform": copies},
        }
    )


def _compounded(s: float, generations: float) -> float:
    """The s at which a rare allele grows in one generation as it would in so many."""
    return 2 * ((1 + s / 2) ** generations - 1)


def _background_contig(generator: np.random.Generator) -> Contig:
    factor, length, block = BACKGROUND_RESCALING, 10 * MB, 250_000
    size, recombination_rate = SIZE // factor, RECOMBINATION_RATE * factor
    # B is about exp(-2u/r), for deleterious mutations at the rate u.
    rates = 0.13 * recombination_rate * generator.gamma(0.5, 2, length // block)
    constants = {
        "SIZE": size,
        "GENERATIONS": 4 * size,
        "MEAN_S": 0.004 * factor,
        "RECOMBINATION_RATE": recombination_rate,
        "RATES": f"c({','.join(map(str, rates))})",
        "ENDS": f"seq({block - 1},{length - 1},{block})",
    }
    with tempfile.TemporaryDirectory() as folder:
        command = ["slim", "-l", "0", "-seed", str(next_seed(generator))]
        command += [part for key, value in constants.items() for part in ("-d", f"{key}={value}")]
        script = Path(__file__).with_name("background.slim").absolute()
        subprocess.run([*command, script], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        recorded = tskit.load(Path(folder, "output.trees"))
    chosen = generator.choice(pyslim.individuals_alive_at(recorded, 0), INDIVIDUALS, replace=False)
    nodes = [node for each in chosen for node in recorded.individual(each).nodes]
    sample = recorded.delete_sites(range(recorded.num_sites)).simplify(nodes, keep_input_roots=True)
    trees = pyslim.recapitate(
        sample,
        ancestral_Ne=0.8 * size,
        recombination_rate=recombination_rate,
        random_seed=next_seed(generator),
    ).simplify()
    b = trees.diversity(mode="branch", windows=np.arange(0, length + 1, MB)) / (4 * size)
    truth = {"mean_b": b.mean(), "lowest_b": b.min(), "highest_b": b.max()}
    return mutated(trees, MUTATION_RATE * factor, generator), truth
