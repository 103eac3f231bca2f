"""Lengths in bases, as people type them."""

import re
from fractions import Fraction

from sweepcore.errors import InputError

MAX_BASES = 10**12
_UNITS = {"": 1, "b": 1, "bp": 1, "k": 10**3, "kb": 10**3, "m": 10**6, "mb": 10**6}
_SIZE = re.compile(
    r"((?:[1-9]\d{0,2}(?:,\d{3})+|\d[\d_]*)(?:\.\d+)?(?:e\+?\d{1,2})?)\s*([a-z]*)", re.ASCII
)


def parse_size(size: float | str) -> int:
    """A whole, positive number of bases.

    >>> parse_size("1.5kb"), parse_size("1e6"), parse_size("70,000 bp"), parse_size(200)
    (1500, 1000000, 70000, 200)
    """
    match = _SIZE.fullmatch(str(size).strip().lower())
    if match is None or len(match[1]) > 40 or match[2] not in _UNITS:
        raise InputError(f"{size!r} is not a size; write it like 500, 10kb or 1.5mb")
    bases = Fraction(re.sub("[,_]", "", match[1])) * _UNITS[match[2]]
    if not 1 <= bases <= MAX_BASES or bases != int(bases):
        raise InputError(f"{size!r} is not a whole number of bases from 1 to {MAX_BASES:,}")
    return int(bases)
