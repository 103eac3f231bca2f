"""The table of distinct sweeps, and the data around the strongest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from sweepcore.haplotypes import Haplotypes
from sweepcore.learning.familiarity import UNFAMILIAR
from sweepcore.learning.model import Model
from sweepcore.learning.task import DISTANCE
from sweepcore.scanning.annotation import genes_near
from sweepcore.scanning.lessons import RELATIVE_STRENGTH
from sweepcore.scanning.recording import Recording
from sweepcore.scanning.result import Portrait
from sweepcore.scanning.typical import typical_recombination, typical_scenario
from sweepcore.scenarios.map_files import Markers
from sweepcore.scenarios.maps import mean_rates
from sweepcore.statistics.in_memory import features

MAX_PORTRAITS = 40
COMPLETE = 0.95
LOW_RECOMBINATION = 1 / 3
_PICTURE_SNPS = 400
_PICTURE_ROWS = 400


def sweep_table(
    calls: pl.DataFrame,
    models: Sequence[Model],
    recording: Recording,
    maps: Mapping[str, Markers],
    genes: pl.DataFrame | None,
) -> pl.DataFrame:
    """`start` and `end` are the position's interval as in BED; `center_low` and `center_high`
    are the same bases, counted from 1."""
    site, distance = pl.col("site"), pl.col(DISTANCE)
    ends = calls["chrom"].replace_strict(recording.ends, return_dtype=pl.Float64)
    table = calls.with_columns(
        start=(site - distance).clip(0).cast(pl.Int64),
        end=pl.min_horizontal(site + distance + 1, pl.max_horizontal(ends, site + 1)).cast(
            pl.Int64
        ),
        center=site.cast(pl.Int64) + 1,
    ).with_columns(center_low=pl.col("start") + 1, center_high=pl.col("end"))
    if "final_frequency" in table.columns:
        complete = (pl.col("final_frequency") >= COMPLETE).cast(pl.Int8)
        stages = {0: "partial", 1: "complete"}
        table = table.with_columns(stage=complete.replace_strict(stages, return_dtype=pl.String))
    rows = table.to_dicts()
    if genes is not None:
        places = table.select("chrom", "center", "start", "end").rows()
        table = table.with_columns(
            genes=pl.Series([genes_near(genes, *place) for place in places], dtype=pl.String)
        )
    usual = [typical_recombination(typical_scenario(model)) for model in models]
    size = models[0].observer.grid.length
    notes = [_note(row, size, usual[row["group"]], maps.get(row["chrom"])) for row in rows]
    first = ("chrom", "start", "end", "center", "center_low", "center_high")
    return table.with_columns(note=pl.Series(notes, dtype=pl.String)).select(
        *first, pl.exclude(*first, "site", DISTANCE, "height", "remoteness", "bases")
    )


def _note(row: Mapping[str, Any], size: int, usual: float, markers: Markers | None) -> str | None:
    if row["mode"] == UNFAMILIAR:
        return "unlike any simulation"
    s, relative, site = (row[name] for name in ("s", RELATIVE_STRENGTH, "site"))
    window = site + np.array([-0.5, 0.5]) * size
    mapped = float(mean_rates(markers, window))
    rate = s / relative if np.isnan(mapped) else mapped
    if rate < LOW_RECOMBINATION * usual:
        return "low recombination, which mimics a sweep"
    return None


def portraits(
    sweeps: pl.DataFrame, models: Sequence[Model], recording: Recording
) -> Iterator[Portrait]:
    """For the sweeps with the most evidence."""
    best = sweeps.with_row_index("number", offset=1).top_k(MAX_PORTRAITS, by="log_ratio")
    for row in best.sort("log_ratio", descending=True).iter_rows(named=True):
        grid, site = models[row["group"]].observer.grid, row["center"] - 1
        reach = grid.length / 2
        around = recording.region(row["chrom"], row.get("population"), site - reach, site + reach)
        shown = np.clip((row[RELATIVE_STRENGTH] or np.inf) / 15, reach / 200, reach)
        positions, picture = _picture(around.slice(site - shown, site + shown).filled(), site)
        values = features(around, site, grid=grid)
        yield Portrait(row["number"], positions, picture, around.phased, values)


def _picture(haplotypes: Haplotypes, site: float) -> tuple[np.ndarray, np.ndarray]:
    """SNPs that are not singletons, with the rows sorted outwards from the site."""
    calls = haplotypes.to_numpy()
    copies = calls.sum(axis=1)
    shared = np.flatnonzero(np.minimum(copies, calls.shape[1] - copies) > 1)
    chosen = shared[:: len(shared) // _PICTURE_SNPS + 1]
    positions, units = haplotypes.positions[chosen], calls[chosen].T.astype(np.float32)
    if not haplotypes.phased:
        ploidy = haplotypes.ploidy.astype(int)
        units = (np.add.reduceat(units, ploidy.cumsum() - ploidy).T / ploidy).T.astype(np.float32)
    if not len(chosen):
        return positions, units
    outwards = np.argsort(abs(positions - site))
    # Following the majority outwards from the site traces the commonest core haplotype.
    core, followers = np.zeros(len(chosen), np.float32), units
    for snp in outwards:
        core[snp] = followers[:, snp].mean() > 0.5
        alike = followers[abs(followers[:, snp] - core[snp]) <= 0.5]
        followers = alike if len(alike) >= len(units) / 10 else followers
    picture = abs(units - core)
    order = np.lexsort(picture[:, outwards[::-1]].T)
    return positions, picture[order[:: len(order) // _PICTURE_ROWS + 1]]
