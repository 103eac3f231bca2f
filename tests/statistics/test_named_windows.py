"""Windows and loci that users name, on contigs that may be undeclared, short or barely covered."""

import re

import numpy as np
import polars as pl
import pytest

import sweepcore
from sweepcore.statistics import genome_stats
from tests.statistics.samples import related_calls, write_vcf

MATRIX, _ = related_calls(4, haplotypes=20, sites=400)
CONTIG = MATRIX, np.arange(0, 10_000, 25)
GRID = sweepcore.Grid(length=4000, dimension=5, smallest=100)
JOBS = [sweepcore.stats, sweepcore.theta_track]


@pytest.fixture
def bed(tmp_path):
    def bed(text):
        (path := tmp_path / "genes.bed").write_text(text)
        return path

    return bed


def undeclared(folder, first, *later):
    """The later contigs are in a file of their own, so nothing is known of them at the start."""
    paths = [
        write_vcf(folder / f"{index}.vcf", dict.fromkeys(names, CONTIG))
        for index, names in enumerate([[first], later])
    ]
    for path in paths:
        path.write_text(re.sub("##contig.*\n", "", path.read_text()))
    return paths


@pytest.mark.parametrize(
    ("first", "later", "typed"),
    [
        ("chr1", "scaffold_7", ["scaffold_7"]),
        ("scaffold_7", "chr2", ["chr2"]),
        ("scaffold_7", "chr2", ["2", "chr2"]),
        ("chr1", "MT", ["chrM"]),
    ],
)
def test_undeclared_contigs_are_matched_as_they_arrive(tmp_path, bed, caplog, first, later, typed):
    paths = undeclared(tmp_path, first, later)
    windows = bed("".join(f"{name}\t1000\t2000\n" for name in [*typed, first]))
    expected = [first, *[later] * len(typed)]
    for job in JOBS:
        assert job(paths, windows=windows)["chrom"].to_list() == expected
    assert "left out" not in caplog.text
    centers = [f"{name}:5000" for name in [first, *typed]]
    for skip in (0, 1):
        found = sweepcore.feature_grids(paths, center=centers[skip:], grid=GRID)
        assert found.loci["chrom"].to_list() == expected[skip:]


def test_a_name_that_fits_two_undeclared_contigs_is_refused(tmp_path, bed):
    paths = undeclared(tmp_path, "1", "chr2", "2")
    assert sweepcore.stats(paths, windows=bed("chr2 0 900"))["chrom"].to_list() == ["chr2"]
    with pytest.raises(sweepcore.InputError, match="could be chr2 or 2"):
        sweepcore.stats(paths, windows=bed("2 0 900"))


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("header", ["", "##contig=<ID=1>\n##contig=<ID=9>\n"])
def test_bed_contigs_without_records_are_reported(tmp_path, bed, caplog, job, header):
    path = write_vcf(tmp_path / "in.vcf", {"1": CONTIG})
    path.write_text(re.sub("##contig.*\n", header, path.read_text()))
    assert len(job(path, windows=bed("9 0 900\n1 0 900"))) == 1
    assert "no records on 1 of its 2 contigs, such as '9'" in caplog.text
    with pytest.raises(sweepcore.InputError, match="no records on any of its contigs"):
        job(path, windows=bed("9 0 900"))
    assert job(path, windows=bed("")).is_empty()


def test_bed_contigs_outside_the_region_are_not_missed(tmp_path, bed, caplog):
    paths = undeclared(tmp_path, "1", "2")
    assert sweepcore.stats(paths, windows=bed("2 0 900"), region="1").is_empty()
    assert "left out" not in caplog.text


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("samples", [None, {f"s{index}": "ab"[index % 2] for index in range(10)}])
def test_names_follow_their_windows(tmp_path, bed, monkeypatch, job, samples):
    monkeypatch.setattr(genome_stats, "_WINDOWS_AT_ONCE", 2)
    path = write_vcf(tmp_path / "in.vcf", {"2": CONTIG, "1": CONTIG})
    rows = ["1 5000 6000 e", "2 700 900 b", "chr2 700 900 c", "1 0 50", "2 700 900 d", "2 0 9000 a"]
    table = job(path, windows=bed("\n".join(rows)), samples=samples)
    assert table.columns[-1] == "name"
    for part in table.partition_by("population") if samples else [table]:
        assert part["name"].to_list() == ["a", "b", "c", "d", None, "e"]
        assert part["start"].to_list() == [0, 700, 700, 700, 0, 5000]
    nameless = bed("\n".join(row.rstrip(" abcde") for row in rows))
    assert job(path, windows=nameless, samples=samples).equals(table.drop("name"))


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("1\t0\t5\tmy gene, long\t0\t+", "my gene, long"),
        ("1 0 5 a,b 0", "a,b"),
        ('"1",0,5,"a, b",7', "a, b"),
        ("1;0;5;my gene", "my gene"),
        ("1\t0\t5\t\t0\t+", None),
        ("1,0,5", None),
    ],
)
def test_the_fourth_column_is_read_whole(bed, line, name):
    assert sweepcore.read_bed(bed(f"{line}\n1\t0\t5\tx"), names=True)["name"][0] == name


def test_contigs_too_short_for_a_locus_are_reported(cli, tmp_path):
    path = write_vcf(tmp_path / "in.vcf", {"1": CONTIG, "2": (MATRIX, np.arange(400))})
    command = ["features", path, "--step", "1kb", "-o", output := tmp_path / "out.npz"]
    assert "give a smaller --size" in cli(*command, exit_code=1).stderr
    assert not output.exists()
    assert "1 of 2 contigs got no locus" in cli(*command, "--size", "4kb").stderr
    assert "no locus" not in cli(*command, "--size", "4kb", "--region", "1").stderr


def test_mostly_inaccessible_windows_get_one_warning(tmp_path, bed, caplog, monkeypatch):
    monkeypatch.setattr(genome_stats, "_WINDOWS_AT_ONCE", 2)
    path = write_vcf(tmp_path / "in.vcf", {"1": CONTIG})
    caplog.set_level("WARNING", "sweepcore")
    # Windows with 20%, 50%, none and 49.9% of their bases.
    options = {"exclude_bed": bed("1 1200 2000\n1 3500 5000\n1 7499 8000")}
    sweepcore.stats(path, size=1000, stats="h12,bases", **options)
    sweepcore.stats(path, size=1000, stats="pi", **options)
    sweepcore.stats(path, snps=5, **options)
    assert not caplog.messages
    table = sweepcore.stats(path, size=1000, **options)
    sweepcore.stats(path, size=1000, stats="g12", calls="unphased", **options)
    sweepcore.window_stats(sweepcore.read(path, **options), table["start"], table["end"])
    assert [text[:29] for text in caplog.messages] == ["In 2 of 10 windows under half"] * 3


def test_grids_come_with_their_accessible_bases(tmp_path, bed):
    path = write_vcf(tmp_path / "in.vcf", {"1": CONTIG})
    options = {"step": 2000, "grid": GRID, "exclude_bed": bed("1 3500 5000")}
    found = sweepcore.feature_grids(path, **options)
    asked = sweepcore.feature_grids(path, stats="bases", **options)
    np.testing.assert_array_equal(found.bases, asked.values[:, 0])
    assert found.bases[found.loci.select(pl.arg_where(pl.col("center") == 4001)).item(), 0, 2] == 0
    sweepcore.write_features(path, tmp_path / "out.npz", **options)
    with np.load(tmp_path / "out.npz") as stored:
        np.testing.assert_array_equal(stored["bases"], found.bases)
        np.testing.assert_array_equal(stored["features"], found.values)
