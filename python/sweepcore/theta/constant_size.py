"""Tests whether data looks like that of a population of constant size."""

import numpy as np

from sweepcore.progress import log
from sweepcore.theta.model_based import pi_coefficients
from sweepcore.theta.moments import Classes, Floats

_TOLERANCES = np.array([0.10, 0.05])
"""How far the θ of the singletons, and Watterson's, may lie from π without harm."""
_LEVEL = 0.002
_DEVIATIONS = 3
_FEWEST_BLOCKS, _MOST_BLOCKS = 4, 32


def three_estimates(classes: Classes) -> Floats:
    """Columns of coefficients for θ from minor singletons, from all SNPs, and from π."""
    singletons = (classes.copies == 1) | (classes.copies == classes.n - 1)
    everything = np.full(len(classes), 1 / classes.tree_length)
    return np.column_stack(
        [singletons / (classes.mean @ singletons), everything, pi_coefficients(classes)]
    )


class SizeCheck:
    """Gathers `three_estimates` of stretches that do not overlap, in the order of the genome.

    All three have the same mean at a constant size. That is rejected when one of the first two
    differs from π by enough to matter, and by more than chance.
    """

    def __init__(self, n: int) -> None:
        self._classes = Classes(n, folded=True)
        self._blocks = np.zeros((_MOST_BLOCKS, 3))
        self._stretches, self._per_block = 0, 1

    def add(self, estimates: Floats) -> None:
        estimates = estimates[estimates[:, 1] > 0]
        order = self._stretches + np.arange(len(estimates))
        self._stretches += len(estimates)
        while self._stretches > _MOST_BLOCKS * self._per_block:
            pairs = self._blocks[::2] + self._blocks[1::2]
            self._blocks = np.concatenate([pairs, np.zeros_like(pairs)])
            self._per_block *= 2
        np.add.at(self._blocks, order // self._per_block, estimates)

    @property
    def rejected(self) -> bool:
        *others, pi = self._blocks.sum(axis=0)
        gaps = np.abs(np.array(others) - pi)
        harmful = gaps > _TOLERANCES * pi
        return bool(harmful.any()) and self._beyond_chance(gaps * harmful)

    def describe(self) -> str:
        singletons, watterson, pi = self._blocks.sum(axis=0)
        expected = self._classes.mean[0] / self._classes.tree_length
        return (
            f"{expected * singletons / watterson:.0%} of SNPs are singletons where a constant "
            f"size gives {expected:.0%}, and Watterson's θ is {watterson / pi:.2f} times π"
        )

    def _beyond_chance(self, gaps: Floats) -> bool:
        """Whether a gap is more than chance explains, were there no recombination at all, or
        going by the scatter among blocks."""
        classes, theta = self._classes, self._blocks[:, 1].sum()
        coefficients = three_estimates(classes)
        variances = [
            theta * gap**2 @ classes.mean + theta**2 * gap @ classes.sigma_times(gap)
            for gap in (coefficients[:, :2] - coefficients[:, 2:]).T
        ]
        if np.any(gaps > _DEVIATIONS * np.sqrt(np.abs(variances))):
            return True
        blocks = self._blocks[self._blocks[:, 1] > 0]
        if len(blocks) < _FEWEST_BLOCKS:
            return False
        from scipy.special import stdtrit

        errors = np.sqrt(len(blocks) * np.var(blocks[:, :2] - blocks[:, 2:], axis=0, ddof=1))
        return bool(np.any(gaps > errors * stdtrit(len(blocks) - 1, 1 - _LEVEL / 2)))

    def misleads(self, methods: tuple[str, ...], subject: str) -> bool:
        """Whether a constant size is rejected; if so, says what that means for the methods."""
        if not self.rejected:
            return False
        if methods == ("auto",):
            consequence = "θ is therefore estimated by π, which does not assume one"
        elif misled := [name for name in methods if name != "pi"]:
            consequence = f"That misleads {', '.join(misled)}; the method pi is safer"
        else:
            return True
        log.warning(f"{subject} rejects a constant size: {self.describe()}. {consequence}.")
        return True
