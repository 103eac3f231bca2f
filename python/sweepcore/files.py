"""Writing outputs so that none is seen half-written, and nothing else is harmed."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sweepcore.drafts import (
    NO_ROOM,
    PARTIAL_SUFFIX,
    draft_in,
    naming_failures,
    publish,
    temporary_folder,
)
from sweepcore.errors import StorageError

PathLike = str | os.PathLike[str]

_INDEXES = (".tbi", ".csi", ".fai", ".gzi")
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe, a device or an open descriptor: written to, and never replaced."""
    given = Path(path)
    special = given.exists() and not (given.is_file() or given.is_dir())
    return special or str(given).startswith(_DESCRIPTORS)


def followed(path: PathLike) -> Path:
    """The file that an output's name stands for. A symbolic link is written through."""
    return Path(os.path.realpath(path) if Path(path).is_symlink() else path)


def check_output(output: PathLike | None, inputs: Iterable[object] = ()) -> None:
    """Raise now, and not after the work, if `output` cannot be written or is an input.

    `inputs` may hold any options; those that name files count, as do their indexes.
    """
    if output is None:
        return
    _refuse_tilde(output)
    target = followed(output)
    if target.is_dir() or os.fspath(output).endswith(("/", os.sep)):
        raise StorageError(f"{output} is a folder; name a file")
    _refuse_inputs([Path(output)], inputs)
    if is_stream(output):
        return
    if target.exists() and not os.access(target, os.W_OK):
        raise StorageError(f"{output} is read-only; write the result somewhere else")
    with naming_failures(output):
        tempfile.TemporaryFile(dir=next(each for each in target.parents if each.exists())).close()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, whose content becomes `path` once the block ends without an error."""
    if is_stream(path):
        with temporary_folder() as folder:
            yield (scratch := folder / Path(path).name)
            with scratch.open("rb") as source, writing(path) as stream:
                shutil.copyfileobj(source, stream)
        return
    with _draft_of(path, ()) as scratch:
        yield scratch


@contextmanager
def writing(
    path: PathLike, companions: Callable[[], Mapping[str, bytes | None]] = dict
) -> Iterator[BinaryIO]:
    """Like `replacing`, for an open file. A stream gets the bytes as they come.

    `companions` is called at the end, and gives the files that describe this one, by the suffix
    that each adds to its name; None removes one. They never stand beside another run's file.
    """
    if is_stream(path):
        with naming_failures(path, NO_ROOM), Path(path).open("ab") as stream:
            yield stream
        for suffix, content in companions().items():
            if content is not None:
                with writing(f"{path}{suffix}") as file:
                    file.write(content)
        return
    suffixes: list[str] = []
    with _draft_of(path, suffixes) as scratch:
        with scratch.open("wb") as file:
            yield file
        for suffix, content in companions().items():
            suffixes.append(suffix)
            if content is not None:
                Path(f"{scratch}{suffix}").write_bytes(content)


@contextmanager
def publishing(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder, whose files replace those of `folder` that match these patterns.

    Nothing changes unless the block ends without an error, and old and new files never mix.
    """
    with draft_in(folder / f".results{PARTIAL_SUFFIX}", folder) as draft:
        try:
            yield draft
        except StorageError as error:
            raise StorageError(str(error).replace(str(draft), str(folder))) from error
        publish(draft, _matching(draft, names), folder, stale=reversed(_matching(folder, names)))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder if need be, and keep other runs out of it."""
    _refuse_tilde(folder)
    if folder.exists() and not folder.is_dir():
        raise StorageError(f"{folder} is a file; name a folder")
    with draft_in(folder / f".sweepcore{PARTIAL_SUFFIX}", folder):
        yield


@contextmanager
def own_folder(
    path: PathLike, *, job: str, names: Iterable[str], inputs: Iterable[object] = ()
) -> Iterator[Path]:
    """Hold a folder for one run of a job, which will write the files that match these patterns.

    Only what an earlier run of the same job wrote there may be replaced, and none of `inputs`.
    """
    folder, patterns = Path(path), list(names)
    marker = folder / f".sweepcore-{job}"

    def claim(owned: Iterable[str]) -> None:
        with writing(marker) as file:
            file.write("".join(f"{pattern}\n" for pattern in sorted(owned)).encode())

    with locked(folder):
        earlier = set(marker.read_text("utf-8", "replace").split()) if marker.exists() else set()
        for other in _matching(folder, [each for each in patterns if each not in earlier]):
            raise StorageError(
                f"{other} is not from `sweepcore {job}`; move it, or choose another folder"
            )
        _refuse_inputs(_matching(folder, patterns), inputs)
        claim(claimed := earlier.union(patterns))
        try:
            yield folder
        finally:
            with suppress(StorageError):
                claim(pattern for pattern in claimed if _matching(folder, [pattern]))


def _matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return list(dict.fromkeys(found))


def _refuse_tilde(output: PathLike) -> None:
    """Missing folders are made, and one called `~` is a hazard to remove."""
    if Path(output).parts[:1] == ("~",):
        raise StorageError(f"{output}: only a shell expands ~, so give the whole path")


def _refuse_inputs(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    names = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
    for output in filter(Path.exists, outputs):
        for name in (f"{name}{suffix}" for name in names for suffix in ("", *_INDEXES)):
            # An option may be any text, such as a long list of samples.
            with suppress(OSError, ValueError, RuntimeError):
                if output.samefile(Path(name).expanduser()):
                    raise StorageError(
                        f"{output} is also an input; write the result somewhere else"
                    )


@contextmanager
def _draft_of(path: PathLike, suffixes: Sequence[str]) -> Iterator[Path]:
    check_output(path)
    target = followed(path)
    with draft_in(target.with_name(f".{target.name}{PARTIAL_SUFFIX}"), path) as draft:
        yield (scratch := draft / target.name)
        companions = filter(Path.exists, (Path(f"{scratch}{suffix}") for suffix in suffixes))
        stale = (Path(f"{target}{suffix}") for suffix in reversed(suffixes))
        publish(draft, [scratch, *companions], target.parent, stale=stale)
