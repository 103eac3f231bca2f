import msprime
import numpy as np
import pytest

from sweepcore import InputError
from sweepcore.inputs import open_source, read, selection
from tests.inputs.writing import diploid_records, drained, everything, record, sites, write_vcf

COMMON = "0|1 0|1 1|1"


def at_positions(folder, positions, calls=COMMON):
    return write_vcf(folder, [record(position + 1, calls) for position in positions])


def bed(folder, text):
    (folder / "bases.bed").write_text(text)
    return folder / "bases.bed"


def test_a_long_run_without_records_is_a_gap(tmp_path):
    path = at_positions(tmp_path, [*range(500, 10_000, 100), *range(60_000, 70_000, 100)])
    assert read(path).span == (500, 69_901)
    assert read(path).accessible.tolist() == [[500, 9901], [60_000, 69_901]]
    assert read(path, region="1:651-30000").accessible.tolist() == [[650, 9901]]
    assert read(path, region="1:20001-30000").accessible.size == 0
    assert "less 1 gap without records (50,099 bases)" in str(drained(path).summary)


def test_a_run_of_filtered_records_is_a_gap(tmp_path):
    failing = range(10_000, 60_000)
    records = [
        record(at + 1, COMMON, filter="low" if at in failing else ".")
        for at in range(0, 70_000, 100)
    ]
    assert read(write_vcf(tmp_path, records)).accessible.tolist() == [[0, 9901], [60_000, 69_901]]


@pytest.mark.parametrize("spacing", [30, 1000, 200_000])
def test_chance_makes_no_gap(tmp_path, spacing):
    positions = np.random.default_rng(1).geometric(1 / spacing, 20_000).cumsum()
    assert len(read(at_positions(tmp_path, positions)).accessible) == 1


@pytest.mark.parametrize(("size", "strength", "length"), [(1e4, 0.5, 1e6), (1e6, 0.5, 1e5)])
@pytest.mark.parametrize("seed", [2, 4, 5])
def test_the_desert_of_a_strong_sweep_is_no_gap(tmp_path, size, strength, length, seed):
    sweep = msprime.SweepGenicSelection(
        position=length / 2,
        start_frequency=0.5 / size,
        end_frequency=1 - 0.5 / size,
        s=strength,
        dt=0.01 / size,
    )
    options = {"population_size": size, "sequence_length": length, "random_seed": seed}
    model = [sweep, "smc_prime"]
    trees = msprime.sim_ancestry(10, recombination_rate=1e-8, model=model, **options)
    trees = msprime.sim_mutations(trees, 1e-8, model="binary", random_seed=seed)
    positions = trees.sites_position.astype(int)
    found = read(write_vcf(tmp_path, diploid_records(trees.genotype_matrix(), positions)))
    assert np.diff(positions).max() > 20 * np.median(np.diff(positions))
    assert len(found.accessible) == 1


@pytest.mark.parametrize(("carriers", "is_gap"), [(1, False), (7, False), (8, True), (30, True)])
@pytest.mark.parametrize("rare", [0, 1])
@pytest.mark.parametrize("ancestral", ["AA=A", "AA=G"])
def test_singletons_show_a_gap_if_many_haplotypes_have_them(
    tmp_path, monkeypatch, carriers, is_gap, rare, ancestral
):
    positions = [*range(0, 3000, 15), *range(8000, 11_000, 15)]
    matrix = np.full((400, 140), 1 - rare)
    matrix[range(400), 139 - 4 * (np.arange(400) % carriers)] = rare
    matrix[::3, :2] = -1
    path = write_vcf(tmp_path, diploid_records(matrix, positions, info=ancestral))
    expected = [[0, 2986], [8000, 10_986]] if is_gap else [[0, 10_986]]
    assert read(path, calls="phased").accessible.tolist() == expected
    monkeypatch.setattr(selection, "PIECE_BYTES", 3000)
    part = read(path, calls="phased", region="1:2001-9000", threads=2)
    assert part.accessible.tolist() == np.clip(expected, 2000, 9000).tolist()


def test_dropping_sites_leaves_diversity_per_base_unbiased(tmp_path):
    draw = np.random.default_rng(1)
    positions = draw.geometric(1 / 50, 30_000).cumsum()
    matrix = (draw.random((positions.size, 10)) < draw.random((positions.size, 1))).astype(np.int8)

    def per_base(matrix):
        found = read(write_vcf(tmp_path, diploid_records(matrix, positions)))
        frequency = found.to_numpy().mean(axis=1)
        sums = np.array([frequency.size, (frequency * (1 - frequency)).sum()])
        return sums / np.diff(found.accessible).sum()

    complete = per_base(matrix)
    matrix[draw.random(positions.size) < 0.3, :4] = -1
    assert per_base(matrix) == pytest.approx(complete, rel=0.015)


def test_invariant_sites_and_blocks_give_the_accessible_bases(tmp_path):
    records = [
        record(1, "0/0 0/0", "A>."),
        record(2, "0/1 0/0"),
        record(3, "./. 0/0", "A>."),
        record(4, "0/0 0/0", "A><NON_REF>", info="END=10"),
        record(20, "0/0 0/0", "A>."),
        record(21, "0/1 0/0", filter="low"),
        record(22, "0/1 2/2", "A>G,T"),
    ]
    path = write_vcf(tmp_path, records)
    assert read(path).accessible.tolist() == [[0, 2], [3, 10], [19, 20]]
    assert read(path, region="1:6-8").accessible.tolist() == [[5, 8]]


def test_scattered_records_without_alt_are_not_all_sites(tmp_path):
    records = [record(at, "0|0", "A>.") for at in range(1, 1000, 50)] + [record(1000, "0|1")]
    assert read(write_vcf(tmp_path, records)).accessible.tolist() == [[0, 1000]]


def test_a_filtered_block_beside_a_snp_vouches_for_nothing(tmp_path):
    records = [
        record(1, "0|0", "A><*>", info="END=99"),
        record(100, "0|1"),
        record(100, "0|0", "A><*>", info="END=5000", filter="low"),
        record(5001, "0|0", "A><*>", info="END=5100"),
    ]
    assert read(write_vcf(tmp_path, records)).accessible.tolist() == [[0, 100], [5000, 5100]]
    found = read(write_vcf(tmp_path, records[:3]))
    assert (found.span, found.accessible.tolist()) == ((0, 5000), [[0, 100]])


def test_masks(tmp_path):
    path, bases = at_positions(tmp_path, [10, 20, 30, 40]), bed(tmp_path, "chr1 25 90\nchr1 0 15\n")
    good, bad = read(path, mask=bases), read(path, exclude_bed=bases)
    assert (list(sites(good)), good.accessible.tolist()) == ([11, 31, 41], [[0, 15], [25, 90]])
    assert (list(sites(bad)), bad.accessible.tolist()) == ([21], [[15, 25]])
    assert "80 of 90 bases (88.9%)" in str(drained(path, mask=bases).summary)
    with pytest.raises(InputError, match="none of its contigs"):
        read(path, mask=bed(tmp_path, "scaffold 0 10\n"))


def test_a_mask_of_the_genome_does_not_stretch_a_slice_of_it(tmp_path):
    path = at_positions(tmp_path, range(10**6, 10**6 + 10_000, 100))
    found = read(path, mask=bed(tmp_path, "1\t0\t5000000\n"))
    assert found.accessible.tolist() == [[10**6, 10**6 + 9901]]


def test_chunks_abut_and_join_into_the_whole(tmp_path, monkeypatch):
    draw = np.random.default_rng(1)
    positions = draw.choice([3, 90, 50_000], 12_000, p=[0.3, 0.698, 0.002]).cumsum()
    matrix = draw.choice([0, 1, -1], (positions.size, 10), p=[0.7, 0.25, 0.05])
    path = write_vcf(tmp_path, diploid_records(matrix, positions))
    options = {"region": "1:5000-", "exclude_bed": bed(tmp_path, "1\t90000\t900000\n")}
    whole = everything(path, **options)
    monkeypatch.setattr(selection, "PIECE_BYTES", 300)
    chunks = [chunk for batch in open_source(path, **options).batches() for chunk in batch]
    spans = np.array([chunk.haplotypes.span for chunk in chunks])
    assert len(chunks) > 10
    assert (spans[1:, 0] == spans[:-1, 1]).all()
    assert [chunk.last for chunk in chunks] == [False] * (len(chunks) - 1) + [True]
    assert everything(path, threads=3, **options) == whole
