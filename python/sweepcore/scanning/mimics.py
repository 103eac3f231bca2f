"""Warnings about a genome as a whole: what mimics sweeps, and what the simulations lack."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from sweepcore.learning.familiarity import UNFAMILIAR
from sweepcore.learning.model import Model
from sweepcore.scanning.spectrum import Values
from sweepcore.scanning.survey import Survey

STRUCTURED = 2.0
MAX_SPECTRUM_DIFFERENCE = 0.12
_MANY = 0.2


def sample_warnings(survey: Survey, names: Sequence[str] | None) -> Iterator[str]:
    kinship = survey.kinship
    if len(kinship.pairs):
        if not names or len(names) != len(survey.ploidy):
            names = [f"sample {number + 1}" for number in range(len(survey.ploidy))]
        listed = "; ".join(f"{names[one]} and {names[other]}" for one, other in kinship.pairs[:8])
        yield (
            f"Some samples are close relatives or duplicates: {listed}"
            f"{'; …' * (len(kinship.pairs) > 8)}. Their long shared haplotypes mimic sweeps. "
            "Training on this data allows for that, but it is safer to keep one of each pair, "
            "with --samples."
        )
    if kinship.structure > STRUCTURED:
        yield (
            f"The samples seem to come from several populations, or to carry a large inversion: "
            f"the first principal component has {kinship.structure:.1f} times the variance of the "
            "fifth. This mimics soft and partial sweeps. Give --samples a table of populations."
        )


def spectra(survey: Survey, model: Model) -> tuple[Values, Values] | None:
    """The binned spectra of the data and of the model's neutral simulations, per kilobase."""
    if "scan" not in model.record:
        return None
    tallies = survey.tiles.sum(axis=0), np.array(model.record["scan"]["neutral_tally"])
    data, simulated = (1000 * each[2:] / each[0] for each in tallies)
    return data, simulated


def fit_warnings(survey: Survey, model: Model, windows: pl.DataFrame) -> Iterator[str]:
    if pair := spectra(survey, model):
        data, simulated = (each / (each.sum() or 1) for each in pair)
        if (difference := abs(data - simulated).sum() / 2) > MAX_SPECTRUM_DIFFERENCE:
            yield (
                f"The data's frequency spectrum is unlike that of the neutral simulations: "
                f"{difference:.0%} of SNPs would have to change class. If this is more than one "
                "swept region, the scenario does not fit, and false calls may be more common."
            )
    answered = windows.drop_nulls("log_ratio")
    shares = {
        "are unlike any simulation": answered["mode"] == UNFAMILIAR,
        "are called": answered["called"],
    }
    for what, rows in shares.items():
        if len(rows) >= 50 and rows.sum() > _MANY * len(rows):
            yield (
                f"{rows.sum() / len(rows):.0%} of windows {what}. Unless selection is that "
                "widespread, the scenario does not fit the data."
            )
