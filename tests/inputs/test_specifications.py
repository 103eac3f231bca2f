"""What the specifications of VCF, BCF and BGZF allow, though few programs write it."""

import struct

import pytest

from sweepcore import InputError
from sweepcore.inputs import read
from tests.inputs.writing import as_bcf, bgzf_blocks, everything, record, sites, vcf_text, write_vcf


def test_bgzf_blocks_may_have_other_extra_fields(tmp_path):
    blocks = bgzf_blocks(vcf_text([record(1, "0|1")]).encode(), 300, extra=b"XY\x03\0abc")
    (path := tmp_path / "blocks").write_bytes(b"".join(blocks))
    assert sites(read(path)) == {1: "01"}
    path.write_bytes(b"".join(blocks[:-1]))
    with pytest.raises(InputError, match="marker that ends BGZF"):
        read(path)


@pytest.mark.parametrize("version", ["4.2", "4.3", "4.4", "4.5"])
def test_contig_names_may_have_colons_and_stars(tmp_path, version):
    text = vcf_text([record(1, "0|1", contig="HLA-A*01:01")], declared=False)
    if version == "4.3":
        text = text.replace("#CHROM", "##contig=<ID=HLA-A*01:01>\n#CHROM")
    (tmp_path / "in.vcf").write_text(text.replace("VCFv4.2", f"VCFv{version}"))
    assert list(everything(tmp_path / "in.vcf")) == [("HLA-A*01:01", None)]


def test_len_stands_for_the_end_of_a_reference_block(tmp_path):
    block = record(11, "0/0:20 0/0:20", "A><*>", format="GT:LEN")
    found = read(write_vcf(tmp_path, [block, record(31, "0/1 0/0"), record(90, "0/1 0/0")]))
    assert found.accessible.tolist() == [[10, 31], [89, 90]]


def test_bcf_2_1_pads_short_calls_with_missing_values(tmp_path):
    vcf = write_vcf(tmp_path, [record(1, "0 0|1")])
    content = as_bcf(vcf)
    assert content.endswith(b"\x81\x02\x05")
    (tmp_path / "old").write_bytes(b"BCF\2\1" + content[5:-3] + b"\x80\x02\x05")
    assert read(tmp_path / "old") == read(vcf)


def test_bcf_may_give_a_dot_as_a_missing_value(tmp_path):
    vcf = write_vcf(tmp_path, [record(1, "0|1", filter="PASS")])
    content = as_bcf(vcf)
    assert content.count(b"\x17G\x11\x00") == 1
    (tmp_path / "dot").write_bytes(content.replace(b"\x17G\x11\x00", b"\x17G\x11\x80"))
    assert read(tmp_path / "dot") == read(vcf)


def test_bcf_values_without_a_type_have_no_count(tmp_path):
    vcf = write_vcf(tmp_path, [record(1, "0|1")])
    content = as_bcf(vcf)
    start = 9 + struct.unpack_from("<I", content, 5)[0]
    shared, calls = struct.unpack_from("<II", content, start)
    fixed = content[start + 8 : -calls - 1] + b"\xf0\x13\xff\xff\xff\x7f"
    line = struct.pack("<II", shared + 5, calls) + fixed + content[-calls:]
    (tmp_path / "untyped").write_bytes(content[:start] + line * 1000)
    assert read(tmp_path / "untyped") == read(vcf)


def test_the_fields_of_a_header_line_may_have_any_order(tmp_path):
    vcf = write_vcf(tmp_path, [record(1, "0|1")])
    content = as_bcf(vcf)
    end = 9 + struct.unpack_from("<I", content, 5)[0]
    header = content[9:end].replace(b"<ID=1,IDX=0>", b'<IDX=0,note="a,ID=2,IDX=7",ID=1>')
    assert len(header) > end - 9
    parts = [content[:5], struct.pack("<I", len(header)), header, content[end:]]
    (tmp_path / "moved").write_bytes(b"".join(parts))
    assert everything(tmp_path / "moved") == everything(vcf)


@pytest.mark.parametrize("deepest", [9, 300, 70_000])
def test_a_depth_of_0_is_found_in_integers_of_any_width(tmp_path, deepest):
    calls = [f"0/0:{depth}" for depth in (0, min(256, deepest), deepest, 0)] + ["0/1:0"]
    vcf = write_vcf(tmp_path, [record(1, calls * 9, format="GT:DP")])
    (tmp_path / "binary").write_bytes(as_bcf(vcf))
    for path in (vcf, tmp_path / "binary"):
        assert sites(read(path, max_missing=1)) == {1: "..0000..01" * 9}
