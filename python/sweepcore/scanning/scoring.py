"""Streams the windows of the data through their scorers."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from sweepcore._core import Cancel
from sweepcore.execution import Workers
from sweepcore.learning.familiarity import NOTHING_ACCESSIBLE
from sweepcore.learning.task import DISTANCE
from sweepcore.observation import Locus
from sweepcore.progress import progress_bar
from sweepcore.scanning.recording import Recording
from sweepcore.scanning.scorers import Scorer
from sweepcore.scanning.survey import Group
from sweepcore.scenarios.map_files import Markers
from sweepcore.statistics.cursors import ByBases
from sweepcore.statistics.jobs import Job, compute
from sweepcore.statistics.loci import locate_loci
from sweepcore.statistics.streaming import in_genome_order, windowed

_WINDOWS_AT_ONCE = 64


class _Task(NamedTuple):
    group: int
    locus: Locus


def score_windows(
    recording: Recording,
    scorers: Mapping[Group, Scorer],
    maps: Mapping[str, Markers],
    workers: Workers,
) -> pl.DataFrame:
    """Every window whose middle step overlaps a contig: its scorer's row, the accessible `bases`
    of that step, and the number of its `group`. The scorers share a window and a step."""
    groups, listed = list(scorers), list(scorers.values())
    size, step = listed[0].model.observer.grid.length, listed[0].step
    # A window's site may lie off its centre, and the model looks half a window further.
    padding = step * math.ceil(0.5 + max(each.margin for each in listed) / step)
    inwards = np.array([padding, -padding])
    waiting: deque[pl.DataFrame] = deque()

    def tasks() -> Iterator[list[_Task]]:
        cursor = partial(ByBases, size + 2 * padding, step, centered=True, earliest=-size - padding)
        for batch in windowed(recording, lambda _: cursor(), windows_at_once=_WINDOWS_AT_ONCE):
            pieces, work = [], []
            for piece in batch:
                haplotypes, padded, _ = piece.job
                if (group := Group.of(piece.population, haplotypes)) in scorers:
                    part = haplotypes.slice(padded[0, 0], padded[-1, 1])
                    locus = Locus(part, padded.mean(axis=1), maps.get(piece.contig))
                    work.append(_Task(groups.index(group), locus))
                    pieces.append(piece._replace(job=Job(part, padded + inwards)))
            if work:
                waiting.append(locate_loci(pieces, recording))
                yield work

    def tables() -> Iterator[pl.DataFrame]:
        with progress_bar("Scanning", total=None, unit="windows") as bar:
            for answers in workers.map(partial(_score, listed), tasks()):
                yield waiting.popleft().hstack(answers)
                bar.update(len(answers))

    table = pl.concat(in_genome_order(tables(), recording), rechunk=True)
    found = pl.col("height").is_not_nan()
    always = ("chrom", "start", "end", "center", "population", "site", "bases", "group", "refusal")
    return table.drop(f"^{DISTANCE}_.*$").with_columns(
        pl.when(found).then(pl.exclude(always)),
        pl.when(found).then("refusal").otherwise(pl.lit(NOTHING_ACCESSIBLE)),
    )


def _score(scorers: list[Scorer], work: list[_Task], cancel: Cancel) -> pl.DataFrame:
    tables: list[pl.DataFrame] = []
    for group, tasks in groupby(work, lambda task: task.group):
        if tables and cancel.requested:
            break
        scorer, loci = scorers[group], [task.locus for task in tasks]
        middle = np.array([-0.5, 0.5]) * scorer.step
        # Counting bases needs no sites.
        jobs = [
            Job(locus.haplotypes, np.add.outer(at, middle), np.zeros((len(at), 2), np.uintp))
            for locus in loci
            for at in [locus.centers]
        ]
        bases = compute(jobs, ["bases"], threads=1)[:, 0]
        columns = [pl.Series("bases", bases), pl.Series("group", np.full(len(bases), group))]
        tables.append(scorer(loci).hstack(columns))
    return pl.concat(tables)
