"""The parsers that are written in Python: any text gives a sound result or our error."""

import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepcore import InputError
from sweepcore.inputs import parse_position, parse_region, read_bed, text
from sweepcore.inputs.gff import read_genes
from sweepcore.inputs.sample_lists import choose_samples
from sweepcore.scenarios.map_files import read_map
from sweepcore.sizes import MAX_BASES, parse_size

ODD = ["", " ", "\t", "\n", "\r", "\0", '"', ",", ";", "#", "=", "%ff", "\x1f", "\u2028", "\ufeff"]
NUMBERS = ["0", "7", "-1", "0.5", "1e3", "1e400", "nan", "inf", "9" * 30, "٣", "1,000"]
SCRAPS = st.sampled_from(ODD + NUMBERS) | st.text(max_size=3)
GFF = "##gff-version 3\n2\t.\tgene\t11\t20\t.\t+\t.\tID=g;Name=A\n"
GTF = (
    '2\t.\texon\t11\t20\t.\t+\t.\tgene_id "a;b"; transcript_id "t";\n'
    '2\t.\texon\t41\t50\t.\t+\t.\tgene_id "a;b"; transcript_id "t";\n'
)
MAPS = ["# note\n#chr pos rate cM\n2 100 1 0\n2 900 1 0.001\n", "2 a 0 100\n2 b 0.001 900\n"]


@st.composite
def damaged(draw, *samples):
    content = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.sampled_from([0, 1, 3, 99]))
        content = content[:start] + draw(SCRAPS) + content[end:]
    return content


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("side") / "file"

    def save(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@given(damaged("track a\n1\t0\t5\n2\t7\t9\tname\n", 'chrom,start,end\n"1",0,5\n') | st.binary())
def test_any_bed(save, content):
    with contextlib.suppress(InputError):
        assert all(0 <= start <= end for _, start, end in read_bed(save(content)).rows())


@given(damaged(GFF, GTF) | st.binary())
def test_any_gff(save, content):
    with contextlib.suppress(InputError):
        rows = read_genes(save(content)).rows()
        assert rows
        assert all(0 <= start <= end and name is not None for _, start, end, name in rows)


@given(damaged(*MAPS) | st.binary())
def test_any_map(save, content):
    with contextlib.suppress(InputError):
        for bases, morgans in read_map(save(content)).values():
            assert (np.diff(bases) > 0).all()
            assert (np.diff(morgans) >= 0).all()


@given(damaged("a\nb\n", "sample,pop\na,x\nb,y\n", "f a\nf b\n") | st.binary(), st.booleans())
def test_any_list_of_samples(save, content, typed):
    choice = content if typed and isinstance(content, str) else save(content)
    with contextlib.suppress(InputError):
        for members in choose_samples(choice, ["a", "b"]).values():
            assert members in (["a"], ["b"], ["a", "b"])


@given(damaged("chr2:1,001-2kb", "{a:1}:5", "1.5e3mb") | st.text(st.characters()))
def test_any_region_position_or_size(typed):
    with contextlib.suppress(InputError):
        region = parse_region(typed, ["a:1"])
        assert 0 <= region.start < region.end
    with contextlib.suppress(InputError):
        assert 0 <= parse_position(typed)[1] < MAX_BASES
    with contextlib.suppress(InputError):
        assert 1 <= parse_size(typed) <= MAX_BASES


@pytest.mark.parametrize("size", ["1." + "0" * 30 + "1", "1" * 5000])
def test_long_numbers_are_not_rounded_into_sizes(size):
    with pytest.raises(InputError):
        parse_size(size)


@pytest.mark.parametrize(
    ("content", "gene"),
    [
        (GTF, ("2", 10, 50, "a;b")),
        (GFF.replace("gene", "SO:0000704"), ("2", 10, 20, "A")),
        (GFF.replace("2\t", "a%3Bb\t"), ("a;b", 10, 20, "A")),
        (GFF.replace("=A", "=A\u2028B") + ">2\nACGT\n", ("2", 10, 20, "A\u2028B")),
        (GFF.replace("20", "1e+05").replace("gene", '"gene"'), ("2", 10, 100_000, "A")),
        (GTF + GFF, ("2", 10, 20, "A")),
    ],
)
@pytest.mark.parametrize("block", [1, 1000])
def test_genes(save, monkeypatch, content, gene, block):
    monkeypatch.setattr(text, "_BLOCK", block)
    assert read_genes(save(gzip.compress(content.encode()))).rows() == [gene]


def test_lines_are_counted_across_blocks(save, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK", 9)
    with pytest.raises(InputError, match="line 41: "):
        read_bed(save("1\t0\t5\r\n\r\n" * 20 + "1\t5\n"))
