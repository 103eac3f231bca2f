"""Puts simulated haplotypes through what real data has been through."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sweepcore._core import Cancel, scan
from sweepcore.haplotypes import Haplotypes
from sweepcore.observation.masking import random_accessibility
from sweepcore.scanning.spectrum import Values
from sweepcore.scanning.survey import Survey
from sweepcore.scenarios import Scenario
from sweepcore.simulation import Replicate, simulate

OWN_MASK_CHANCE = 0.75
_MASKS = 300
_MASK_INTERVALS = 10**6
_MOST_WRONG_ANCESTRAL = 0.1


@dataclass(frozen=True, eq=False)
class Damage:
    ploidy: NDArray[np.uint8]
    phased: bool
    masks: list[Values]
    """The data's accessible intervals around random accessible bases, counted from those."""
    missing: NDArray[np.uint64]
    """Which calls are missing at runs of the data's SNPs, as rows of bits end to end; empty if
    none is."""
    frequency_filter: tuple[float, float] | None
    polarised_share: float
    """0 unless the data's ancestral alleles are good enough to learn from."""
    wrong_ancestral: float
    shared: float
    """The share of haplotypes that are copies of a close relative's."""

    @classmethod
    def like(cls, survey: Survey, reach: int, *, enough_genome: bool, seed: int) -> Self:
        missing = survey.missing_runs.ravel()
        share = float(survey.counts[1].sum() / survey.counts.sum())
        usable = enough_genome and share >= 0.5 and survey.frequency_filter is None
        wrong = _wrong_ancestral(survey.counts[1]) if usable else None
        return cls(
            survey.ploidy,
            survey.phased,
            _masks(survey, reach, np.random.Generator(np.random.PCG64(seed))),
            missing if missing.any() else missing[:0],
            survey.frequency_filter,
            0 if wrong is None else share,
            wrong or 0,
            survey.kinship.shared if enough_genome else 0,
        )

    def notes(self) -> list[str]:
        """In words, what is done besides what every scan does."""
        notes = []
        if self.frequency_filter:
            low, high = self.frequency_filter
            notes.append(
                f"Rare alleles seem to have been filtered out, so simulated SNPs are cut at minor "
                f"frequencies of {low:.1%} to {high:.1%}."
            )
        if len(self.missing):
            count = int(self.ploidy.sum())
            share = np.bitwise_count(self.missing).mean() * -(-count // 64) / count
            notes.append(
                f"{100 * share:.2g}% of simulated calls are missing, in the data's pattern."
            )
        if self.polarised_share:
            notes.append(
                f"Ancestral alleles are used; about {self.wrong_ancestral:.1%} seem wrong."
            )
        if self.shared:
            notes.append(
                f"Relatives share about {self.shared:.0%} of the haplotypes, as simulated."
            )
        return notes

    def apply(self, haplotypes: Haplotypes, site: float, generator: Generator) -> Haplotypes:
        """A damaged copy, with its missing calls filled. The base at `site` stays accessible in
        masks that come from the data."""
        if generator.random() < OWN_MASK_CHANCE:
            accessible = round(site) + self.masks[generator.integers(len(self.masks))]
        else:
            accessible = random_accessibility(haplotypes.span[1], generator)
        seed = int(generator.bit_generator.random_raw())
        damaged = scan.damaged(haplotypes._packed, self, accessible.ravel(), seed)
        return Haplotypes._wrap(damaged).filled()

    def simulate(
        self, scenario: Scenario, seed: int, index: int, cancel: Cancel
    ) -> tuple[Replicate, Generator]:
        """A damaged replicate, and a stream for whatever else is drawn about it."""
        replicate = simulate(scenario, seed=seed, index=index, cancel=cancel)
        generator = Generator(np.random.PCG64([seed, index]))
        site = replicate.parameters["position"]
        anchor = scenario.length / 2 if site is None else float(site)
        damaged = self.apply(replicate.haplotypes, anchor, generator)
        return replace(replicate, haplotypes=damaged), generator


def _masks(survey: Survey, reach: int, generator: Generator) -> list[Values]:
    masks: list[Values] = []
    joined = {contig: np.concatenate(parts) for contig, parts in survey.accessible.items()}
    for contig, anchor in survey.anchors(_MASKS, generator):
        own = joined[contig]
        first, last = own[:, 1].searchsorted(anchor - reach), own[:, 0].searchsorted(anchor + reach)
        masks.append(own[first:last] - anchor)
        if sum(map(len, masks)) > _MASK_INTERVALS:
            break
    return masks


def _wrong_ancestral(counts: Values) -> float | None:
    """The share of wrong ancestral alleles, from the excess of nearly fixed derived alleles over
    the 1/i that the middle of the spectrum implies. `None` if there are too many, or if there is
    a lack instead, as when the major allele was passed off as ancestral."""
    haplotypes = len(counts) - 1
    copies, tail = np.arange(1, haplotypes), max(1, haplotypes // 10)
    middle = abs(copies / haplotypes - 0.5) <= 0.2
    if haplotypes < 10:
        return None
    expected = (counts[1:-1] * copies)[middle].mean() * (1 / copies[-tail:]).sum()
    rare, nearly_fixed = counts[1:-1][:tail].sum(), counts[1:-1][-tail:].sum()
    wrong = (nearly_fixed - expected) / (rare + nearly_fixed + 1)
    if nearly_fixed < 0.5 * expected or wrong > _MOST_WRONG_ANCESTRAL:
        return None
    return max(float(wrong), 0)
