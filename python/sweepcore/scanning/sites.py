"""Chosen sites as rows of packed calls, for statistics that do not ask where they lie."""

import numpy as np
from numpy.typing import NDArray

from sweepcore.haplotypes import Haplotypes

Rows = NDArray[np.uint64]


def packed_rows(haplotypes: Haplotypes) -> tuple[Rows, Rows]:
    """The bits of the alleles and of the missing calls, each as sites × words."""
    words = -(-haplotypes.shape[1] // 64)
    alleles = haplotypes._packed.alleles().reshape(-1, words)
    missing = haplotypes._packed.missing().reshape(-1, words)
    return alleles, missing if len(missing) else np.broadcast_to(np.uint64(0), alleles.shape)


def from_rows(samples: Haplotypes, alleles: Rows, missing: Rows) -> Haplotypes:
    """These rows as unpolarised sites of the same samples, one to a base."""
    span = np.array([0.0, len(alleles)])
    return Haplotypes.from_arrays(
        {
            "ploidy": samples.ploidy,
            "phased": np.array([samples.phased]),
            "positions": np.arange(len(alleles), dtype=np.float64),
            "alleles": alleles.ravel(),
            "missing": missing.ravel(),
            "polarised": np.zeros(len(alleles), bool),
            "span": span,
            "accessible": span,
        }
    )
