"""`sweepcore stats`."""

from typing import Any

import click

import sweepcore
from sweepcore.cli import options
from sweepcore.cli.input_options import ReadingCommand, input_options


@click.command("stats", cls=ReadingCommand)
@options.windows
@options.stats
@options.table
@input_options
@options.threads
@options.quiet
def command(**settings: Any) -> None:
    """Tabulate statistics over windows of a VCF, BCF, ms file or tree sequence.

    By default: snps, pi, tajimas_d, haplotypes, h1, h12 and h2_h1. Also: h123, theta_w,
    fay_wu_h, zns, singletons and bases. Unphased calls have genotypes, g1, g12, g123 and g2_g1
    in place of the haplotype statistics.

    \b
    Examples:
      sweepcore stats chr2.vcf.gz --size 10kb --step 5kb --stats pi,h12
      sweepcore stats chr2.vcf.gz --snps 400 --samples populations.tsv -o h.csv
    """
    sweepcore.write_stats(**settings)
