"""`sweepcore demo`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options


@click.command("demo")
@click.option(
    "-o", "--output", metavar="DIR", default="sweepcore-demo", help="The folder to write."
)
@options.seed
@options.threads
@options.quiet
def command(**settings: Any) -> None:
    """Simulate a small genome with known sweeps, and scan it.

    \b
    Example:
      sweepcore demo
    """
    sweepcore.demo(**settings)
