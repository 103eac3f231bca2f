"""The `sweepcore` program. Each command lives in the module of its name and calls the public API.

Nothing here imports NumPy until a command runs, so `--help` is quick.
"""

import gc
import io
import sys

from sweepcore.cli.exits import as_program
from sweepcore.cli.group import commands


def main() -> None:
    """Set the process up, and run the command that its arguments name."""
    # Imports make many objects and no garbage.
    gc.set_threshold(20_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write redirected text in a code page that has no θ.
        sys.stdout.reconfigure(encoding="utf-8")
    with as_program():
        commands(prog_name="sweepcore")
