"""Reading the small text files that a scenario is made of."""

from pathlib import Path

from sweepcore.errors import InputError, ScenarioError


def read_text(path: Path, *, limit: int) -> str:
    """The whole text of a file of at most `limit` characters."""
    from sweepcore.inputs.text import Limits, read_blocks  # a preset needs none of the readers

    try:
        blocks = read_blocks(path, Limits(mebibytes=max(1, limit >> 20)))
        text = "".join(f"{block}\n" for block in blocks)
    except InputError as error:
        raise ScenarioError(str(error)) from error
    if len(text) > limit:
        raise ScenarioError(f"{path} is longer than the limit of {limit:,} characters")
    return text
