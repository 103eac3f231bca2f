"""`sweepcore train`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options


@click.command("train")
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The file to write.")
@options.learner
@options.stats
@click.option(
    "--classes", metavar="MODES", help="The modes to keep and merge, like hard,soft=rnm+sgv."
)
@click.option(
    "--target",
    "targets",
    metavar="PARAMETER",
    multiple=True,
    help="A parameter to estimate besides s, like final_frequency; may be repeated.",
)
@click.option(
    "--ensemble", type=int, default=1, metavar="N", help="Train so many times, and average."
)
@options.device
@options.seed
@options.threads
@options.quiet
def command(**settings: Any) -> None:
    """Train a model on the datasets that `simulate` makes.

    \b
    Examples:
      sweepcore train training -o paper.model
      sweepcore train training --classes hard,soft=rnm+sgv -o binary.model
    """
    sweepcore.train(**settings)
