"""Streams replicates, a shard at a time, into the encoded examples that learners take."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.datasets import Dataset
from sweepcore.drafts import naming_failures
from sweepcore.execution import open_workers
from sweepcore.learning.familiarity import profiles
from sweepcore.learning.learner import Examples, Inputs, Learner
from sweepcore.learning.task import Floats, Task, column_of
from sweepcore.observation import Arrays, Observer
from sweepcore.progress import progress_bar

HINTS = (
    "initial_frequency",
    "adaptive_mutation_rate",
    "origins",
    "lineages_at_onset",
    "duration",
    "final_frequency",
    "recombination_rate",
    "size",
)


class Encoded(NamedTuple):
    """Some replicates, as a learner takes them."""

    inputs: Inputs
    fingerprints: NDArray[np.uint64]
    profiles: Floats

    def rows(self, chosen: NDArray[np.bool_]) -> "Encoded":
        return Encoded(self.inputs[chosen], self.fingerprints[chosen], self.profiles[chosen])


@dataclass(frozen=True)
class Encoder:
    """All that decides a model's inputs."""

    learner: Learner
    observer: Observer
    features: tuple[str, ...]

    @property
    def arrays(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(["radial", *self.learner.arrays(self.features)]))

    def __call__(self, arrays: Arrays) -> Encoded:
        digests = [hashlib.blake2b(row, digest_size=8).digest() for row in arrays["radial"]]
        return Encoded(
            self.learner.encode(arrays, self.observer, self.features),
            np.frombuffer(b"".join(digests), "<u8"),
            profiles(arrays, self.observer),
        )


def encode_shards(
    datasets: Sequence[Dataset], encoder: Encoder, *, threads: int
) -> Iterator[Encoded]:
    shards = (batch.arrays for dataset in datasets for batch in dataset.batches(encoder.arrays))
    with (
        open_workers(threads=threads) as workers,
        progress_bar("Reading", total=sum(map(len, datasets)), unit="replicates") as bar,
    ):
        for encoded in workers.map(lambda arrays, _: encoder(arrays), shards):
            yield encoded
            bar.update(len(encoded.inputs))


class Labelled(NamedTuple):
    """Encoded replicates with their true parameters, of which `held_out` is a boolean column."""

    encoded: Encoded
    parameters: pl.DataFrame

    def examples(self, task: Task, features: Sequence[str]) -> Examples:
        hints = np.column_stack([column_of(self.parameters, name) for name in HINTS])
        logs = np.log(hints, where=hints > 0, out=np.full_like(hints, np.nan)).astype(np.float32)
        return Examples(self.encoded.inputs, features, task.truth(self.parameters), logs)


@contextmanager
def spooled(shards: Iterable[Labelled], beside: Path | None) -> Iterator[tuple[Labelled, Labelled]]:
    """The training and the held-out replicates, with their inputs mapped from disk. The files go
    in the folder `beside`, as the system's temporary folder is often small or held in memory."""
    with tempfile.TemporaryFile(dir=beside) as first, tempfile.TemporaryFile(dir=beside) as second:
        tables, fingerprints, found = [], [], []
        for encoded, parameters in shards:
            held = parameters["held_out"].to_numpy()
            with naming_failures(beside or tempfile.gettempdir()):
                for file, rows in ((first, ~held), (second, held)):
                    file.write(encoded.inputs[rows].tobytes())
                    file.flush()
            tables.append(parameters)
            fingerprints.append(encoded.fingerprints)
            found.append(encoded.profiles)
        table = pl.concat(tables, how="diagonal_relaxed", rechunk=True)

        def side(file: IO[bytes], rows: NDArray[np.bool_]) -> Labelled:
            shape = (int(rows.sum()), *encoded.inputs.shape[1:])
            inputs = np.memmap(file, encoded.inputs.dtype, "r", shape=shape)
            own = Encoded(inputs, np.concatenate(fingerprints)[rows], np.concatenate(found)[rows])
            return Labelled(own, table.filter(rows))

        held = table["held_out"].to_numpy()
        yield side(first, ~held), side(second, held)
