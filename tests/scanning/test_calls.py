"""The search, the thresholds and the merging of calls, on scores whose answers are known."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import sweepcore
from sweepcore import InputError
from sweepcore.inputs.gff import read_genes
from sweepcore.learning.finder import Pyramid
from sweepcore.observation import Locus
from sweepcore.scanning.annotation import genes_near, maps_by_contig, on_contigs
from sweepcore.scanning.calls import Null, Rule, distinct_sweeps
from sweepcore.scanning.search import Search
from sweepcore.scenarios.map_files import read_map
from tests.learning.scenarios import SMALL

GENERATOR = np.random.default_rng(1)
NULL = Null(np.sort(GENERATOR.exponential(size=20_000)), bases=2e9)


def test_a_window_on_a_slope_climbs_to_the_peak_and_a_gap_has_no_site():
    haplotypes = sweepcore.Haplotypes([[0, 1]], [5], length=1000, accessible=[[0, 700]])
    search = Search(lambda locus: -abs(locus.centers - 253) / 5, cell=2, step=100, margin=100)
    sites = search.run(Locus(haplotypes, np.array([150.0, 250, 550, 850])))
    np.testing.assert_allclose(sites.position[:2], 253, atol=0.1)
    assert sites.height[2] < sites.height[1] - 20
    assert np.isnan(sites.position[3])


def test_a_cells_inputs_depend_on_neither_its_company_nor_the_strand():
    haplotypes = sweepcore.simulate(SMALL, seed=1).haplotypes
    pyramid, cells = Pyramid(500, 40_000, False), np.arange(30_250.0, 70_000, 500)
    together = pyramid.encode(Locus(haplotypes, cells))
    np.testing.assert_array_equal(pyramid.encode(Locus(haplotypes, cells[7:8]))[0], together[7])
    calls, positions = haplotypes.to_numpy()[::-1], 100_000 - haplotypes.positions[::-1]
    mirror = Locus(sweepcore.Haplotypes(calls, positions, length=100_000), 100_000 - cells)
    np.testing.assert_allclose(pyramid.encode(mirror), together, atol=1e-4)


@pytest.mark.parametrize("rate", [0.01, 0.5, 100])
def test_thresholds_give_their_rate_even_beyond_the_simulations(rate):
    # There are 1,000 neutral sites in 100 Mb, and a share exp(-t) of them exceed t.
    assert NULL.threshold(rate) == pytest.approx(np.log(1000 / rate), rel=0.07)
    assert NULL.rate(NULL.threshold(rate)) == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize(("offset", "contigs", "shift"), [(0, 1, 0), (6, 1, 6), (6, 100, 0)])
def test_a_genome_that_scores_high_throughout_is_not_called_throughout(offset, contigs, shift):
    scores = np.random.default_rng(2).exponential(size=500) + offset
    windows = pl.DataFrame({"chrom": np.arange(500) % contigs, "log_ratio": scores, "bases": 2e5})
    rule = Rule.of(windows, NULL, prior=0.05, rate=0.5)
    assert (rule.shift, rule.false_calls) == pytest.approx((shift, 0.5), abs=0.06)


def test_shoulders_merge_and_narrow_sweeps_stay_apart():
    rows = [
        # A strong sweep, its shoulder, a narrow sweep on that shoulder, and one beyond it.
        ("1", 5e6, 0.0, 4e6),
        ("1", 5.7e6, -9.0, 1e6),
        ("1", 4.3e6, -2.0, 1e5),
        ("1", 6.5e6, -5.0, 1e6),
        ("1", 5.5e6, -1.0, 2e6),
        ("2", 5.1e6, -9.0, 1e6),
    ]
    windows = pl.DataFrame(rows, ["chrom", "site", "height", "s_over_r_high"], orient="row")
    # The finder is sure that the fifth has a selected site of its own.
    windows = windows.with_columns(remoteness=pl.Series([1e4, 2e5, 1e5, 2e5, 1e4, 2e5]))
    sweeps = distinct_sweeps(windows.with_columns(group=0, called=True, distance=2e4), 10**6)
    assert sweeps["site"].to_list() == [5e6, 4.3e6, 6.5e6, 5.5e6, 5.1e6]


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2]])
def test_windows_on_one_peak_give_the_widest_of_their_intervals(order):
    windows = pl.DataFrame({"site": [5e6, 5e6, 9e6], "distance": [1e4, 3e4, 5e4]})[order]
    alike = {"group": 0, "called": True, "height": 0.0, "s_over_r_high": 1e6, "remoteness": 1e4}
    windows = windows.with_columns(chrom=pl.lit("1"), **alike)
    assert distinct_sweeps(windows, 10**6)["distance"].to_list() == [3e4, 5e4]
    assert distinct_sweeps(windows.with_columns(called=False), 10**6).is_empty()


GFF = """##gff-version 3
chr2\t.\tgene\t11\t20\t.\t+\t.\tID=g1;Name=A%2CB
chr2\t.\texon\t1\t99\t.\t+\t.\tID=e
chr2\t.\tncRNA_gene\t41\t50\t.\t-\t.\tID=g2
##FASTA
>chr2
ACGT
"""
GTF = """2\t.\tgene\t11\t20\t.\t+\t.\tgene_id "g1"; gene_name "A,B";\r
2\t.\tgene\t41\t50\t.\t-\t.\tgene_id "g2";\r
"""


@pytest.mark.parametrize("text", [GFF, "\ufeff" + GFF, GTF])
def test_genes_are_read_and_listed_nearest_first(text, tmp_path):
    (path := tmp_path / "genes").write_bytes(text.encode())
    genes = on_contigs(read_genes(path), ["2", "3"], path)
    assert genes.rows() == [("2", 10, 20, "A,B"), ("2", 40, 50, "g2")]
    assert [genes_near(genes, "2", 35, *ends) for ends in [(19, 41), (20, 40)]] == ["g2, A,B", None]
    with pytest.raises(InputError, match="shares no contig"):
        on_contigs(genes, ["X"], path)


def test_a_file_that_is_not_gff_is_refused_by_line(tmp_path):
    (path := tmp_path / "genes.bed").write_text("# genes\n2\t10\t20\tA\n")
    with pytest.raises(InputError, match=r"genes\.bed: line 2 is not GFF"):
        read_genes(path)


def test_a_map_matches_contigs_as_other_files_do(tmp_path):
    rows = [f"{name} . {at} {at}000\n" for name in ("chr2", "23", "MT") for at in (1, 2)]
    (path := tmp_path / "plink.map").write_text("".join(rows))
    genetic_map = SimpleNamespace(path=path, markers=read_map(path))
    assert list(maps_by_contig(genetic_map, ["2", "chrX", "chrM", "5"])) == ["2", "chrX", "chrM"]
    assert list(maps_by_contig(genetic_map, ["23", "X"])) == ["23"]


def test_the_threshold_stops_where_clear_sweeps_score():
    windows = pl.DataFrame({"chrom": "1", "log_ratio": [0.0, 7.0], "bases": 10**8})
    free, capped = (
        Rule.of(windows, replace(NULL, ceiling=ceiling), prior=0.05, rate=0.5) for ceiling in (9, 6)
    )
    assert (free.rate_met, free.false_calls) == (True, pytest.approx(1))
    assert (capped.rate_met, capped.threshold) == (False, 6)
    assert capped.false_calls == pytest.approx(2000 * np.exp(-6), rel=0.25)
    assert capped.apply(windows, 0.05)["called"].to_list() == [False, True]
