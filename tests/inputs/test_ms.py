import numpy as np
import pytest

from sweepcore import InputError
from sweepcore.inputs import read, selection
from tests.inputs.writing import drained, everything, sites

REPLICATE = "\n//\nsegsites: 3\npositions: 0.25 0.25 1.0 \n010\n110\n000\n001\n"


def write(folder, text, name="out.ms"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("haplotypes", [1, 7, 64, 65, 205])
def test_random_replicates(tmp_path, monkeypatch, haplotypes):
    draw, text, expected = np.random.default_rng(1), f"ms {haplotypes} 5 -t 1\n1 2 3\n", []
    for count in (0, 1, 4200, 0, 64):
        matrix, positions = draw.integers(2, size=(count, haplotypes)), np.sort(draw.random(count))
        text += f"\n//\n(1:0.1,2:0.1);\nsegsites: {count}\n"
        if count:
            text += f"positions: {' '.join(map(str, positions))}\n"
            text += "".join("".join(map(str, row)) + "\n" for row in matrix.T)
        expected.append((matrix, positions * 1000))
    for size, threads in [(2**18, 1), (61, 1), (5000, 3)]:
        monkeypatch.setattr(selection, "PIECE_BYTES", size)
        found = everything(write(tmp_path, text), length="1kb", threads=threads)
        assert [contig for contig, _ in found] == list("12345")
        for replicate, (matrix, positions) in zip(found.values(), expected, strict=True):
            assert np.array_equal(replicate.to_numpy(), matrix)
            assert np.array_equal(replicate.positions, positions)
            assert replicate.span == (0, 1000)


def test_shared_and_final_positions(tmp_path):
    found = read(write(tmp_path, REPLICATE), length=100)
    assert found.positions.tolist() == [25, 25, np.nextafter(100, 0)]
    assert found.polarised.all()


@pytest.mark.parametrize("command", ["ms 4 1 -t 1 -r 2.5 800", "/bin/discoal 4 1 800 -t 1 -r 9"])
def test_the_command_can_give_the_length(tmp_path, command):
    path = write(tmp_path, f"{command}\n1{REPLICATE}")
    assert (read(path).span, read(path, length=50).span) == ((0, 800), (0, 50))


def test_selecting(tmp_path):
    path = write(tmp_path, REPLICATE + REPLICATE.replace("0.25 0.25", "0.1 0.2"))
    assert sites(read(path, length=100, region="2:15-90", samples="2,3")) == {21: "10"}
    assert read(path, length=100, region=1, calls="unphased").ploidy.tolist() == [2, 2]
    both = everything([path, write(tmp_path, REPLICATE, "more.ms")], length=100)
    assert [contig for contig, _ in both] == ["1", "2", "3"]
    with pytest.raises(InputError, match="no contig '3'"):
        read(path, length=100, region=3)


def test_missing_calls(tmp_path):
    path = write(tmp_path, "//\nsegsites: 3\npositions: 0.1 0.3 0.9\n0-0\n1-1\n-10\n001\n")
    found = read(path, length=100, max_missing=0.25)
    assert sites(found) == {11: "01.0", 91: "0101"}
    assert found.accessible.tolist() == [[0, 20], [60, 100]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (REPLICATE[:-2], "line 8: a haplotype has 2 alleles"),
        (REPLICATE + REPLICATE[:-4], "line 15: the replicate has 3 haplotypes, not 4"),
        ("ms 4 1 -t 1" + REPLICATE[:-4], "line 7: the replicate has 3 haplotypes, not 4"),
        (REPLICATE + "//\n", "line 9: this replicate has no segsites line"),
        (REPLICATE + REPLICATE.replace("//", "/ /"), "no // before it"),
        (REPLICATE + "//\nsegsites: 0" + REPLICATE.replace("//", ""), "no // before it"),
        (REPLICATE.replace("110", "120"), "line 6: alleles must be 0, 1"),
        (REPLICATE.replace("1.0", "100"), "line 4: positions must be fractions"),
        (REPLICATE.replace("1.0", "0.1"), "line 4: positions must be sorted"),
        (REPLICATE.replace("1.0", ""), "line 4: 2 positions"),
    ],
)
def test_errors(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        everything(write(tmp_path, text), length=100)


def test_the_length_is_needed_and_too_few_replicates_are_noted(tmp_path):
    path = write(tmp_path, "ms 4 2 -t 1" + REPLICATE)
    with pytest.raises(InputError, match="--length"):
        read(path)
    assert "asks for 2 replicates, but it has 1" in str(drained(path, length=9).summary)
