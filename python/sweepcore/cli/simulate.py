"""`sweepcore simulate`."""

import logging
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import sweepcore
from sweepcore.cli import options


@click.command("simulate")
@click.argument("scenario", required=False)
@click.option("-n", "--count", type=options.COUNT, help="Replicates, over all the modes.")
@click.option(
    "-o",
    "--output",
    metavar="DATASET|FILE",
    required=True,
    type=Path,
    help="A dataset's folder, or a file to export: .ms, .vcf, .ms.gz or .vcf.gz.",
)
@click.option(
    "--engine",
    type=click.Choice(["native", "slim"], case_sensitive=False),
    help="The simulator.  [default: native, or slim with --script]",
)
@click.option(
    "--script",
    metavar="FILE",
    type=Path,
    help="Your own SLiM script, in place of the built-in one.",
)
@click.option(
    "--from",
    "source",
    metavar="DATASET",
    type=Path,
    help="Simulate nothing: take the haplotypes that this dataset kept.",
)
@click.option("--keep-haplotypes", is_flag=True, help="Store haplotypes beside the features.")
@options.dimension
@options.smallest
@click.option("--masked", is_flag=True, help="Hide random stretches, to train for gaps and masks.")
@click.option("--unphased", is_flag=True, help="Pair haplotypes, to train for unphased diploids.")
@click.option("--overwrite", is_flag=True, help="Replace an exported file of the same name.")
@options.seed
@options.threads
@options.scheduler
@options.quiet
def command(
    scenario: str | None,
    count: int | None,
    output: Path,
    engine: str | None,
    script: Path | None,
    source: Path | None,
    keep_haplotypes: bool,
    masked: bool,
    unphased: bool,
    overwrite: bool,
    seed: int,
    threads: int | None,
    executor: str | None,
    **grid: int | None,
) -> None:
    """Simulate a dataset of sweeps from SCENARIO, a TOML file or a preset's name.

    The same command resumes an interrupted dataset, and a larger -n extends it.

    \b
    Examples:
      sweepcore simulate paper -n 3000 -o training --keep-haplotypes
      sweepcore simulate --from training -o coarse --dimension 11
      sweepcore simulate human -n 20 -o sweeps.vcf.gz
    """
    settings: dict[str, Any] = {"threads": threads, "executor": executor}
    if source is not None:
        _refuse(("scenario", "count", "engine", "script", "seed"), "with --from")
        dataset = sweepcore.Dataset.open(source)
        loaded, inputs = dataset.scenario, [dataset, output]
    elif scenario is None or count is None:
        raise click.UsageError("Give a SCENARIO and -n, or --from DATASET.")
    else:
        loaded = sweepcore.Scenario.load(scenario)
        inputs = [loaded, count, output]
        settings |= {"seed": seed, "engine": _engine(engine, script)}

    if sweepcore.is_export_name(output):
        _refuse(("keep_haplotypes", "masked", "unphased", *grid), "to an exported file")
        export: Any = sweepcore.export_dataset if source else sweepcore.export_simulations
        truth = export(*inputs, overwrite=overwrite, **settings)
    else:
        _refuse(("overwrite",), "to a dataset, which is resumed or extended and never replaced")
        if unphased and loaded.haplotypes % 2:
            raise sweepcore.InputError(
                f"--unphased needs an even sample.haplotypes, not {loaded.haplotypes}"
            )
        make: Any = sweepcore.recompute_features if source else sweepcore.simulate_dataset
        observer = sweepcore.Observer(
            grid=sweepcore.Grid.over(loaded.length, **grid),
            masked=masked,
            ploidy=(2,) * (loaded.haplotypes // 2) if unphased else None,
        )
        truth = make(
            *inputs, observer=observer, keep_haplotypes=keep_haplotypes, **settings
        ).parameters
    logging.getLogger("sweepcore").info(f"{output} holds {sweepcore.summarise_replicates(truth)}.")


def _refuse(names: tuple[str, ...], where: str) -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        name = str(parameter.name)
        if name in names and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{parameter.get_error_hint(context)} does not apply {where}.")


def _engine(name: str | None, script: Path | None) -> "str | sweepcore.SlimEngine":
    if script is None:
        return name or "native"
    if name == "native":
        raise click.UsageError("'--script' does not apply to the native engine.")
    return sweepcore.SlimEngine(script=script)
