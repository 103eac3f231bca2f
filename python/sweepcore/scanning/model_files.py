"""The models and scenarios in a scan's folder.

They are `model` and `scenario.toml`, `model-2` and `scenario-2.toml`, and so on, and change only
together with the results. Until then a new model waits in a hidden folder, where a run that was
stopped finds it again.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from sweepcore.errors import StorageError
from sweepcore.learning.archive import read_archive
from sweepcore.learning.learner import Learner
from sweepcore.learning.model import Model
from sweepcore.progress import log
from sweepcore.scenarios import Scenario

_SUFFIXES = ("", "-[2-9]", *(f"-[1-9]{'[0-9]' * digits}" for digits in (1, 2, 3)))
PATTERNS = [name for end in _SUFFIXES for name in (f"model{end}", f"scenario{end}.toml")]
_WAITING = ".sweepcore-models"


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    inputs: Sequence[Path]
    """The files of the scenario that was given, which stay as they are."""

    def find(self, digest: str, learner: Learner) -> Model | None:
        """A model that an earlier run trained for the same data and settings."""
        for path in (self.folder / _WAITING / digest, *(path for path, _ in self._earlier())):
            if _record(path).get("scan", {}).get("digest") == digest:
                return Model.load(path, learner=learner)
        return None

    def refuse_others(self, model: Model) -> None:
        """The results of a given model must not stand beside another model and its scenario."""
        digests = {_record(path).get("scan", {}).get("digest") for path, _ in self._earlier()}
        digests.discard(None)
        if digests and model.record.get("scan", {}).get("digest") not in digests:
            raise StorageError(
                f"{self.folder} holds the model of an earlier scan, which is not the one given; "
                "choose another folder"
            )

    def keep(self, model: Model) -> None:
        model.save(self.folder / _WAITING / model.record["scan"]["digest"])

    def replaced(self, models: Sequence[Model]) -> list[str]:
        """The names of the files that make way for these models, or that they get."""
        names = [path.name for pair in map(self._paths, range(len(models))) for path in pair]
        names += [path.name for pair in self._earlier() for path in pair]
        return [name for name in dict.fromkeys(names) if not self._is_users(name)]

    def write(self, models: Sequence[Model], draft: Path) -> None:
        for model, (path, scenario) in zip(models, map(self._paths, count()), strict=False):
            model.save(draft / path.name)
            (draft / scenario.name).write_bytes(_scenario_text(model.record))

    def tidy(self) -> None:
        shutil.rmtree(self.folder / _WAITING, ignore_errors=True)

    def _paths(self, index: int) -> tuple[Path, Path]:
        suffix = f"-{index + 1}" if index else ""
        return self.folder / f"model{suffix}", self.folder / f"scenario{suffix}.toml"

    def _earlier(self) -> Iterator[tuple[Path, Path]]:
        return takewhile(lambda pair: pair[0].exists(), map(self._paths, count()))

    def _is_users(self, name: str) -> bool:
        """A scenario that no longer matches the model beside it holds the user's edits."""
        path = self.folder / name
        if path.suffix != ".toml" or not path.exists():
            return False
        record = _record(path.with_name(path.stem.replace("scenario", "model")))
        if any(each.exists() and path.samefile(each) for each in self.inputs):
            log.info(f"Leaving {path} as it is, since it is an input.")
        elif not record or path.read_bytes() != _scenario_text(record):
            log.info(f"Leaving {path} as it is, since it has been edited.")
        else:
            return False
        return True


def _record(model: Path) -> dict[str, Any]:
    """Empty for a damaged model, which is only trained again."""
    with suppress(StorageError, FileNotFoundError):
        return dict(read_archive(model)[0]["record"])
    return {}


def _scenario_text(record: Mapping[str, Any]) -> bytes:
    notes = record.get("scan", {}).get("notes", [])
    lines = ["The scenario of this scan. Edit it, and give it to --scenario.", *notes]
    scenario = Scenario.restore(record["datasets"][0]["scenario"])
    return ("".join(f"# {line}\n" for line in lines) + scenario.to_toml()).encode()
