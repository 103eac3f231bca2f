"""The formats of figures, which can be checked without importing matplotlib."""

from pathlib import Path

from sweepcore.errors import InputError
from sweepcore.files import PathLike

FIGURE_FORMATS = ("svg", "pdf", "png")


def check_figure_format(extension: str, *, where: str = "") -> None:
    if extension not in FIGURE_FORMATS:
        choices = ", ".join(FIGURE_FORMATS)
        raise InputError(f"{where}figures come as {choices}, and not {extension!r}")


def figure_format(path: PathLike) -> str:
    """The format that a file's name asks for."""
    extension = Path(path).suffix[1:].lower()
    check_figure_format(extension, where=f"{path}: ")
    return extension
