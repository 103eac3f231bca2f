"""Child processes, which can be stopped at any moment as a library call cannot."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache
from pathlib import Path

from sweepcore._core import Cancel
from sweepcore.errors import MissingDependencyError, SweepcoreError

POLL_SECONDS = 0.1
REPORTED_BYTES = 1500
_INSTALL = (
    "Install it with `micromamba create -p DIR -c conda-forge slim`, and add DIR/bin to PATH."
)


class SlimError(SweepcoreError):
    """SLiM stopped with an error, or a script broke its contract."""


def find_slim() -> tuple[str, str]:
    """The path and version of the SLiM on PATH."""
    if (found := shutil.which("slim")) is None:
        raise MissingDependencyError(f"this needs SLiM 5, and `slim` is not on PATH. {_INSTALL}")
    path = str(Path(found).absolute())
    return path, _version(path)


@cache
def _version(path: str) -> str:
    banner = subprocess.run([path, "-v"], capture_output=True, text=True, errors="replace").stdout
    if (match := re.search(r"SLiM version (5\.[\d.]+)", banner)) is None:
        found = banner.partition(",")[0].strip()[:60] or "something else"
        raise MissingDependencyError(f"this needs SLiM 5, and {path} is {found}. {_INSTALL}")
    return match[1]


def run_program(
    command: Sequence[str],
    folder: Path,
    cancel: Cancel,
    *,
    name: str,
    environment: Mapping[str, str] | None = None,
) -> None:
    """Run a command in `folder`. A failure is reported with the end of its error output."""
    with (folder / "errors.log").open("w+b") as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        try:
            while process.returncode is None:
                if cancel.requested:
                    raise CancelledError
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        finally:
            process.kill()
            process.wait()
        if process.returncode < 0:
            raise SlimError(f"{name} was killed by signal {-process.returncode}; is memory short?")
        if process.returncode:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - REPORTED_BYTES))
            raise SlimError(f"{name} failed:\n{errors.read().decode(errors='replace').strip()}")


def run_module(module: str, folder: Path, cancel: Cancel, *, name: str) -> None:
    """Run one of our modules in a new interpreter, which finds the packages that this one does."""
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    environment = os.environ | {"PYTHONPATH": search_path}
    run_program(
        [sys.executable, "-P", "-m", module], folder, cancel, name=name, environment=environment
    )
