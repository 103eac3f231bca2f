"""How the individuals of a sample are related, from the correlations of their genotypes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sweepcore.haplotypes import Haplotypes

MAX_INDIVIDUALS = 1000
MIN_INDIVIDUALS = 10
MIN_SNPS = 1000
_GENOTYPES_AT_ONCE = 2**17
# First-degree relatives have genotypes that correlate by 0.5, and second-degree ones by 0.25.
RELATED = 0.35


@dataclass(frozen=True)
class Kinship:
    pairs: NDArray[np.intp]
    """The close relatives and duplicates, as rows of two indices."""
    shared: float
    """About what share of the haplotypes at a place are copies of a relative's."""
    structure: float
    """The first principal component's variance over the fifth's, without those relatives."""

    @classmethod
    def of(cls, snps: Haplotypes) -> Self:
        """From common SNPs at the positions 0, 1, 2 and so on. They must come from enough genome,
        since on a short region a sweep makes everyone look related."""
        count = min(len(snps.ploidy), MAX_INDIVIDUALS)
        if snps.shape[0] < MIN_SNPS or count < MIN_INDIVIDUALS:
            return cls(np.empty((0, 2), np.intp), 0, 1)
        covariance, width = np.zeros((count, count)), max(count, _GENOTYPES_AT_ONCE // count)
        for start in range(0, snps.shape[0], width):
            genotypes = _standardised(snps.slice(start, start + width))
            covariance += genotypes @ genotypes.T
        spread = np.sqrt(np.diag(covariance)) + 1e-9
        pairs = np.column_stack(np.triu_indices(count, 1))
        correlations = (covariance / np.outer(spread, spread))[*pairs.T]
        usual = np.median(correlations)
        noise = 1.48 * np.median(abs(correlations - usual))
        close = correlations > max(RELATED, usual + 7 * noise)
        # Each individual counts once, by its closest relative among those before it.
        closest = np.zeros(count)
        np.maximum.at(closest, pairs[close, 1], correlations[close])
        others = np.flatnonzero(closest == 0)
        axes = np.linalg.eigvalsh(covariance[np.ix_(others, others)])[::-1]
        structure = axes[0] / axes[4] if len(axes) >= MIN_INDIVIDUALS else 1
        return cls(pairs[close], float(closest.mean()), float(structure))


def _standardised(snps: Haplotypes) -> NDArray[np.float32]:
    """Individuals × SNPs, with 0 for a missing call."""
    ploidy = snps.ploidy[:MAX_INDIVIDUALS].astype(int)
    calls, firsts = snps.to_numpy()[:, : ploidy.sum()].T.copy(), ploidy.cumsum() - ploidy
    # With mixed ploidy, an individual's copies repeat to fill the rows.
    copies = calls[firsts + np.arange(ploidy.max())[:, None] % ploidy]
    known = copies.min(axis=0) >= 0
    dosages = (copies.sum(axis=0, dtype=np.int8) * known).astype(np.float32)
    counts = known.sum(axis=0, dtype=np.int16).clip(1).astype(np.float32)
    dosages -= known * (dosages.sum(axis=0) / counts)
    dosages /= np.sqrt(np.einsum("ij,ij->j", dosages, dosages) / counts) + np.float32(1e-9)
    return np.asarray(dosages)
