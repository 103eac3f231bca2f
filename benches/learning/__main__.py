"""Measure our learners, or repeat the paper's experiments: `python -m benches.learning`."""

import logging
from pathlib import Path

import click

from benches.learning import accuracy, reproduction
from benches.learning.studio import Studio
from benches.options import public_data
from sweepcore.cli import options

ROOT = Path(__file__).parents[2]


@click.command()
@click.argument("page", type=click.Choice(["accuracy", "reproduction"]))
@click.option("--work", type=Path, default=ROOT / "benches/work/learning", help="The cache.")
@public_data
@click.option("--full", is_flag=True, help="Give every CNN the paper's 50 epochs.")
@options.device
@options.threads
def main(page: str, work: Path, data: Path, full: bool, device: str, threads: int | None) -> None:
    """Write the tables and figures of a PAGE in docs/. A stopped run resumes."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    studio = Studio(work, full, device, threads)
    if page == "accuracy":
        accuracy.write(studio, ROOT / "docs")
    else:
        reproduction.write(studio, data, ROOT / "docs")


if __name__ == "__main__":
    main()
