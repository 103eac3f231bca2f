"""`sweepcore predict`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options
from sweepcore.cli.input_options import ReadingCommand, input_options


@click.command("predict", cls=ReadingCommand)
@click.option("--model", metavar="MODEL", required=True, help="A file from `train` or `scan`.")
@options.center
@click.option(
    "--real-size",
    type=float,
    metavar="N",
    help="If the scenario is a population of N diploids scaled down, also give s for that one.",
)
@options.table
@input_options
@options.device
@options.threads
@options.quiet
def command(**settings: Any) -> None:
    """Infer the strength and mode of a sweep at a known position.

    \b
    Examples:
      sweepcore predict chr2.vcf.gz --model out/model --center 2:136,608,646
      sweepcore predict sweeps.ms --length 1mb --model paper.model -o s.tsv
    """
    table = sweepcore.predict(**settings)
    if settings["output"] is None:
        sweepcore.write_table(table)
