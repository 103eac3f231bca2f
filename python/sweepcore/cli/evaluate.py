"""`sweepcore evaluate`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options


@click.command("evaluate")
@click.argument("model")
@click.argument("dataset")
@click.option("-o", "--output", metavar="DIR", help="A folder for metrics, predictions and plots.")
@options.device
@options.threads
@options.quiet
def command(**settings: Any) -> None:
    """Measure MODEL's accuracy on DATASET, and print the metrics.

    \b
    Example:
      sweepcore simulate paper -n 3000 --seed 2 -o validation
      sweepcore evaluate paper.model validation -o evaluation
    """
    sweepcore.write_table(sweepcore.evaluate(**settings).summary())
