import allel
import msprime
import numpy as np
import pytest
import zarr

from sweepcore import InputError
from sweepcore.inputs import read
from tests.inputs.test_against_slow_reader import random_records
from tests.inputs.writing import everything, write_vcf


def simulated(samples=5, *, rate=2e-3, **options):
    trees = msprime.sim_ancestry(samples, sequence_length=5000, random_seed=1, **options)
    return msprime.sim_mutations(trees, rate, random_seed=1, **options)


def test_a_tree_sequence_equals_its_vcf(tmp_path):
    trees = simulated([msprime.SampleSet(4), msprime.SampleSet(2, ploidy=1)], rate=0.05)
    trees.dump(tmp_path / "a.trees")
    text = trees.as_vcf(position_transform=lambda positions: np.add(positions, 1))
    (tmp_path / "a.vcf").write_text(text)
    expected = read(tmp_path / "a.vcf", ancestral="ref")
    assert read(trees) == read(tmp_path / "a.trees")
    assert read(trees).span == (0, 5000)
    assert read(trees).slice(*expected.span) == expected
    assert read(trees, region="1:101-900") == read(trees).slice(100, 900)


def test_continuous_positions():
    trees = simulated(rate=0.5, discrete_genome=False)
    found = read(trees)
    assert np.array_equal(found.positions, trees.sites_position)
    assert np.array_equal(found.to_numpy(), trees.genotype_matrix())
    assert found.accessible.tolist() == [[0, 5000]]


def test_stretches_without_trees_are_not_accessible():
    found = read(simulated().keep_intervals([[100, 900], [3000, 5000]]))
    assert found.accessible.tolist() == [[100, 900], [3000, 5000]]


def test_a_tree_sequence_without_sites():
    found = read(simulated(rate=0))
    assert (found.shape, found.accessible.tolist()) == ((0, 10), [[0, 5000]])


def test_zarr_equals_vcf(tmp_path):
    records = random_records(1)[0]
    path = write_vcf(tmp_path, records)
    fields = allel.read_vcf(str(path), fields="*", types={"calldata/DP": "i2"})
    alleles = np.column_stack([fields["variants/REF"], fields["variants/ALT"]])
    arrays = {
        "sample_id": fields["samples"],
        "contig_id": np.array(["1", "2"], object),
        "filter_id": np.array(["PASS", "low"], object),
        "variant_contig": fields["variants/CHROM"].astype(int) - 1,
        "variant_position": fields["variants/POS"],
        "variant_allele": alleles,
        "variant_AA": fields["variants/AA"],
        "variant_filter": np.column_stack(
            [fields[f"variants/FILTER_{f}"] for f in ("PASS", "low")]
        ),
        "call_genotype": fields["calldata/GT"],
        "call_genotype_phased": np.ones(fields["calldata/DP"].shape, bool),
        "call_DP": fields["calldata/DP"],
    }
    group = zarr.open_group(tmp_path / "a.vcz", mode="w", zarr_format=2)
    for name, values in arrays.items():
        data = values.astype(np.dtypes.StringDType()) if values.dtype == object else values
        group.create_array(name, data=data, chunks=(64, *data.shape[1:]))
    for options in ({}, {"min_dp": 4, "samples": "s1,s2"}, {"region": "chr2:9000-30000"}):
        assert everything(tmp_path / "a.vcz", **options) == everything(path, **options)
    assert everything(group) == everything(path)
    with pytest.raises(InputError, match="not VCF Zarr"):
        read(tmp_path)
    for name, damaged in [
        ("variant_contig", arrays["variant_contig"] + 1),
        ("variant_position", arrays["variant_position"][:-1]),
        ("call_genotype", arrays["call_genotype"][:, :, 0]),
    ]:
        group.create_array(name, data=damaged, overwrite=True)
        with pytest.raises(InputError, match=name):
            everything(group)
        group.create_array(name, data=arrays[name], overwrite=True)


def test_a_region_of_a_zarr_store_follows_its_first_records():
    group, alleles = zarr.group(), [["A", ""]] * 3000 + [["A", "G"]] * 2
    arrays = {
        "sample_id": np.array(["a"], np.dtypes.StringDType()),
        "contig_id": np.array(["1", "2"], np.dtypes.StringDType()),
        "variant_contig": np.repeat([0, 1], [3000, 2]),
        "variant_position": np.array([*range(1, 3001), 10, 90]),
        "variant_allele": np.array(alleles, np.dtypes.StringDType()),
        "call_genotype": np.zeros((3002, 1, 2), np.int8),
    }
    for name, values in arrays.items():
        group.create_array(name, data=values)
    assert read(group, region="2").accessible.tolist() == [[9, 10], [89, 90]]


def test_a_damaged_tree_sequence_gives_a_result_or_our_error(tmp_path):
    simulated().dump(path := tmp_path / "a.trees")
    content, draw, refused = path.read_bytes(), np.random.default_rng(1), 0
    for at in draw.integers(4, len(content), 150):
        path.write_bytes(content[:at] + b"\xc8" + content[at + 1 :])
        try:
            read(path)
        except InputError:
            refused += 1
    assert refused
