"""Finds which recombination rates, and how much variation along a locus, the data looks like."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sweepcore._core import Cancel, stats
from sweepcore.datasets.batching import map_in_groups
from sweepcore.execution import Workers
from sweepcore.haplotypes import Haplotypes
from sweepcore.learning.task import NEUTRAL
from sweepcore.scanning.damage import Damage
from sweepcore.scanning.matching import VARIATION, between
from sweepcore.scanning.sites import from_rows, packed_rows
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
_COMMON = 0.1
_RUNS = (2, 4, 8, 16, 32)
_MOST_RUNS = 400
_STATISTICS = ("haplotypes", "rare_1", "rare_2", "zns")


class Linkage(NamedTuple):
    priors: dict[str, Any]
    warnings: list[str]


def fit_linkage(
    scenario: Scenario,
    damage: Damage,
    stretches: Iterator[Haplotypes],
    length: int,
    workers: Workers,
    seed: int,
) -> Linkage | None:
    """Priors for the rate and its variation. A regression on neutral pilots estimates both in
    stretches of the data, and the priors span those estimates, errors and all."""
    found = [row for each in stretches if (row := _summary(each.filled())) is not None]
    if len(found) < MIN_STRETCHES:
        return None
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
        return None
    summaries, truth = map(np.array, zip(*pilots, strict=True))
    logs, variation = _regress(summaries, truth, np.array(found)).T
    slow, usual, fast = np.exp(np.quantile(logs, [0.03, 0.5, 0.97])).clip(low, high)
    warnings = []
    # The regression knows no rate beyond the pilots', and falls short even of their ends.
    if not low * _MARGIN < usual < high / _MARGIN:
        side = "lower" if usual <= low * _MARGIN else "higher"
        warnings.append(
            f"The fitted recombination rate, {usual:.2g}, is at the end of those tried ({low:.2g} "
            f"to {high:.2g}). The true rate, and s with it, may be {side} still; scan again with "
            f"a {side} --recombination-rate."
        )
    slow, fast = (
        min(slow, usual / _LEAST_SPREAD) / _MARGIN,
        max(fast, usual * _LEAST_SPREAD) * _MARGIN,
    )
    # Haplotypes say little of how hot a hotspot is, so a range that holds the data only narrows.
    if given.low < usual < given.high:
        slow, fast = max(slow, given.low), min(fast, given.high)
    even, uneven = np.quantile(variation, [0.1, 0.9]).clip(0, 2.5).round(2).tolist()
    priors = {
        RECOMBINATION: between(slow, fast),
        VARIATION: {"uniform": [even if even > 0.6 else 0, max(uneven, 0.5)]},
    }
    return Linkage(priors, warnings)


def _pilot(
    scenario: Scenario, damage: Damage, seed: int, index: int, cancel: Cancel
) -> tuple[Values, list[Any]] | None:
    replicate, _ = damage.simulate(scenario, seed, index, cancel)
    summary = _summary(replicate.haplotypes)
    assert replicate.recombination is not None, "a fresh replicate has its rates"
    rates = np.array(replicate.recombination.rates)
    return None if summary is None else (summary, [np.log(rates.mean()), np.log(rates).std()])


def _summary(haplotypes: Haplotypes) -> Values | None:
    """The density of common SNPs, and how their runs of several lengths are linked. That tells
    crossovers per mutation, whatever the history, and a spread among runs tells of hotspots."""
    ones, called = stats.allele_counts(haplotypes._packed)
    common = np.minimum(ones, called - ones) >= np.maximum(_COMMON * called, 2)
    if (count := int(common.sum())) < 2 * _RUNS[-1]:
        return None
    snps = from_rows(haplotypes, *(rows[common] for rows in packed_rows(haplotypes)))
    units = snps.shape[1] if snps.phased else len(snps.ploidy)
    parts = [[np.log(count / np.diff(haplotypes.accessible).sum())]]
    for length in _RUNS:
        firsts = np.linspace(0, count - length, min(2 * count // length, _MOST_RUNS))
        sites = np.add.outer(firsts, [0, length]).astype(np.uintp)
        job = Job(snps, np.tile(snps.span, (len(sites), 1)), sites)
        distinct, once, twice, zns = compute([job], _STATISTICS, threads=1).T
        # A wrong call or a phase switch makes a haplotype that is seen only once or twice.
        rare = np.array([0 * once, once, (once + twice) / 2]) * units
        values = np.vstack([np.log(np.maximum(distinct - rare, 1)), np.nan_to_num(zns)])
        parts += [values.mean(axis=1), values.std(axis=1)]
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
