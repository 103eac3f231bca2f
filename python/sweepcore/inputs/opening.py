"""Tells what each input is, and opens it as far as its header."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sweepcore._core import readers
from sweepcore.errors import InputError
from sweepcore.files import PathLike
from sweepcore.inputs import trees, vcf_zarr
from sweepcore.inputs.regions import Region, parse_region

STANDARD_INPUT = Path("-")


class _TreeSequence(Protocol):
    def variants(self) -> Any: ...


class _ZarrGroup(Protocol):
    def arrays(self) -> Any: ...


Inputs = PathLike | Iterable[PathLike] | _TreeSequence | _ZarrGroup


@dataclass(frozen=True)
class Opened:
    """One input, ready to be started."""

    name: str
    kind: str
    core: readers.Input
    contigs: list[str]
    """The contigs that the input declares."""
    length: float | None = None
    """The length of a tree sequence."""
    empty: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """The stretches of a tree sequence that hold no data."""


def listed(inputs: Inputs) -> list[Any]:
    """Each input as a `Path`, a tree sequence or a Zarr group."""
    if isinstance(inputs, str | os.PathLike):
        return [_path(inputs)]
    if hasattr(inputs, "variants") or hasattr(inputs, "arrays"):
        return [inputs]
    items = list(inputs) if isinstance(inputs, Iterable) else []
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError("give one or more paths, a tree sequence or a VCF Zarr group")
    paths = [_path(item) for item in items]
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise InputError("the same input is given twice")
    return paths


def _path(path: PathLike) -> Path:
    if "\0" in os.fspath(path):
        raise InputError(f"{path!r} is not a path")
    # Unlike Path.expanduser, this leaves alone a name like `~draft.vcf`.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_file(item: Any) -> bool:
    """Whether an input is a file, which unlike a pipe can be opened twice."""
    return isinstance(item, Path) and item != STANDARD_INPUT and os.path.isfile(item)  # noqa: PTH113


def open_input(item: Any, *, region: Region | str | int | None, threads: int) -> Opened:
    """Open one of the `listed` inputs."""
    if not isinstance(item, Path):
        if hasattr(item, "variants"):
            return _open_trees(item, "the tree sequence", threads)
        return _open_zarr(item, "the Zarr group", region, threads)
    name = "standard input" if item == STANDARD_INPUT else str(item)
    name = name.encode(errors="replace").decode()  # a file's name need not be UTF-8
    try:
        if item != STANDARD_INPUT and item.is_dir():
            return _open_zarr(vcf_zarr.load(item), name, region, threads)
        if is_file(item) and trees.is_tree_sequence(item):
            return _open_trees(trees.load(item), name, threads)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    core = readers.Input.open(item, name, threads)
    return Opened(name, core.kind, core, core.contigs)


def _open_trees(sequence: Any, name: str, threads: int) -> Opened:
    nodes = trees.sample_nodes(sequence)
    samples = [f"tsk_{index}" for index in range(len(nodes))]
    core = readers.Input.from_arrays(samples, trees.blocks(sequence, nodes), name, threads)
    empty = trees.empty_stretches(sequence)
    return Opened(name, "trees", core, [trees.CONTIG], sequence.sequence_length, empty)


def _open_zarr(group: Any, name: str, region: Region | str | int | None, threads: int) -> Opened:
    store = vcf_zarr.VcfZarr(group, name)
    blocks = store.blocks(None if region is None else parse_region(region, store.contigs))
    core = readers.Input.from_arrays(store.samples, blocks, name, threads)
    return Opened(name, "zarr", core, store.contigs)
