"""A scan as one self-contained HTML page."""

import base64
import platform
from collections.abc import Mapping
from importlib import metadata, resources
from pathlib import Path

from sweepcore.scanning.result import Scan

DPI = 110
MAX_SWEEPS_SHOWN = 500
_PACKAGES = ("sweepcore", "numpy", "polars", "lightgbm")


def write_report(scan: Scan, reading: str, images: Mapping[str, bytes], path: Path) -> None:
    """`reading` says what was read and what was left out. `images` are the figures as PNG."""
    import jinja2

    from sweepcore.plots.style import colour_of

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "number": "{:,.0f}".format,
        "share": "{:.1%}".format,
        "figures": "{:.2g}".format,
    }
    template = (resources.files(__package__) / "report.html").read_text(encoding="utf-8")
    ranked = scan.sweeps.with_row_index("number", offset=1).sort("log_ratio", descending=True)
    page = environment.from_string(template).render(
        record=scan.record,
        title=", ".join(Path(each).name for each in scan.record["inputs"][:3]) or "streamed data",
        sweep_count=len(scan.sweeps),
        sweeps=ranked.head(MAX_SWEEPS_SHOWN).to_dicts(),
        classes={name: colour_of(name) for name in scan.models[0].task.classes},
        images={name: base64.b64encode(image).decode() for name, image in images.items()},
        fits=scan.fits,
        reading=reading,
        versions={"Python": platform.python_version()}
        | {name: metadata.version(name) for name in _PACKAGES},
    )
    path.write_text(page, encoding="utf-8")
