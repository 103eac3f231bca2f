"""How a command ends: with a message and a conventional exit status."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import click

from sweepcore.errors import SweepcoreError

BUG = 70  # EX_SOFTWARE
SIGNALLED = 128  # a shell adds the signal's number to this
_SIGPIPE = 13
_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP")
_stops: list[int] = []
"""The signals that have asked this process to stop."""


@contextmanager
def explained() -> Iterator[None]:
    """Turn the faults that are not bugs into one line on standard error, and an exit status."""
    try:
        try:
            yield
        except Exception:
            # A compiled module that is interrupted as it loads raises ImportError instead.
            if _stops:
                raise KeyboardInterrupt from None
            raise
    except BrokenPipeError:
        sys.exit(SIGNALLED + _SIGPIPE)
    except SweepcoreError as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise click.ClickException(cause) from error
    except MemoryError as error:
        raise click.ClickException("there is not enough memory for this job") from error
    except KeyboardInterrupt:
        click.echo("\nInterrupted.", err=True)
        sys.exit(SIGNALLED + (_stops[0] if _stops else signal.SIGINT))


@contextmanager
def as_program() -> Iterator[None]:
    """Take over the process's signals and its last words, so that no traceback is shown."""
    for number in signal.Signals:
        # One that is ignored, as under nohup, stays so.
        if number.name in _STOPPING and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        yield
    except SystemExit:
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        if os.environ.get("SWEEPCORE_TRACEBACK"):
            raise
        click.echo(
            f"Error: {type(error).__name__}: {error}\n"
            "This is a bug in sweepcore. Set SWEEPCORE_TRACEBACK=1 to see where it is.",
            err=True,
        )
        sys.exit(BUG)
    finally:
        _drop_unwritable_output()


def _stop(number: int, frame: object) -> NoReturn:
    """A batch system's or a closing terminal's signal saves and tidies what Ctrl-C does."""
    _stops.append(number)
    if number != signal.SIGINT:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
    raise KeyboardInterrupt


def _drop_unwritable_output() -> None:
    """The interpreter would try it again as it exits, and complain."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
