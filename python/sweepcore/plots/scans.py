"""The figures of a scan."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from sweepcore.plots.genome import genome_figure
from sweepcore.plots.style import GREY, PALETTE, literal, panels
from sweepcore.statistics.grid import Grid
from sweepcore.statistics.names import SEVEN, column_name

if TYPE_CHECKING:
    from sweepcore.scanning.result import Fit, Portrait, Scan


def scan_figures(scan: "Scan") -> Iterator[tuple[str, Figure]]:
    """Each figure with its name."""
    searched = scan.searched
    tracks = searched.partition_by("population") if "population" in searched else [searched]
    for number, windows in enumerate(tracks, 1):
        yield _numbered("genome", number), genome_figure(windows, scan.sweeps)
    for number, fit in enumerate(scan.fits, 1):
        if fit.spectra is not None:
            yield _numbered("spectrum", number), _spectrum(fit, *fit.spectra)
    for portrait in scan.portraits:
        row = scan.sweeps.row(portrait.number - 1, named=True)
        yield f"sweep-{portrait.number}", _sweep(portrait, row, scan.models[0].observer.grid)


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"


def _spectrum(fit: "Fit", data: np.ndarray, simulated: np.ndarray) -> Figure:
    figure, (axes,) = panels(width=5.5, height=3)
    axes.plot(fit.frequencies, simulated / simulated.sum(), color=GREY, label="neutral simulations")
    axes.plot(fit.frequencies, data / (data.sum() or 1), "o", color=PALETTE[1], label="data")
    axes.set(xscale="log", xlabel="minor allele frequency, binned", ylabel="share of SNPs", ylim=0)
    axes.set_title(f"{data.sum():.3g} SNPs per kb; {simulated.sum():.3g} simulated", size="medium")
    axes.legend(frameon=False)
    return figure


def _sweep(portrait: "Portrait", row: dict[str, Any], grid: Grid) -> Figure:
    """Placed by hand, since a layout engine takes longer than the drawing."""
    figure = Figure(figsize=(10, 5))
    axes = figure.add_axes((0.06, 0.47, 0.92, 0.5))
    units, snps = portrait.picture.shape
    if snps:
        axes.imshow(portrait.picture, cmap="Blues", vmin=0, vmax=1.1, aspect="auto")
        ticks = np.unique(np.linspace(0, snps - 1, 7)[1:-1].round().astype(int))
        axes.set_xticks(ticks, [f"{each + 1:,.0f}" for each in portrait.positions[ticks]])
        for name, style in {"center": "-", "center_low": ":", "center_high": ":"}.items():
            if portrait.positions[0] <= row[name] <= portrait.positions[-1]:
                place = portrait.positions.searchsorted(row[name]) - 0.5
                axes.axvline(place, color=PALETTE[0], linestyle=style)
    kind = "haplotypes" if portrait.phased else "individuals"
    axes.set(ylabel=f"{units} {kind}", yticks=[], xlabel=f"SNPs along {literal(row['chrom'])}")
    width = 0.92 / len(SEVEN)
    for index, (name, values) in enumerate(zip(SEVEN, portrait.grid, strict=True)):
        each = figure.add_axes((0.06 + index * width, 0.08, width - 0.012, 0.21))
        shown = values / grid.sizes[:, None] if name == "snps" else values
        each.imshow(shown, origin="lower", aspect="auto", cmap="viridis")
        label = "snps per base" if name == "snps" else column_name(name, phased=portrait.phased)
        known = shown[np.isfinite(shown)]
        span = f"\n{known.min():.3g} to {known.max():.3g}" if known.size else ""
        each.set_title(label + span, size="small")
        each.set(xticks=[(grid.dimension - 1) / 2], xticklabels=["site"], yticks=[])
        if index == 0:
            sizes = [f"{size / 1000:.3g} kb" for size in grid.sizes[[0, -1]]]
            each.set_yticks([0, grid.dimension - 1], sizes, size="small")
    return figure
