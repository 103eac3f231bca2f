"""What all figures share."""

import io
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweepcore.files import PathLike, writing
from sweepcore.plots.formats import figure_format
from sweepcore.provenance import to_json

# Okabe and Ito's colours, which stay distinct with colour blindness.
PALETTE = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#8A8F98"
_MODE_COLOURS = {"hard": PALETTE[0], "rnm": PALETTE[1], "sgv": PALETTE[2], "neutral": GREY}


def colour_of(mode: str) -> str:
    return _MODE_COLOURS.get(mode, PALETTE[3 + sum(mode.encode()) % 3])


def literal(text: str) -> str:
    """A user's text, which matplotlib must not take for mathematics."""
    return text.replace("$", r"\$")


def panels(
    columns: int = 1, rows: int = 1, *, width: float = 3.6, height: float = 3.4
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    axes: list[Axes] = np.ravel(figure.subplots(rows, columns, squeeze=False)).tolist()
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def render(
    figure: Figure, kind: str, *, dpi: int = 150, record: Mapping[str, Any] | None = None
) -> bytes:
    """The figure as `png`, `svg` or `pdf`, with no date or random name in it. Its metadata holds
    the `record` of how it was made."""
    metadata: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind, {})
    if record is not None:
        metadata["Subject" if kind == "pdf" else "Description"] = to_json(record)
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "sweepcore"}):
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=metadata or None)
    return buffer.getvalue()


def save_figure(
    figure: Figure, path: PathLike, *, dpi: int = 150, record: Mapping[str, Any] | None = None
) -> None:
    with writing(path) as file:
        file.write(render(figure, figure_format(path), dpi=dpi, record=record))
