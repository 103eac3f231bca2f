"""`sweepcore theta`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options
from sweepcore.cli.input_options import ReadingCommand, input_options


@click.command("theta", cls=ReadingCommand)
@options.windows
@click.option("--method", metavar="NAMES", help="Estimators, with commas between.  [default: auto]")
@click.option(
    "-N",
    "--population-size",
    type=float,
    metavar="N",
    help="The diploid effective size, which adds the mutation rate per base as the column mu.",
)
@click.option(
    "--sample-size",
    type=int,
    metavar="N",
    help="Project to so many haplotypes.  [default: as many as are called at 95% of SNPs]",
)
@click.option("--folded", is_flag=True, default=None, help="Ignore ancestral alleles.")
@click.option(
    "--theta", type=float, metavar="THETA", help="The true θ of a window, for fu and futschik_gach."
)
@click.option(
    "--rho", type=float, metavar="RHO", help="Use the network that was trained for this ρ alone."
)
@options.networks
@options.table
@click.option("--plot", metavar="FIGURE", help="Draw the track in a .png, .svg or .pdf file.")
@input_options
@options.threads
@options.quiet
def command(**settings: Any) -> None:
    """Estimate θ = 4Nμ in windows, without knowing the recombination rate.

    \b
    Methods:
      auto        pi if the data rejects a constant size; otherwise adaptive
                  for 40 haplotypes, and watterson for other numbers
      haplotype   a network on haplotypes and LD, with a 90% interval
      adaptive, linear
                  the networks of Burger et al. (2022), on the spectrum
      pi, watterson, modified_watterson, iterated_fu, iterated_futschik_gach
      fu, futschik_gach
                  these need --theta

    Networks for 40 haplotypes are built in; `sweepcore train-theta` makes others.

    \b
    Examples:
      sweepcore theta chr2.vcf.gz --size 70kb -N 10000 --plot theta.png
      sweepcore theta chr2.vcf.gz --size 70kb --method haplotype --sample-size 40
    """
    sweepcore.write_theta_track(**settings)
