"""Refusing scenarios whose values are fine one by one, and impossible together."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

from sweepcore.errors import ScenarioError
from sweepcore.scenarios.history import LOG_STEP, resolve
from sweepcore.scenarios.priors import Prior
from sweepcore.scenarios.schema import MAX_AGE, require

if TYPE_CHECKING:
    from sweepcore.scenarios.scenario import Scenario

MAX_RHO = 2e7
MAX_REPLICATE_BYTES = 2**31
MAX_STEPS = 50_000
# Generous bounds on the chance that a draw is soft are held against this.
_RAREST_SOFT_SWEEP = 0.003
# Drift crosses a dip in fitness about once in e to the power of its depth generations.
_DEEPEST_DIP = 100


def check(scenario: "Scenario") -> None:
    _check_required(scenario)
    _check_sample(scenario)
    _check_steps(scenario)
    _check_cost(scenario)
    if scenario.modes != ("neutral",):
        _check_sweep(scenario)
    if {"hard", "sgv"}.intersection(scenario.modes):
        _check_overdominance(scenario)
    if "rnm" in scenario.modes:
        _check_recurrent_mutation(scenario)
    if "sgv" in scenario.modes:
        _check_standing_variation(scenario)


def _check_required(scenario: "Scenario") -> None:
    priors = scenario.priors
    if scenario.modes != ("neutral",):
        require(priors, "sweep.selection_coefficient")
    if "rnm" in scenario.modes:
        why = ", and mode rnm needs it"
        require(priors, "sweep.adaptive_mutation_rate", "sweep.adaptive_theta", why=why)
    if "sgv" in scenario.modes:
        why = ", and mode sgv needs it"
        require(priors, "sweep.initial_frequency", "sweep.initial_copies", why=why)
    if any(key.startswith("bottleneck.") for key in priors):
        for name in ("start", "sweep_start", "duration", "relative_size"):
            require(priors, f"bottleneck.{name}")


def _check_sample(scenario: "Scenario") -> None:
    genomes = 2 * round(scenario.priors["population.size"].low)
    if scenario.haplotypes > genomes:
        raise ScenarioError(
            f"sample.haplotypes ({scenario.haplotypes:,}) is more than the {genomes:,} genomes "
            "of the population; lower it or raise population.size"
        )


def _check_steps(scenario: "Scenario") -> None:
    change = sum(
        math.log(max(younger.high / older.low, older.high / younger.low))
        for epoch, (younger, older) in zip(scenario.epochs, pairwise(_sizes(scenario)), strict=True)
        if epoch.gradual
    )
    if change / LOG_STEP > MAX_STEPS:
        raise ScenarioError(
            f"the gradual changes of population.epochs make over {MAX_STEPS:,} steps of 2%, the "
            "limit; smooth the history"
        )


def _check_cost(scenario: "Scenario") -> None:
    priors = scenario.priors
    epochs = tuple((e.generations_ago.high, e.size.high, e.gradual) for e in scenario.epochs)
    history = resolve(priors["population.size"].high, epochs)
    size = max(history.effective_size, history.size_for_sample(scenario.haplotypes))
    scale = 4 * size * scenario.length
    genetic_map = scenario.recombination_map
    rate = genetic_map.mean_rate if genetic_map else priors["population.recombination_rate"].high
    if rate is not None and scale * rate > MAX_RHO:
        raise ScenarioError(
            f"4NrL is {scale * rate:.2g}, over the limit of {MAX_RHO:.0g}; lower "
            "locus.length, population.size or population.recombination_rate, which is per base"
        )
    sites = scale * priors["population.mutation_rate"].high * (1 + math.log(scenario.haplotypes))
    if sites * (16 + scenario.haplotypes / 8) > MAX_REPLICATE_BYTES:
        raise ScenarioError(
            f"a replicate would hold about {sites:.2g} SNPs, over the limit of 2 GB; lower "
            "locus.length, population.size or population.mutation_rate, which is per base"
        )


def _check_sweep(scenario: "Scenario") -> None:
    priors = scenario.priors
    position = priors.get("sweep.position")
    if position is not None and position.high > scenario.length:
        raise ScenarioError(
            f"sweep.position ({position.high:,}) lies beyond locus.length ({scenario.length:,})"
        )
    if priors["sweep.age"].low > 0 and not priors["sweep.final_frequency"].can_equal(1):
        raise ScenarioError(
            "sweep.age counts generations since fixation, but sweep.final_frequency is never 1"
        )
    if "bottleneck.start" in priors:
        wait = priors["bottleneck.start"].low - priors["bottleneck.sweep_start"].high
        # Standing variation may take as long to drift as to sweep.
        if wait > 2 * MAX_AGE:
            raise ScenarioError(
                f"bottleneck.start is {wait:,} generations after bottleneck.sweep_start, so every "
                "sweep ends before it and is discarded"
            )


def _check_overdominance(scenario: "Scenario") -> None:
    priors = scenario.priors
    s, h, end = (
        priors[f"sweep.{name}"].low
        for name in ("selection_coefficient", "dominance", "final_frequency")
    )
    if h <= 1 or end <= (balance := h / (2 * h - 1)):
        return
    smallest = min(size.low for size in _sizes(scenario))
    if "bottleneck.relative_size" in priors:
        smallest *= priors["bottleneck.relative_size"].low
    best, last = (math.log1p(s * p * (p + 2 * h * (1 - p))) for p in (balance, end))
    if 2 * smallest * (best - last) > _DEEPEST_DIP:
        raise ScenarioError(
            f"a sweep.dominance of {h} holds the allele at a frequency of {balance:.3g}, so it "
            "never reaches sweep.final_frequency; lower one of them"
        )


def _sizes(scenario: "Scenario") -> list[Prior]:
    return [scenario.priors["population.size"], *(epoch.size for epoch in scenario.epochs)]


def _largest_size(scenario: "Scenario") -> float:
    return max(size.high for size in _sizes(scenario))


def _check_recurrent_mutation(scenario: "Scenario") -> None:
    key, scale = "sweep.adaptive_theta", 1.0
    if key not in scenario.priors:
        key, scale = "sweep.adaptive_mutation_rate", 4 * _largest_size(scenario)
    theta = scale * scenario.priors[key].high
    if theta * (1 + math.log(scenario.haplotypes)) < _RAREST_SOFT_SWEEP:
        raise ScenarioError(
            f"{key} gives 4Nμ of at most {theta:.2g}, so nearly every rnm sweep is hard; raise it "
            "until 4Nμ reaches 0.01, or drop rnm from sweep.modes"
        )


def _check_standing_variation(scenario: "Scenario") -> None:
    priors, genomes = scenario.priors, 2 * _largest_size(scenario)
    key, scale = "sweep.initial_copies", 1.0
    if key not in priors:
        key, scale = "sweep.initial_frequency", genomes
    if scale * priors[key].low / genomes >= priors["sweep.final_frequency"].high:
        raise ScenarioError(f"{key} must be below sweep.final_frequency")
    copies = scale * priors[key].high
    advantage = priors["sweep.selection_coefficient"].high * max(priors["sweep.dominance"].high, 1)
    if copies <= 1 or copies * (advantage + 2 / genomes) < _RAREST_SOFT_SWEEP:
        raise ScenarioError(
            f"{key} gives at most {copies:.3g} copies among {genomes:,} genomes, so nearly every "
            "sgv sweep is hard; raise it, or drop sgv from sweep.modes"
        )
