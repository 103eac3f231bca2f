import contextlib
import gzip
import os
import random
import signal
import subprocess
import sys

import pytest

from sweepcore import InputError
from sweepcore.inputs import read, selection
from tests.inputs.test_against_slow_reader import random_records
from tests.inputs.writing import (
    as_bcf,
    bcftools,
    bgzf_blocks,
    everything,
    record,
    vcf_text,
    write_vcf,
)

GOOD = [record(1, "0|1 1|1"), record(2, "0|1 0|0")]
TEXT = vcf_text(GOOD).encode()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (record(1, "0|1 0|0"), "1:1 comes after position 2; sort"),
        (record("x", "0|1 0|0"), "POS must be a whole number"),
        (record(10**13, "0|1 0|0"), "past the limit"),
        (record(3, "0|1"), "10 columns where the header has 11"),
        (record(3, "0|1 0|0 0|0"), "12 columns"),
        (record(3, "0|1 0|2"), "allele 2"),
        (record(3, "0|1 0|"), "sample s1: '0|' is not a genotype"),
        (record(3, "0|1 0|0").replace("\t", " "), "separated by tabs"),
        (record(3, ["0|1", "|".join("0" * 17)]), "limit on ploidy"),
        (record(3, "0|1 0|1")[:-3], "cut short"),
        ("##fileformat=VCFv4.2\n", "bcftools concat"),
    ],
)
def test_errors_name_the_file_line_and_cause(tmp_path, line, cause):
    with pytest.raises(InputError) as error:
        read(write_vcf(tmp_path, [*GOOD, line], declared=False))
    assert "in.vcf: line 15: " in str(error.value)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"chrom,pos\n1,2\n", "not VCF, BCF, ms or a tree sequence"),
        (TEXT[:100], "ends before the #CHROM line"),
        (b"//\rsegsites: 0\r", "CR alone"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (gzip.compress(TEXT)[:-5], "cut short"),
        (b"".join(bgzf_blocks(TEXT)[:-1]), "cut short"),
        (b"".join(bgzf_blocks(TEXT))[:-40], "cut short"),
        (b"\x89KAS\r\n\x1a\n", "damaged"),
    ],
)
def test_unreadable_files(tmp_path, content, cause):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(InputError, match=f"data: .*{cause}"):
        read(tmp_path / "data")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"regoin": "1"}, "did you mean 'region'"),
        ({"region": "11"}, "no contig '11'; did you mean '1'"),
        ({"region": "1:9-5"}, "before its end"),
        ({"region": "\udcff"}, "is not a region"),
        ({"mask": "a\0"}, "null byte"),
        ({"samples": "S1"}, "did you mean 's1'"),
        ({"samples": []}, "names no sample"),
        ({"calls": "fased"}, "did you mean 'phased'"),
        ({"max_missing": 15}, "from 0 to 1"),
        ({"min_dp": 9, "max_dp": 3}, "below min_dp"),
        ({"length": 1000}, "for ms files"),
        ({"mask": "absent.bed"}, "absent.bed: No such file"),
        ({"ancestral": "absent.fa"}, "absent.fa: No such file"),
    ],
)
def test_wrong_options(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read(write_vcf(tmp_path, GOOD), **options)


@pytest.mark.parametrize("kind", ["vcf", "bcf", "bgzf", "ms"])
def test_damage_gives_a_result_or_our_error(tmp_path, kind):
    path, options = write_vcf(tmp_path, random_records(3)[0][:20]), {}
    content = path.read_bytes()
    if kind == "bcf":
        content = as_bcf(path)
    elif kind == "bgzf":
        content = b"".join(bgzf_blocks(content, 500))
    elif kind == "ms":
        content = b"ms 3 2\n1\n" + b"\n//\nsegsites: 3\npositions: 0 0.5 1\n010\n1-1\n001\n" * 2
        options = {"length": 10}
    draw, read_well = random.Random(1), 0
    for _ in range(400):
        damaged = bytearray(content[: draw.choice([None, None, draw.randrange(1, len(content))])])
        for _ in range(draw.randint(1, 3)):
            damaged[draw.randrange(len(damaged))] = draw.choice(b"\0\x01\x7f\x81\xf3\xff\t\n09.|:,")
        path.write_bytes(damaged)
        with contextlib.suppress(InputError):
            everything(path, **options)
            read_well += 1
    assert read_well < 400


@pytest.mark.parametrize("piece_bytes", [1, 100])
def test_a_fault_between_pieces_names_its_line(tmp_path, monkeypatch, piece_bytes):
    monkeypatch.setattr(selection, "PIECE_BYTES", piece_bytes)
    for wrong, cause in [(GOOD[:1], "after position 2"), (["2" + GOOD[0][1:], GOOD[1]], "again")]:
        with pytest.raises(InputError, match=f"line {14 + len(wrong)}: .*{cause}"):
            everything(write_vcf(tmp_path, GOOD + wrong, declared=False))


@pytest.mark.parametrize("kind", ["tbi", "csi"])
def test_a_damaged_index_gives_a_result_or_our_error(tmp_path, kind):
    (path := tmp_path / "in.gz").write_bytes(b"".join(bgzf_blocks(TEXT)))
    bcftools("index", f"--{kind}", path)
    index = tmp_path / f"in.gz.{kind}"
    content, causes = gzip.decompress(index.read_bytes()), []
    for at in range(len(content)):
        index.write_bytes(content[:at] + b"\x7f" + content[at + 1 :])
        try:
            read(path, region="1:2-2")
        except InputError as error:
            causes.append(str(error).removeprefix(str(path)))
    assert causes
    assert all("the index" in cause for cause in causes)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems want UTF-8 names")
@pytest.mark.parametrize("name", ["caf\udce9.vcf", "~nobody-at-all.vcf"])
def test_odd_file_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_vcf(tmp_path, GOOD, name=name)
    assert read(name).shape == (2, 4)


def read_from_pipe():
    code = "from sweepcore.inputs import read; print(flush=True); print(read('-').shape)"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", code], **pipes)


def test_standard_input():
    blocks = bgzf_blocks(TEXT)
    assert read_from_pipe().communicate(b"".join(blocks))[0].strip() == b"(2, 4)"
    assert b"cut short" in read_from_pipe().communicate(b"".join(blocks[:-1]))[1]


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_an_interrupt_ends_the_wait_for_a_silent_pipe():
    with read_from_pipe() as process:
        process.stdout.readline()
        process.stdin.write(b"##fileformat=VCFv4.2\n" * 20_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.stderr.read()
