import gzip

import numpy as np
import pytest

from sweepcore import InputError, stats
from sweepcore.inputs import open_source, read, selection
from tests.inputs.writing import (
    as_bcf,
    diploid_records,
    drained,
    everything,
    record,
    sites,
    write_vcf,
)


def random_matrix(count, haplotypes=20, seed=1):
    return (np.random.default_rng(seed).random((count, haplotypes)) < 0.4).astype(np.int8)


def spaced(count, start=0):
    return range(start, start + 10 * count, 10)


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([("0|1 2|0", "A>G,T")], {}),
        ([("0|2 2|0", "A>G,T")], {5: "0110"}),
        ([("1|2 2|2", "A>T,G")], {5: "1000"}),
        ([("0|1 2|0", "A>G,AT")], {5: "0100"}),
        ([("0|1 2|0", "AT>GT,A")], {5: "0100"}),
        ([("0|1 2|0", "A>G,*")], {5: "01.0"}),
        ([("0|1 0|0", "A>G"), ("0|0 1|0", "A>*")], {5: "01.0"}),
        ([("0|1 0|0", "a>g,<NON_REF>")], {5: "0100"}),
        ([("0|1 2|0", "a>g,n")], {5: "01.0"}),
        ([("0|1 0|0", "0>1")], {5: "0100"}),
        ([("0|1 1|0", "A><DEL>")], {}),
        ([("0|1 1|0", "AC>GT")], {}),
        ([("0|1 0|0", "A>G"), (".|. 1|1", "A>ATT")], {5: "0100"}),
        ([("0|1 0|0", "A>G")] * 2, {5: "0100"}),
        ([("0|1 0|0", "A>G"), ("1|1 0|0", "A>G")], {}),
        ([("0|1 0|0", "A>G"), ("0|0 0|0", "A>G")], {}),
        ([("0|0 0|0", "A>G"), ("0|1 0|0", "A>G")], {}),
        ([("0|1 0|0", "A>G,T"), ("0|0 0|1", "A>T")], {}),
        ([("0|1 0|0", "A>G"), ("0|0 0|0", "A>T")], {5: "0100"}),
        ([("0|1 2|2", "AC>GC,TT")], {5: "01.."}),
        ([("0|1 0|0", "AC>GC"), ("0|0 1|1", "AC>TT")], {5: "01.."}),
        ([("0|1 0|0", "A>G"), ("0|1 0|0", "AC>GT")], {5: "0100"}),
        ([("0|1 0|0", "A>G"), ("0|0 1|2", "A>AT,<NON_REF>")], {5: "010."}),
        ([("0/1 0/0", "AC>GC"), ("0/1 0/0", "AC>TT")], {5: ".100"}),
        ([("0/1 0/0", "A>G"), ("0/1 0/0", "A>*")], {5: ".100"}),
        ([("0/1 1/1", "A>G"), ("0/1 0/0", "A>T")], {5: "1000"}),
        ([("|0|1 /0|0", "A>G")], {5: "0100"}),
        ([("0|11 0|0", "A>" + ",".join([*("A" * n for n in range(2, 12)), "G"]))], {5: "0100"}),
    ],
)
def test_alleles(tmp_path, records, expected):
    path = write_vcf(tmp_path, [record(5, *each) for each in records])
    assert sites(read(path, max_missing=0.5)) == expected


def test_depth_and_quality(tmp_path):
    calls = "0/0:0:9 1/1:0:9 0/1:5:50 0/1:80:50 0/1:.:. 0/1"
    path = write_vcf(tmp_path, [record(1, calls, format="GT:DP:GQ")])
    assert sites(read(path, max_missing=1)) == {1: "..1101010101"}
    assert sites(read(path, max_missing=1, min_dp=6)) == {1: "......010101"}
    assert sites(read(path, max_missing=1, max_dp=79, min_gq=10)) == {1: "....01..0101"}


def test_a_depth_of_0_spares_imputed_calls_and_yields_to_min_dp(tmp_path):
    vcf = write_vcf(tmp_path, [record(1, "0|0:0 0/0:0 0:0 0|1:0", format="GT:DP")])
    (tmp_path / "binary").write_bytes(as_bcf(vcf))
    for path in (vcf, tmp_path / "binary"):
        options = {"max_missing": 1, "calls": "phased"}
        assert sites(read(path, **options)) == sites(read(path, max_dp=9, **options))
        assert sites(read(path, **options))[1].replace(".", "") == "0001"
        assert sites(read(path, min_dp=0, **options)) == {1: "0000001"}


def test_a_bound_on_an_absent_field_is_an_error(tmp_path):
    with pytest.raises(InputError, match="need FORMAT/DP"):
        read(write_vcf(tmp_path, [record(1, "0|1")]), min_dp=5)


def test_ancestral_alleles(tmp_path):
    values = ["AA=A", "AA=g|||", "AA=T", "AA=.", "XAA=G"]
    records = [record(at + 1, "0|1 0|0", info=info) for at, info in enumerate(values)]
    path = write_vcf(tmp_path, records)
    assert list(sites(read(path)).values()) == ["0100", "1011", "0100", "0100", "0100"]
    assert read(path).polarised.tolist() == [True, True, False, False, False]
    assert not read(path, ancestral="none").polarised.any()
    assert read(path, ancestral="ref").polarised.all()


def test_ancestral_alleles_may_start_late(tmp_path):
    infos = ["."] * 6000 + ["AA=A"] * 2000
    records = [record(at + 1, "0|1 1|1", info=info) for at, info in enumerate(infos)]
    path = write_vcf(tmp_path, records)
    values = stats(path, size=2000, stats="fay_wu_h")["fay_wu_h"]
    assert values.fill_nan(None).to_list() == [None, None, None, pytest.approx(1 / 2 - 3 / 2)]
    assert not open_source(path).polarised
    with pytest.raises(InputError, match="needs ancestral alleles"):
        stats(path, size=2000, stats="fay_wu_h", ancestral="none")
    path.write_text(path.read_text().replace("ID=AA", "ID=BB"))
    with pytest.raises(InputError, match="declare INFO/AA in the header"):
        stats(path, size=2000, stats="fay_wu_h")


def test_a_fasta_in_another_order_and_naming(tmp_path):
    records = [record(at, "0|1 0|0", contig=contig) for contig in "123" for at in (1, 3, 4)]
    fasta = tmp_path / "ancestor.fa"
    fasta.write_bytes(b">ANCESTOR_for_chromosome:GRCh37:2:1:4:1\nNNAg\n>chr1 first\r\ngT\r\nAN")
    found = everything(write_vcf(tmp_path, records), ancestral=fasta)
    assert [each.polarised.tolist() for each in found.values()] == [[1, 1, 0], [0, 1, 1], [0] * 3]
    assert sites(found["1", None]) == {1: "1011", 3: "0100", 4: "0100"}
    with pytest.raises(InputError, match=r"at 1:9: .* same assembly"):
        read(write_vcf(tmp_path, [record(9, "0|1")]), ancestral=fasta)
    with pytest.raises(InputError, match="none of the input's contigs"):
        read(write_vcf(tmp_path, [record(9, "0|1", contig="7")]), ancestral=fasta)


def test_slashes_in_homozygotes_and_strays_leave_a_file_phased(tmp_path):
    matrix = random_matrix(300)
    records = [line.replace("0|0", "0/0") for line in diploid_records(matrix, spaced(300))]
    records[7] = records[7].replace("|", "/")
    path = write_vcf(tmp_path, records)
    assert read(path).phased
    assert (read(path).to_numpy() == matrix).all()
    assert not read(path, calls="unphased").phased
    counts = drained(path).summary.populations[None]
    assert counts["unphased_calls"] == (matrix[7, ::2] != matrix[7, 1::2]).sum()


def test_one_unphased_sample_makes_a_file_unphased(tmp_path):
    records = diploid_records(random_matrix(300, 60), spaced(300))
    assert not read(write_vcf(tmp_path, [line.replace("|", "/", 1) for line in records])).phased


@pytest.mark.parametrize("key", ["PS", "PID", "PSL"])
@pytest.mark.parametrize(("block", "phased"), [(5, False), (1000, True)])
def test_phase_sets(tmp_path, key, block, phased):
    calls = [f"0|1:{at // block} 1|0:{at // block}" for at in range(100)]
    records = [record(at + 1, line, format=f"GT:{key}") for at, line in enumerate(calls)]
    assert read(write_vcf(tmp_path, records)).phased == phased


@pytest.mark.parametrize("contig", ["1", "2"])
def test_phase_that_ends_after_the_look_ahead_is_an_error(tmp_path, contig):
    records = diploid_records(random_matrix(6000), spaced(6000))
    records += diploid_records(random_matrix(200), spaced(200, 10**5), separator="/", contig=contig)
    path = write_vcf(tmp_path, records)
    with pytest.raises(InputError, match="--calls unphased"):
        everything(path)
    assert sum(each.shape[0] for each in everything(path, calls="unphased").values()) == 6200


def test_inbred_lines_count_once(tmp_path):
    lines = random_matrix(100)
    doubled = lines.repeat(2, axis=1)
    doubled[3, :2], lines[3, 0] = (0, 1), -1
    path = write_vcf(tmp_path, diploid_records(doubled, spaced(100), separator="/"))
    assert open_source(path).calls == "inbred"
    assert read(path).phased
    assert (read(path).to_numpy() == lines).all()
    assert read(path, calls="unphased").shape == (100, 40)


def test_ploidy_is_decided_for_each_contig(tmp_path):
    records = [record(1, "0|1 0|0"), record(1, "./. 0|1", contig="X")]
    records += [record(2, "1 0|0", contig="X"), record(3, "1 .", contig="X")]
    found = everything(write_vcf(tmp_path, records), max_missing=1)
    assert [each.ploidy.tolist() for each in found.values()] == [[2, 2], [1, 2]]
    assert sites(found["X", None]) == {1: ".01", 2: "100"}


@pytest.mark.parametrize("piece_bytes", [1000, 2**18])
def test_pseudoautosomal_regions_are_left_out(tmp_path, monkeypatch, piece_bytes):
    monkeypatch.setattr(selection, "PIECE_BYTES", piece_bytes)
    calls = ["0|1 1|1 1|0"] * 8000 + ["0 1 0|1"] * 2000 + ["0|1 1|1 0|0"] * 50
    path = write_vcf(tmp_path, [record(10 * at + 1, c, contig="X") for at, c in enumerate(calls)])
    assert read(path).shape == (2000, 4)
    assert read(path).accessible.tolist() == [[79_995, 99_995]]
    assert read(path, region="X:1-80000").shape == (8000, 6)
    path = write_vcf(tmp_path, [record(10 * at + 1, line) for at, line in enumerate(calls)])
    with pytest.raises(InputError, match=r"at 1:80001: .* --region"):
        read(path)


def test_males_coded_as_diploid(tmp_path):
    autosome, x = random_matrix(400), random_matrix(400)
    x[:, 1], x[:, 3] = x[:, 0], x[:, 2]
    records = diploid_records(autosome, spaced(400)) + diploid_records(x, spaced(400), contig="X")
    path = write_vcf(tmp_path, records)
    assert drained(path).summary.seemingly_haploid == {"X": ["s0", "s1"]}
    assert [each.shape[1] for each in everything(path, haploid="s0,s1").values()] == [20, 18]


@pytest.mark.parametrize(("length", "reported"), [(155_270_560, ["23"]), (52_498_615, [])])
def test_contig_23_is_x_only_at_the_length_of_the_human_one(tmp_path, length, reported):
    matrix = random_matrix(400)
    matrix[:, 1] = matrix[:, 0]
    path = write_vcf(tmp_path, diploid_records(matrix, spaced(400), contig="23"))
    path.write_text(path.read_text().replace("<ID=23>", f"<ID=23,length={length}>"))
    assert list(drained(path).summary.seemingly_haploid) == reported


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_fasta_of_many_contigs_in_reverse(tmp_path, pack):
    records = [record(20_000, "0|1 0|0", contig=str(contig)) for contig in range(12)]
    texts = [f">{at}\n{'AG'[at % 2] * 20_000}\n" for at in reversed(range(12))]
    (tmp_path / "fasta").write_bytes(pack("".join(["\ufeff", *texts]).encode()))
    found = everything(write_vcf(tmp_path, records), ancestral=tmp_path / "fasta")
    assert [sites(each)[20_000] for each in found.values()] == ["0100", "1011"] * 6


def test_a_fasta_is_read_only_as_far_as_needed(tmp_path):
    content = b">chr1\nA\n>1\nG\n>2\n" + b"A" * 10**6
    (fasta := tmp_path / "fasta").write_bytes(gzip.compress(content)[:-20])
    assert sites(read(write_vcf(tmp_path, [record(1, "0|1")]), ancestral=fasta)) == {1: "10"}
    with pytest.raises(InputError, match=r"ancestral alleles .* cut short"):
        read(write_vcf(tmp_path, [record(1, "0|1", contig="3")]), ancestral=fasta)
