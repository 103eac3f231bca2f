"""`sweepcore scan`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options
from sweepcore.cli.input_options import ReadingCommand, input_options


@click.command("scan", cls=ReadingCommand)
@click.option(
    "--scenario", metavar="SCENARIO", help="A preset or TOML file to simulate and train on."
)
@click.option(
    "--model", metavar="MODEL", help="A model from an earlier scan, in place of --scenario."
)
@click.option("-o", "--output", metavar="DIR", required=True, help="The folder to write.")
@click.option(
    "--recombination-map", metavar="FILE", help="A HapMap or PLINK map, to inform s and position."
)
@click.option("--genes", metavar="GFF", help="A GFF3 or GTF file, to name the genes under sweeps.")
@click.option(
    "--mutation-rate",
    type=float,
    metavar="RATE",
    help="Per base and generation, roughly; in place of the scenario's.",
)
@click.option(
    "--recombination-rate",
    type=float,
    metavar="RATE",
    help="Likewise, for crossovers; the fit starts from it.",
)
@click.option(
    "--fit/--no-fit",
    default=True,
    help="Fit the size, history and recombination rates to the data.",
)
@click.option("--size", type=options.SIZE, help="The window.  [default: the locus, 1mb in presets]")
@click.option(
    "--step",
    type=options.SIZE,
    help="From one window to the next.  [default: a fifth of the window]",
)
@click.option(
    "-n",
    "--simulations",
    type=int,
    metavar="N",
    help="Loci to train on.  [default: 4,000 to 10,000]",
)
@options.learner
@click.option(
    "--prior", default=0.05, metavar="SHARE", help="The share of windows assumed to hold a sweep."
)
@click.option(
    "--false-calls", default=0.5, metavar="RATE", help="Those allowed per 100 Mb of neutral genome."
)
@click.option(
    "--figures",
    type=click.Choice(["svg", "pdf", "png"], case_sensitive=False),
    help="Also write the figures as files.",
)
@input_options
@options.device
@options.seed
@options.threads
@options.scheduler
@options.quiet
def command(**settings: Any) -> None:
    """Find the sweeps in a genome, with their strength and mode.

    Writes windows.tsv, sweeps.tsv, sweeps.bed and report.html. With --scenario it first fits that
    to the data, simulates and trains, and saves scenario.toml and the model.

    \b
    Examples:
      sweepcore scan chr2.vcf.gz --scenario human -o out
      sweepcore scan beetles.bcf --scenario mine.toml --mask good.bed -o beetles
      sweepcore scan chr3.vcf.gz chr4.vcf.gz --model out/model -o more
    """
    sweepcore.scan(**settings)
