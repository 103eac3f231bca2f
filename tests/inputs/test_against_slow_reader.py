"""Random messy VCFs, read by the core and by a slow, obvious version of its rules."""

import gzip
import os
import random
import re

import pytest

from sweepcore.inputs import read, selection
from tests.inputs.writing import (
    bcftools,
    bgzf_blocks,
    drained,
    everything,
    record,
    sites,
    write_vcf,
)


def random_records(seed):
    draw = random.Random(seed)
    samples = draw.choice([3, 8, 31, 32, 33, 70])
    ploidy = [draw.choice([[2], [2], [1, 2], [2, 3, 4]][seed % 4]) for _ in range(samples)]
    records = []
    for contig in ("1", "2"):
        position = 0
        for _ in range(150):
            position += draw.choice([1, 7, 400, 400, 900]) if draw.random() < 0.99 else 200_000
            alternates = draw.sample(["C", "G", "T", "*", "AT"], draw.choice([1, 1, 1, 2, 3]))
            alleles = [*map(str, range(len(alternates) + 1)), "."]
            weights = [draw.choice([0, 1, 30]) + 1e-9 for _ in alleles[1:]] + [draw.choice([0, 2])]
            format = draw.choice(["GT", "GT", "GT:DP", "GT:XX:GQ:DP"])
            calls = []
            for copies in ploidy:
                values = {"GT": "|".join(draw.choices(alleles, weights, k=copies))}
                values |= {"XX": "x" * draw.randint(1, 30), "GQ": str(draw.randint(0, 300))}
                values["DP"] = draw.choice(["0", ".", *map(str, range(1, 60))])
                calls.append(":".join(values[key] for key in format.split(":")))
            info, filter = "AA=" + draw.choice("AAcGT."), draw.choice([".", "PASS"] * 5 + ["low"])
            options = {"contig": contig, "info": info, "filter": filter, "format": format}
            records.append(record(position, calls, "A>" + ",".join(alternates), **options))
    return records, samples


def slow_bases(call, format, alleles, min_dp, min_gq):
    values = dict(zip(format.split(":"), call.split(":"), strict=True))
    copies = re.split("[|/]", values["GT"])
    depth, quality = values.get("DP", "."), values.get("GQ", ".")
    rejected = (
        (depth == "0" and copies == ["0"])
        or (depth != "." and int(depth) < min_dp)
        or (quality != "." and int(quality) < min_gq)
    )
    return ["*" if rejected or copy == "." else alleles[int(copy)][0] for copy in copies]


def slow_sites(records, contig, members, *, min_dp=0, min_gq=0):
    found = {}
    for line in records:
        name, position, _, reference, alternates, _, filter, info, format, *calls = line.split()
        alleles = [reference, *alternates.split(",")]
        bases = [
            b for at in members for b in slow_bases(calls[at], format, alleles, min_dp, min_gq)
        ]
        carried = sorted(set(bases) - {"*"})
        too_sparse = bases.count("*") / len(bases) > 0.15
        if name == contig and filter != "low" and len(carried) == 2 and not too_sparse:
            carried.sort(key=lambda base: base != info[3].upper())
            codes = {"*": ".", carried[0]: "0", carried[1]: "1"}
            found[int(position)] = "".join(codes[base] for base in bases)
    return found


@pytest.mark.parametrize("seed", range(16))
def test_sites_equal_the_slow_reader(tmp_path, seed):
    records, count = random_records(seed)
    groups = {"all": range(count), "odd": range(1, count, 2), "first": range(2)}
    samples = {name: [f"s{at}" for at in members] for name, members in groups.items()}
    bounds = {"min_dp": 3, "min_gq": 5} if seed % 3 == 0 else {}
    found = everything(write_vcf(tmp_path, records), samples=samples, calls="phased", **bounds)
    assert len(found) == 6
    for (contig, population), haplotypes in found.items():
        assert sites(haplotypes) == slow_sites(records, contig, groups[population], **bounds)


@pytest.mark.parametrize("seed", range(4))
def test_compression_threads_and_piece_size_change_nothing(tmp_path, monkeypatch, seed):
    plain = write_vcf(tmp_path, random_records(seed)[0])
    expected, text = everything(plain, threads=1), plain.read_bytes()
    (tmp_path / "members").write_bytes(gzip.compress(text[:999]) + gzip.compress(text[999:]))
    (tmp_path / "blocked").write_bytes(b"".join(bgzf_blocks(text, 777)))
    (tmp_path / "windows").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")[:-2])
    for size, threads in [(29, 1), (3000, 3), (10_000, 2)]:
        monkeypatch.setattr(selection, "PIECE_BYTES", size)
        for name in ("in.vcf", "members", "blocked", "windows"):
            assert everything(tmp_path / name, threads=threads) == expected


@pytest.mark.parametrize("seed", range(4))
def test_bcf_equals_vcf(tmp_path, monkeypatch, seed):
    vcf = write_vcf(tmp_path, random_records(seed)[0])
    monkeypatch.setattr(selection, "PIECE_BYTES", 1000)
    for kind in "bu":
        bcftools("view", f"-O{kind}", "-o", tmp_path / "binary", vcf)
        for options in ({}, {"min_dp": 3, "max_dp": 57, "min_gq": 5}):
            assert everything(tmp_path / "binary", **options) == everything(vcf, **options)


def split(line, others):
    *fixed, calls = line.split("\t", 9)
    for index, allele in enumerate(fixed[4].split(","), start=1):
        recode = str.maketrans(dict.fromkeys("123", others) | {str(index): "1"})
        yield "\t".join([*fixed[:4], allele, *fixed[5:], calls.translate(recode)])


@pytest.mark.parametrize("others", ["0", "."])
@pytest.mark.parametrize("seed", range(4))
def test_split_lines_equal_whole_lines(tmp_path, seed, others):
    records = [line for line in random_records(seed)[0] if "\tGT\t" in line and "*" not in line]
    whole = everything(write_vcf(tmp_path, records))
    lines = [part for line in records for part in split(line, others)]
    assert everything(write_vcf(tmp_path, lines)) == whole


@pytest.mark.parametrize(("kind", "index"), [("z", "--tbi"), ("z", "--csi"), ("b", "--csi")])
def test_an_index_changes_nothing(tmp_path, kind, index):
    plain, packed = write_vcf(tmp_path, random_records(1)[0]), tmp_path / "packed"
    bcftools("view", f"-O{kind}", "-o", packed, plain)
    bcftools("index", index, packed)
    draw = random.Random(1)
    for _ in range(40):
        contig, start = draw.choice("12"), draw.randrange(600_000)
        end = start + draw.choice([1, 500, 30_000, 10**9])
        region = f"chr{contig}:{start + 1}-{end}"
        found = read(packed, region=region, calls="phased")
        assert found == read(plain, region=region, calls="phased")
        assert sites(found) == sites(read(plain, region=contig).slice(start, end))


def test_an_old_index_is_reported_and_not_used(tmp_path):
    packed = tmp_path / "packed"
    bcftools("view", "-Oz", "-o", packed, write_vcf(tmp_path, [record(1, "0|1")]))
    bcftools("index", packed)
    (tmp_path / "packed.tbi").write_text("damaged")
    os.utime(tmp_path / "packed.tbi", (0, 0))
    assert not drained(packed, region="1").summary.warnings
    os.utime(tmp_path / "packed.csi", (0, 0))
    assert "packed.csi is older than the file" in str(drained(packed, region="1").summary)
    assert not drained(packed).summary.warnings
