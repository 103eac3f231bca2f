"""Finds the likeliest selected site for each window. Training and scanning share this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sweepcore._core import scan
from sweepcore.observation import Locus
from sweepcore.scanning.spectrum import Values


class Sites(NamedTuple):
    """One entry for each window; NaN where it has nothing accessible to search."""

    position: Values
    """0-based: the mean of the cells of the peak, weighted by their odds."""
    spread: Values
    """The distance from there that holds 90% of the weight."""
    height: Values
    """The log-odds at the top of the peak."""
    mean_ratio: Values
    """The log of the mean odds over the window's middle step."""


@dataclass(frozen=True)
class Search:
    logits: Callable[[Locus], Values]
    cell: int
    step: int
    margin: int

    def run(self, locus: Locus, limits: tuple[float, float] = (-np.inf, np.inf)) -> Sites:
        """Takes the best cell within half a step of each centre, and follows its peak for up to
        the margin beyond that, but not past `limits`."""
        sizes = self.cell, self.step, self.margin
        search = scan.Search(locus.haplotypes._packed, locus.centers, sizes, limits)
        cells = search.cells()
        logits = self.logits(locus._replace(centers=cells)) if len(cells) else cells
        return Sites(*search.peaks(logits).reshape(-1, len(Sites._fields)).T)
