"""Size histories from Demes files and stdpopsim's catalogue, as `[population]` keys."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sweepcore.errors import ScenarioError, import_extra, suggestion
from sweepcore.scenarios.history import MAX_SIZE, History
from sweepcore.scenarios.priors import check_keys
from sweepcore.scenarios.text import read_text

MAX_CHARACTERS = 2**18
_LINEAR_STEPS = 64
_COALESCENCE_STEPS = 200
# Once so few pairs are left apart, their rate of coalescence is lost in rounding.
_FEWEST_PAIRS = 1e-6


def from_demes(path: Path) -> dict[str, Any]:
    """`size` and `epochs` of the one population that a Demes file describes."""
    import demes

    text = read_text(path, limit=MAX_CHARACTERS)
    try:
        if "demes" not in text:
            raise ValueError("it has no list of demes")
        if "*" in text and _expanded_values(text) > MAX_CHARACTERS:
            raise ValueError("its aliases stand for too many values")
        tables = demes.loads_asdict(text)
        # Checking the migrations among many demes would take minutes, and to no end.
        graph = None if tables.get("migrations") else demes.Graph.fromdict(tables).in_generations()
    except Exception as error:  # demes passes on whatever its YAML parser and validators raise
        raise ScenarioError(f"{path} is not a valid Demes file: {error!s:.400}") from error
    return _from_graph(graph, str(path))


def _expanded_values(text: str) -> int:
    """How many values a YAML document has, counting an alias as all that it stands for."""
    from ruamel.yaml import YAML

    @cache
    def count(node: Any) -> int:
        parts = node if isinstance(node, tuple) else node.value
        return 1 if isinstance(parts, str) else 1 + sum(map(count, parts))

    return count(YAML(typ="safe").compose(text))


def _from_graph(graph: Any, source: str) -> dict[str, Any]:
    if graph is None or not _is_one_population(graph):
        raise ScenarioError(
            f"{source} has populations that live side by side; give a model of one population, "
            "or simulate structure with your own SLiM script"
        )
    epochs = sorted((e for deme in graph.demes for e in deme.epochs), key=lambda e: e.end_time)
    if any(epoch.selfing_rate or epoch.cloning_rate for epoch in epochs):
        raise ScenarioError(f"{source} has selfing or cloning; only random mating is simulated")
    sizes = [size for epoch in epochs for size in (epoch.start_size, epoch.end_size)]
    if not 2 <= min(sizes) <= max(sizes) <= MAX_SIZE:
        raise ScenarioError(
            f"{source} has sizes from {min(sizes):g} to {max(sizes):g}, and they must be from 2 "
            f"to {MAX_SIZE:,} diploids"
        )
    if not math.isfinite(epochs[-1].end_time):
        raise ScenarioError(f"{source} has times that are no number of generations")
    points = [point for epoch in epochs for point in _points(epoch)]
    return _population((time - epochs[0].end_time, size, gradual) for time, size, gradual in points)


def _is_one_population(graph: Any) -> bool:
    demes = sorted(graph.demes, key=lambda deme: deme.end_time)
    return [deme.start_time for deme in demes[:-1]] == [deme.end_time for deme in demes[1:]]


def _points(epoch: Any) -> Iterable[tuple[float, float, bool]]:
    yield epoch.end_time, epoch.end_size, False
    if epoch.start_size != epoch.end_size:
        steps = _LINEAR_STEPS if epoch.size_function == "linear" else 1
        # Even in the logarithm, so that the exponential pieces follow a line at its small end too.
        sizes = np.geomspace(epoch.end_size, epoch.start_size, steps + 1)
        shares = np.clip((sizes - epoch.end_size) / (epoch.start_size - epoch.end_size), 0, 1)
        times = epoch.end_time + np.maximum.accumulate(shares) * epoch.time_span
        for time, size in zip(times[1:], sizes[1:], strict=True):
            yield time, size, True


def _population(points: Iterable[tuple[float, float, bool]]) -> dict[str, Any]:
    (_, size, _), *older = points
    epochs = [
        {"generations_ago": round(time), "size": round(size), "gradual": gradual}
        for time, size, gradual in older
    ]
    return {"size": round(size), "epochs": epochs}


def from_stdpopsim(choice: Any) -> dict[str, Any]:
    """`size` and `epochs` of one population of a model in stdpopsim's catalogue, and the
    `mutation_rate` that they were fitted with."""
    choice = check_keys(choice, ("species", "model", "population"), "population.stdpopsim")
    stdpopsim = import_extra("stdpopsim", "stdpopsim")
    species = _pick(choice, "species", {each.id: each for each in stdpopsim.all_species()})
    rate = {"mutation_rate": species.genome.mean_mutation_rate}
    if not species.demographic_models:
        return rate | {"size": round(species.population_size)}
    model = _pick(choice, "model", {each.id: each for each in species.demographic_models})
    living = {each.name: each for each in model.populations if _is_living(each)}
    population = _pick(choice, "population", living)
    if model.mutation_rate is not None:
        rate = {"mutation_rate": model.mutation_rate}
    if len(model.populations) == 1:
        return rate | _from_graph(model.model.to_demes(), model.id)
    history = _coalescent_history(model.model, population)
    steps = zip(history.times, history.sizes, strict=True)
    return rate | _population((*step, False) for step in steps)


def _is_living(population: Any) -> bool:
    return bool(population.allow_samples and not population.default_sampling_time)


def _pick(choice: Mapping[str, Any], key: str, known: Mapping[str, Any]) -> Any:
    if key not in choice and len(known) == 1:
        return next(iter(known.values()))
    name = str(choice.get(key, ""))
    if name not in known:
        fault = f"{name!r} is not in the catalogue" if name else "is missing"
        raise ScenarioError(f"population.stdpopsim.{key} {fault}; {suggestion(name, known)}")
    return known[name]


def _coalescent_history(demography: Any, population: Any) -> History:
    """The sizes at which one population gives pairs of genomes the same times to coalescence
    as the whole model does. Following ancestors alone would lose the diversity of migrants.
    """
    debugger = demography.debug()
    changes = [epoch.start_time for epoch in debugger.epochs]
    times = np.geomspace(1, 2 * changes[-1] + 100_000, _COALESCENCE_STEPS)
    times = np.unique(np.concatenate([times, changes]).round())
    _, apart = debugger.coalescence_rate_trajectory(
        times, {population.name: 2}, double_step_validation=False
    )
    apart = apart[apart > _FEWEST_PAIRS]
    times = times[: len(apart)]
    rates = np.maximum(-np.diff(np.log(apart)) / np.diff(times), 1 / (2 * MAX_SIZE))
    return History.from_steps(zip(times[:-1], 1 / (2 * rates), strict=True))
