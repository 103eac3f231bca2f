"""Hidden folders in which files are written, until a rename makes them results."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sweepcore.errors import StorageError

PARTIAL_SUFFIX = ".partial"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def draft_in(place: Path, output: object) -> Iterator[Path]:
    """An empty folder in `place`, which one run holds at a time, and which goes with the block.

    The next run to take `place` removes what a killed one left. `output` is named in errors.
    """
    from filelock import FileLock, Timeout

    try:
        with naming_failures(output):
            place.mkdir(parents=True, exist_ok=True)
            try:
                held = FileLock(place / "lock").acquire(blocking=False)
            except Timeout:
                raise StorageError(f"{output} is being written by another run") from None
        with held, naming_failures(output, NO_ROOM):
            try:
                _remove_drafts(place)
                yield Path(tempfile.mkdtemp(prefix="draft-", dir=place))
            finally:
                _remove_drafts(place)
                # Windows refuses, and there filelock removes the file.
                with suppress(OSError):
                    (place / "lock").unlink()
    finally:
        with suppress(OSError):
            place.rmdir()


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A private folder among the system's temporary files. It clears those of killed runs."""
    parent = Path(tempfile.gettempdir())
    # A place holds a draft only once it is locked, so none is taken from a run that is starting.
    with suppress(OSError):
        for draft in list(parent.glob(f"sweepcore-*{PARTIAL_SUFFIX}/draft-*")):
            if not draft.parent.is_symlink():
                with suppress(StorageError), draft_in(draft.parent, parent):
                    pass
    with naming_failures(parent):
        place = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, "sweepcore-")).absolute()
    with draft_in(place, parent) as folder:
        yield folder


def publish(draft: Path, files: Sequence[Path], folder: Path, *, stale: Iterable[Path]) -> None:
    """Move files to the same place in `folder`, after removing the `stale` ones.

    The first file replaces its predecessor in one step, so one of the two is always there.
    """
    targets = [folder / file.relative_to(draft) for file in files]
    for file, target in zip(files, targets, strict=True):
        target.parent.mkdir(exist_ok=True)
        with file.open("r+b") as written:
            os.fsync(written.fileno())
        # A private file stays private, where the file system knows of such things.
        with suppress(OSError):
            shutil.copymode(target, file)
    for path in stale:
        if path not in targets[:1]:
            path.unlink(missing_ok=True)
    for file, target in zip(files, targets, strict=True):
        file.replace(target)


@contextmanager
def naming_failures(output: object, codes: Sequence[int] | None = None) -> Iterator[None]:
    """Blame `output` for the system's errors, or only for those with these codes."""
    try:
        yield
    except OSError as error:
        if codes is not None and error.errno not in codes:
            raise
        raise StorageError(f"cannot write {output}: {error.strerror}") from error


def _remove_drafts(place: Path) -> None:
    for draft in place.glob("draft-*"):
        shutil.rmtree(draft, ignore_errors=True)
