"""`stats` and `features` on files, through Python and the command line."""

import json
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import allel
import numpy as np
import polars as pl
import pytest

import sweepcore
from sweepcore.inputs import Chunk
from sweepcore.statistics.cursors import ByBases, BySnps, Listed
from sweepcore.statistics.jobs import compute
from sweepcore.statistics.names import SEVEN
from sweepcore.statistics.streaming import windowed
from tests.statistics.samples import related_calls, write_vcf

DATA = Path(__file__).parents[1] / "data"
MATRIX, _ = related_calls(4, haplotypes=20, sites=400)
POSITIONS = np.sort(np.random.default_rng(0).choice(np.arange(2500, 9800), 400, replace=False))


@pytest.fixture
def vcf(tmp_path):
    return write_vcf(
        tmp_path / "in.vcf", {"chr1": (MATRIX, POSITIONS), "chr2": (MATRIX, POSITIONS)}
    )


def table_of(result):
    return pl.read_csv(result.stdout_bytes, separator="\t", null_values="NA")


def test_the_grid_equals_the_answer_key(cli, tmp_path):
    cli("features", DATA / "hard_sweep.ms.gz", "--length", "1mb", "-o", tmp_path / "grid.npz")
    key = np.loadtxt(DATA / "hard_sweep.features.tsv", skiprows=1)
    np.testing.assert_array_equal(sweepcore.Grid().windows(500_000).reshape(-1, 2), key[:, 2:4])
    with np.load(tmp_path / "grid.npz") as stored:
        assert stored["features"].shape == (1, 7, 21, 21)
        assert (stored["statistics"].tolist(), stored["center"].tolist()) == ([*SEVEN], [500_001])
        np.testing.assert_allclose(stored["features"].reshape(7, -1).T, key[:, 4:], rtol=1e-9)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "cursor",
    [
        lambda _: ByBases(700, 300),
        lambda _: ByBases(50, 400),
        lambda _: ByBases(3000, 500, centered=True, earliest=-3000),
        lambda _: BySnps(40, 7),
        lambda _: BySnps(3, 200),
        lambda _: Listed(np.array([[10.0, 4000], [5, 20], [3000, 3010], [4990, 7000]])),
    ],
)
def test_chunks_do_not_change_any_window(seed, cursor):
    generator = np.random.default_rng(seed)
    matrix, _ = related_calls(seed, haplotypes=9, sites=4000, missing=0.1)
    whole = sweepcore.Haplotypes(matrix, np.sort(generator.integers(5000, size=4000)), length=5000)

    def results(edges):
        chunks = [Chunk("1", None, whole.slice(a, b), b == 5000) for a, b in pairwise(edges)]
        source = SimpleNamespace(batches=lambda: ([chunk] for chunk in chunks))
        jobs = [
            piece.job for batch in windowed(source, cursor, windows_at_once=50) for piece in batch
        ]
        return np.hstack(
            [np.concatenate([job.windows for job in jobs]), compute(jobs, SEVEN, threads=1)]
        )

    cuts = np.sort(generator.integers(5000, size=30))
    np.testing.assert_array_equal(results([0, *cuts, 5000]), results([0, 5000]))


def test_streaming_keeps_only_what_windows_need():
    matrix, _ = related_calls(1, haplotypes=9, sites=50_000)
    whole = sweepcore.Haplotypes(matrix, np.arange(50_000), length=50_000)
    chunks = (
        [Chunk("1", None, whole.slice(x, x + 500), x == 49_500)] for x in range(0, 50_000, 500)
    )
    batches = windowed(
        SimpleNamespace(batches=lambda: chunks), lambda _: ByBases(1000, 100), windows_at_once=9
    )
    assert max(piece.job.haplotypes.shape[0] for batch in batches for piece in batch) < 3000


def test_windows_start_at_multiples_of_the_step(cli, vcf):
    table = table_of(cli("stats", vcf, "--size", "2kb", "--step", "1KB", "--region", "2"))
    assert table.columns == ["chrom", "start", "end", *SEVEN]
    assert table["start"].to_list() == list(range(1000, 10_000, 1000))
    expected = sweepcore.window_stats(sweepcore.read(vcf, region="2"), table["start"], table["end"])
    assert table.drop("chrom").equals(expected)


def test_windows_of_snps_equal_scikit_allel(vcf):
    table = sweepcore.stats(vcf, snps=50, step=20, stats="snps,h12", region="chr1")
    segregating = allel.HaplotypeArray(MATRIX[MATRIX.any(axis=1) & ~MATRIX.all(axis=1)])
    np.testing.assert_allclose(table["h12"], allel.moving_garud_h(segregating, 50, step=20)[1])
    assert set(table["snps"]) == {50}


def test_windows_from_a_bed_file(cli, vcf, tmp_path):
    bed = tmp_path / "genes.bed"
    bed.write_text("2\t5000\t6000\n2\t0\t100\n1\t3000\t3500\n")
    table = table_of(cli("stats", vcf, "--windows", bed, "--stats", "bases,pi"))
    assert table.drop("pi").rows() == [
        ("chr1", 3000, 3500, 500),
        ("chr2", 0, 100, 0),
        ("chr2", 5000, 6000, 1000),
    ]
    assert table["pi"].is_null().to_list() == [False, True, False]
    bed.write_text("chr12\t0\t100\n")
    assert (
        "genes.bed: none of its contigs is in the input"
        in cli("stats", vcf, "--windows", bed, exit_code=1).stderr
    )


def test_populations_come_from_one_pass_in_genome_order(vcf):
    populations = {f"s{index}": "north" if index < 4 else "south" for index in range(10)}
    table = sweepcore.stats(vcf, size=1000, samples=populations)
    assert table.equals(table.sort("chrom", "start", "population"))
    alone = sweepcore.stats(vcf, size=1000, samples=["s0", "s1", "s2", "s3"])
    assert table.filter(population="north").drop("population").equals(alone)


@pytest.mark.parametrize("name", ["out.tsv", "out.CSV", "out.parquet"])
def test_tables_take_their_format_from_the_name(cli, vcf, tmp_path, name):
    output = tmp_path / name
    cli("stats", vcf, "--size", 10, "-o", output)
    if output.suffix == ".parquet":
        found, record = pl.read_parquet(output), pl.read_parquet_metadata(output)["sweepcore"]
    else:
        found = pl.read_csv(output, separator="\t" if "tsv" in name else ",", null_values="NA")
        record = Path(f"{output}.provenance.json").read_text()
        assert "NaN" not in output.read_text()
    assert found.equals(sweepcore.stats(vcf, size=10).fill_nan(None))
    assert json.loads(record)["sweepcore"] == sweepcore.__version__


def test_a_table_without_windows_keeps_its_header(cli, vcf):
    assert cli("stats", vcf, "--snps", 9999, "--stats", "pi").stdout == "chrom\tstart\tend\tpi\n"


def test_a_name_never_becomes_a_formula(cli, tmp_path):
    vcf = write_vcf(tmp_path / "in.vcf", {"@SUM": (MATRIX, POSITIONS)})
    assert cli("stats", vcf, "--size", "1mb").stdout.splitlines()[1].startswith("'@SUM\t")


def test_a_failed_run_leaves_the_old_table_and_the_input(cli, vcf, tmp_path):
    output = tmp_path / "out.tsv"
    output.write_text("earlier")
    vcf.write_text(vcf.read_text()[:-9])
    cli("stats", vcf, "--size", "1kb", "-o", output, exit_code=1)
    assert output.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.vcf", "out.tsv"]
    samples = tmp_path / "samples.tsv"
    samples.write_text("s1\ns2\n")
    vcf = write_vcf(vcf, {"1": (MATRIX, POSITIONS)})
    result = cli("stats", vcf, "--size", "1kb", "--samples", samples, "-o", samples, exit_code=1)
    assert "is also an input" in result.stderr


def test_centres_in_files_are_one_based(vcf):
    grid = sweepcore.Grid(length=4000, dimension=5, smallest=100)
    found = sweepcore.feature_grids(vcf, center=["2:6,001", "2:7001"], grid=grid)
    assert found.loci.row(0) == ("chr2", 4000, 8000, 6001)
    expected = sweepcore.features(sweepcore.read(vcf, region="chr2"), 6000, grid=grid)
    np.testing.assert_array_equal(found.values[0], expected)
    stepped = sweepcore.feature_grids(vcf, step=2000, grid=grid, region="chr2")
    assert stepped.loci["center"].to_list() == [2001, 4001, 6001, 8001, 10_001]
    np.testing.assert_array_equal(stepped.values[2], expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stats"], "one of --size, --snps and --windows"),
        (["stats", "--size", "1kb", "-o", "out.xlsx"], "must end in .tsv"),
        (["stats", "--size", "1kb", "--stats", "h21"], "no statistic named 'h21'"),
        (["features", "-o", "out.npz"], "--center CHROM:POS"),
        (["features", "--center", "1:5", "--step", "1kb", "-o", "out.npz"], "not both"),
    ],
)
def test_bad_commands_are_explained(cli, vcf, arguments, message, monkeypatch):
    monkeypatch.chdir(vcf.parent)
    assert message in cli(*arguments, vcf, exit_code=1).stderr


@pytest.mark.parametrize(
    "job",
    [
        lambda path: sweepcore.stats(path, size=1, length="200mb"),
        lambda path: sweepcore.theta_track(path, size=1, length="200mb"),
        lambda path: sweepcore.write_stats(path, size=1, length="2000mb"),
        lambda path: sweepcore.feature_grids(path, step=1, length="1mb"),
        lambda path: sweepcore.write_features(path, "out.npz", step=1, length="10mb"),
    ],
)
def test_absurd_numbers_of_windows_are_refused(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.ms").write_text("//\nsegsites: 1\npositions: 0.5\n0\n1\n")
    with pytest.raises(sweepcore.InputError, match="use a larger step"):
        job("in.ms")
    assert [path.name for path in tmp_path.iterdir()] == ["in.ms"]


@pytest.mark.parametrize(
    ("name", "step", "peak", "height", "median"),
    [("lct_ceu", 100, 136_605_000, 0.306, 0.078), ("gambiae_x", 400, 9_260_000, 0.102, 0.010)],
)
def test_h12_peaks_at_the_known_sweeps(public_data, name, step, peak, height, median):
    """The known values come without their step, which moves them a little."""
    table = sweepcore.stats(
        public_data / "real" / f"{name}.vcf.gz", snps=400, step=step, stats="h12"
    )
    _, start, end, highest = table.row(table["h12"].arg_max(), named=False)
    assert start - 10_000 < peak < end + 10_000
    assert (highest, table["h12"].median()) == pytest.approx((height, median), rel=0.1)


@pytest.mark.parametrize("command", ["stats", "theta"])
@pytest.mark.parametrize("region", [[], ["--region", "2"]])
def test_windows_on_contigs_that_the_input_lacks_are_left_out(cli, vcf, tmp_path, command, region):
    bed = tmp_path / "genes.bed"
    bed.write_text("chrY\t0\t100\n2\t5000\t6000\nchrM\t0\t100\n")
    result = cli(command, vcf, "--windows", bed, *region)
    assert table_of(result).select("chrom", "start").rows() == [("chr2", 5000)]
    assert "no records on 2 of its 3 contigs, such as 'chrY'" in result.stderr


@pytest.mark.parametrize("job", [sweepcore.stats, sweepcore.theta_track])
def test_a_window_that_only_touches_the_data_has_no_value(tmp_path, job):
    matrix = np.array([[0, 0, 0, 0], [0, 0, 1, 1], [0, 1, 1, 1]])
    vcf = write_vcf(tmp_path / "in.vcf", {"1": (matrix, np.array([995, 1200, 1900]))})
    assert job(vcf, size=1000)[:, 3].is_null().to_list() == [True, False]


@pytest.mark.parametrize("others", [[], ["2:6001"], ["1:6001"], ["6001"]])
@pytest.mark.parametrize("center", ["2:9000000", "2:100", "2:11500", "9000000"])
def test_a_centre_outside_its_contig_is_an_error(vcf, center, others):
    grid = sweepcore.Grid(length=2000, dimension=5, smallest=100)
    message = f"no record was read near the centre {int(center.removeprefix('2:')):,} on"
    with pytest.raises(sweepcore.InputError, match=message):
        sweepcore.feature_grids(vcf, center=[*others, center], grid=grid)
