"""Small inputs for the readers' tests."""

import gzip
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest

from sweepcore.inputs import open_source, read_contigs

HEADER = """##fileformat=VCFv4.2
##FILTER=<ID=low,Description="">
##INFO=<ID=AA,Number=1,Type=String,Description="">
##INFO=<ID=END,Number=1,Type=Integer,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">
##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="">
##FORMAT=<ID=PS,Number=1,Type=Integer,Description="">
##FORMAT=<ID=PID,Number=1,Type=String,Description="">
##FORMAT=<ID=PSL,Number=.,Type=String,Description="">
##FORMAT=<ID=XX,Number=1,Type=String,Description="">
"""


def record(position, calls, alleles="A>G", *, contig="1", filter=".", info=".", format="GT"):
    calls = calls.split() if isinstance(calls, str) else calls
    fields = [contig, str(position), ".", *alleles.split(">", 1), ".", filter, info, format]
    return "\t".join([*fields, *calls]) + "\n"


def vcf_text(records, *, names=None, declared=True):
    names = names or [f"s{index}" for index in range(records[0].count("\t") - 8)]
    contigs = dict.fromkeys(line.split("\t")[0] for line in records if declared)
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names]
    lines = [f"##contig=<ID={contig}>\n" for contig in contigs]
    return "".join([HEADER, *lines, "\t".join(columns), "\n", *records])


def write_vcf(folder, records, *, name="in.vcf", **options):
    (folder / name).write_text(vcf_text(records, **options), encoding="utf-8")
    return folder / name


def diploid_records(matrix, positions, *, separator="|", **options):
    text = np.array(["0", "1", "."])[matrix]
    calls = np.strings.add(np.strings.add(text[:, ::2], separator), text[:, 1::2]).tolist()
    return [record(at + 1, row, **options) for at, row in zip(positions, calls, strict=True)]


def bgzf_block(content, extra=b""):
    packed = zlib.compress(content, wbits=-15)
    size = struct.pack("<H", len(packed) + len(extra) + 25)
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff" + struct.pack("<H", 6 + len(extra))
    trailer = struct.pack("<II", zlib.crc32(content), len(content))
    return b"".join([header, extra, b"BC\x02\0", size, packed, trailer])


def bgzf_blocks(data, size=60_000, extra=b""):
    """The blocks of a BGZF file, of which the last is the end marker."""
    starts = range(0, len(data), size)
    return [*(bgzf_block(data[at : at + size], extra) for at in starts), bgzf_block(b"")]


def as_bcf(vcf):
    """The bytes of an uncompressed BCF."""
    bcftools("view", "--no-version", "-Ob", "-o", binary := vcf.with_suffix(".bcf"), vcf)
    return gzip.decompress(binary.read_bytes())


def bcftools(*arguments):
    if not shutil.which("bcftools"):
        pytest.skip("needs bcftools")
    command = ["bcftools", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def everything(inputs, **options):
    return {
        (each.contig, each.population): each.haplotypes for each in read_contigs(inputs, **options)
    }


def drained(inputs, **options):
    with open_source(inputs, **options) as source:
        list(source.batches())
    return source


def sites(haplotypes):
    """Each site's 1-based position and its calls, like `{5: "01."}`."""
    rows = ["".join("01."[call] for call in row) for row in haplotypes.to_numpy()]
    return dict(zip((haplotypes.positions + 1).tolist(), rows, strict=True))
