"""One pass over the data, for all that simulations should take from it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sweepcore._core import stats
from sweepcore.haplotypes import Haplotypes
from sweepcore.inputs import Chunk
from sweepcore.learning.model import sample_kind, unphased_ploidy
from sweepcore.scanning.kinship import MAX_INDIVIDUALS, Kinship
from sweepcore.scanning.sites import from_rows, packed_rows
from sweepcore.scanning.spectrum import Bins, Values
from sweepcore.statistics.spectra import enough_polarised

TILES_PER_WINDOW = 4
_COMMON = 0.05
_KEPT_SNPS = 10_000
_KEPT_GENOTYPES = 3_000_000
_MISSING_RUN = 500
_KEPT_RUNS = 40
_MIN_LOCI = 8
_DIP = 0.85


class Group(NamedTuple):
    """What one model serves: a population on the contigs where it has the same kind of sample."""

    population: str | None
    kind: str

    @classmethod
    def of(cls, population: str | None, haplotypes: Haplotypes) -> "Group":
        return cls(population, sample_kind(haplotypes.shape[1], unphased_ploidy(haplotypes)))

    def __str__(self) -> str:
        return self.kind if self.population is None else f"{self.population} ({self.kind})"


class _Thinned:
    """Evenly spaced entries from a stream: all of a short one, else `size` to twice as many."""

    def __init__(self, size: int, shape: tuple[int, ...]) -> None:
        self._size, self._stride, self._seen = size, 1, 0
        self.kept: NDArray[np.uint64] = np.empty((0, *shape), np.uint64)

    def choose(self, count: int) -> slice:
        """Which of the next `count` entries to `add`."""
        while self._seen + count > 2 * self._size * self._stride:
            self.kept, self._stride = self.kept[::2], 2 * self._stride
        first, self._seen = -self._seen % self._stride, self._seen + count
        return slice(first, count, self._stride)

    def add(self, entries: NDArray[np.uint64]) -> None:
        self.kept = np.concatenate([self.kept, entries])


class Survey:
    """Of one group. Its memory follows the number of tiles and of accessible intervals."""

    def __init__(self, contig: str, first: Haplotypes, window: int) -> None:
        self.first_contig, self.empty = contig, first.slice(first.span[0], first.span[0])
        self.haplotypes, self.ploidy, self.phased = first.shape[1], first.ploidy, first.phased
        self.bins, self.window = Bins.for_sample(self.haplotypes), window
        self.counts = np.zeros((2, self.haplotypes + 1))
        """SNPs by their copies of allele 1: without and with a known ancestral allele."""
        self.accessible: dict[str, list[Values]] = defaultdict(list)
        self._words = -(-self.haplotypes // 64)
        snps = min(_KEPT_SNPS, _KEPT_GENOTYPES // min(len(self.ploidy), MAX_INDIVIDUALS))
        self._common = _Thinned(snps, (2, self._words))
        self._runs = _Thinned(_KEPT_RUNS, (_MISSING_RUN, self._words))
        self._tiles: dict[tuple[str, int], Values] = {}

    def add(self, contig: str, haplotypes: Haplotypes) -> None:
        if not len(accessible := haplotypes.accessible):
            return
        self.accessible[contig].append(accessible)
        width = self.window / TILES_PER_WINDOW
        numbers = np.arange(accessible[0, 0] // width, accessible[-1, 1] // width + 1)
        tallies = self.bins.tally(haplotypes, np.add.outer(numbers, [0, 1]) * width)
        for number, tally in zip(numbers.astype(int).tolist(), tallies, strict=True):
            if tally[0] > 0:
                self._tiles[contig, number] = self._tiles.get((contig, number), 0) + tally
        self._add_snps(haplotypes)

    def _add_snps(self, haplotypes: Haplotypes) -> None:
        ones, called = stats.allele_counts(haplotypes._packed)
        minor = np.minimum(ones, called - ones)
        snps = np.flatnonzero(minor)
        copies = np.rint(ones[snps] / called[snps] * self.haplotypes).astype(int)
        cells = copies + (self.haplotypes + 1) * haplotypes.polarised[snps]
        self.counts += np.bincount(cells, minlength=self.counts.size).reshape(2, -1)
        alleles, missing = packed_rows(haplotypes)
        common = np.flatnonzero(minor >= np.maximum(_COMMON * called, 1))
        common = common[self._common.choose(len(common))]
        self._common.add(np.stack([alleles[common], missing[common]], axis=1))
        if len(snps):
            runs = np.resize(snps, (max(1, len(snps) // _MISSING_RUN), _MISSING_RUN))
            self._runs.add(missing[runs[self._runs.choose(len(runs))]])

    @property
    def missing_runs(self) -> NDArray[np.uint64]:
        """Runs of neighbouring SNPs × SNP × the bits of their missing calls."""
        return self._runs.kept

    @cached_property
    def kinship(self) -> Kinship:
        rows = self._common.kept
        return Kinship.of(from_rows(self.empty, rows[:, 0], rows[:, 1]))

    @property
    def polarised(self) -> bool:
        return enough_polarised(self.counts[1].sum(), self.counts.sum())

    @property
    def contigs_in_words(self) -> str:
        first, *others = self.accessible
        return f"contig {first}" + f" and {len(others):,} more" * bool(others)

    @cached_property
    def tiles(self) -> Values:
        """The `Bins.tally` of each tile that has an accessible base."""
        return np.reshape(list(self._tiles.values()), (-1, 2 + len(self.bins.firsts)))

    def anchors(self, count: int, generator: np.random.Generator) -> list[tuple[str, float]]:
        """Random accessible bases."""
        contigs = [name for name, parts in self.accessible.items() for _ in parts]
        parts = [part for parts in self.accessible.values() for part in parts]
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        intervals = np.concatenate(parts)
        bases = np.diff(intervals)[:, 0]
        chosen = generator.choice(len(bases), count, p=bases / bases.sum())
        positions = np.floor(generator.uniform(*intervals[chosen].T)).tolist()
        return [(contigs[owner], at) for owner, at in zip(owners[chosen], positions, strict=True)]

    @property
    def bases(self) -> float:
        return float(self.tiles[:, 0].sum())

    @cached_property
    def usual_tiles(self) -> Values:
        """Without those that have far less diversity than the rest, as sweeps do. The spread is
        judged from the upper half, which sweeps leave alone."""
        bases, pi = self.tiles[:, 0], self.tiles[:, 1] / self.tiles[:, 0]
        upper, top = np.quantile(pi, [0.75, 0.95], weights=bases, method="inverted_cdf")
        return self.tiles[pi >= upper - 3.3 * (top - upper)] if len(pi) >= 20 else self.tiles

    @cached_property
    def is_centred_on_sweeps(self) -> bool:
        """Whether the contigs are loci that were cut out, or simulated, around sweeps. Their
        middles then have less diversity than their ends, and little in them is neutral."""
        by_contig = defaultdict(list)
        for (contig, _), tally in self._tiles.items():
            by_contig[contig].append(tally[:2])
        parts = []
        for tiles in map(np.array, by_contig.values()):
            if TILES_PER_WINDOW <= len(tiles) <= 2 * TILES_PER_WINDOW:
                inner = abs(np.arange(len(tiles)) - (len(tiles) - 1) / 2) < len(tiles) / 4
                parts.append([tiles[inner].sum(axis=0), tiles[~inner].sum(axis=0)])
        if len(parts) < _MIN_LOCI:
            return False
        bases, differences = np.transpose(parts)
        middle, ends = differences / bases
        # A sign test, at 2.8 standard deviations.
        lower = np.sign(ends - middle).sum() >= np.sqrt(_MIN_LOCI * len(parts))
        return bool(lower and middle.sum() < _DIP * ends.sum() and 2 * bases.sum() > self.bases)

    @cached_property
    def frequency_filter(self) -> tuple[float, float] | None:
        """If rare alleles were filtered out, the range of minor frequencies where the cut lies.
        A cut that was made in a larger sample is blurred in this one."""
        counts = self.counts.sum(axis=0)
        minor = (counts + counts[::-1])[1 : self.haplotypes // 2 + 1]
        expected_singletons = minor.sum() / (1 / np.arange(1, self.haplotypes)).sum()
        if expected_singletons < 20 or minor[0] > 0.15 * expected_singletons:
            return None
        copies = np.searchsorted(minor.cumsum() / minor.sum(), [0.005, 0.05]) + 0.5
        return float(copies[0] / self.haplotypes), float(copies[1] / self.haplotypes)


def survey(batches: Iterable[list[Chunk]], window: int) -> dict[Group, Survey]:
    """The groups that have an accessible base, in the order of the input."""
    surveys: dict[Group, Survey] = {}
    for chunk in (chunk for batch in batches for chunk in batch):
        group = Group.of(chunk.population, chunk.haplotypes)
        if group not in surveys:
            surveys[group] = Survey(chunk.contig, chunk.haplotypes, window)
        surveys[group].add(chunk.contig, chunk.haplotypes)
    return {group: each for group, each in surveys.items() if each.accessible}
