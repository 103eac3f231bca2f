"""Reading files, beside plink2, bcftools and decompression alone. Peers use one thread."""

import gzip
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import allel
import msprime
import numpy as np
import pytest

from benches.options import PUBLIC_DATA
from sweepcore.inputs import open_source

WORK = Path(__file__).parent / "work" / "read"
FIELDS = {"AD": "R", "DP": "1", "GQ": "1", "PL": "G"}
REAL = ["gambiae_x.vcf.gz", "lct_ceu.vcf.gz"]
JOBS = {
    **{name: name for name in REAL},
    "narrow.vcf.gz": "a BGZF VCF of 10 samples",
    "usual.vcf.gz": "a BGZF VCF of 200 samples",
    "wide.vcf.gz": "a BGZF VCF of 2,500 samples",
    "missing.vcf.gz": "a BGZF VCF of unphased calls, 8% missing",
    "haploids.vcf.gz": "a BGZF VCF in which half the samples are haploid",
    "contigs.vcf.gz": "a BGZF VCF with 20 SNPs to a contig",
    "fields.vcf.gz": "a BGZF VCF with GATK's FORMAT fields",
    "usual.bcf": "a BCF of 200 samples",
    "wide.bcf": "a BCF of 2,500 samples",
    "fields.bcf": "a BCF with GATK's FORMAT fields",
    "usual.gz": "a VCF of 200 samples in plain gzip",
    "usual.vcf": "an uncompressed VCF of 200 samples",
}
# The first is read in milliseconds, and plain gzip can be inflated only in order.
ONE_THREAD = ["lct_ceu.vcf.gz", "usual.gz"]


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


@cache
def simulated(diploids, length):
    """A VCF's last header line and its biallelic records."""
    options = {"population_size": 1e4, "recombination_rate": 1e-9, "random_seed": 1}
    trees = msprime.sim_ancestry(diploids, sequence_length=length, **options)
    trees = msprime.sim_mutations(trees, 1e-7, random_seed=1)
    lines = trees.as_vcf(position_transform=lambda positions: np.add(positions, 1)).splitlines()
    return [line for line in lines if not line.startswith("##") and "," not in line]


def changed(name, lines):
    """The lines of a VCF, with the feature that `name` stands for."""
    draw = np.random.default_rng(1)
    depths = draw.integers(40, size=(1000, 2))
    values = [f":{a},{b}:{a + b}:{min(3 * a, 99)}:0,{3 * a},{37 * a + b}" for a, b in depths]
    yield '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">'
    for key, number in FIELDS.items():
        yield f'##FORMAT=<ID={key},Number={number},Type=Integer,Description="">'
    contigs = [f"s{at // 20}" if name == "contigs" else "1" for at in range(len(lines) - 1)]
    yield from (f"##contig=<ID={contig}>" for contig in dict.fromkeys(contigs))
    yield lines[0]
    for contig, line in zip(contigs, lines[1:], strict=True):
        columns = (line.replace("|", "/") if name in ("missing", "fields") else line).split("\t")
        if name == "missing":
            for at in draw.integers(9, len(columns), len(columns) // 12):
                columns[at] = "./."
        elif name == "haploids":
            columns[9::2] = [call[0] for call in columns[9::2]]
        elif name == "fields":
            picks = draw.integers(len(values), size=len(columns) - 9).tolist()
            columns[8] = ":".join(["GT", *FIELDS])
            columns[9:] = [call + values[at] for call, at in zip(columns[9:], picks, strict=True)]
        yield "\t".join([contig, *columns[1:]])


def input_file(name):
    """Made once, and then kept."""
    if name in REAL:
        if not (PUBLIC_DATA / "real" / name).exists():
            pytest.skip("set SWEEPCORE_TEST_DATA to the folder of public data")
        return PUBLIC_DATA / "real" / name
    if not (path := WORK / name).exists():
        WORK.mkdir(parents=True, exist_ok=True)
        stem, _, kind = name.partition(".")
        shapes = {"narrow": (10, 2e7), "wide": (2500, 2e5), "fields": (200, 5e5)}
        if kind == "vcf":
            lines = changed(stem, simulated(*shapes.get(stem, (200, 3e6))))
            (WORK / "draft").write_text("\n".join(lines) + "\n")
        else:
            text = input_file(f"{stem}.vcf")
            if kind == "gz":
                (WORK / "draft").write_bytes(gzip.compress(text.read_bytes(), 6))
            else:
                run(
                    "bcftools",
                    "view",
                    "-Ob" if kind == "bcf" else "-Oz",
                    "-o",
                    WORK / "draft",
                    text,
                )
        (WORK / "draft").rename(path)
    return path


def count_sites(path, **options):
    with open_source(path, **options) as source:
        return sum(chunk.haplotypes.shape[0] for batch in source.batches() for chunk in batch)


def ours(benchmark, path, **options):
    assert benchmark.pedantic(count_sites, [path], options, rounds=15, warmup_rounds=1) > 0


def peer(benchmark, name, function, *arguments, rounds=3, **notes):
    benchmark.group = f"read {JOBS[name]}"
    benchmark.extra_info.update(notes)
    benchmark.pedantic(function, arguments, rounds=rounds)


@pytest.mark.parametrize(
    ("name", "threads"),
    [(name, threads) for name in JOBS for threads in ([1] if name in ONE_THREAD else [1, 2])],
)
def test_read(benchmark, name, threads):
    benchmark.group = f"read {JOBS[name]}"
    ours(benchmark, input_file(name), threads=threads)


@pytest.mark.parametrize("name", JOBS)
def test_peer_plink2(benchmark, tmp_path, name):
    """The import alone, into plink2's own packed genotypes."""
    source = ["--bcf" if name.endswith("bcf") else "--vcf", input_file(name), "--allow-extra-chr"]
    command = ["plink2", *source, "--threads", 1, "--memory", 1000, "--out", tmp_path / "plink"]
    is_bgzf_vcf = name.endswith(".vcf.gz") and not name.startswith("fields")
    peer(benchmark, name, run, *command, target=2 if is_bgzf_vcf else 1)


@pytest.mark.parametrize("name", [name for name in JOBS if re.search("gambiae|fields|bcf", name)])
def test_peer_bcftools(benchmark, name):
    """Keeping the segregating sites makes bcftools look at the genotypes, and not just copy."""
    command = ["bcftools", "view", "--min-ac", "1:minor", "-G", "-Ou", input_file(name)]
    peer(benchmark, name, run, *command, rounds=9 if name.endswith("bcf") else 3, target=1)


@pytest.mark.parametrize("name", ["gambiae_x.vcf.gz", "fields.vcf.gz"])
def test_peer_scikit_allel(benchmark, name):
    fields = ["POS", "GT"]
    peer(
        benchmark,
        name,
        allel.read_vcf,
        str(input_file(name)),
        fields,
        rounds=1,
        peer="scikit-allel",
    )


@pytest.mark.parametrize("name", [name for name in JOBS if not name.endswith(".vcf")])
def test_peer_decompression_alone(benchmark, name):
    peer(benchmark, name, run, "bgzip", "--test", input_file(name), rounds=9)


def test_read_some(benchmark, tmp_path):
    benchmark.group = "read half of 200 samples from a BGZF VCF, with a mask of 30,000 intervals"
    intervals = (f"1\t{start}\t{start + 70}\n" for start in range(0, 3_000_000, 100))
    (tmp_path / "mask.bed").write_text("".join(intervals))
    choice = {"samples": [f"tsk_{at}" for at in range(0, 200, 2)], "mask": tmp_path / "mask.bed"}
    ours(benchmark, input_file("usual.vcf.gz"), threads=1, **choice)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("haplotypes", "sites", "replicates"), [(205, 20_000, 50), (20, 50, 20_000)]
)
def test_read_ms(benchmark, haplotypes, sites, replicates, threads):
    benchmark.group = f"read {replicates:,} ms replicates of {haplotypes} × {sites:,}"
    if not (path := WORK / f"{haplotypes}.ms").exists():
        draw = np.random.default_rng(1)
        positions = " ".join(f"{x:.6f}" for x in np.sort(draw.random(sites)))
        rows = "\n".join(map("".join, draw.choice(["0", "1"], (haplotypes, sites), p=[0.8, 0.2])))
        WORK.mkdir(parents=True, exist_ok=True)
        path.write_text(f"\n//\nsegsites: {sites}\npositions: {positions}\n{rows}\n" * replicates)
    ours(benchmark, path, length=1e6, threads=threads)
