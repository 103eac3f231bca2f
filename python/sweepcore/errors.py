"""The exceptions that sweepcore raises, and wording that their messages share."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class SweepcoreError(Exception):
    """A fault that the user can mend; the message says how."""


class InputError(SweepcoreError, ValueError):
    """A file, array or option is malformed, or does not fit the job."""


class ScenarioError(InputError):
    """A scenario is malformed or cannot be simulated."""


class StorageError(SweepcoreError):
    """A dataset, model or output is damaged, in use, or not ours to replace."""


class MissingDependencyError(SweepcoreError, ImportError):
    """An optional package or program is not installed."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known name, or the first few."""
    names = list(known)
    by_lower_case = {each.lower(): each for each in names}
    if nearest := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[nearest[0]]!r}?"
    return f"choose from {', '.join(names[:16])}{', …' if len(names) > 16 else ''}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that provides it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            f"this needs {module}: run pip install '.[{extra}]' in a clone of sweepcore, or "
            f"install its wheel again with [{extra}] after the file's name"
        ) from error
