"""`dataset.json`, which says what a dataset's replicates are and how many there should be."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sweepcore._core import __version__
from sweepcore.datasets.shards import shard_files
from sweepcore.errors import StorageError
from sweepcore.files import writing
from sweepcore.scenarios import Scenario

FILE_NAME = "dataset.json"
FORMAT = "sweepcore-dataset"
FORMAT_VERSION = 1
MAX_BYTES = 2**26


@dataclass(frozen=True)
class Recipe:
    """Everything that decides what the replicate of a given index holds."""

    scenario: dict[str, Any]
    seed: int
    engine: str
    engine_version: str
    observer: dict[str, Any]
    keep_haplotypes: bool

    @cached_property
    def fingerprint(self) -> str:
        """Ties each shard to its dataset, and shows up an edited manifest."""
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()

    def differences(self, wanted: Self) -> list[str]:
        """One phrase for each setting that `wanted` changes."""
        here, there = (json.loads(json.dumps(asdict(each))) for each in (self, wanted))
        # A scenario may be renamed, and its map moved.
        if Scenario.restore(self.scenario) == Scenario.restore(wanted.scenario):
            there["scenario"] = here["scenario"]
        there["scenario"]["name"] = here["scenario"]["name"]
        return list(_differences(here, there, ()))


@dataclass(frozen=True)
class Manifest:
    recipe: Recipe
    count: int
    finished: int = 0
    """During an extension, the count with which the dataset was last complete."""

    def write(self, folder: Path) -> None:
        document = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "sweepcore_version": __version__,
            "count": self.count,
            **({"finished": self.finished} if self.finished else {}),
            "fingerprint": self.recipe.fingerprint,
            "recipe": asdict(self.recipe),
        }
        with writing(folder / FILE_NAME) as file:
            file.write(json.dumps(document, indent=2).encode() + b"\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE_NAME
        document = _load(path)
        version, count = document.get("format_version"), document.get("count", 0)
        if type(version) is int and version > FORMAT_VERSION:
            raise StorageError(
                f"{folder} has dataset format {version}, and this sweepcore reads format "
                f"{FORMAT_VERSION}: upgrade sweepcore"
            )
        try:
            recipe = Recipe(**document["recipe"])
            unchanged = recipe.fingerprint == document.get("fingerprint")
        except (KeyError, RecursionError, TypeError) as error:
            raise _damaged(path, "its fields are not a dataset's") from error
        finished = document.get("finished", 0)
        counted = type(count) is type(finished) is int and 0 <= finished < count
        if not (unchanged and counted and version == FORMAT_VERSION):
            raise _damaged(path, "it has changed since it was written")
        return cls(recipe, count, finished)


def _load(path: Path) -> dict[str, Any]:
    folder = path.parent
    if not path.is_file():
        if not folder.is_dir():
            cause = "it is a file, not a folder" if folder.exists() else "there is no such folder"
        elif shard_files(folder):
            raise _damaged(folder, f"it has shards but no {FILE_NAME}")
        else:
            cause = f"it has no {FILE_NAME}"
        raise StorageError(f"{folder} is not a sweepcore dataset: {cause}")
    if path.stat().st_size > MAX_BYTES:
        raise _damaged(path, "it is far too long")
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise _damaged(path, str(error)) from error
    if isinstance(document, dict) and document.get("format") == FORMAT:
        return document
    if shard_files(folder):
        raise _damaged(path, "it does not name the format")
    raise StorageError(f"{folder} is not a sweepcore dataset: {FILE_NAME} is not ours")


def _damaged(path: Path, cause: str) -> StorageError:
    return StorageError(
        f"{path} is damaged: {cause}. Running the command that made the dataset again, with "
        f"{FILE_NAME} deleted, mends it and keeps the replicates."
    )


def _differences(here: Any, there: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(here, dict) and isinstance(there, dict):
        for key in here | there:
            yield from _differences(here.get(key), there.get(key), (*path, key))
    elif here != there:
        yield f"{'.'.join(path)} is {json.dumps(here):.60}, not {json.dumps(there):.60}"
