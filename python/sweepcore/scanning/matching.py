"""Fits a scenario to the data that a scan is given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.scanning.history_fit import expected_spectrum, fit_history
from sweepcore.scanning.survey import Survey
from sweepcore.scanning.typical import (
    MUTATION,
    RECOMBINATION,
    typical_history,
    typical_recombination,
)
from sweepcore.scenarios import History, Scenario
from sweepcore.scenarios.priors import Mixture, Prior, Range

# Less than this 4Nr, summed over the accessible bases, says more of one region than of history.
ENOUGH_GENOME = 5000
_SIZE_UNCERTAINTY = 1.15
_COPIES, _MOST_STANDING = "sweep.initial_copies", 0.2
# How far a constant rate is taken to vary from region to region.
_SPREADS = {MUTATION: 1.4, RECOMBINATION: 2.0}
VARIATION = "population.recombination_variation"


@dataclass(frozen=True)
class Matched:
    scenario: Scenario
    enough_genome: bool
    history_fitted: bool
    notes: list[str]
    """What was changed, in words."""


def has_enough_genome(survey: Survey, scenario: Scenario) -> bool:
    """By the data's own diversity, and the scenario's ratio of recombination to mutation."""
    ratio = typical_recombination(scenario) / scenario.priors[MUTATION].middle
    return bool(survey.tiles[:, 1].sum() * ratio >= ENOUGH_GENOME)


def match_scenario(
    scenario: Scenario, survey: Survey, *, fit: bool, keep_mutation_rate: bool = False
) -> Matched:
    """The scenario with the data's sample size, rates that vary, and with `fit` its diversity.
    A history that the scenario has is kept; then the mutation rate moves instead of the size.
    If that rate must stay too, the history keeps its shape, and its sizes and times move."""
    if not scenario.priors[MUTATION].high or not typical_recombination(scenario):
        raise InputError("a scan needs mutation and recombination rates above 0")
    priors, enough, notes = scenario.priors, has_enough_genome(survey, scenario), []
    changes: dict[str, Any] = {"sample.haplotypes": survey.haplotypes}
    for key, spread in _SPREADS.items():
        if key in priors and priors[key].low == priors[key].high:
            changes[key] = _around(priors[key].low, spread)
    if scenario.recombination_map is None and VARIATION not in priors:
        changes[VARIATION] = {"uniform": [0, 1]}
    used = survey.bins.frequencies >= 1.2 * (survey.frequency_filter or (0, 0))[1]
    used[-1] = True
    if fit and survey.is_centred_on_sweeps:
        fit = False
        notes.append("Diversity dips in the middle of the contigs, so nothing is fitted to it.")
    if fitted := fit and enough and not scenario.epochs:
        history = fit_history(survey.usual_tiles, survey.bins, used, priors[MUTATION].middle)
        changes |= _as_priors(history, survey.haplotypes)
        changes[MUTATION] = _local_mutation_rates(survey, priors[MUTATION])
        steps = zip(history.times, history.sizes, strict=True)
        listed = ", ".join(f"{size:,} from {time:,}" for time, size in steps)
        notes.append(f"Sizes fitted to the frequency spectrum, by generations ago: {listed}.")
    elif fit:
        scaled, note = _match_diversity(
            scenario, survey, used, exactly=enough, keep_mutation_rate=keep_mutation_rate
        )
        # Other sizes give another 4Nr, so the recombination rates are fitted again.
        fitted = enough and "population.epochs" in scaled
        changes |= scaled
        notes += note
    return Matched(_with_rare_variants(scenario.replace(changes)), enough, fitted, notes)


def _with_rare_variants(scenario: Scenario) -> Scenario:
    """In a small population, a preset's copies of a standing variant would be most genomes."""
    copies = scenario.priors.get(_COPIES)
    most = _MOST_STANDING * 2 * typical_history(scenario).effective_size
    if copies is None or copies.high <= 1.1 * most:
        return scenario
    ends = np.maximum([copies.low * most / copies.high, most], 2)
    return scenario.replace({_COPIES: between(*ends)})


def _around(middle: float, spread: float) -> dict[str, list[float]]:
    return between(middle / spread, middle * spread)


def between(low: float, high: float) -> dict[str, list[float]]:
    return {"log_uniform": [float(f"{end:.3g}") for end in (low, high)]}


def _as_priors(history: History, haplotypes: int) -> dict[str, Any]:
    """Even one size gets an epoch, so that a later scan takes the history as given."""
    steps = list(zip(history.times, history.sizes, strict=True))
    present, *older = steps if len(steps) > 1 else [*steps, (2 * steps[0][1], steps[0][1])]
    return {
        "population.size": _around(max(present[1], haplotypes), _SIZE_UNCERTAINTY),
        "population.epochs": [
            {"generations_ago": time, "size": _around(max(size, 10), _SIZE_UNCERTAINTY)}
            for time, size in older
        ],
    }


def _local_mutation_rates(survey: Survey, prior: Prior) -> dict[str, list[float]]:
    """Wide enough for the tiles' densities of SNPs."""
    bases, snps = survey.usual_tiles[:, 0], survey.usual_tiles[:, 2:].sum(axis=1)
    relative = snps / bases / (snps.sum() / bases.sum())
    low, high = np.quantile(relative, [0.05, 0.95], weights=bases, method="inverted_cdf")
    spread = _SPREADS[MUTATION]
    return between(*prior.middle * np.clip([low, high], [0.3, spread], [1 / spread, 2.5]))


def _match_diversity(
    scenario: Scenario,
    survey: Survey,
    used: NDArray[np.bool_],
    *,
    exactly: bool,
    keep_mutation_rate: bool,
) -> tuple[dict[str, Any], list[str]]:
    """A short region may be all sweep, so its diversity counts only where the priors lack it."""
    history, bins, tiles = typical_history(scenario), survey.bins, survey.usual_tiles
    spectrum = expected_spectrum(np.array(history.times), np.array(history.sizes), bins.sample_size)
    size, mutation = scenario.priors["population.size"], scenario.priors[MUTATION]
    expected = bins.of_unfolded(spectrum)[used].sum() * mutation.middle * tiles[:, 0].sum()
    ratio = max(tiles[:, 2:][:, used].sum(), 1) / expected
    spreads = [max(each.high / each.middle, _SPREADS[MUTATION]) for each in (size, mutation)]
    slack = 1.1 if exactly else spreads[0] * spreads[1]
    short = [] if exactly else ["There is too little genome to fit a size history."]
    if 1 / slack <= ratio <= slack:
        return {}, short
    if scenario.epochs and keep_mutation_rate:
        ratio = max(ratio, _least_scale(scenario, survey.haplotypes))
        name, change = "history, in sizes and times,", _scaled_history(scenario, ratio)
    elif scenario.epochs:
        name, change = "mutation rate", {MUTATION: _around(mutation.middle * ratio, spreads[1])}
    else:
        middle = max(size.middle * ratio, survey.haplotypes * spreads[0])
        name, change = "size", {"population.size": _around(middle, spreads[0])}
    return change, [*short, f"The {name} was multiplied by {ratio:.2g} to match the diversity."]


def _least_scale(scenario: Scenario, haplotypes: int) -> float:
    """Below this, the sample would outnumber the population, or an epoch vanish."""
    floors = [max(10 / each.size.low, 1 / each.generations_ago.low) for each in scenario.epochs]
    return min(1, 1.001 * max(haplotypes / scenario.priors["population.size"].low, *floors))


def _scaled_history(scenario: Scenario, factor: float) -> dict[str, Any]:
    """The same genealogies, with every branch longer by this factor."""
    epochs = (
        replace(
            each,
            generations_ago=_scaled(each.generations_ago, factor),
            size=_scaled(each.size, factor),
        )
        for each in scenario.epochs
    )
    return {
        "population.size": _scaled(scenario.priors["population.size"], factor).to_value(),
        "population.epochs": [each.to_value() for each in epochs],
    }


def _scaled(prior: Prior, factor: float) -> Prior:
    low, high = (float(f"{end * factor:.6g}") for end in (prior.low, prior.high))
    if isinstance(prior, Mixture):
        parts = tuple(_scaled(part, factor) for part in prior.parts)
        return replace(prior, parts=parts, low=low, high=high)
    assert isinstance(prior, Range)
    return Range(prior.kind.removeprefix("integer_"), low, high)
