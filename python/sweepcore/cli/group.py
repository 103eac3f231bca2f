"""The list of commands, each of which is imported only when it is named."""

import importlib
import logging
from functools import partial
from typing import Any

import click

from sweepcore.cli.exits import explained
from sweepcore.cli.options import QUIET_HELP
from sweepcore.errors import suggestion

COMMANDS = {
    "demo": "Simulate a small genome with known sweeps, and scan it.",
    "scan": "Find the sweeps in a genome, with their strength and mode.",
    "stats": "Tabulate statistics over windows.",
    "features": "Compute the grid of statistics around positions.",
    "scenario": "Print a preset as a scenario file to edit.",
    "simulate": "Simulate a dataset of sweeps.",
    "train": "Train a model on datasets.",
    "evaluate": "Measure a model's accuracy on a dataset.",
    "predict": "Infer the strength and mode of a sweep at a known position.",
    "theta": "Estimate θ = 4Nμ over windows.",
    "train-theta": "Train an estimator of θ for a sample size.",
}


class _Notes(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{'Warning: ' * (record.levelno == logging.WARNING)}{record.getMessage()}"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"there is no command {cmd_name!r}; {suggestion(cmd_name, COMMANDS)}")
        module = importlib.import_module(f"{__package__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with explained():  # --help and --version write here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with explained():
            return super().invoke(ctx)


@click.group(
    "sweepcore",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="sweepcore")
@click.option("-q", "--quiet", is_flag=True, help=QUIET_HELP)
@click.pass_context
def commands(ctx: click.Context, quiet: bool) -> None:
    """Find selective sweeps, and infer their strength and mode.

    \b
    Examples:
      sweepcore demo
      sweepcore scan chr2.vcf.gz --scenario human -o out
      sweepcore scan --help
    """
    log = logging.getLogger("sweepcore")
    handler = logging.StreamHandler()
    handler.setFormatter(_Notes())
    log.addHandler(handler)
    ctx.call_on_close(partial(log.setLevel, log.level))
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    ctx.call_on_close(lambda: log.removeHandler(handler))
