"""Options that mean the same in every command."""

import logging
from collections.abc import Callable
from typing import Any

import click

from sweepcore.errors import InputError


class _Size(click.ParamType):  # type: ignore[type-arg]  # generic only in newer click
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        from sweepcore.sizes import parse_size

        try:
            return parse_size(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


class _Within(click.ParamType):  # type: ignore[type-arg]
    """One of click's ranges, whose bounds show in its error and do not clutter the help."""

    def __init__(self, name: str, bounds: click.IntRange | click.FloatRange) -> None:
        self.name, self._bounds = name, bounds

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return self._bounds.convert(value, param, ctx)


SIZE = _Size()
WHOLE = _Within("n", click.IntRange(0, 2**63 - 1))
COUNT = _Within("n", click.IntRange(min=1))
SHARE = _Within("share", click.FloatRange(0, 1))


def _hush(ctx: click.Context, param: click.Parameter, quiet: bool) -> None:
    if quiet:
        logging.getLogger("sweepcore").setLevel(logging.WARNING)


QUIET_HELP = "Show warnings and errors only."
quiet = click.option(
    "-q", "--quiet", is_flag=True, expose_value=False, callback=_hush, help=QUIET_HELP
)
scheduler = click.option(
    "--scheduler",
    "executor",
    metavar="ADDRESS",
    help="Run on the Dask cluster whose scheduler is here, like tcp://head-node:8786.",
)
threads = click.option(
    "--threads",
    type=COUNT,
    help="Threads to use.  [default: all cores]",
)
seed = click.option(
    "--seed",
    type=WHOLE,
    default=1,
    help="The same seed gives the same result.",
)
device = click.option(
    "--device",
    metavar="NAME",
    default="auto",
    help="Where a model runs: cpu, cuda, or auto for a GPU if there is one.",
)
learner = click.option(
    "--learner",
    metavar="NAME",
    default="lightgbm",
    help="lightgbm, or with torch: network, blend (both of those) or cnn (the paper's).",
)
stats = click.option("--stats", metavar="NAMES", help="The statistics, with commas between.")
table = click.option(
    "-o",
    "--output",
    metavar="TABLE",
    help="A .tsv, .csv or .parquet file.  [default: TSV on standard output]",
)
center = click.option(
    "--center",
    metavar="CHROM:POS",
    multiple=True,
    help="Where to look (1-based); may be repeated.  [default: the middle of the region, or of "
    "each ms replicate]",
)
dimension = click.option(
    "--dimension",
    type=int,
    metavar="N",
    help="Window sizes and positions in the grid.  [default: 21]",
)
smallest = click.option(
    "--smallest",
    type=SIZE,
    help="The grid's smallest window.  [default: a thousandth of the locus]",
)
networks = click.option(
    "--networks",
    metavar="DIR",
    help="Where trained estimators of θ are kept.  [default: $SWEEPCORE_NETWORKS, or the user's "
    "folder for sweepcore]",
)
_WINDOWS = (
    click.option("--size", type=SIZE, help="Windows of so many bases, like 10kb."),
    click.option("--snps", type=COUNT, help="Windows of so many SNPs."),
    click.option("--windows", metavar="BED", help="The windows in this file."),
    click.option("--step", type=SIZE, help="In the window's unit.  [default: the window]"),
)


def windows(command: Callable[..., None]) -> Callable[..., None]:
    """Add `size`, `snps`, `windows` and `step`."""
    for option in reversed(_WINDOWS):
        command = option(command)
    return command
