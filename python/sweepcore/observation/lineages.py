"""Summaries of the genealogy at a centre. `Lineages` in the Rust crate defines them."""

import math
from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from sweepcore._core import stats
from sweepcore.haplotypes import Haplotypes
from sweepcore.threads import thread_count

OCTAVES = 14
LINEAGE_ARRAYS = {
    "tracts": (3, 6, 10),
    "escapes": (2, 6, 6),
    "moments": (5, 6),
    "splits": (2, 8, OCTAVES),
    "split_distances": (8, 9),
}
_EDGES = list(accumulate(map(math.prod, LINEAGE_ARRAYS.values()), initial=0))


def lineage_arrays(
    loci: Iterable[tuple[Haplotypes, NDArray[np.float64]]], reach: float, *, threads: int | None
) -> dict[str, NDArray[np.float64]]:
    """Each array for each centre of each locus, from walks of up to `reach` on either side."""
    walks = [(haplotypes._packed, centers.tolist()) for haplotypes, centers in loci]
    rows = stats.lineages(walks, reach, thread_count(threads)).reshape(-1, _EDGES[-1])
    parts = zip(LINEAGE_ARRAYS.items(), pairwise(_EDGES), strict=True)
    return {name: rows[:, start:end].reshape(-1, *shape) for (name, shape), (start, end) in parts}
