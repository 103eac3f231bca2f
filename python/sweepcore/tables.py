"""Writes tables, whole or a piece at a time, to standard output or a file."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from sweepcore.errors import InputError, StorageError
from sweepcore.files import PathLike, check_output, followed, is_stream, replacing, writing
from sweepcore.provenance import to_json

Table = pl.DataFrame | Iterable[pl.DataFrame]
Provenance = Callable[[], Mapping[str, Any]]

PROVENANCE_SUFFIX = ".provenance.json"
_SEPARATORS = {".tsv": "\t", ".csv": ","}
_FORMULA = r"^\s*[=+\-@]"
_HARMLESS = r"^[+\-]?[0-9.]*$"


def check_table_path(path: PathLike | None, inputs: Iterable[object] = ()) -> None:
    """Raise unless a table and its provenance can be written here, over none of `inputs`."""
    if path is None:
        return
    check_output(path, inputs := list(inputs))
    if is_stream(path):
        return
    if Path(path).suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"{path}: a table's name must end in .tsv, .csv or .parquet")
    check_output(f"{followed(path)}{PROVENANCE_SUFFIX}", inputs)


def write_table(
    table: Table, path: PathLike | None = None, *, provenance: Provenance | None = None
) -> None:
    """Write a frame, or one or more pieces of it, in the format of the path's extension.

    Without a path, TSV goes to standard output, as it does to a pipe that has no such extension.
    `provenance` is called after the last piece; its record goes into Parquet's metadata, or into
    `NAME.provenance.json` beside a text file.
    """
    if path is None:
        _print(table)
        return
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".parquet":
        _write_parquet(table, path, provenance)
        return

    def record() -> dict[str, bytes | None]:
        wanted = provenance if not is_stream(path) else None
        return {PROVENANCE_SUFFIX: to_json(wanted()).encode() if wanted else None}

    with writing(path, record) as file:
        for text in as_text(table, _SEPARATORS.get(suffix, "\t")):
            file.write(text)
            file.flush()


def as_text(table: Table, separator: str = "\t") -> Iterator[bytes]:
    """Each piece as UTF-8, the first with the header."""
    for index, piece in enumerate(_pieces(table)):
        names = piece.select(cs.by_dtype(pl.String, pl.Categorical, pl.Enum)).columns
        safe = piece.with_columns(map(_no_formula, names))
        text = io.BytesIO()
        safe.write_csv(text, separator=separator, null_value="NA", include_header=index == 0)
        yield text.getvalue()


def _pieces(table: Table) -> Iterator[pl.DataFrame]:
    whole = [table] if isinstance(table, pl.DataFrame) else table
    return (piece.with_columns(cs.float().fill_nan(None)) for piece in whole)


def _no_formula(column: str) -> pl.Expr:
    """A leading apostrophe stops a spreadsheet from running a name. `-1` and `+` need none."""
    text = pl.col(column).cast(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return pl.when(runs).then("'" + text).otherwise(text).alias(column)


def _print(table: Table) -> None:
    sys.stdout.flush()
    for text in as_text(table):
        # A notebook's standard output takes only text.
        if hasattr(sys.stdout, "buffer"):
            # Under `python -u` a write may stop short, as on a full disk, and raise nothing.
            rest = memoryview(text)
            while rest:
                rest = rest[sys.stdout.buffer.write(rest) :]
        else:
            sys.stdout.write(text.decode())
        sys.stdout.flush()


def _write_parquet(table: Table, path: PathLike, provenance: Provenance | None) -> None:
    # polars cannot append to Parquet, so the pieces wait on disk and are streamed into one file.
    with replacing(path) as scratch:
        parts = []
        for index, piece in enumerate(_pieces(table)):
            parts.append(Path(f"{scratch}.{index}"))
            parts[-1].write_bytes(piece.write_ipc(None).getbuffer())
        metadata = {"sweepcore": to_json(provenance())} if provenance else None
        try:
            pl.scan_ipc(parts, glob=False).sink_parquet(scratch, metadata=metadata)
        except (pl.exceptions.ComputeError, OSError) as error:  # how polars reports a full disk
            raise StorageError(f"cannot write {path}: {error}") from error
