"""Small simulated files, under the names that the manual's examples use."""

import gzip
import shutil
from pathlib import Path

import pytest

import sweepcore
from tests.learning.scenarios import SMALL

HUMAN = {"sample.haplotypes": 48, "locus.length": 1_400_000, "sweep.modes": ["hard"]}
LACTASE = ("2", 135_900_000)
# Readers tell a format by content, so a VCF can stand in for a BCF.
HUMAN_VCFS = {
    "chr1.bcf": ("1", 0),
    "chr2.bcf": LACTASE,
    "chr2.vcf.gz": LACTASE,
    "chr3.vcf.gz": ("3", 0),
    "beetles.bcf": ("1", 0),
    "lct_ceu.vcf.gz": LACTASE,
    "lct_eur_unphased.vcf.gz": LACTASE,
    "gambiae_x.vcf.gz": ("X", 8_000_000),
    "dgrp_3r_start.vcf.gz": ("3R", 0),
}
MAP = "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\nchr2\t1\t1\t0\nchr2\t200000001\t1\t200\n"
TEXTS = {
    "genes.bed": "2\t136545000\t136595000\n",
    "good.bed": "1\t0\t1300000\n2\t136000000\t137200000\n",
    "genes.gff3.gz": "2\t.\tgene\t136545000\t136595000\t.\t-\t.\tName=LCT\n",
    "map.txt.gz": MAP,
    "genetic_map_GRCh37_chr2.txt.gz": MAP,
}


def write(path, text):
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())


def simulated_vcf(scenario, folder):
    """The line of column names, and the records."""
    sweepcore.export_simulations(scenario, 1, folder / "locus.vcf", overwrite=True)
    lines = (folder / "locus.vcf").read_text().splitlines()
    return [line for line in lines if not line.startswith("##")]


def moved(lines, contig, offset):
    fields = (line.split("\t", 2) for line in lines[1:])
    records = (f"{contig}\t{int(position) + offset}\t{rest}" for _, position, rest in fields)
    return "\n".join(["##fileformat=VCFv4.2", lines[0], *records, ""])


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    folder, scratch = tmp_path_factory.mktemp("stand-ins"), tmp_path_factory.mktemp("scratch")
    human = sweepcore.Scenario.load("human").replace(HUMAN)
    lines = simulated_vcf(human, scratch)
    samples = lines[0].split("\t")[9:]
    texts = TEXTS | {name: moved(lines, *place) for name, place in HUMAN_VCFS.items()}
    flies = simulated_vcf("paper", scratch)
    texts["flies.vcf.gz"] = moved(flies, "3R", 8_569_408)
    others = (moved(flies, *place) for place in (("3R", 20_650_000), ("2R", 7_572_884)))
    texts["dgrp2.vcf.gz"] = texts["flies.vcf.gz"] + "".join(o.split("\n", 2)[2] for o in others)
    texts["gambiae_x.females.txt"] = "\n".join(samples[4:])
    texts["populations.tsv"] = "".join(f"{s}\t{'AB'[i % 2]}\n" for i, s in enumerate(samples))
    texts["small.toml"] = SMALL.to_toml()
    for name, text in texts.items():
        write(folder / name, text)
    sweepcore.export_simulations(human.replace({"locus.length": "1mb"}), 2, scratch / "sweeps.ms")
    shutil.copy(scratch / "sweeps.ms", folder)
    shutil.copytree(Path(sweepcore.__file__).parent / "slim_engine/scripts", folder / "slim")
    return folder
