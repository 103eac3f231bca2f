"""What a scan is told about places in the genome: a recombination map, and genes."""

from collections.abc import Iterable, Sequence

import polars as pl

from sweepcore._core.readers import Contigs
from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.progress import log
from sweepcore.scenarios.map_files import Markers, plain_name
from sweepcore.scenarios.maps import RecombinationMap

MAX_GENES_LISTED = 20


def maps_by_contig(genetic_map: RecombinationMap, contigs: Sequence[str]) -> dict[str, Markers]:
    markers = genetic_map.markers
    if "" in markers:
        if len(contigs) > 1:
            raise InputError(
                f"{genetic_map.path} names no chromosome, and the input has several contigs; "
                "add a chromosome column, or choose a contig with --region"
            )
        return dict.fromkeys(contigs, markers[""])
    # PLINK numbers the human X.
    if "23" in markers and "X" not in markers and "23" not in map(plain_name, contigs):
        markers = markers | {"X": markers["23"]}
    theirs = Contigs(list(markers))
    found = {name: markers[other] for name in contigs if (other := theirs.find(name.upper()))}
    _require_shared(genetic_map.path, found, markers, contigs)
    if missing := [name for name in contigs if name not in found]:
        log.info(f"The map lacks {len(missing):,} contigs, like {missing[0]}; they go without.")
    return found


def on_contigs(genes: pl.DataFrame, contigs: Sequence[str], path: PathLike) -> pl.DataFrame:
    """The genes on these contigs, under the input's names for them."""
    known = genes["chrom"].unique(maintain_order=True).to_list()
    exact, theirs = set(known), Contigs(known)
    # An exact name comes last, so that it wins over another with or without `chr`.
    names = sorted(contigs, key=exact.__contains__)
    ours = {other: name for name in names if (other := theirs.find(name))}
    _require_shared(path, ours, known, contigs)
    return genes.filter(pl.col("chrom").is_in(list(ours))).with_columns(
        pl.col("chrom").replace(ours)
    )


def genes_near(genes: pl.DataFrame, chrom: str, center: int, start: int, end: int) -> str | None:
    """The genes that overlap [start, end), nearest to the centre first."""
    inside = genes.filter(pl.col("chrom") == chrom, pl.col("start") < end, pl.col("end") > start)
    gap = pl.max_horizontal(pl.col("start") - center, center - pl.col("end"), 0)
    names = inside.sort(gap, maintain_order=True)["name"].unique(maintain_order=True)
    more = [f"and {len(names) - MAX_GENES_LISTED} more"] * (len(names) > MAX_GENES_LISTED)
    return ", ".join([*names[:MAX_GENES_LISTED], *more]) or None


def _require_shared(
    path: PathLike, shared: Iterable[str], known: Iterable[str], contigs: Sequence[str]
) -> None:
    if not list(shared):
        raise InputError(
            f"{path} shares no contig with the input: it has {', '.join(list(known)[:4])}, "
            f"and the input has {', '.join(contigs[:4])}"
        )
