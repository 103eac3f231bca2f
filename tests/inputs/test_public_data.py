"""Third-party files, against what other tools read from them."""

import gzip
import re

import allel
import numpy as np
import pytest
import tskit

from sweepcore import InputError
from sweepcore.inputs import read
from tests.inputs.writing import bcftools, drained, everything


def biallelic(calls):
    """Which rows have two alleles and few missing calls."""
    alleles = sum((calls == allele).any(axis=1) for allele in range(calls.max() + 1))
    return (alleles == 2) & ((calls < 0).mean(axis=1) <= 0.15)


def same_sites(haplotypes, calls, positions):
    kept = biallelic(calls)
    calls, found = calls[kept], haplotypes.to_numpy()
    is_higher = np.where(calls < 0, -1, calls == calls.max(axis=1, keepdims=True))
    flipped = np.where(found < 0, -1, 1 - found)
    assert np.array_equal(haplotypes.positions, positions[kept])
    assert ((found == is_higher).all(axis=1) | (flipped == is_higher).all(axis=1)).all()


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("real/lct_ceu", "phased"),
        ("real/lct_eur_unphased", "unphased"),
        ("real/gambiae_x", "phased"),
        ("real/dgrp_3r_start", "inbred"),
        ("vcf/pixy/ag1000_pixy_invariant_test", "unphased"),
        ("vcf/pixy/haploid_test", "phased"),
        ("vcf/pixy/mixed_ploidy_test", "phased"),
    ],
)
@pytest.mark.filterwarnings("ignore:'DP' FORMAT header not found")
def test_vcfs_equal_scikit_allel(public_data, name, calls):
    path = public_data / f"{name}.vcf.gz"
    fields = allel.read_vcf(str(path), fields=["CHROM", "POS", "calldata/GT", "calldata/DP"])
    genotypes = fields["calldata/GT"]
    genotypes[(fields["calldata/DP"] == 0) & (genotypes == 0).all(axis=2)] = -1
    assert drained(path).calls == calls
    for (contig, _), haplotypes in everything(path).items():
        rows = fields["variants/CHROM"] == contig
        copies = genotypes[rows, :, : haplotypes.ploidy[0]].reshape(rows.sum(), -1)
        same_sites(haplotypes, copies, fields["variants/POS"][rows] - 1)


@pytest.mark.parametrize("name", ["multi-contig.bcf", "test.snpeff.bcf"])
def test_bcfs_equal_the_text_from_bcftools(public_data, tmp_path, name):
    path = public_data / "vcf" / "cyvcf2" / name
    bcftools("view", "-o", tmp_path / "text.vcf", path)
    expected = everything(tmp_path / "text.vcf", max_missing=1)
    assert everything(path, max_missing=1) == expected
    for (contig, _), haplotypes in expected.items():
        assert read(path, region=contig, max_missing=1, calls="unphased") == haplotypes


@pytest.mark.parametrize("name", ["haploid_test", "mixed_ploidy_test"])
def test_pixys_files_list_all_sites(public_data, name):
    totals = drained(public_data / "vcf" / "pixy" / f"{name}.vcf.gz").summary.totals
    assert totals["all_sites_contigs"] == totals["contigs"] == 2


def test_scikit_allels_samples(public_data):
    folder = public_data / "vcf" / "scikit-allel"
    assert read(folder / "empty.vcf").shape == (0, 6)
    assert everything(folder / "sample.vcf") == everything(folder / "sample.vcf.gz")
    assert read(folder / "sample.utf8.vcf", region="19") == read(folder / "sample.vcf", region="19")
    with pytest.raises(InputError, match=r"line 27: .* bcftools sort"):
        everything(folder / "unsorted.vcf")


def test_the_conformance_set(public_data):
    folder = public_data / "vcf" / "hts-specs-4.3"
    for path in (folder / "passed").iterdir():
        drained(path)
    ours = r"chrom_|pos_|contiguous|unsorted|sample_(00[0-3]|011)|format_00[026]|header|empty"
    for path in (folder / "failed").iterdir():
        try:
            drained(path)
        except InputError:
            continue
        assert not re.match(f"failed_(body_)?({ours})", path.name)


@pytest.mark.parametrize(
    ("name", "peak", "median", "start", "end"),
    [
        ("lct_ceu", 0.306, 0.078, 136_500_000, 136_700_000),
        ("gambiae_x", 0.102, 0.010, 9_200_000, 9_280_000),
    ],
)
def test_h12_peaks_at_the_known_sweep(public_data, name, peak, median, start, end):
    found = read(public_data / "real" / f"{name}.vcf.gz")
    h12 = allel.moving_garud_h(found.to_numpy(), 400, step=100)[1]
    assert start < found.positions[100 * h12.argmax() + 200] < end
    assert (h12.max(), np.median(h12)) == pytest.approx((peak, median), rel=0.15)


@pytest.mark.parametrize("region", ["X", "X:11290001-11305000", "X:11302001-11303000"])
def test_a_run_without_records_among_singletons_is_a_gap(public_data, region):
    starts, ends = read(public_data / "real" / "gambiae_x.vcf.gz", region=region).accessible.T
    assert not ((starts < 11_305_345) & (ends > 11_300_127)).any()


def test_the_males_of_gambiae_are_reported(public_data):
    females = (public_data / "real" / "gambiae_x.females.txt").read_text().split()
    source = drained(public_data / "real" / "gambiae_x.vcf.gz")
    assert set(source.summary.seemingly_haploid["X"]) == set(source.samples[None].names) - {
        *females
    }


def test_ms_files_equal_their_text(public_data):
    for path in (public_data / "ms").iterdir():
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        replicates = re.split(r"^//", content.decode(), flags=re.MULTILINE)[1:]
        for found, text in zip(everything(path, length=1).values(), replicates, strict=True):
            positions, *rows = text.partition("positions:")[2].split("\n")
            matrix = [["-01".index(call) - 1 for call in row] for row in rows if row]
            assert found.positions == pytest.approx([*map(float, positions.split())])
            assert not matrix or found.to_numpy().T.tolist() == matrix


def test_tree_sequences_equal_tskit(public_data):
    for path in (public_data / "trees").iterdir():
        trees = tskit.load(path)
        same_sites(read(path), trees.genotype_matrix(), trees.sites_position)
