"""`sweepcore scenario`."""

import click

import sweepcore


@click.command("scenario")
@click.argument("name", metavar="SCENARIO")
def command(name: str) -> None:
    """Print a preset as a commented scenario file to edit.

    SCENARIO is paper, paper-partial, human, drosophila or anopheles. Given a scenario file instead,
    the command checks it and prints it with its defaults and size history filled in.

    \b
    Examples:
      sweepcore scenario human > mine.toml
      sweepcore scenario mine.toml
    """
    click.echo(sweepcore.scenario_text(name), nl=False)
