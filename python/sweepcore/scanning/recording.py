"""Keeps an input's packed haplotypes, as a scan needs them more than once."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import safetensors.numpy

from sweepcore.datasets.shards import pack_haplotypes
from sweepcore.haplotypes import Haplotypes
from sweepcore.inputs import Chunk, Source

_BYTES_IN_MEMORY = 2**25


class _Entry(NamedTuple):
    contig: str
    population: str | None
    last: bool
    span: tuple[float, float]
    content: Haplotypes | range
    """Or where it lies in the file."""


class Recording:
    """Has the `batches` of the source, any number of times. All but the first 32 MB are on disk."""

    def __init__(self, source: Source, file: BinaryIO) -> None:
        self.populations, self._file = source.populations, file
        self._last: tuple[range, Haplotypes] | None = None
        self._bytes = 0
        self._batches = [[self._add(chunk) for chunk in batch] for batch in source.batches()]
        self._tracks: dict[tuple[str, str | None], list[_Entry]] = defaultdict(list)
        for entry in (entry for batch in self._batches for entry in batch):
            self._tracks[entry.contig, entry.population].append(entry)
        self.ends = {contig: entries[-1].span[1] for (contig, _), entries in self._tracks.items()}
        self.contigs = list(self.ends)

    def batches(self) -> Iterator[list[Chunk]]:
        for batch in self._batches:
            yield [
                Chunk(each.contig, each.population, self._load(each), each.last) for each in batch
            ]

    def region(self, contig: str, population: str | None, start: float, end: float) -> Haplotypes:
        """The part of a contig in [start, end), which must overlap it."""
        entries = self._tracks[contig, population]
        touched = [each for each in entries if each.span[0] <= end and start <= each.span[1]]
        return Haplotypes.join([self._load(each).slice(start, end) for each in touched])

    def _add(self, chunk: Chunk) -> _Entry:
        content: Haplotypes | range = chunk.haplotypes
        sites, count = chunk.haplotypes.shape
        self._bytes += sites * (count // 4 + 25) + chunk.haplotypes.accessible.nbytes
        if self._bytes > _BYTES_IN_MEMORY:
            start = self._file.tell()
            content = range(start, start + self._file.write(pack_haplotypes(chunk.haplotypes)))
        return _Entry(chunk.contig, chunk.population, chunk.last, chunk.haplotypes.span, content)

    def _load(self, entry: _Entry) -> Haplotypes:
        """Neighbouring regions are mostly in one chunk, so the last is kept."""
        if isinstance(place := entry.content, Haplotypes):
            return place
        if self._last is None or self._last[0] != place:
            self._file.seek(place.start)
            arrays = safetensors.numpy.load(self._file.read(len(place)))
            self._last = place, Haplotypes.from_arrays(arrays)
        return self._last[1]


@contextmanager
def recorded(source: Source, folder: Path) -> Iterator[Recording]:
    """Reads the whole source, with a nameless file in `folder`."""
    with tempfile.TemporaryFile(dir=folder) as file:
        yield Recording(source, file)
