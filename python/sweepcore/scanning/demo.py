"""The `demo` job: a whole scan of data whose sweeps are known."""

from typing import Any

import polars as pl

from sweepcore.datasets import export_simulations
from sweepcore.files import PathLike, own_folder
from sweepcore.progress import log
from sweepcore.scanning.result import Scan
from sweepcore.scanning.scan import scan
from sweepcore.scenarios import Scenario

_SIMULATIONS = 4000
# One contig for each mode, in a population that the scan's wide priors cover but do not give away.
_GENOME = {
    "population.size": 12_000,
    "population.mutation_rate": 1.25e-8,
    "population.recombination_rate": 1.2e-8,
    "sample.haplotypes": 100,
    "locus.length": 5_000_000,
    "sweep.position": {"uniform": [1_500_000, 3_500_000]},
    "sweep.selection_coefficient": {"log_uniform": [0.03, 0.08]},
    "sweep.final_frequency": 1.0,
    "sweep.age": 0,
    "sweep.adaptive_theta": 0.5,
    "sweep.initial_copies": 300,
}


def demo(output: PathLike = "sweepcore-demo", *, seed: int = 1, threads: int | None = None) -> Scan:
    """Simulate four human-like contigs, of which three hold a sweep, and scan them as a VCF."""
    with own_folder(output, job="demo", names=["genome.vcf.gz*"]) as folder:
        genome, scenario = folder / "genome.vcf.gz", Scenario.load("human").replace(_GENOME)
        count = len(scenario.modes)
        truth = export_simulations(
            scenario, count, genome, seed=seed, overwrite=True, threads=threads
        )
    result = scan(
        genome, folder, scenario="human", simulations=_SIMULATIONS, seed=seed, threads=threads
    )
    log.info(_compare(truth, result.sweeps))
    return result


def _compare(truth: pl.DataFrame, sweeps: pl.DataFrame) -> str:
    lines = []
    for row in truth.iter_rows(named=True):
        lines.append(f"Contig {row['chrom']}, simulated: {row['mode']}")
        if row["position"] is not None:
            lines[-1] += (
                f" at {row['position'] / 1e6:.2f} Mb, s = {row['selection_coefficient']:.3f}"
            )
        calls = sweeps.filter(pl.col("chrom") == str(row["chrom"]))
        found = map(_in_words, calls.iter_rows(named=True))
        lines.append(f"{'found':>19}: {'; '.join(found) or 'nothing'}")
    return "\n".join(lines)


def _in_words(call: dict[str, Any]) -> str:
    place = f"{call['mode']} near {call['center'] / 1e6:.2f} Mb"
    if call["s"] is None:
        return place
    return place + ", s = {s:.3f} ({s_low:.3f} to {s_high:.3f})".format(**call)
