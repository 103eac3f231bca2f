"""Genes from GFF3 and GTF files."""

from urllib.parse import unquote

import polars as pl

from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.inputs.text import Limits, as_tables, read_blocks, whole_bases

_LIMITS = Limits(mebibytes=4096)
# GFF3 may give a type as its accession in the Sequence Ontology.
_GENE = r"(?i)(^|_)gene$|^SO:0000704$"
_AROUND = '" \xa0'
_NAME_KEYS = ("Name", "gene_name", "gene", "gene_id", "ID")


def read_genes(path: PathLike) -> pl.DataFrame:
    """`chrom`, 0-based `start`, `end` and `name` of each gene.

    GTF need not list its genes. In a file that lists none, each transcript stands for its gene.
    """
    genes: list[pl.DataFrame] = []
    transcripts: list[pl.DataFrame] = []
    for table in as_tables(read_blocks(path, _LIMITS)):
        # Sequences may follow the features.
        before = table.filter(pl.col("text").str.contains(r"^(##FASTA|>)").cum_sum() == 0)
        features = _features(before, path)
        if (found := features.filter(pl.col("kind").str.contains(_GENE))).height:
            genes.append(_named(found))
        elif not genes:
            parts = features.with_columns(transcript=_attribute("transcript_id")).drop_nulls()
            transcripts.append(_named(_spans(parts), "transcript"))
        if before.height < table.height:
            break
    if not genes and not any(map(len, transcripts)):
        raise InputError(f"{path} has no feature of the type gene, and none with a transcript_id")
    rows = pl.concat(genes) if genes else _spans(pl.concat(transcripts))
    chrom, name = (pl.Series(map(unquote, rows[key]), dtype=pl.String) for key in ("chrom", "name"))
    return rows.select(chrom.alias("chrom"), "start", "end", name.alias("name"))


def _features(table: pl.DataFrame, path: PathLike) -> pl.DataFrame:
    fields, start, end = pl.col("text").struct, pl.col("start"), pl.col("end")
    rows = (
        table.filter(~pl.col("text").str.contains(r'^"?#'))
        .with_columns(pl.col("text").str.splitn("\t", 9))
        .select(
            "line",
            chrom=fields[0].str.strip_chars(_AROUND),
            kind=fields[2].str.strip_chars(_AROUND),
            start=whole_bases(fields[3].str.strip_chars(_AROUND)),
            end=whole_bases(fields[4].str.strip_chars(_AROUND)),
            attributes=fields[8].fill_null(""),
            whole=fields[7].is_not_null(),
        )
    )
    sound = pl.col("whole") & (start <= end)
    if (wrong := rows.filter(~sound.fill_null(False))).height:
        raise InputError(
            f"{path}: line {wrong['line'][0]} is not GFF or GTF, which has nine columns with tabs "
            "between, the fourth and fifth a start and an end"
        )
    return rows.with_columns((start - 1).clip(0))


def _attribute(key: str) -> pl.Expr:
    """GFF3 has `key=value`, and GTF has `key "value"`, in which the value may hold a `;`."""
    value = pl.col("attributes").str.extract(rf'(?:^"?|;)\s*{key}(?:=|\s+)("+[^"]+|[^";]+)')
    return value.str.strip_chars(_AROUND)


def _named(features: pl.DataFrame, *kept: str) -> pl.DataFrame:
    name = pl.coalesce(*map(_attribute, _NAME_KEYS), pl.lit("unnamed"))
    return features.select("chrom", "start", "end", *kept, name=name)


def _spans(parts: pl.DataFrame) -> pl.DataFrame:
    return parts.group_by("chrom", "transcript", maintain_order=True).agg(
        pl.col("start").min(), pl.col("end").max(), pl.exclude("start", "end").first()
    )
