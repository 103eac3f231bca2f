"""Checks of the numbers that users pass to functions."""

import math
import sys
from numbers import Integral, Real
from typing import Any

from sweepcore.errors import InputError


def check_number(
    name: str, value: Any, *, whole: bool = False, least: float = 0, most: float = math.inf
) -> None:
    """Raise unless `value` is None, or a finite number within these bounds."""
    if value is None:
        return
    is_number: bool = isinstance(value, Integral if whole else Real)
    if is_number and least <= value <= most and abs(value) <= sys.float_info.max:
        return
    wanted = "a whole number" if whole else "a finite number"
    if least > -math.inf:
        wanted += f" from {least:,} " + ("up" if most == math.inf else f"to {most:,}")
    raise InputError(f"{name} must be {wanted}, not {value!r}")
