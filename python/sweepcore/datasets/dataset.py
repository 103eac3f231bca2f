"""Reading a dataset."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.datasets.manifest import FILE_NAME, Manifest, Recipe
from sweepcore.datasets.shards import Shard, open_shards, unbroken_count
from sweepcore.errors import InputError, StorageError, suggestion
from sweepcore.files import PathLike
from sweepcore.haplotypes import Haplotypes
from sweepcore.observation import Observer
from sweepcore.progress import log
from sweepcore.scenarios import Scenario
from sweepcore.simulation import Replicate


@dataclass(frozen=True)
class Batch:
    """The consecutive replicates of one shard."""

    indices: range
    parameters: pl.DataFrame
    arrays: dict[str, NDArray[Any]]


class Dataset:
    """Simulated replicates on disk: their true parameters, features and perhaps haplotypes."""

    def __init__(self, path: Path, recipe: Recipe, shards: Sequence[Shard]) -> None:
        self.path = path
        self.recipe = recipe
        self._shards = shards

    def head(self, count: int) -> Self:
        """The first `count` replicates, which are the dataset that this `count` would give."""
        if not 1 <= count <= len(self):
            raise InputError(f"{self.path} has {len(self):,} replicates, and no first {count:,}")
        shards = [
            replace(shard, indices=shard.indices[: count - shard.indices.start])
            for shard in self._shards
            if shard.indices.start < count
        ]
        return type(self)(self.path, self.recipe, shards)

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Open a complete dataset. Only headers are read; values are checked as they are used.

        One whose extension is unfinished opens as it was before, with a warning.
        """
        folder = Path(path)
        manifest = Manifest.read(folder)
        shards = open_shards(folder, manifest.recipe.fingerprint)
        held = sum(len(shard.indices) for shard in shards)
        if shards and shards[-1].indices.stop > manifest.count:
            raise StorageError(f"{folder} is damaged: it has more replicates than it declares")
        dataset, unbroken = cls(folder, manifest.recipe, shards), unbroken_count(shards)
        if held == manifest.count:
            return dataset
        state = f"{folder} is incomplete: it holds {held:,} of {manifest.count:,} replicates."
        if 0 < manifest.finished <= unbroken:
            log.warning(f"{state} Using the {manifest.finished:,} that it had before.")
            return dataset.head(manifest.finished)
        shorter = f", or with -n {held} to make do with those" if held == unbroken > 0 else ""
        raise StorageError(f"{state} Run the command that made it again to finish it{shorter}.")

    def __len__(self) -> int:
        return self._shards[-1].indices.stop

    def __repr__(self) -> str:
        return f"<Dataset {self.path}: {len(self):,} replicates from the {self.engine} engine>"

    @cached_property
    def scenario(self) -> Scenario:
        """What was simulated."""
        return Scenario.restore(self.recipe.scenario)

    @cached_property
    def observer(self) -> Observer:
        """How each replicate's haplotypes were turned into arrays."""
        return Observer.from_dict(self.recipe.observer)

    @property
    def seed(self) -> int:
        """The seed from which each replicate's own is derived."""
        return self.recipe.seed

    @property
    def engine(self) -> str:
        """The engine's name."""
        return self.recipe.engine

    @property
    def files(self) -> list[Path]:
        """The manifest and the shards."""
        return [self.path / FILE_NAME, *(shard.path for shard in self._shards)]

    @property
    def array_names(self) -> tuple[str, ...]:
        """The names that `array` and `batches` take."""
        return tuple(self._shards[0].shapes)

    @cached_property
    def parameters(self) -> pl.DataFrame:
        """The true parameters, one row per replicate."""
        return parameter_table(shard.parameters() for shard in self._shards)

    def array(self, name: str) -> NDArray[Any]:
        """One of the observer's arrays for every replicate, along the first axis."""
        self._check_names([name])
        first = self._shards[0].array(name)
        whole = np.empty((len(self), *first.shape[1:]), first.dtype)
        whole[: len(first)] = first
        for shard in self._shards[1:]:
            whole[shard.indices.start : shard.indices.stop] = shard.array(name)
        return whole

    def batches(
        self, names: Sequence[str] | None = None, *, shuffle: np.random.Generator | None = None
    ) -> Iterator[Batch]:
        """The named arrays (by default all), holding one shard in memory at a time.

        With `shuffle`, shards come in a random order; the rows of each keep theirs.
        """
        names = self.array_names if names is None else names
        self._check_names(names)
        count = len(self._shards)
        for number in range(count) if shuffle is None else shuffle.permutation(count):
            shard = self._shards[number]
            parameters = self.parameters.slice(shard.indices.start, len(shard.indices))
            yield Batch(shard.indices, parameters, {name: shard.array(name) for name in names})

    def haplotypes(self, index: int) -> Haplotypes:
        """The haplotypes of one replicate, as simulated. Needs `keep_haplotypes`."""
        self.require_haplotypes()
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self.path} has {len(self):,} replicates, and no index {index}")
        index %= len(self)
        after = bisect_right(self._shards, index, key=lambda shard: shard.indices.start)
        shard = self._shards[after - 1]
        (haplotypes,) = shard.haplotypes([index - shard.indices.start])
        return haplotypes

    def replicates(self, start: int = 0, stop: int | None = None) -> Iterator[Replicate]:
        """A run of replicates, as `simulate` gave them. Needs `keep_haplotypes`."""
        self.require_haplotypes()
        wanted = range(len(self))[start:stop]
        for shard in self._shards:
            first = shard.indices.start
            if rows := [index - first for index in shard.indices if index in wanted]:
                parameters = shard.parameters()
                for row, haplotypes in zip(rows, shard.haplotypes(rows), strict=True):
                    yield Replicate(haplotypes, parameters[row])

    def require_haplotypes(self) -> None:
        """Raise an error unless the dataset kept its haplotypes."""
        if not self.recipe.keep_haplotypes:
            raise InputError(
                f"{self.path} did not keep its haplotypes; simulate it with --keep-haplotypes"
            )

    def _check_names(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.array_names:
                hint = suggestion(name, self.array_names)
                raise InputError(f"{self.path} has no array {name!r}; {hint}")


def parameter_table(groups: Iterable[list[dict[str, Any]]]) -> pl.DataFrame:
    """One table of groups of replicates, where a parameter that a mode lacks is null."""
    frames = [pl.from_dicts(rows, infer_schema_length=None) for rows in groups]
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)
