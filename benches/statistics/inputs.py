"""Seeded inputs for the benchmarks of the statistics. Files are kept in benches/work."""

import subprocess
from functools import cache
from pathlib import Path

import msprime
import numpy as np
import tskit

import sweepcore
from sweepcore.files import replacing

FOLDER = Path(__file__).parents[1] / "work" / "statistics"
LENGTH = 20_000_000
CONTIGS = 4000


def neutral(preset, haplotypes, mutation_rate=None):
    changes = {"sweep.modes": ["neutral"], "sample.haplotypes": haplotypes}
    changes |= {"population.mutation_rate": mutation_rate} if mutation_rate else {}
    return sweepcore.Scenario.load(preset).replace(changes)


@cache
def locus(*arguments):
    return sweepcore.simulate(neutral(*arguments), seed=1).haplotypes


def masked(haplotypes):
    """Half the bases are hidden, in 2,000 pieces."""
    edges = np.random.default_rng(1).integers(haplotypes.span[1], size=4000)
    return haplotypes.restrict(np.sort(edges).reshape(-1, 2))


def with_missing_calls(haplotypes, share):
    calls = haplotypes.to_numpy()
    calls[np.random.default_rng(1).random(calls.shape) < share] = -1
    return sweepcore.Haplotypes(calls, haplotypes.positions, length=haplotypes.span[1])


def repeated(haplotypes, times):
    arrays, length = haplotypes.to_arrays(), haplotypes.span[1]
    shifted = ("positions", "span", "accessible")
    copies = (
        arrays | {name: arrays[name] + copy * length for name in shifted} for copy in range(times)
    )
    return sweepcore.Haplotypes.join(list(map(sweepcore.Haplotypes.from_arrays, copies)))


@cache
def trees():
    """200 human-like haplotypes of 20 Mb, with one mutation at each site."""

    def write(path):
        options = {"population_size": 15_000, "recombination_rate": 1e-8, "random_seed": 1}
        ancestry = msprime.sim_ancestry(
            100, sequence_length=LENGTH, model=msprime.SMCK(1), **options
        )
        mutated = msprime.sim_mutations(ancestry, 1.8e-8, random_seed=1)
        repeats = np.flatnonzero(np.bincount(mutated.mutations_site) > 1)
        mutated.delete_sites(repeats).dump(path)

    return tskit.load(_kept("chromosome.trees", write))


@cache
def chromosome():
    calls, positions = trees().genotype_matrix(), trees().sites_position
    return sweepcore.Haplotypes(calls, positions, polarised=True, length=LENGTH)


def vcf(contigs, copies):
    """Copies of the chromosome in BGZF, each cut into so many contigs."""

    def write(path):
        calls, length = chromosome().to_numpy(), LENGTH // contigs
        cells = np.empty((*calls.shape, 2), np.uint8)
        cells[..., 0], cells[..., 1] = np.resize(list(b"\t|"), calls.shape[1]), calls + ord("0")
        places = np.divmod(chromosome().positions.astype(int), length)
        samples = "".join(f"\ts{index}" for index in range(calls.shape[1] // 2))
        header = [
            "##fileformat=VCFv4.2",
            '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
            *(f"##contig=<ID={index}>" for index in range(contigs * copies)),
            "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".replace(" ", "\t") + f"{samples}\n",
        ]
        lines = (
            b"%d\t%d\t.\tA\tC\t.\t.\t.\tGT%b\n" % (copy * contigs + contig, at + 1, row.tobytes())
            for copy in range(copies)
            for contig, at, row in zip(*places, cells, strict=True)
        )
        text = b"".join(["\n".join(header).encode(), *lines])
        subprocess.run(["bcftools", "view", "-Oz", "-o", path], input=text, check=True)

    return _kept(f"{copies}-times-{contigs}.vcf.gz", write)


def ms(preset, haplotypes, count):
    def write(path):
        sweepcore.export_simulations(neutral(preset, haplotypes), count, path, seed=1)

    return _kept(f"{preset}-{haplotypes}-{count}.ms", write)


def _kept(name, write):
    if not (FOLDER / name).exists():
        with replacing(FOLDER / name) as scratch:
            write(scratch)
    return FOLDER / name
