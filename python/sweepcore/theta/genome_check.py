"""The check for a constant size, on the part of a genome that windows cover."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sweepcore.statistics.jobs import Job, compute
from sweepcore.statistics.streaming import Piece
from sweepcore.theta.constant_size import SizeCheck
from sweepcore.theta.moments import Classes

_SITES_PER_STRETCH = 400


class GenomeCheck(SizeCheck):
    """For one population. Each SNP counts once, with its own number of calls."""

    _contig: str | None = None
    _reached = 0.0

    def add_windows(self, pieces: Sequence[Piece], threads: int | None) -> None:
        jobs = _cut_up([self._first_covered(piece) for piece in pieces])
        values = compute(jobs, ["singletons", "theta_w", "pi", "bases"], threads=threads)
        values[:, 0] /= Classes(jobs[0].haplotypes.shape[1], folded=True).mean[0]
        values[:, 1:3] *= values[:, 3:]
        self.add(values[:, :3])

    def _first_covered(self, piece: Piece) -> Job:
        """What each window covers for the first time, which may be nothing."""
        haplotypes, windows, _ = piece.job
        fresh = windows.take(windows[:, 0].argsort(kind="stable"), axis=0)
        before = self._reached if piece.contig == self._contig else 0.0
        reach = np.maximum.accumulate(np.concatenate([(before,), fresh[:, 1]]))
        self._contig, self._reached = piece.contig, reach[-1]
        np.maximum(fresh[:, 0], reach[:-1], out=fresh[:, 0])
        return Job(haplotypes, fresh)


def _cut_up(jobs: Sequence[Job]) -> list[Job]:
    """Long windows become several, to give more blocks, and empty ones are left out."""
    starts, ends = np.concatenate([job.windows for job in jobs]).T
    first, last = np.concatenate([job.site_ranges() for job in jobs]).T
    parts = np.maximum((last - first) // _SITES_PER_STRETCH, 1) * (starts < ends)
    done = np.append(0, np.cumsum(parts))
    widths = (ends - starts).repeat(parts) / parts.repeat(parts)
    rank = np.arange(done[-1]) - done[:-1].repeat(parts)
    edges = starts.repeat(parts)[:, None] + widths[:, None] * np.add.outer(rank, [0, 1])
    bounds = pairwise(done[np.cumsum([0, *(len(job.windows) for job in jobs)])].tolist())
    return [Job(job.haplotypes, edges[a:b]) for job, (a, b) in zip(jobs, bounds, strict=True)]
