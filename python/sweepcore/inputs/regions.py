"""Regions and positions as samtools takes them: 1-based, with both ends included."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from sweepcore._core.readers import match_contig
from sweepcore.errors import InputError
from sweepcore.sizes import parse_size


class Region(NamedTuple):
    """Part of a contig, 0-based and half-open."""

    contig: str
    start: float = 0
    end: float = math.inf

    def __str__(self) -> str:
        """The region as `parse_region` takes it."""
        contig = f"{{{self.contig}}}" if ":" in self.contig else self.contig
        if self.end == math.inf:
            return f"{contig}:{self.start + 1:.0f}-" if self.start else contig
        return f"{contig}:{self.start + 1:.0f}-{self.end:.0f}"


def parse_region(region: Region | str | int, contigs: Sequence[str] = ()) -> Region:
    """Read `CONTIG`, `CONTIG:START` (to the end) or `CONTIG:START-END`.

    A name with a colon is taken whole if it is among `contigs`, or is put in braces.

    >>> parse_region("2:1,001-2kb")
    Region(contig='2', start=1000, end=2000)
    >>> parse_region("{HLA:01}").contig, parse_region("HLA:01", ["HLA:01"]).contig
    ('HLA:01', 'HLA:01')
    """
    if isinstance(region, tuple):
        parsed = Region(str(region[0]), *region[1:])
    elif not (text := str(region).strip()).isprintable():
        raise InputError(f"{text!r} is not a region; write it like 2:1,001-2,000")
    elif match_contig(text, list(contigs)):
        parsed = Region(text)
    else:
        contig, bases = _split(text)
        first, *last = re.split(r"-|–|\.\.", bases, maxsplit=1)
        try:
            start = parse_size(first) - 1 if first.strip("0 ") else 0
            parsed = Region(contig, start, parse_size(last[0]) if any(last) else math.inf)
        except InputError:
            raise InputError(f"{text!r} is not a region; write it like 2:1,001-2,000") from None
    if not parsed.contig:
        raise InputError(f"the region {region!r} names no contig")
    if not 0 <= parsed.start < parsed.end:
        raise InputError(f"the region {region!r} must start on the contig, and before its end")
    return parsed


def parse_position(text: str) -> tuple[str, int]:
    """Read a 1-based `CONTIG:POSITION` as the contig and the 0-based position.

    >>> parse_position("chr2:136,608,646")
    ('chr2', 136608645)
    """
    contig, position = _split(text.strip())
    try:
        return contig, parse_size(position if contig and contig.isprintable() else "") - 1
    except InputError:
        raise InputError(f"{text!r} is not a position; write it like 2:136,608,646") from None


def _split(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"\{(.*)\}(?::(.*))?", text) or re.fullmatch(r"(.*):(.*)", text)
    return (match[1].strip(), (match[2] or "").strip()) if match else (text, "")
