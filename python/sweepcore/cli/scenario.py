"""`sweepcore scenario`."""

import click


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
    from sweepcore.scenarios import PRESETS, Scenario, preset_text

    click.echo(preset_text(name) if name in PRESETS else Scenario.load(name).to_toml(), nl=False)
