"""The text files that go with an input."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.sizes import MAX_BASES

if TYPE_CHECKING:
    import polars as pl

_BLOCK = 2**22
_MAX_LINE = 2**24


class Limits(NamedTuple):
    """How large a file may be once it is inflated."""

    mebibytes: int = 1024
    lines: int = 30_000_000


def read_blocks(path: PathLike, limits: Limits) -> Iterator[str]:
    """Whole lines of a UTF-8 file or pipe, which may be gzipped, a few megabytes at a time."""
    try:
        with open(os.path.expanduser(path), "rb") as stored:  # noqa: PTH111, PTH123
            content = gzip.GzipFile(fileobj=stored) if stored.peek(1)[:1] == b"\x1f" else stored
            with io.TextIOWrapper(content, encoding="utf-8-sig") as file:
                yield from _within(limits, file, path)
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip stream is cut short or damaged") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error


def _within(limits: Limits, file: io.TextIOWrapper, path: PathLike) -> Iterator[str]:
    size = lines = 0
    while start := file.read(_BLOCK):
        block = start + (rest := file.readline(_MAX_LINE))
        size, lines = size + len(block), lines + block.count("\n")
        if len(rest) == _MAX_LINE:
            raise InputError(f"{path}: a line is longer than the limit of {_MAX_LINE >> 20} MiB")
        if size > limits.mebibytes << 20 or lines > limits.lines:
            raise InputError(
                f"{path}: the file is past the limit of {limits.mebibytes:,} MiB "
                f"or {limits.lines:,} lines"
            )
        yield block.removesuffix("\n")


def as_tables(blocks: Iterable[str]) -> Iterator["pl.DataFrame"]:
    """Each block as the columns `line`, from 1, and `text`, stripped, less its empty lines."""
    import polars as pl

    first = 1
    for block in blocks:
        texts = pl.Series("text", block.split("\n"), pl.String).str.strip_chars()
        yield texts.to_frame().with_row_index("line", first).filter(texts != "")
        first += len(texts)


def read_tables(path: PathLike) -> Iterator["pl.DataFrame"]:
    """`as_tables` of a file, which is refused before any work if it is past the limits."""
    return as_tables(list(read_blocks(path, Limits())) or [""])


def words(text: "pl.Expr") -> "pl.Expr":
    """The list of what lies between blanks."""
    # Lines with single tabs, as nearly all are, have no match and so cost little.
    return text.str.replace_all(r"[^\S\t]\s*|\t\s+", "\t").str.strip_chars().str.split("\t")


def whole_bases(text: "pl.Expr") -> "pl.Expr":
    """A position, which R may write as `1e+05`; null if it is none, or could have thousands."""
    import polars as pl

    number = text.cast(pl.Float64, strict=False)
    has_thousands = text.str.contains(r"^[1-9]\d{0,2}\.000$")
    is_whole = number.is_between(0, MAX_BASES) & (number % 1 == 0) & ~has_thousands
    return pl.when(is_whole).then(number).cast(pl.Int64)
