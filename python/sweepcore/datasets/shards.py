"""Shards: safetensors files of consecutive replicates, each named after its first.

A shard holds `arrays/NAME` with one row per replicate, `parameters` as JSON text and, if they
are kept, `haplotypes/ROW`. Its header has a checksum of each.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save, save_file

from sweepcore.errors import StorageError
from sweepcore.files import replacing
from sweepcore.haplotypes import Haplotypes

# A shard ends at whichever comes first, so its bounds follow from the replicates alone.
MAX_ROWS = 512
MAX_BYTES = 32 * 2**20

_NAME = re.compile(r"shard-(\d{10})\.safetensors", re.ASCII)
_ARRAYS = "arrays/"


@dataclass(frozen=True)
class Row:
    """One replicate, as it is stored."""

    parameters: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    packed_haplotypes: bytes

    @property
    def size(self) -> int:
        return len(self.packed_haplotypes) + sum(each.nbytes for each in self.arrays.values())

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: values.shape for name, values in self.arrays.items()}


def pack_haplotypes(haplotypes: Haplotypes) -> bytes:
    return save(haplotypes.to_arrays())


@dataclass(frozen=True)
class Shard:
    path: Path
    indices: range
    shapes: dict[str, tuple[int, ...]]
    """Of one replicate's arrays, by name."""

    @classmethod
    def open(cls, path: Path, *, first: int, fingerprint: str) -> Self:
        with _reading(path) as (file, header):
            if header["dataset"] != fingerprint or header["first"] != first:
                raise _damaged(path, "it belongs to another dataset, or was renamed")
            keys = [key for key in header["checksums"] if key.startswith(_ARRAYS)]
            shapes = {key[len(_ARRAYS) :]: file.get_slice(key).get_shape() for key in keys}
            rows = {shape[0] for shape in shapes.values()}
            if set(file.keys()) != set(header["checksums"]) or rows - {0} != {header["rows"]}:
                raise _damaged(path, "its header disagrees with its content")
            indices = range(first, first + header["rows"])
            return cls(path, indices, {name: tuple(shape[1:]) for name, shape in shapes.items()})

    # Another run may have lengthened the shard since it was opened, hence the slices.
    def array(self, name: str) -> NDArray[Any]:
        with _reading(self.path) as opened:
            return self._checked(_ARRAYS + name, *opened)[: len(self.indices)]

    def parameters(self) -> list[dict[str, Any]]:
        with _reading(self.path) as opened:
            rows = json.loads(self._checked("parameters", *opened).tobytes())
            return [dict(rows[row]) for row in range(len(self.indices))]

    def haplotypes(self, rows: Iterable[int]) -> Iterator[Haplotypes]:
        with _reading(self.path) as opened:
            for row in rows:
                yield Haplotypes.from_arrays(load(self._packed(row, *opened)))

    def rows(self, *, with_haplotypes: bool) -> list[Row]:
        """Everything in the shard, which is thereby checked whole."""
        arrays = {name: self.array(name) for name in self.shapes}
        with _reading(self.path) as opened:
            return [
                Row(
                    parameters,
                    {name: values[row] for name, values in arrays.items()},
                    self._packed(row, *opened) if with_haplotypes else b"",
                )
                for row, parameters in enumerate(self.parameters())
            ]

    def _packed(self, row: int, file: Any, header: dict[str, Any]) -> bytes:
        return self._checked(f"haplotypes/{row}", file, header).tobytes()

    def _checked(self, key: str, file: Any, header: dict[str, Any]) -> NDArray[Any]:
        tensor: NDArray[Any] = file.get_tensor(key)
        if _checksum(tensor) != header["checksums"][key]:
            raise _damaged(self.path, f"the checksum of {key} is wrong")
        return tensor


def shard_files(folder: Path) -> dict[int, Path]:
    """The folder's shards in order, by their first replicate."""
    matches = ((_NAME.fullmatch(path.name), path) for path in sorted(folder.iterdir()))
    return {int(match[1]): path for match, path in matches if match}


def open_shards(folder: Path, fingerprint: str) -> list[Shard]:
    shards: list[Shard] = []
    for first, path in shard_files(folder).items():
        shard = Shard.open(path, first=first, fingerprint=fingerprint)
        if shards and first < shards[-1].indices.stop:
            raise _damaged(path, "it overlaps the shard before it")
        if shards and shard.shapes != shards[-1].shapes:
            # One of the two is wrong, and its checksums tell which.
            shards[-1].rows(with_haplotypes=False)
            raise _damaged(path, "its arrays are not those of the shard before it")
        shards.append(shard)
    return shards


def unbroken_count(shards: Iterable[Shard]) -> int:
    """How many replicates there are before the first that is missing."""
    count = 0
    for shard in shards:
        if shard.indices.start == count:
            count = shard.indices.stop
    return count


def write_shard(folder: Path, rows: Sequence[Row], *, first: int, fingerprint: str) -> None:
    tensors = {
        _ARRAYS + name: np.ascontiguousarray(np.stack([row.arrays[name] for row in rows]))
        for name in rows[0].arrays
    }
    text = json.dumps([row.parameters for row in rows])
    tensors["parameters"] = np.frombuffer(text.encode(), np.uint8)
    for number, row in enumerate(rows):
        if row.packed_haplotypes:
            tensors[f"haplotypes/{number}"] = np.frombuffer(row.packed_haplotypes, np.uint8)
    checksums = {key: _checksum(tensor) for key, tensor in tensors.items()}
    header = {"dataset": fingerprint, "first": first, "rows": len(rows), "checksums": checksums}
    path = folder / f"shard-{first:010}.safetensors"
    with replacing(path) as scratch:
        # safetensors would make the file private, whatever the user's umask.
        scratch.touch()
        usual = scratch.stat().st_mode
        try:
            # A single key, because it writes several in an order that varies between runs.
            save_file(tensors, scratch, {"sweepcore": json.dumps(header)})
        except SafetensorError as error:
            raise StorageError(f"cannot write {path}: {error}") from error
        if scratch.stat().st_mode != usual:
            scratch.chmod(usual)


def _checksum(tensor: NDArray[Any]) -> int:
    return crc32(tensor.data, crc32(f"{tensor.dtype.str}{tensor.shape}".encode()))


@contextmanager
def _reading(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    if not path.is_file():
        raise _damaged(path, "it is not a file, or is a link to none")
    # safetensors reports every failure to open as a missing file.
    path.open("rb").close()
    try:
        with safe_open(path, framework="numpy") as file:
            yield file, json.loads(file.metadata()["sweepcore"])
    except SafetensorError as error:
        raise _damaged(path, str(error)) from error
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise _damaged(path, "its content is not a shard's") from error


def _damaged(path: Path, cause: str) -> StorageError:
    return StorageError(
        f"{path} is damaged: {cause}. Delete this file and run the command that made the "
        "dataset again, which replaces only what is missing."
    )
