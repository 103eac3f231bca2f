"""What a scan gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sweepcore.files import PathLike
from sweepcore.learning.model import Model
from sweepcore.plots.formats import check_figure_format
from sweepcore.scanning.spectrum import Values

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Portrait(NamedTuple):
    """The data around one sweep."""

    number: int
    """Its row in `Scan.sweeps`, from 1."""
    positions: Values
    picture: NDArray[np.float32]
    """Haplotypes or individuals × SNPs: 0 for the alleles of the commonest core haplotype."""
    phased: bool
    grid: Values
    """The seven statistics × size × position."""


@dataclass(frozen=True)
class Fit:
    """The model of one population and kind of sample, and how it suits the data."""

    name: str
    model: Model
    frequencies: Values
    spectra: tuple[Values, Values] | None
    """SNPs per kilobase from each minor frequency on, in the data and in neutral simulations."""


@dataclass(frozen=True)
class Scan:
    """What `scan` found."""

    windows: pl.DataFrame
    """The table of `windows.tsv`: a row for every window."""
    sweeps: pl.DataFrame
    """The table of `sweeps.tsv`: a row for each distinct call."""
    record: dict[str, Any]
    """The settings, what was read, the thresholds, the warnings, and what got no answer."""
    fits: list[Fit]
    portraits: list[Portrait]
    searched: pl.DataFrame
    """`windows`, with those that a contig's start cuts short, and each `log_ratio`."""

    @property
    def models(self) -> list[Model]:
        """One for each population and kind of sample; usually one."""
        return [fit.model for fit in self.fits]

    def figures(self) -> dict[str, "Figure"]:
        """The report's figures: `genome`, `spectrum`, and `sweep-1` and so on by their rows."""
        from sweepcore.plots.scans import scan_figures

        return dict(scan_figures(self))

    def save_figures(self, folder: PathLike, extension: str = "svg") -> None:
        """Write each of the `figures` into a folder, as `svg`, `pdf` or `png`."""
        check_figure_format(extension)
        for _ in drawn(self, Path(folder), extension):
            pass


def drawn(scan: Scan, folder: Path, extension: str | None) -> Iterator[tuple[str, "Figure"]]:
    """The figures by name, made one at a time. With an extension, each is saved in the folder."""
    from sweepcore.plots.scans import scan_figures
    from sweepcore.plots.style import save_figure

    for name, figure in scan_figures(scan):
        yield name, figure
        if extension is not None:
            save_figure(figure, folder / f"{name}.{extension}")
