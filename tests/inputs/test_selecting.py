import gzip
import json
import math

import click
import pytest
from click.testing import CliRunner

from sweepcore import InputError
from sweepcore.cli.input_options import input_options
from sweepcore.inputs import Region, open_source, parse_position, parse_region, read, read_bed
from sweepcore.inputs.sample_lists import choose_samples
from tests.inputs.writing import drained, everything, record, sites, write_vcf

KNOWN = ["a", "b", "c d", "e"]
LIST, TABLE = {None: ["a", "b"]}, {"x": ["a", "e"], "y": ["b"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b\na\n", LIST),
        ("\ufeffb \r\n\r\n# chosen\r\na\r\na", LIST),
        ('"sample"\n"a"\n"b"\n', LIST),
        ("a, b", LIST),
        ("f1 a\nf1 b\n", LIST),
        ("#FID\tIID\nf1\ta\nf1\tb\n", LIST),
        ("c d\n", {None: ["c d"]}),
        ("a\tx\nb\ty\ne\tx\n", TABLE),
        ("a   x\nb y\ne x\n", TABLE),
        ("Sample ID;Population\na;x\nb;y\ne;x\n;\n", TABLE),
        ("Our cohort\n\n\tsample\tpop\n\ta\tx\n\tb\ty\n\te\tx\n", TABLE),
        ("sex,pop,sample\nm,x,a\nf,y,b\nf,x,e\n", TABLE),
        ("sample\tpop\tsuper_pop\t\t\na\tx\tz\nb\ty\tz\ne\tx\tz\n", TABLE),
    ],
)
def test_sample_files(tmp_path, text, expected):
    (tmp_path / "list").write_bytes(text.encode())
    assert choose_samples(str(tmp_path / "list"), KNOWN) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\nB\n", "line 2: .* did you mean 'b'"),
        ("a x\nb\n", "line 2: 'b' has no population"),
        ("a CEU\nb ceu\n", "line 2: the population 'ceu' is nearly 'CEU'"),
    ],
)
def test_wrong_sample_files(tmp_path, text, cause):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=cause):
        choose_samples(tmp_path / "list", KNOWN)


def test_samples_from_python():
    assert choose_samples("b, a", KNOWN) == choose_samples(iter("ab"), KNOWN) == LIST
    assert choose_samples({"a": "x", "b": "y", "e": "x"}, KNOWN) == TABLE
    assert choose_samples(TABLE, KNOWN) == TABLE


@pytest.mark.parametrize(
    "content",
    [
        b"2\t1000\t2000\n1\t0\t5\n1\t0\t5\n",
        b"\xef\xbb\xbftrack name=x\r\n#note\r\n2 1e+03  2000 a,b\r\n\r\n1 0 5\r\n1 0 5",
        b'"chrom","start","end"\n"2",1000,2000\n"1",0,5\n"1",0,5\n',
        gzip.compress(b"2\t1000\t2000\n1\t0\t5\n1\t0\t5\n"),
    ],
)
def test_bed_rows_keep_their_order(tmp_path, content):
    (tmp_path / "a.bed").write_bytes(content)
    assert read_bed(tmp_path / "a.bed").rows() == [("2", 1000, 2000), ("1", 0, 5), ("1", 0, 5)]


@pytest.mark.parametrize(
    "line",
    ["1\t5", "1\t9\t5", "1\t-1\t5", "1\t1,000\t2,000", "1\t0.5\t2", "1\t0\t2.000", "1\t0\t2 500"],
)
def test_wrong_bed_rows(tmp_path, line):
    (tmp_path / "a.bed").write_text(f"1\t0\t5\n{line}\n")
    with pytest.raises(InputError, match=r"a\.bed: line 2: "):
        read_bed(tmp_path / "a.bed")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (3, Region("3")),
        (" chr2:1,001 - 2,000 ", Region("chr2", 1000, 2000)),
        ("2:5", Region("2", 4, math.inf)),
        ("2:0-1.5mb", Region("2", 0, 1_500_000)),
        ("a:b:1-5", Region("a:b", 0, 5)),
        ("{a:1}", Region("a:1")),
    ],
)
def test_regions(text, expected):
    assert parse_region(text) == parse_region(str(expected)) == expected


@pytest.mark.parametrize("text", ["2", "2:", ":5", "2:0", "2:1-5"])
def test_wrong_positions(text):
    with pytest.raises(InputError, match="is not a position"):
        parse_position(text)


@pytest.mark.parametrize("declared", [True, False])
def test_contig_names(tmp_path, declared):
    records = [record(at, "0|1", contig=name) for at, name in enumerate(["chr1", "HLA:01"], 1)]
    path = write_vcf(tmp_path, records, declared=declared)
    assert open_source(path).contig_name("1") == open_source(path, region="1").region.contig
    assert sites(read(path, region="1")) == {1: "01"}
    assert sites(read(path, region="HLA:01" if declared else "{HLA:01}")) == {2: "01"}
    with pytest.raises(InputError, match="region='chr1'"):
        read(path)


def test_several_files(tmp_path):
    first = write_vcf(tmp_path, [record(1, "0|1 0|0")], name="1.vcf")
    second = [record(1, "0|1 1|1", contig="2")]
    second = write_vcf(tmp_path, second, name="2.vcf", names=["s1", "s0"])
    found = everything([first, second])
    assert [sites(each) for each in found.values()] == [{1: "0100"}, {1: "1101"}]
    assert read([first, second], region="chr2") == found["2", None]
    summary = json.loads(json.dumps(drained([first, second], region="2").summary.to_dict()))
    assert (summary["records"], summary["populations"][0]["kept"]) == (1, 1)
    with pytest.raises(InputError, match="contig 1 is in both"):
        everything([first, write_vcf(tmp_path, [record(9, "0|1 0|0")])])
    with pytest.raises(InputError, match="has the sample 's1'"):
        open_source([first, write_vcf(tmp_path, [record(9, "0|1", contig="3")])])


def test_commands_get_only_the_options_that_were_given():
    @click.command()
    @input_options
    @click.option("--other")
    def command(**options):
        assert options == {"inputs": ("a", "-"), "length": 2000, "min_dp": 0, "other": None}

    arguments = ["a", "-", "--length", "2kb", "--min-dp", "0"]
    assert CliRunner().invoke(command, arguments, catch_exceptions=False).exit_code == 0


def test_a_mask_that_lacks_a_contig_is_named_with_the_options(tmp_path):
    path = write_vcf(tmp_path, [record(5, "0|1 0|0", contig=name) for name in "12"])
    (mask := tmp_path / "mask.bed").write_text("chr1\t0\t10\nchrom2\t0\t10\n")
    summary = drained(path, mask=mask, max_missing=0.5).summary.to_dict()
    assert summary["options"] == {"mask": str(mask), "max_missing": 0.5}
    assert summary["warnings"] == [
        f"{mask} lists no base of 1 contig with records, so nothing is accessible there: 2."
    ]
    assert not drained(path, mask=mask, region="1").summary.warnings
