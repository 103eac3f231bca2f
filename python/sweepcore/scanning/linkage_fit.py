"""Finds which recombination rates, and how much variation along a locus, the data looks like."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sweepcore._core import Cancel
from sweepcore.datasets.batching import map_in_groups
from sweepcore.execution import Workers
from sweepcore.haplotypes import Haplotypes
from sweepcore.learning.scales import rescale
from sweepcore.learning.task import NEUTRAL
from sweepcore.observation import STATISTICS
from sweepcore.scanning.damage import Damage
from sweepcore.scanning.matching import VARIATION, between
from sweepcore.scanning.spectrum import Values
from sweepcore.scanning.typical import RECOMBINATION
from sweepcore.scenarios import Scenario
from sweepcore.statistics.jobs import Job, compute

PILOTS = 600
STRETCHES = 300
MIN_STRETCHES = 10
# Pilots range this far beyond the scenario's rates, which may be a guess.
_WIDER = 2
_LEAST_SPREAD = 1.4
_MARGIN = 1.2
_PARTS = (12, 50, 200)
_STATISTICS = ("snps", "pi", "haplotypes", "h1", "singletons")


def fit_linkage(
    scenario: Scenario,
    damage: Damage,
    stretches: Iterator[Haplotypes],
    length: int,
    workers: Workers,
    seed: int,
) -> dict[str, Any]:
    """Priors for the rate and its variation. A regression on neutral pilots estimates both in
    stretches of the data, and the priors span those estimates, errors and all."""
    found = [row for each in stretches if (row := _summary(each.filled(), length)) is not None]
    if len(found) < MIN_STRETCHES:
        return {}
    given = scenario.priors[RECOMBINATION]
    low, high = (given.low or given.high / 30) / _WIDER, given.high * _WIDER
    pilot = scenario.replace(
        {
            "locus.length": length,
            "sweep.modes": [NEUTRAL],
            RECOMBINATION: between(low, high),
            VARIATION: {"uniform": [0, 2.5]},
        }
    )
    task = partial(_pilot, pilot, damage, seed)
    pilots = list(filter(None, map_in_groups(workers, task, range(PILOTS), count=PILOTS)))
    if len(pilots) < PILOTS // 4:
        return {}
    summaries, truth = map(np.array, zip(*pilots, strict=True))
    logs, variation = _regress(summaries, truth, np.array(found)).T
    slow, usual, fast = np.exp(np.quantile(logs, [0.03, 0.5, 0.97])).clip(low, high)
    slow, fast = (
        min(slow, usual / _LEAST_SPREAD) / _MARGIN,
        max(fast, usual * _LEAST_SPREAD) * _MARGIN,
    )
    # Haplotypes say little of how hot a hotspot is, so a range that holds the data only narrows.
    if given.low < usual < given.high:
        slow, fast = max(slow, given.low), min(fast, given.high)
    even, uneven = np.quantile(variation, [0.1, 0.9]).clip(0, 2.5).round(2).tolist()
    return {
        RECOMBINATION: between(slow, fast),
        VARIATION: {"uniform": [even if even > 0.6 else 0, max(uneven, 0.5)]},
    }


def _pilot(
    scenario: Scenario, damage: Damage, seed: int, index: int, cancel: Cancel
) -> tuple[Values, list[Any]] | None:
    replicate, _ = damage.simulate(scenario, seed, index, cancel)
    summary = _summary(replicate.haplotypes, scenario.length)
    assert replicate.recombination is not None, "a fresh replicate has its rates"
    rates = np.array(replicate.recombination.rates)
    return None if summary is None else (summary, [np.log(rates.mean()), np.log(rates).std()])


def _summary(haplotypes: Haplotypes, length: int) -> Values | None:
    """At each of three scales, the statistics' means and spreads, and the spread of haplotype
    counts that SNP counts leave unexplained, which is what hotspots raise."""
    parts = []
    for count in _PARTS:
        edges = haplotypes.span[0] + np.linspace(0, length, count + 1)
        windows = np.column_stack([edges[:-1], edges[1:]])
        raw = compute([Job(haplotypes, windows)], STATISTICS, threads=1).astype(np.float32)
        scaled = rescale(raw, _STATISTICS, edges[1] - edges[0])
        rows = scaled[scaled[:, 0] > 0.2]
        if len(rows) < 4:
            return None
        snps, counts = np.log(raw[scaled[:, 0] > 0.2, 0] + 0.5), rows[:, 3]
        correlation = np.mean((snps - snps.mean()) * counts) / (snps.std() * counts.std() + 1e-6)
        unexplained = counts.std() * np.sqrt(max(0, 1 - correlation**2))
        parts += [rows.mean(axis=0), rows.std(axis=0), [unexplained]]
    # Unlike counts of haplotypes, r² is hardly touched by genotype errors.
    linkage = compute([Job(haplotypes, windows)], ["zns"], threads=1)
    parts.append([np.log(linkage[linkage > 0].sum() / max(1, (linkage > 0).sum()) + 1e-3)])
    return np.concatenate(parts, dtype=np.float64)


def _regress(known: Values, truth: Values, unknown: Values) -> Values:
    """Ridge regression with a Gaussian kernel."""
    mean, spread = known.mean(axis=0), known.std(axis=0) + 1e-3
    known, unknown = ((each - mean) / spread for each in (known, unknown))

    def kernel(rows: Values) -> Values:
        squares = np.square(rows).sum(axis=1)[:, None] + np.square(known).sum(axis=1)
        return np.asarray(np.exp((2 * rows @ known.T - squares) / (8 * known.shape[1])))

    middle = truth.mean(axis=0)
    weights = np.linalg.solve(kernel(known) + 0.01 * np.eye(len(known)), truth - middle)
    return np.asarray(middle + kernel(unknown) @ weights)
