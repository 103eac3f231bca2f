"""Writes a scan's files, which replace those of an earlier run all together."""

from pathlib import Path
from urllib.parse import quote

import polars as pl

from sweepcore.files import publishing
from sweepcore.plots.formats import FIGURE_FORMATS
from sweepcore.progress import log
from sweepcore.provenance import write_json
from sweepcore.scanning.model_files import ModelFiles
from sweepcore.scanning.report import DPI, write_report
from sweepcore.scanning.result import Scan, drawn
from sweepcore.tables import write_table

_NUMBERS = [f"-[1-9]{'[0-9]' * digits}" for digits in range(6)]
_FIGURES = [
    f"figures/{name}{number}.{kind}"
    for name in ("genome", "spectrum", "sweep")
    for number in ("", *_NUMBERS)
    for kind in FIGURE_FORMATS
]
# The provenance comes last, so a folder that has it is whole.
PATTERNS = ["windows.tsv", "sweeps.tsv", "sweeps.bed", *_FIGURES, "report.html", "provenance.json"]


def write_outputs(
    result: Scan, reading: str, folder: Path, figures: str | None, trained: ModelFiles | None
) -> None:
    """`reading` says what was read and what was left out, and `figures` is their format."""
    models = trained.replaced(result.models) if trained else []
    with publishing(folder, [*models, *PATTERNS]) as draft:
        if trained:
            trained.write(result.models, draft)
        write_table(result.windows, draft / "windows.tsv")
        write_table(result.sweeps, draft / "sweeps.tsv")
        (draft / "sweeps.bed").write_bytes(_bed(result.sweeps).encode())
        images = _draw(result, draft / "figures", figures)
        write_report(result, reading, images, draft / "report.html")
        write_json(result.record, draft / "provenance.json")
    if trained:
        trained.tidy()
    count, expected = len(result.sweeps), result.record["expected_false_calls"]
    log.info(
        f"Called {count:,} sweep{'s' * (count != 1)}, where {expected:.2g} would be expected by "
        f"chance; see {folder / 'report.html'}."
    )


def _draw(result: Scan, folder: Path, extension: str | None) -> dict[str, bytes]:
    """The report's images. Each figure is made once, and dropped before the next."""
    from sweepcore.plots.style import render

    figures = drawn(result, folder, extension)
    return {name: render(figure, "png", dpi=DPI) for name, figure in figures}


def _bed(sweeps: pl.DataFrame) -> str:
    """BED5: each position's interval, named by mode, with 1000 × `p_sweep` as its score."""
    lines = []
    for number, row in enumerate(sweeps.iter_rows(named=True), 1):
        parts = [f"sweep-{number}", row.get("population"), row["mode"]]
        name = quote("_".join(filter(None, parts)), safe="")
        fields = row["chrom"], row["start"], row["end"], name, round(1000 * row["p_sweep"])
        lines.append("\t".join(map(str, fields)) + "\n")
    return "".join(lines)
