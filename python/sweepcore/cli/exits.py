"""How a command ends: with a message and a conventional exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from sweepcore.errors import SweepcoreError

BUG = 70  # EX_SOFTWARE
# A shell gives 128 + the signal's number.
INTERRUPTED, CLOSED_PIPE, TERMINATED = 130, 141, 143


class Terminated(KeyboardInterrupt):
    """SIGTERM, as from a batch system, saves and tidies what Ctrl-C does."""


@contextmanager
def explained() -> Iterator[None]:
    """Turn the faults that are not bugs into one line on standard error, and an exit status."""
    try:
        yield
    except BrokenPipeError:
        # The interpreter flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(CLOSED_PIPE)
    except SweepcoreError as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise click.ClickException(cause) from error
    except MemoryError as error:
        raise click.ClickException("there is not enough memory for this job") from error
    except KeyboardInterrupt as error:
        click.echo("\nInterrupted.", err=True)
        sys.exit(TERMINATED if isinstance(error, Terminated) else INTERRUPTED)
