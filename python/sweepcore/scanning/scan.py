"""The `scan` job: from genotypes to the place, strength and mode of sweeps."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from sweepcore.arguments import check_number
from sweepcore.errors import InputError
from sweepcore.execution import ExecutorLike, open_workers
from sweepcore.files import PathLike, own_folder
from sweepcore.inputs import Inputs, ReadOptions, Source, open_source
from sweepcore.inputs.gff import read_genes
from sweepcore.learning.familiarity import MIN_ACCESSIBLE
from sweepcore.learning.learner import DEFAULT_LEARNER, Learner, Resources
from sweepcore.learning.model import SWEEP_PRIOR, Model
from sweepcore.learning.prediction import refusal_counts, without_refusals
from sweepcore.plots.formats import check_figure_format
from sweepcore.progress import log
from sweepcore.provenance import provenance
from sweepcore.scanning import annotation, mimics, model_files, outputs
from sweepcore.scanning.calls import Null, Rule, distinct_sweeps
from sweepcore.scanning.matching import has_enough_genome
from sweepcore.scanning.model_files import ModelFiles
from sweepcore.scanning.models import GivenModel, TrainedModels
from sweepcore.scanning.recording import recorded
from sweepcore.scanning.result import Fit, Scan
from sweepcore.scanning.scorers import scorer_for
from sweepcore.scanning.scoring import score_windows
from sweepcore.scanning.survey import Group, Survey, survey
from sweepcore.scanning.sweeps import portraits, sweep_table
from sweepcore.scanning.teaching import MIN_SIMULATIONS, scan_learner
from sweepcore.scanning.typical import MUTATION, RECOMBINATION, typical_scenario
from sweepcore.scenarios import Scenario
from sweepcore.scenarios.map_files import Markers
from sweepcore.scenarios.maps import RecombinationMap
from sweepcore.sizes import parse_size
from sweepcore.threads import thread_count

FALSE_CALLS = 0.5
_WINDOW_COLUMNS = "chrom start end center population s s_low s_high mode ^p_.*$ called site"


def scan(
    inputs: Inputs,
    output: PathLike,
    *,
    model: Model | PathLike | None = None,
    scenario: Scenario | PathLike | None = None,
    recombination_map: PathLike | None = None,
    genes: PathLike | None = None,
    mutation_rate: float | None = None,
    recombination_rate: float | None = None,
    fit: bool = True,
    size: int | str | None = None,
    step: int | str | None = None,
    simulations: int | None = None,
    learner: str | Learner = DEFAULT_LEARNER,
    prior: float = SWEEP_PRIOR,
    false_calls: float = FALSE_CALLS,
    figures: str | None = None,
    seed: int = 1,
    device: str = "auto",
    threads: int | None = None,
    executor: "ExecutorLike | None" = None,
    **options: Unpack[ReadOptions],
) -> Scan:
    """Scan every contig, and write `windows.tsv`, `sweeps.tsv` and `report.html` into `output`.

    Args:
        model: A model that has seen neutral loci. Give this or `scenario`.
        scenario: A preset or file. It is matched to the data, simulated and learned from; the
            result is saved in `output` as `scenario.toml` and `model`.
        recombination_map: A HapMap or PLINK map, to inform s and the position. By default the
            scenario's own, if it has the input's contigs.
        genes: A GFF3 or GTF file, to name the genes under each sweep.
        mutation_rate: A rough rate per base and generation, in place of the scenario's.
        recombination_rate: Likewise, as the first guess of the fit.
        fit: Whether the scenario's size, history and recombination rates are fitted to the data.
        size: The window; by default the locus of the model or scenario, 1 Mb in the presets.
        step: By default a fifth of the window.
        simulations: By default 10,000, or fewer for large populations.
        prior: The share of windows that `p_sweep` assumes to hold a sweep.
        false_calls: How many to allow in 100 Mb of neutral genome.
        figures: `svg`, `pdf` or `png`, to write the report's figures into `output/figures`.
        device: Where a learner other than LightGBM trains and answers.
        executor: Where to simulate and measure: an `Executor`, a Dask `Client` or an address.
    """
    if not 0 < prior < 1:
        raise InputError(f"prior must lie between 0 and 1, not {prior}")
    if not 0 < false_calls < 10**6:
        raise InputError(f"false_calls must be a number per 100 Mb above 0, not {false_calls}")
    if figures is not None:
        check_figure_format(figures)
    genetic_map = RecombinationMap.parse(recombination_map, Path()) if recombination_map else None
    all_genes = read_genes(genes) if genes else None
    given = {MUTATION: mutation_rate, RECOMBINATION: recombination_rate}
    rates: dict[str, Any] = {key: rate for key, rate in given.items() if rate is not None}
    models: GivenModel | TrainedModels
    files = None
    used = [model, recombination_map, genes, *options.values()]
    if model is not None and scenario is None:
        training = {
            "--mutation-rate": mutation_rate is not None,
            "--recombination-rate": recombination_rate is not None,
            "--simulations": simulations is not None,
            "--learner": learner != DEFAULT_LEARNER,
            "--no-fit": not fit,
        }
        if idle := [option for option, is_given in training.items() if is_given]:
            raise InputError(f"a model is already trained; use {', '.join(idle)} with --scenario")
        models = GivenModel(Model.load(model), genetic_map is not None)
    elif scenario is not None and model is None:
        if genetic_map is not None:
            if recombination_rate is not None:
                raise InputError("give a recombination rate or a map, not both")
            rates["population.recombination_map"] = genetic_map
        check_number("simulations", simulations, whole=True, least=MIN_SIMULATIONS)
        loaded = Scenario.load(scenario)
        files = ModelFiles(Path(output), loaded.files)
        used += [path for path in loaded.files if path.suffix != ".toml"]
        models = TrainedModels(
            scenario=loaded.replace(rates),
            files=files,
            uses_map=genetic_map is not None,
            fit=fit,
            keeps_mutation_rate=mutation_rate is not None,
            simulations=simulations,
            learner=scan_learner(learner),
            seed=seed,
            resources=Resources(thread_count(threads), device),
        )
    else:
        raise InputError("a scan needs either --model or --scenario")
    window, stride = models.geometry(
        *(None if each is None else parse_size(each) for each in (size, step))
    )

    with (
        open_source(inputs, threads=threads, **options) as source,
        own_folder(
            output,
            job="scan",
            names=outputs.PATTERNS + model_files.PATTERNS * (files is not None),
            inputs=[*source.paths, *used],
        ) as folder,
        open_workers(threads=threads, executor=executor) as workers,
    ):
        if isinstance(models, GivenModel):
            ModelFiles(folder, ()).refuse_others(models.model)
        with recorded(source, folder) as recording:
            everything = survey(recording.batches(), window)
            surveys, left_out = _usable(everything, models, window)
            maps = annotation.maps_by_contig(genetic_map, recording.contigs) if genetic_map else {}
            if not maps and isinstance(models, TrainedModels):
                maps = _scenarios_maps(models.scenario, recording.contigs)
                genetic_map = models.scenario.recombination_map if maps else None
                models = replace(models, uses_map=bool(maps))
            if genes and all_genes is not None:
                all_genes = annotation.on_contigs(all_genes, recording.contigs, genes)
            chosen = {
                group: models.model_for(group, each, recording, stride, workers)
                for group, each in surveys.items()
            }
            scorers = {group: scorer_for(each, stride, device) for group, each in chosen.items()}
            scored = score_windows(recording, scorers, maps, workers)
            searched, rules = _call(scored, list(chosen.values()), stride, prior, false_calls)
            calls = distinct_sweeps(searched, window)
            sweeps = sweep_table(calls, list(chosen.values()), recording, maps, all_genes)
            pictures = list(portraits(sweeps, list(chosen.values()), recording))
        first_model = next(iter(chosen.values()))
        answered = searched.drop_nulls("log_ratio")
        record = provenance(
            inputs=source.paths,
            model=model,
            scenario=scenario.name if isinstance(scenario, Scenario) else scenario,
            recombination_map=recombination_map or (genetic_map and genetic_map.path),
            genes=genes,
            mutation_rate=mutation_rate,
            recombination_rate=recombination_rate,
            fit=fit if model is None else None,
            learner=first_model.learner.name,
            simulations=[
                sum(dataset["count"] for dataset in each.record["datasets"])
                for each in chosen.values()
            ],
            seed=first_model.record["seed"],
            size=window,
            step=stride,
            prior=prior,
            false_calls_per_100mb=false_calls,
            expected_false_calls=sum(rule.false_calls for rule in rules),
            rules=[asdict(rule) for rule in rules],
            scanned_share=float(answered["bases"].sum())
            / sum(s.bases for s in everything.values()),
            unanswered=refusal_counts(scored),
            warnings=left_out + _warnings(source, surveys, chosen, searched, rules),
            reading=source.summary.to_dict(),
        )
        fits = [
            Fit(str(group), each, found.bins.frequencies, mimics.spectra(found, each))
            for (group, each), found in zip(chosen.items(), surveys.values(), strict=True)
        ]
        result = Scan(
            _listed(searched, window), sweeps.drop("group"), record, fits, pictures, searched
        )
        outputs.write_outputs(result, str(source.summary), folder, figures, files)
    return result


def _usable(
    surveys: Mapping[Group, Survey], models: GivenModel | TrainedModels, window: int
) -> tuple[dict[Group, Survey], list[str]]:
    """The groups that can get an answer, and a warning for each that cannot, such as the
    mitochondrion's."""
    least = MIN_ACCESSIBLE * window
    large = {group: each for group, each in surveys.items() if each.bases >= least}
    if not large:
        raise InputError(
            f"the input has under {least:,.0f} accessible bases, which is too few for windows of "
            f"{window:,}; give more of the genome, or a smaller --size"
        )
    unfit = {}
    for group, each in large.items():
        try:
            models.check(group, each)
        except InputError as error:
            unfit[group] = error
    if len(unfit) == len(large):
        raise next(iter(unfit.values()))
    kept = {group: each for group, each in large.items() if group not in unfit}
    warnings = [
        f"Leaving out {group}, on {each.contigs_in_words}: {unfit.get(group, 'too short')}."
        for group, each in surveys.items()
        if group not in kept
    ]
    for warning in warnings:
        log.warning(warning)
    return kept, warnings


def _scenarios_maps(scenario: Scenario, contigs: Sequence[str]) -> dict[str, Markers]:
    """A scenario's map need not be of this genome; then it only lends its hotspots."""
    if scenario.recombination_map is None:
        return {}
    try:
        return annotation.maps_by_contig(scenario.recombination_map, contigs)
    except InputError as error:
        log.warning(f"The scenario's map serves only the simulations: {error}.")
        return {}


def _call(
    scored: pl.DataFrame, models: list[Model], step: int, prior: float, rate: float
) -> tuple[pl.DataFrame, list[Rule]]:
    windows = without_refusals([scored], unit="windows").with_row_index("order")
    rules, tables = [], []
    for group, model in enumerate(models):
        own = windows.filter(group=group)
        rules.append(Rule.of(own, Null.of(model, step), prior=prior, rate=rate))
        tables.append(rules[-1].apply(own, prior))
    return pl.concat(tables).sort("order").drop("order"), rules


def _warnings(
    source: Source,
    surveys: Mapping[Group, Survey],
    models: Mapping[Group, Model],
    searched: pl.DataFrame,
    rules: Sequence[Rule],
) -> list[str]:
    warnings = []
    for number, (group, found) in enumerate(surveys.items()):
        own = list(models[group].record.get("scan", {}).get("warnings", []))
        own += mimics.fit_warnings(found, models[group], searched.filter(group=number))
        if not rules[number].rate_met:
            own.append(
                "The model has seen too few simulations to vouch for so low a rate of false "
                f"calls; expect up to {rules[number].false_calls:.2g} here. Raise -n for fewer."
            )
        if has_enough_genome(found, typical_scenario(models[group])):
            own += mimics.sample_warnings(found, source.samples[group.population].names)
        warnings += [f"{group}: {each}" if len(surveys) > 1 else each for each in own]
    for warning in warnings:
        log.warning(warning)
    return warnings


def _listed(searched: pl.DataFrame, size: int) -> pl.DataFrame:
    """The windows of full size, and those cut by a contig's start that no full one could stand
    in for: on a short contig, or when they are called."""
    whole = pl.col("end") - pl.col("start") == size
    columns = [name for name in _WINDOW_COLUMNS.split() if name in searched or "^" in name]
    site = pl.when(pl.col("p_sweep").is_not_null()).then(pl.col("site").cast(pl.Int64) + 1)
    listed = searched.filter(whole | ~whole.any().over("chrom") | pl.col("called"))
    return listed.with_columns(site).select(columns)
