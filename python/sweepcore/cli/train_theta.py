"""`sweepcore train-theta`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options


@click.command("train-theta")
@click.argument("sample_size", metavar="HAPLOTYPES", type=int)
@click.option(
    "--method",
    metavar="adaptive|linear|haplotype",
    default="adaptive",
    help="adaptive also makes the linear network.",
)
@click.option("--folded", is_flag=True, help="For data without ancestral alleles.")
@click.option(
    "--rho", type=float, metavar="RHO", help="Train for this ρ = 4NrL alone.  [default: for any ρ]"
)
@click.option(
    "-n",
    "--simulations",
    type=int,
    metavar="N",
    help="Loci to train on.  [default: 600,000, or 200,000 with --rho]",
)
@options.networks
@options.seed
@options.threads
@options.quiet
def command(**settings: Any) -> None:
    """Train a network that estimates θ for so many haplotypes, and keep it for `theta`.

    \b
    Examples:
      sweepcore train-theta 198
      sweepcore train-theta 198 --method haplotype
    """
    sweepcore.train_theta(**settings)
