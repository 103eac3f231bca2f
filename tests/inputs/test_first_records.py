"""What is decided from the first records, however few or empty those are."""

import numpy as np
import pytest

from sweepcore.inputs import read, selection
from tests.inputs.writing import bcftools, drained, everything, record, write_vcf


def variants(positions, contig="1"):
    return [record(at, "0|1", contig=contig) for at in positions]


def invariants(positions, contig="1", alleles="A>.", **options):
    return [record(at, "0|0", alleles, contig=contig, **options) for at in positions]


def accessible(folder, records, contig, start=0, end=10**6):
    """That of a region, which must be the same in the whole file and with an index."""
    plain, packed = write_vcf(folder, records), folder / "packed"
    bcftools("view", "-Oz", "-o", packed, plain)
    bcftools("index", "-f", packed)
    whole = everything(plain)[contig, None].slice(start, end).accessible.tolist()
    for path in (plain, packed):
        assert read(path, region=f"{contig}:{start + 1}-{end}").accessible.tolist() == whole
    return whole


TRIMMED = {
    "deletion": invariants([1500], "2", "AT>."),
    "structural variant": invariants([1500], "2", info="END=1600"),
    "beside a SNP": invariants([1999], "2"),
    "split line": invariants([2000], "2"),
    "two adjacent": invariants([1998, 1999], "2"),
}


@pytest.mark.parametrize("name", TRIMMED)
@pytest.mark.parametrize("earlier", [0, 7000])
def test_a_record_that_lost_its_alt_makes_no_all_sites_contig(tmp_path, name, earlier):
    records = variants(range(100, 100 * earlier, 100)) + variants([500, 1000], "2")
    records += TRIMMED[name] + variants(range(2000, 6000, 500), "2")
    assert accessible(tmp_path, records, "2") == [[499, 5500]]
    assert accessible(tmp_path, records, "2", 1200, 2100) == [[1200, 2100]]


@pytest.mark.parametrize("sites", [200, 3000])
def test_a_short_contig_or_region_of_an_all_sites_file_is_all_sites(tmp_path, sites):
    records = invariants(range(1, sites)) + variants([5000, 5010]) + variants([10, 90], "2")
    assert accessible(tmp_path, records, "2") == [[9, 10], [89, 90]]
    assert accessible(tmp_path, records, "1", 4000, 6000) == [[4999, 5000], [5009, 5010]]


def test_a_contig_may_plainly_differ_from_the_start_of_its_file(tmp_path):
    dense, sparse = [*range(1, 1500), *range(1510, 3000)], range(100, 200_000, 100)
    records = variants(sparse) + invariants(dense, "2")
    assert accessible(tmp_path, records, "2", 1497, 1511) == [[1497, 1499], [1509, 1511]]
    records = invariants(dense) + variants(sparse, "2")
    assert accessible(tmp_path, records, "2", 950, 1250) == [[950, 1250]]


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [("iv-i", [[0, 2], [3, 4]]), ("viv--v", [[0, 3], [5, 6]]), ("iii--i", [[0, 3], [5, 6]])],
)
def test_a_tiny_file_can_list_all_sites(tmp_path, kinds, expected):
    make = {"i": invariants, "v": variants, "-": lambda _: []}
    records = [line for at, kind in enumerate(kinds, 1) for line in make[kind]([at])]
    assert read(write_vcf(tmp_path, records)).accessible.tolist() == expected


@pytest.mark.parametrize(
    ("lead", "length", "samples", "snp", "calls"),
    [
        ({"filter": "low"}, 1_500_000, 2, "0|1 0|0", "phased"),
        ({}, 1_500_000, 4, "0/0 1/1", "inbred"),
        ({}, 1_500_000, 2, "0|1 0|0", "phased"),
    ],
)
def test_a_long_leading_run_without_calls_decides_nothing(
    tmp_path, lead, length, samples, snp, calls
):
    blank = record("%d", ["./."] * samples, "N>.", **lead)
    lines = [
        record(length + at, snp.split() * (samples // 2))
        if at % 10 == 0
        else record(length + at, ["0/0"] * samples, "A>.")
        for at in [*range(1, 1001), *range(1101, 2001)]
    ]
    path = write_vcf(
        tmp_path,
        [blank % 1, "".join(map(blank.__mod__, range(2, length + 1))), *lines],
        declared=False,
    )
    source = drained(path)
    counts = source.summary.populations[None]
    assert (source.calls, source.summary.totals["records"]) == (calls, length + 1900)
    assert counts["filtered" if lead else "too_many_missing"] == length
    assert (counts["kept"], counts["accessible_bases"]) == (190, 1900)


@pytest.mark.parametrize("piece_bytes", [500, 2**18])
def test_folded_records_count_as_the_others_do(tmp_path, monkeypatch, piece_bytes):
    draw, records, at = np.random.default_rng(1), [], 1
    kinds = [record("%d", "./.", "N>."), record("%d", "0|0", "A>.", filter="low")]
    kinds += [record("%d", ".", "C>."), record("%d", "0|1")]
    for run, length in enumerate([70_000, 140_000, *draw.integers(1, 6, 400)]):
        records += map(kinds[draw.integers(4) if run > 1 else run].__mod__, range(at, at + length))
        at += length + draw.integers(-1, 2)
    (tmp_path / "bed").write_text("1\t100000\t100500\n1\t210100\t210200\n")
    options = {"exclude_bed": tmp_path / "bed", "calls": "phased"}
    monkeypatch.setattr(selection, "PIECE_BYTES", piece_bytes)
    path = write_vcf(tmp_path, records)
    # Too few blank records are in this region to be folded.
    assert read(path, **options).slice(205_000, at) == read(path, region="1:205001-", **options)
    summary = drained(path, **options).summary
    assert summary.totals["records"] == len(records)
    assert summary.populations[None]["masked"] == len(
        {int(line.split()[1]) for line in records}
        & {*range(100_001, 100_501), *range(210_101, 210_201)}
    )
