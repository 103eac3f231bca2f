"""`sweepcore features`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options
from sweepcore.cli.input_options import ReadingCommand, input_options


@click.command("features", cls=ReadingCommand)
@options.center
@click.option("--step", type=options.SIZE, help="A locus at every step, in place of --center.")
@click.option("--size", type=options.SIZE, default="1mb", help="The locus.")
@options.dimension
@options.smallest
@options.stats
@click.option("-o", "--output", metavar="OUT.npz", required=True, help="The file to write.")
@input_options
@options.threads
@options.quiet
def command(size: int, dimension: int | None, smallest: int | None, **settings: Any) -> None:
    """Compute the grid of statistic × window size × position around loci.

    \b
    Examples:
      sweepcore features chr2.vcf.gz --center 2:136,608,646 -o lct.npz
      sweepcore features sweeps.ms --length 1mb -o sweeps.npz
    """
    grid = sweepcore.Grid.over(size, dimension=dimension, smallest=smallest)
    sweepcore.write_features(grid=grid, **settings)
