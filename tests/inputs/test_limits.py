"""Input past each stated limit is refused within a cap on memory and processor time."""

import gzip
import os
import re
import struct
import subprocess
import sys

import pytest

from tests.inputs.writing import bgzf_block, bgzf_blocks, record, vcf_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's caps")

LINE = record(1, "0|1").encode()
VCF = vcf_text([LINE.decode()]).encode()
HEADER = VCF.removesuffix(LINE)
BCF = b"BCF\2\2" + struct.pack("<I", len(HEADER)) + HEADER
HUGE = struct.pack("<I", 2**31 - 1)
MS = b"//\nsegsites: 1\npositions: 0\n"
TABIX = b"TBI\1" + struct.pack("<8I", 1, 2, 1, 2, 0, 35, 0, 2) + b"1\0"
CSI = b"CSI\1" + struct.pack("<4I", 14, 5, 0, 1)


def endless(start, repeated):
    """A file of a few megabytes that inflates to 2 GB."""
    block = bgzf_block(repeated * (60_000 // len(repeated)))
    return b"".join([bgzf_block(start), block * 35_000, bgzf_block(b"")])


def bomb(start, repeated):
    """Like `endless`, in plain gzip."""
    return gzip.compress(start) + gzip.compress(repeated * (2**20 // len(repeated))) * 2000


# The file's name says what it is given as.
CASES = {
    "a line": ("input", endless, VCF, b"0", "after line 14: .* limit of 256 MiB"),
    "a gzipped line": ("input", bomb, VCF, b"0", "limit of 256 MiB"),
    "a header line": ("input", endless, b"##", b"0", "header is longer than the limit"),
    "header lines": ("input", endless, b"##", b"#\n", "header has more lines than the limit"),
    "one position": ("input", endless, VCF, LINE, "1:1 has more records than the limit"),
    "a BCF header": ("input", endless, BCF[:5] + HUGE, b"#", "header is longer than the limit"),
    "a BCF record": ("input", endless, BCF + HUGE * 2, b"0", "record 1: .* limit of 256 MiB"),
    "ms sites": ("input", endless, MS.replace(b"1", b"9" * 17), b"0\n", "1 positions, but"),
    "an ms line": ("input", endless, MS, b"0", "limit of 256 MiB"),
    "ms haplotypes": ("input", endless, MS, b"0\n", "more haplotypes than the limit"),
    "ms trees": ("input", endless, b"//\n", b"(" * 29_000 + b"\n", "limit of 1 GiB"),
    "no ms sites": ("input", endless, b"", b"//\nsegsites: 0\n", "no early replicate has a site"),
    "an ms command": ("input", endless, b"ms 99999999999 1\n", b"//\nsegsites: 0\n", "99999999999"),
    "tabix contigs": ("input.tbi", endless, TABIX[:4] + HUGE + TABIX[8:], b"\0", "limit of"),
    "tabix names": ("input.tbi", endless, TABIX[:32] + HUGE, b"\0", "limit of 256 MiB"),
    "tabix bins": ("input.tbi", endless, TABIX + HUGE, b"\0", "limit of 256 MiB"),
    "CSI chunks": ("input.csi", endless, CSI + b"\1" + bytes(15) + HUGE, b"\0", "limit of 256"),
    "CSI depth": ("input.csi", endless, CSI[:8] + HUGE, b"\0", "impossibly large"),
    "a FASTA header": ("ancestral", endless, b">", b"a", "limit of 64 KiB"),
    "FASTA sequences": ("ancestral", endless, b"", b">\n", "more sequences than the limit"),
    "a BED line": ("mask", bomb, b"", b"1", "line is longer than the limit"),
    "BED lines": ("mask", bomb, b"", b"1\t0\t1\n", "30,000,000 lines"),
    "listed samples": ("samples", bomb, b"", b"s0\n", "2,000,000 lines"),
    "a long list": ("samples", bomb, b"", b"s" * 999 + b"\n", "limit of 128 MiB"),
    "a map line": ("map", bomb, b"", b"1", "line is longer than the limit"),
    "map lines": ("map", bomb, b"", b"\n", "30,000,000 lines"),
    "a GFF line": ("genes", bomb, b"", b"1", "line is longer than the limit"),
    "GFF lines": ("genes", bomb, b"", b"\n", "30,000,000 lines"),
}
# Each line of input names a file, and is answered by the error that the file gives.
WORKER = """
import resource, sys, time
from pathlib import Path
from sweepcore import InputError, read
from sweepcore.inputs.gff import read_genes
from sweepcore.scenarios.map_files import read_map

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for line in sys.stdin:
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 30, resource.RLIM_INFINITY))
    path = Path(line.strip())
    side = {} if path.stem == "input" else {path.name: path}
    try:
        {"genes": read_genes, "map": read_map}.get(
            path.name, lambda _: read(path.with_name("input"), region="1", threads=1, **side)
        )(path)
        print("it was read", flush=True)
    except InputError as error:
        print(error, flush=True)
"""


@pytest.fixture(scope="module")
def worker():
    threads = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    command = [sys.executable, "-c", WORKER]
    with subprocess.Popen(command, env=os.environ | threads, text=True, **pipes) as process:
        yield process


@pytest.mark.parametrize("case", CASES)
def test_refusal(worker, tmp_path, case):
    name, make, start, repeated, cause = CASES[case]
    (tmp_path / "input").write_bytes(b"".join(bgzf_blocks(VCF)))
    (tmp_path / name).write_bytes(make(start, repeated))
    print(tmp_path / name, file=worker.stdin, flush=True)
    answer = worker.stdout.readline()
    (tmp_path / name).unlink()
    assert str(tmp_path / name) in answer
    assert re.search(cause, answer)


def test_too_many_samples(worker, tmp_path):
    (tmp_path / "input").write_bytes(HEADER[:-1] + b"\ta" * 10**6 + b"\n")
    print(tmp_path / "input", file=worker.stdin, flush=True)
    assert "more samples than the limit" in worker.stdout.readline()
