"""Where along files a grid is centred: at given positions, at steps, or mid-contig."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes
from sweepcore.inputs import Inputs, ReadOptions, Region, Source, open_source, parse_position
from sweepcore.sizes import parse_size
from sweepcore.statistics.contigs import NamedContigs
from sweepcore.statistics.cursors import MAX_WINDOWS_PER_CONTIG, ByBases, Listed
from sweepcore.statistics.streaming import Chunks, Cursor, Piece, placed, windowed

if TYPE_CHECKING:
    import polars as pl

LOCI_AT_ONCE = 256
_HALVES = np.array([0.5, 0.5])
Centers = str | Iterable[str]


@contextmanager
def open_loci(
    inputs: Inputs,
    size: int,
    *,
    center: Centers | None,
    step: int | str | None,
    threads: int | None,
    at_once: int = LOCI_AT_ONCE,
    most_per_contig: int = MAX_WINDOWS_PER_CONTIG,
    **options: Unpack[ReadOptions],
) -> Iterator[tuple[Source, Iterator[list[Piece]]]]:
    """The open inputs, and batches of loci of this size.

    `center` is one or more 1-based `CHROM:POS`, where a bare `POS` means on every contig.
    """
    several = isinstance(center, Iterable) and not isinstance(center, str)
    listed: Any = center if several else [center] * (center is not None)
    wanted = [_parse_center(each) for each in listed]
    if wanted and step is not None:
        raise InputError("give centres or a step, not both")
    contigs = {contig for contig, _ in wanted}
    if options.get("region") is None and len(contigs) == 1 and (only := contigs.pop()):
        # An index then spares the rest of the file. The margin holds the SNPs that fill calls.
        positions = [position for _, position in wanted]
        options["region"] = Region(only, max(0, min(positions) - size), max(positions) + size)
    with open_source(inputs, threads=threads, **options) as source:
        if step is None:
            named = NamedContigs(source, (name for name, _ in wanted if name))
            batches = _at_centers(source, named, wanted or [(None, _middle(source))], size, at_once)
            yield source, _reaching_all(batches, source, named, wanted)
        else:
            cursor = partial(ByBases, size, parse_size(step), centered=True, most=most_per_contig)
            yield source, windowed(source, lambda _: cursor(), windows_at_once=at_once)


def centers_of(pieces: Sequence[Piece]) -> list[tuple[Haplotypes, NDArray[np.float64]]]:
    return [(job.haplotypes, job.windows.dot(_HALVES)) for *_, job in pieces]


def locus_columns(pieces: Sequence[Piece], source: Chunks) -> dict[str, NDArray[Any]]:
    """Those of `locate`, with the 1-based `center`. A locus that reaches before its contig starts
    at 0."""
    owners, starts, ends = placed(pieces)
    columns: dict[str, NDArray[Any]] = {
        "chrom": np.array([piece.contig for piece in pieces], str)[owners],
        "start": starts.clip(0),
        "end": ends,
        "center": (starts + ends + 1) // 2 + 1,
    }
    if any(source.populations):
        columns["population"] = np.array([piece.population for piece in pieces], str)[owners]
    return columns


def locate_loci(pieces: Sequence[Piece], source: Chunks) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(locus_columns(pieces, source))


def _parse_center(text: str) -> tuple[str | None, float]:
    if not isinstance(text, str):
        raise InputError(f"a centre in a file is 1-based text like '2:136608646', not {text!r}")
    if ":" not in text:
        try:
            return None, parse_size(text) - 1
        except InputError:
            pass
    return parse_position(text)


def _middle(source: Source) -> float:
    region = source.region
    if region is not None and region.end < np.inf:
        return (region.start + region.end) // 2
    if source.length is None:
        raise InputError("say where to look, with --center CHROM:POS")
    return source.length / 2


def _at_centers(
    source: Source,
    named: NamedContigs,
    wanted: Sequence[tuple[str | None, float]],
    size: int,
    at_once: int,
) -> Iterator[list[Piece]]:
    for each in named.names:
        source.contig_name(each)  # A header shows a wrong name before the read.
    by_name: dict[str | None, list[float]] = defaultdict(list)
    for name, position in wanted:
        by_name[name].append(position)
    everywhere = by_name.pop(None, [])
    usual = np.add.outer(everywhere, edges := [-size / 2, size / 2])

    def cursor(contig: str) -> Cursor:
        own = [position for name in named.of(contig) for position in by_name[name]]
        return Listed(np.add.outer(everywhere + own, edges) if own else usual)

    yield from windowed(source, cursor, windows_at_once=at_once)


def _reaching_all(
    batches: Iterable[list[Piece]],
    source: Source,
    named: NamedContigs,
    wanted: Sequence[tuple[str | None, float]],
) -> Iterator[list[Piece]]:
    """The batches, and then an error if a centre's locus lay outside all that was read."""
    unseen = dict.fromkeys(wanted)
    for pieces in batches:
        for contig, _, job in pieces if unseen else ():
            start, end = job.haplotypes.span
            inside = np.minimum(job.windows[:, 1], end) > np.maximum(job.windows[:, 0], start)
            for position in job.windows[inside].dot(_HALVES).tolist():
                for name in (None, *named.of(contig)):
                    unseen.pop((name, position), None)
        yield pieces
    for name, position in unseen:
        where = "any contig" if name is None else f"contig {source.contig_name(name)}"
        raise InputError(f"no record was read near the centre {position + 1:,.0f} on {where}")
