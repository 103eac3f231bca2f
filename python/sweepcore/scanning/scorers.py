"""Finds each window's likeliest site, and asks the model about it.

A scorer gives a row for each centre: the model's answer at the best `site` (0-based), the
`distance` from there that is 90% sure to hold the selected site, the `height` of the search's peak
(NaN if there was nothing to search), and its `remoteness`, a guess at that distance which is large
on the flank of a sweep.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from sweepcore.learning.finder import Finder
from sweepcore.learning.model import Model
from sweepcore.learning.task import DISTANCE
from sweepcore.observation import Locus
from sweepcore.scanning.lessons import RELATIVE_STRENGTH
from sweepcore.scanning.search import Search, Sites
from sweepcore.scanning.spectrum import Values
from sweepcore.scanning.typical import cell_size, typical_recombination, typical_scenario
from sweepcore.statistics.jobs import Job, compute

_CELLS_AT_ONCE = 256


@dataclass(frozen=True)
class TwoStages:
    """For a model from a scan, whose finder does the search."""

    model: Model
    finder: Finder
    step: int

    @property
    def margin(self) -> int:
        return self.finder.margin

    def __call__(self, loci: Sequence[Locus]) -> pl.DataFrame:
        loci = [each._replace(haplotypes=each.haplotypes.filled()) for each in loci]
        search = Search(self.finder.logits, self.finder.pyramid.cell, self.step, self.margin)
        table, sites = _answers(self.model, search, loci)
        remoteness = pl.Series("remoteness", self.finder.distance(sites.height))
        return table.hstack([remoteness]).drop(DISTANCE).rename({f"{DISTANCE}_high": DISTANCE})


@dataclass(frozen=True)
class OneStage:
    """For a model from `train`, which is asked all along a window's middle."""

    model: Model
    step: int
    fine_cell: int
    """Of the search for peaks of H12."""
    own_cell: int
    """As fine as the model was taught."""
    recombination_rate: float

    @classmethod
    def of(cls, model: Model, step: int) -> Self:
        scenario = typical_scenario(model)
        fine = cell_size(scenario, model.observer.grid.length, step)
        priors = filter(None, (each.priors.get("sweep.position") for each in model.scenarios))
        spread = max((prior.high - prior.low for prior in priors), default=0)
        own = int(min(max(spread / 2, fine), step / 2))
        return cls(model, step, fine, own, typical_recombination(scenario))

    @property
    def margin(self) -> int:
        return self.step // 2

    def __call__(self, loci: Sequence[Locus]) -> pl.DataFrame:
        search = Search(self._homozygosity, self.fine_cell, self.step, self.margin)
        table, sites = _answers(self.model, search, loci)
        # Averaging over the cells pays for having looked at each of them.
        along = Search(self._own_logits, self.own_cell, self.step, 0)
        ratios = pl.Series(np.concatenate([along.run(each).mean_ratio for each in loci]))
        return table.with_columns(
            pl.when(pl.col("refusal").is_null()).then(ratios.fill_nan(None)).alias("log_ratio"),
            pl.Series(DISTANCE, sites.spread),
            *(
                (pl.col(f"s{end}") / self.recombination_rate).alias(RELATIVE_STRENGTH + end)
                for end in ("", "_low", "_high")
            ),
            remoteness=np.inf,
        )

    def _homozygosity(self, locus: Locus) -> Values:
        """Stands in for a finder: a model that has seen no flanks scores high all over a sweep."""
        windows = np.multiply.outer(self.fine_cell * np.array([2, 4, 8]), [-1, 1])
        job = Job(locus.haplotypes, np.add.outer(locus.centers, windows))
        h12, bases = compute([job], ["h12", "bases"], threads=1).reshape(-1, len(windows), 2).T
        # Few accessible bases make haplotypes look alike.
        return np.asarray(np.log(np.nan_to_num(h12 * bases / np.diff(windows)) + 1e-3).sum(axis=0))

    def _own_logits(self, locus: Locus) -> Values:
        parts = np.array_split(locus.centers, len(locus.centers) // _CELLS_AT_ONCE + 1)
        answers = pl.concat(self.model.answer([locus._replace(centers=each)]) for each in parts)
        return answers["log_ratio"].fill_null(-np.inf).to_numpy()


Scorer = TwoStages | OneStage


def scorer_for(model: Model, step: int, device: str) -> Scorer:
    """Each task has one thread, since tasks run side by side."""
    model = model.using(threads=1, device=device)
    if model.finder is None:
        return OneStage.of(model, step)
    return TwoStages(model, model.finder, step)


def _answers(model: Model, search: Search, loci: Sequence[Locus]) -> tuple[pl.DataFrame, Sites]:
    """Neighbouring windows often climb to one site, and the model is asked about it once."""
    found = [search.run(locus) for locus in loci]
    asked, rows, count = [], [], 0
    for locus, own in zip(loci, found, strict=True):
        places = np.where(np.isnan(own.position), locus.centers, own.position)
        distinct, inverse = np.unique(places, return_inverse=True)
        asked.append(locus._replace(centers=distinct))
        rows.append(count + inverse)
        count += len(distinct)
    site = pl.Series("site", np.concatenate([locus.centers for locus in asked]))
    table = model.answer(asked).hstack([site])[np.concatenate(rows)]
    sites = Sites(*np.concatenate(found, axis=1))
    return table.hstack([pl.Series("height", sites.height)]), sites
