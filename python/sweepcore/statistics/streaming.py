"""Lays windows over a stream of chunks, keeping only the sites that coming windows need."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from sweepcore._core.stats import FILL_CONTEXT, snp_before
from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.inputs import Chunk
from sweepcore.statistics.jobs import MAX_VALUES, Job

if TYPE_CHECKING:
    import polars as pl

Part = TypeVar("Part")


class Cursor(Protocol):
    """Walks along one contig, handing out each of its windows once."""

    def take(self, haplotypes: Haplotypes, settled: float) -> Iterator[Job]:
        """The windows not yet taken that end by `settled`, which is infinite at the end."""

    @property
    def needed_from(self) -> float:
        """Where the earliest window not yet taken starts."""


class Chunks(Protocol):
    """A `Source`, or what stands in for one."""

    @property
    def populations(self) -> tuple[str | None, ...]: ...

    def batches(self) -> Iterator[list[Chunk]]: ...


class Piece(NamedTuple):
    contig: str
    population: str | None
    job: Job


def windowed(
    source: Chunks, new_cursor: Callable[[str], Cursor], *, windows_at_once: int
) -> Iterator[list[Piece]]:
    """Batches of about so many windows, to be computed together."""
    tracks: dict[tuple[str, str | None], _Track] = {}
    for chunks in source.batches():
        batch, windows = [], 0
        for chunk in chunks:
            key = chunk.contig, chunk.population
            track = tracks.pop(key, None) or _Track(new_cursor(chunk.contig))
            if not chunk.last:
                tracks[key] = track
            for job in track.add(chunk):
                for part in job.split(windows_at_once):
                    batch.append(Piece(*key, part))
                    if (windows := windows + len(part.windows)) >= windows_at_once:
                        yield batch
                        batch, windows = [], 0
        if batch:
            yield batch


def within_memory(parts: Iterable[Part], values_in: Callable[[Part], int]) -> Iterator[Part]:
    """The parts of a result that is to be returned whole, until they are too many."""
    values = 0
    for part in parts:
        if (values := values + values_in(part)) > MAX_VALUES:
            raise InputError(
                f"the result has over {MAX_VALUES:,} values, too many to return; write it to a "
                "file, or ask for fewer windows"
            )
        yield part


def placed(
    pieces: Sequence[Piece],
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64]]:
    """For each window, the index of its piece, and its start and end in whole bases."""
    windows = [piece.job.windows for piece in pieces]
    starts, ends = np.floor(np.concatenate([np.empty((0, 2)), *windows]).T).astype(np.int64, "C")
    return np.arange(len(pieces)).repeat(list(map(len, windows))), starts, ends


def locate(pieces: Sequence[Piece], source: Chunks) -> "pl.DataFrame":
    """The columns `chrom`, `start` and `end` of each window, and `population` if there are any."""
    import polars as pl

    owners, starts, ends = placed(pieces)
    contigs = pl.Series([piece.contig for piece in pieces], dtype=pl.String)
    columns = {"chrom": contigs.gather(owners), "start": starts, "end": ends}
    if any(source.populations):
        names = pl.Series([piece.population for piece in pieces], dtype=pl.String)
        columns["population"] = names.gather(owners)
    return pl.DataFrame(columns)


def in_genome_order(tables: "Iterable[pl.DataFrame]", source: Chunks) -> "Iterator[pl.DataFrame]":
    """Interleaves the rows of several populations, which advance along the genome unevenly."""
    import polars as pl

    if len(source.populations) < 2:
        yield from tables
        return
    ranks: dict[str, int] = {}
    waiting = None
    place = pl.col("place")
    for table in tables:
        contigs = table["chrom"].unique(maintain_order=True)
        own = {contig: ranks.setdefault(contig, len(ranks)) for contig in contigs}
        rank = pl.col("chrom").replace_strict(own).cast(pl.Int128)
        ranked = table.with_columns(place=rank * 2**48 + pl.col("start"))
        waiting = ranked if waiting is None else pl.concat([waiting, ranked])
        waiting = waiting.sort("place", "end", "population", maintain_order=True)
        reached = waiting.group_by("population").agg(place.max())["place"]
        if len(reached) == len(source.populations):
            yield waiting.filter(place < reached.min()).drop("place")
            waiting = waiting.filter(place >= reached.min())
    if waiting is not None:
        yield waiting.drop("place")


class _Track:
    """One population on one contig."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._parts: list[Haplotypes] = []
        self._kept_sites = self._new_sites = 0

    def add(self, chunk: Chunk) -> Iterator[Job]:
        self._parts.append(chunk.haplotypes)
        self._new_sites += chunk.haplotypes.shape[0]
        # Waiting for new sites in proportion to the old keeps the copying linear for any window.
        if not chunk.last and 2 * self._new_sites < self._kept_sites:
            return
        whole = self._parts[0] if len(self._parts) == 1 else Haplotypes.join(self._parts)
        self._parts.clear()
        if chunk.last:
            yield from self._cursor.take(whole, math.inf)
            return
        # Missing calls are filled from SNPs on both sides, so a margin of those stays with them.
        if (settled := snp_before(whole._packed, math.inf, FILL_CONTEXT)) is not None:
            yield from self._cursor.take(whole, settled)
            margin = snp_before(whole._packed, self._cursor.needed_from, FILL_CONTEXT)
            whole = whole if margin is None else whole.slice(margin, math.inf)
        self._parts.append(whole)
        self._kept_sites, self._new_sites = whole.shape[0], 0
