"""The INPUT argument and the options of every command that reads data."""

import functools
from collections.abc import Callable
from typing import Any

import click

from sweepcore.cli.options import SHARE, SIZE, WHOLE


class ReadOption(click.Option):
    """One of the `ReadOptions`, which `--help` lists apart from a command's own."""


_option = functools.partial(click.option, cls=ReadOption)
_PARAMETERS = (
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True),
    _option(
        "--region",
        metavar="CHROM[:START-END]",
        help="Read this part only (1-based). For an ms file, a replicate's number.",
    ),
    _option(
        "--samples",
        metavar="NAMES|FILE",
        help="Names with commas between, a file of names, or a table of sample and population.",
    ),
    _option("--mask", metavar="BED", help="The GOOD bases: only these are accessible."),
    _option("--exclude-bed", metavar="BED", help="The BAD bases: these are not accessible."),
    _option("--length", type=SIZE, help="The length of the locus of an ms file."),
    _option(
        "--calls",
        type=click.Choice(["auto", "phased", "unphased", "inbred"], case_sensitive=False),
        help="How to read genotypes; inbred lines count once each.  [default: auto]",
    ),
    _option(
        "--haploid",
        metavar="NAMES|FILE",
        help="Samples to count once on contigs where they are coded as homozygous (males on X).",
    ),
    _option(
        "--max-missing",
        type=SHARE,
        help="Leave out sites with a larger share of missing calls.  [default: 0.15]",
    ),
    _option("--min-dp", type=WHOLE, help="Calls with a lower DP are missing."),
    _option("--max-dp", type=WHOLE, help="Calls with a higher DP are missing."),
    _option("--min-gq", type=WHOLE, help="Calls with a lower GQ are missing."),
    _option(
        "--ancestral",
        metavar="auto|ref|none|FASTA",
        help="Where ancestral alleles come from.  [default: auto, which is INFO/AA if present]",
    ),
)


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `inputs` and the `ReadOptions`, of which the command gets those that were given."""

    @functools.wraps(command)
    def with_given_options(*arguments: Any, **options: Any) -> None:
        for each in click.get_current_context().command.params:
            if isinstance(each, ReadOption) and options[str(each.name)] is None:
                del options[str(each.name)]
        command(*arguments, **options)

    decorated: Callable[..., None] = with_given_options
    for parameter in reversed(_PARAMETERS):
        decorated = parameter(decorated)
    return decorated


class ReadingCommand(click.Command):
    """A command whose help has a section for the options that all readers of data share."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": [], "Reading INPUT": []}
        for each in self.get_params(ctx):
            if isinstance(each, click.Option) and (row := each.get_help_record(ctx)):
                sections["Reading INPUT" if isinstance(each, ReadOption) else "Options"].append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)
