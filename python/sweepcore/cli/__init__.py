"""The `sweepcore` program. Each command lives in the module of its name and calls the public API.

Nothing here imports NumPy until a command runs, so `--help` is quick.
"""

import gc
import os
import signal
import sys
from typing import NoReturn

from sweepcore.cli.exits import BUG, Terminated
from sweepcore.cli.group import commands


def main() -> None:
    """Set the process up, and run the command that its arguments name."""
    # Imports make many objects and no garbage.
    gc.set_threshold(20_000)
    signal.signal(signal.SIGTERM, _terminate)
    try:
        commands(prog_name="sweepcore")
    except SystemExit:
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        if os.environ.get("SWEEPCORE_TRACEBACK"):
            raise
        print(
            f"Error: {type(error).__name__}: {error}\n"
            "This is a bug in sweepcore. Set SWEEPCORE_TRACEBACK=1 to see where it is.",
            file=sys.stderr,
        )
        sys.exit(BUG)
    finally:
        gc.freeze()  # spares the interpreter a last collection


def _terminate(number: int, frame: object) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
    raise Terminated
