"""BED files: rows of contig, start and end, 0-based and half-open."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.inputs.text import read_tables, whole_bases, words

if TYPE_CHECKING:
    import polars as pl

_NO_INTERVAL = (
    r"(?i)^[\s,;]*($|#|(track|browser)\s)|^\S+[\s,;]+[a-z_]*start\w*[\s,;]+[a-z_]*(end|stop)"
)
_SPACED_THOUSANDS = r"^\S+\t(\d+\t)?\d{1,3}([^\S\t]\d{3})+(\t|$)"
_NAME_AFTER_TABS = r"^(?:\S+ *\t *){3}([^\t]*)"
_NAME_AFTER_COMMAS = r'^(?:[^,;]*[,;]){3}\s*("[^"]*"|[^,;]*)'


def read_bed(path: PathLike, *, names: bool = False) -> "pl.DataFrame":
    """The columns `chrom`, `start` and `end`, in the file's order and not merged.

    With `names`, the fourth column follows as `name`, if any row has one.
    """
    import polars as pl

    rows = pl.concat(_intervals(table, path, names) for table in read_tables(path))
    return rows.drop("name") if names and rows["name"].is_null().all() else rows


def _intervals(table: "pl.DataFrame", path: PathLike, names: bool) -> "pl.DataFrame":
    import polars as pl

    text = pl.col("text")
    # Commas part the columns only where blanks do not, so `1,000` is never read as two.
    by_commas = text.str.contains(r"^[^\s,;]+[,;]") & ~text.str.contains(r"^\S+\s+\d+\s+\d+")
    spaced = pl.when(by_commas).then(text.str.replace_all("[,;]", " ")).otherwise(text)
    chrom, start, end, word = (pl.col("words").list.get(at, null_on_oob=True) for at in range(4))
    rows = (
        table.with_columns(text.str.replace_all('"', "", literal=True).str.strip_chars(), raw=text)
        .filter(~text.str.contains(_NO_INTERVAL))
        .with_columns(words=words(spaced))
        .with_columns(chrom=chrom, start=whole_bases(start), end=whole_bases(end))
    )
    checks = {
        "is not a contig, a start and an end in whole bases": pl.all_horizontal(
            pl.col("start", "end").is_not_null(), ~text.str.contains(_SPACED_THOUSANDS)
        ),
        "ends before it starts": pl.col("start") <= pl.col("end"),
    }
    for cause, holds in checks.items():
        if (wrong := rows.filter(~holds.fill_null(False))).height:
            line, found = wrong.select("line", "text").row(0)
            raise InputError(f"{path}: line {line}: {found[:80]!r} {cause}")
    if not names:
        return rows.select("chrom", "start", "end")
    # A name may hold blanks, unless blanks part the columns.
    name = (
        pl.when(by_commas)
        .then(pl.col("raw").str.extract(_NAME_AFTER_COMMAS))
        .otherwise(text.str.extract(_NAME_AFTER_TABS).fill_null(word))
        .str.strip_chars(' "')
    )
    return rows.select("chrom", "start", "end", name=name.replace("", None))


def read_intervals(path: PathLike) -> dict[str, NDArray[np.float64]]:
    """For each contig, its rows as `[start, end, start, end, …]`."""
    contigs = read_bed(path).partition_by("chrom", as_dict=True, include_key=False)
    return {str(name): rows.to_numpy().astype(float).ravel() for (name,), rows in contigs.items()}
