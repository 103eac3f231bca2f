"""Writes the inputs from which fuzzing starts. Needs bcftools."""

import gzip
import shutil
from pathlib import Path

from tests.inputs.writing import as_bcf, bcftools, bgzf_blocks, record, vcf_text

CORPUS = Path(__file__).parent / "corpus"
RECORDS = [
    record(3, "0|1 1|1 0|0", info="AA=G"),
    record(3, "0/1 ./. 0/2", "A>T,*"),
    record(9, "0/0:0:9 0/1:7:2 .", "A><*>", info="END=40", format="GT:DP:GQ"),
    record(600, "0|1:5 1|0:6 1", "AT>A,GT", format="GT:PS"),
    record(600, "0/1 0/0 1", "AT>TC"),
    record(600, "0 0 0", "A>.", info="END=650", filter="low"),
    record(8000, "0|1|1 0 1/1", filter="low"),
    record(5, "0 1 0|1", contig="X"),
]
MS = b"ms 4 2 -t 1 -r 1 90\n1\n\n//\n(1,2);\nsegsites: 3\npositions: 0 .5 1\n010\n1-1\n001\n111\n"
FOREST_HEAD = b"tree\nnum_tree_per_iteration=2\nmax_feature_idx=1\n"
TREES = (
    b"\nTree=0\nnum_leaves=3\nsplit_feature=0 1\nthreshold=0.1 -2\ndecision_type=10 2\n"
    b"left_child=-1 -2\nright_child=1 -3\nleaf_value=1 2 4e-1\nis_linear=0\n"
    b"\nTree=1\nnum_leaves=1\nsplit_feature=\nthreshold=\ndecision_type=\n"
    b"left_child=\nright_child=\nleaf_value=0\nis_linear=0\n"
)


def save(folder, contents):
    (CORPUS / folder).mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(contents):
        (CORPUS / folder / f"seed-{number}").write_bytes(content)


def binary(text):
    (CORPUS / "text").write_bytes(text)
    return as_bcf(CORPUS / "text")


def with_options(*contents):
    return [content + bytes([flags, 40]) for content in contents for flags in (0, 0x45, 0x36)]


def indexes():
    places = [(contig, at) for contig in "12" for at in range(1, 90_000, 9000)]
    text = vcf_text([record(at, "0|1", contig=contig) for contig, at in places])
    vcf, bcf = CORPUS / "indexed.vcf.gz", CORPUS / "indexed.bcf"
    vcf.write_bytes(b"".join(bgzf_blocks(text.encode(), 700)))
    bcf.write_bytes(b"".join(bgzf_blocks(binary(text.encode()), 700)))
    for path, kind in [(vcf, "tbi"), (vcf, "csi"), (bcf, "csi")]:
        bcftools("index", f"--{kind}", "-o", CORPUS / "binary", "-f", path)
        yield gzip.decompress((CORPUS / "binary").read_bytes())


if __name__ == "__main__":
    shutil.rmtree(CORPUS, ignore_errors=True)
    save("fasta", [b">1 first\nACGTN\n>chr2\ngTA\r\nACCA\n"])
    narrow = vcf_text(RECORDS).encode()
    wide = vcf_text([record(at, "0|1 1|1 ./. " * 12) for at in (7, 9)]).encode()
    sparse = [record(at * 9 + 9000 * (at > 12), "0|1") for at in range(1, 25)]
    save("vcf", with_options(narrow, wide, vcf_text(sparse).encode()))
    save("bcf", with_options(binary(narrow), binary(wide)))
    save("ms", with_options(MS + b"\n//\nsegsites: 0\n", b"//\t1" + MS.split(b"//")[1]))
    save("compressed", with_options(gzip.compress(MS) * 2, b"".join(bgzf_blocks(MS, 40))))
    save("index", indexes())
    save("forest", [FOREST_HEAD + TREES * rounds + b"\nend of trees\n" for rounds in (1, 2)])
