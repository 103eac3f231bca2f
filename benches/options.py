"""Options that several benchmark commands share."""

import os
from pathlib import Path

import click

PUBLIC_DATA = Path(os.environ.get("SWEEPCORE_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
"""Third-party files, which the repository does not hold."""

public_data = click.option(
    "--data",
    type=Path,
    default=PUBLIC_DATA,
    help="The folder of public data; by default SWEEPCORE_TEST_DATA.",
)
