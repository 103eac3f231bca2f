"""Reading genetic maps in HapMap and PLINK formats."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError, ScenarioError, suggestion

if TYPE_CHECKING:
    import polars as pl

# One crossover in 10 kb. Hotspots stay under it, and columns that are mixed up do not.
_MAX_MEAN_RATE = 1e-4
Markers = tuple[NDArray[np.float64], NDArray[np.float64]]


class _Columns(NamedTuple):
    width: int
    chromosome: int | None
    bases: int
    centimorgans: int


_PLINK = _Columns(width=4, chromosome=0, bases=3, centimorgans=2)


def read_map(path: Path, chromosome: str | None = None) -> dict[str, Markers]:
    """Each chromosome's increasing positions in bases, with those in morgans."""
    found = _rows(path)
    if chromosome is not None and "" not in found:
        wanted = plain_name(chromosome)
        if wanted not in found:
            raise ScenarioError(
                f"{path} has no chromosome {chromosome!r}; {suggestion(wanted, found)}"
            )
        found = {wanted: found[wanted]}
    names = sorted(name for name, rows in found.items() if len(rows) > 1)
    if not names:
        raise ScenarioError(f"{path} has no chromosome with two markers")
    return {name: _markers(path, found[name].to_numpy()) for name in names}


def _rows(path: Path) -> dict[str, "pl.DataFrame"]:
    """For each chromosome, the columns `line`, `bases` and `centimorgans`."""
    import polars as pl

    from sweepcore.inputs.text import read_tables, words

    try:
        tables = read_tables(path)
    except InputError as error:
        raise ScenarioError(str(error)) from error
    spaced = pl.col("text").str.replace_all('"', "", literal=True).str.replace_all("[,;]", " ")
    columns, parts = None, []
    for table in tables:
        lines = table.select("line", fields=words(spaced))
        lines = lines.filter(pl.col("fields").list.first() != "")
        rows = lines.filter(~pl.col("fields").list.first().str.starts_with("#"))
        if columns is None and rows.height:
            line, first = rows.row(0)
            if columns := _header(first):
                rows = rows.slice(1)
            else:
                comments = lines.filter(pl.col("line") < line)["fields"].tail(100).reverse()
                headers = filter(None, map(_header, comments.to_list()))
                columns = next((each for each in headers if each.width == len(first)), _PLINK)
        if columns is not None:
            parts.append(_numbers(path, rows, columns))
    if not parts:
        raise ScenarioError(f"{path} holds no map")
    found = pl.concat(parts).partition_by("name", as_dict=True, include_key=False)
    return {str(name): rows for (name,), rows in found.items()}


def _header(fields: list[str]) -> _Columns | None:
    names = [field.lower().lstrip("#") for field in fields if field != "#"]

    def find(*starts: str) -> int | None:
        named = (i for i, name in enumerate(names) if name.startswith(starts) and "/" not in name)
        return next(named, None)

    bases = find("pos", "ppos", "bp", "physical")
    centimorgans = find("map", "genetic_map", "cm", "gpos")
    if bases is None or centimorgans is None:
        return None
    return _Columns(len(names), find("chr"), bases, centimorgans)


def plain_name(chromosome: str) -> str:
    return chromosome.upper().removeprefix("CHR")


def _numbers(path: Path, rows: "pl.DataFrame", columns: _Columns) -> "pl.DataFrame":
    import polars as pl

    from sweepcore.inputs.text import whole_bases

    def field(at: int) -> pl.Expr:
        return pl.col("fields").list.get(at, null_on_oob=True)

    width, chromosome, bases_at, centimorgans_at = columns
    bases, centimorgans = pl.col("bases"), pl.col("centimorgans")
    rows = rows.with_columns(
        name=pl.lit("") if chromosome is None else field(chromosome),
        bases=whole_bases(field(bases_at)),
        centimorgans=field(centimorgans_at).cast(pl.Float64, strict=False),
    )
    sound = pl.all_horizontal(
        pl.col("fields").list.len() == width,
        bases.is_not_null(),
        centimorgans.abs() < 1e9,
    )
    if (wrong := rows.filter(~sound.fill_null(False))).height:
        line, fields = wrong.select("line", pl.col("fields").list.head(8)).row(0)
        raise ScenarioError(
            f"{path}, line {line}: expected {width} columns, with a whole position in column "
            f"{bases_at + 1} and centimorgans in column {centimorgans_at + 1} (no comma inside "
            f"a number), but found {fields!r:.120}. A HapMap file "
            "starts with the header 'Chromosome Position(bp) Rate(cM/Mb) Map(cM)'; a PLINK "
            "file has no header, and columns for chromosome, name, cM and position"
        )
    names = {name: plain_name(name) for name in rows["name"].unique()}
    return rows.select(pl.col("name").replace(names), "line", bases, centimorgans)


def _markers(path: Path, rows: NDArray[np.float64]) -> Markers:
    lines, bases, centimorgans = rows[np.lexsort((rows[:, 2], rows[:, 1]))].T
    if (falls := np.flatnonzero(np.diff(centimorgans) < 0)).size:
        raise ScenarioError(
            f"{path}, line {lines[falls[0] + 1]:.0f}: the position in centimorgans falls from "
            f"{centimorgans[falls[0]]:g} to {centimorgans[falls[0] + 1]:g}; it must be cumulative"
        )
    bases, first = np.unique(bases, return_index=True)
    morgans = (centimorgans[first] - centimorgans[0]) / 100
    if len(bases) > 1 and not 0 < morgans[-1] / (bases[-1] - bases[0]) < _MAX_MEAN_RATE:
        raise ScenarioError(
            f"{path}: the chromosome at line {lines[0]:.0f} has {100 * morgans[-1]:g} cM in "
            f"{bases[-1] - bases[0]:,.0f} bases, so the file does not hold its genetic positions; "
            "remove its lines, or choose another with population.recombination_map.chromosome"
        )
    return bases, morgans
