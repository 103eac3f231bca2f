"""Filling a dataset's folder, so that a run may stop at any moment and be taken up again."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from sweepcore.datasets import shards
from sweepcore.datasets.manifest import FILE_NAME, Manifest
from sweepcore.datasets.shards import (
    Row,
    Shard,
    open_shards,
    shard_files,
    unbroken_count,
    write_shard,
)
from sweepcore.drafts import PARTIAL_SUFFIX
from sweepcore.errors import StorageError
from sweepcore.files import locked
from sweepcore.progress import log, progress_bar
from sweepcore.provenance import provenance, write_json

CHECKPOINT_SECONDS = 10


def fill(
    folder: Path, manifest: Manifest, make_rows: Callable[[range], Iterable[Row]], *, verb: str
) -> None:
    """Make and commit whichever of the manifest's replicates the folder lacks."""
    if folder.exists():
        _refuse_foreign(folder)
    with locked(folder):
        manifest, existing = _adopt(folder, manifest)
        held = sum(len(shard.indices) for shard in existing)
        if held:
            log.info(f"{folder} already holds {held:,} of {manifest.count:,} replicates.")
        if held < manifest.count:
            record = provenance(seed=manifest.recipe.seed)
            write_json(record, folder / "provenance.json")
        with progress_bar(verb, total=manifest.count - held, unit="replicates") as bar:
            for before, missing in _gaps(existing, manifest.count):
                with _OpenShard(folder, manifest, before) as shard:
                    for row in make_rows(missing):
                        shard.add(row)
                        bar.update()
        if manifest.finished:
            Manifest(manifest.recipe, manifest.count).write(folder)


def _refuse_foreign(folder: Path) -> None:
    if not folder.is_dir():
        raise StorageError(f"{folder} is a file, and a dataset is a folder; choose another name")
    if (folder / FILE_NAME).exists():
        Manifest.read(folder)
    elif not shard_files(folder) and any(
        not each.name.startswith(".") for each in folder.iterdir()
    ):
        raise StorageError(f"{folder} is not a sweepcore dataset, and not empty; choose another")


def _adopt(folder: Path, wanted: Manifest) -> tuple[Manifest, list[Shard]]:
    """Check that the folder's replicates are the wanted ones, and declare the new count."""
    existing: list[Shard] = []
    # Without shards nothing is at stake, as when a scenario is corrected after it failed.
    if shard_files(folder):
        earlier = _matching_manifest(folder, wanted)
        existing = open_shards(folder, earlier.recipe.fingerprint)
        finished = earlier.count if unbroken_count(existing) == earlier.count else earlier.finished
        wanted = Manifest(earlier.recipe, wanted.count, finished if finished < wanted.count else 0)
        if (reached := existing[-1].indices.stop) > wanted.count:
            raise StorageError(
                f"{folder} already has {reached:,} replicates, and a dataset never shrinks. "
                "Ask for at least that many, or use another folder."
            )
        for shard in existing:
            shard.rows(with_haplotypes=wanted.recipe.keep_haplotypes)
    for leftover in folder.glob(f".shard-*{PARTIAL_SUFFIX}"):
        shutil.rmtree(leftover, ignore_errors=True)
    wanted.write(folder)
    return wanted, existing


def _matching_manifest(folder: Path, wanted: Manifest) -> Manifest:
    """The manifest of the folder's shards, whose recipe must give the wanted replicates."""
    if (folder / FILE_NAME).exists():
        earlier = Manifest.read(folder)
        if changes := earlier.recipe.differences(wanted.recipe):
            raise StorageError(
                f"{folder} holds a dataset with other settings ({'; '.join(changes[:4])}). "
                "Use those settings, or another folder."
            )
        return earlier
    for first, path in shard_files(folder).items():
        with suppress(StorageError):
            Shard.open(path, first=first, fingerprint=wanted.recipe.fingerprint)
            return wanted
    raise StorageError(
        f"{folder} is damaged: it has no {FILE_NAME}, and its shards are not from these settings"
    )


def _gaps(existing: list[Shard], count: int) -> Iterator[tuple[Shard | None, range]]:
    """Each run of missing replicates, with the shard that precedes it."""
    stops = [shard.indices.start for shard in existing] + [count]
    for before, stop in zip([None, *existing], stops, strict=True):
        if missing := range(before.indices.stop if before else 0, stop):
            yield before, missing


class _OpenShard:
    """The shard that is being filled. It is committed short now and then, and later replaced.

    A thread of its own writes it, so that workers are fed while the disk is busy.
    """

    def __init__(self, folder: Path, manifest: Manifest, before: Shard | None) -> None:
        self._folder = folder
        self._fingerprint = manifest.recipe.fingerprint
        self._first = before.indices.start if before else 0
        self._rows = before.rows(with_haplotypes=manifest.recipe.keep_haplotypes) if before else []
        self._size = sum(row.size for row in self._rows)
        self._unsaved = False
        self._saved_at = time.monotonic()
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def __enter__(self) -> "_OpenShard":
        return self

    def __exit__(self, *_: object) -> None:
        with self._writer:
            self._commit()
            self._wait()

    def add(self, row: Row) -> None:
        if self._rows and row.shapes != self._rows[-1].shapes:
            raise StorageError(
                f"{self._folder} has other features than this version makes; use another folder"
            )
        if len(self._rows) >= shards.MAX_ROWS or self._size >= shards.MAX_BYTES:
            self._commit()
            self._first, self._rows, self._size = self._first + len(self._rows), [], 0
        self._rows.append(row)
        self._size += row.size
        self._unsaved = True
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._commit()

    def _commit(self) -> None:
        if not self._unsaved:
            return
        self._wait()
        write = partial(write_shard, first=self._first, fingerprint=self._fingerprint)
        self._writing = self._writer.submit(write, self._folder, list(self._rows))
        self._unsaved = False
        self._saved_at = time.monotonic()

    def _wait(self) -> None:
        try:
            if self._writing is not None:
                self._writing.result()
        except StorageError as error:
            raise StorageError(
                f"{error}. The replicates already there are safe, and the same command resumes."
            ) from error
