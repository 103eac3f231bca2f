"""The model file: a zip of `model.json` and each learner's own files. It holds no code."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from sweepcore.errors import StorageError
from sweepcore.files import PathLike, check_output, is_stream, replacing

FORMAT = "sweepcore-model"
FORMAT_VERSION = 1
MANIFEST = "model.json"
CHECKSUMS = "SHA256SUMS"
MAX_BYTES = 2**30

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def check_replaceable(path: PathLike) -> None:
    """Only a model may be overwritten by a model."""
    check_output(path)
    if is_stream(path) or not Path(path).exists():
        return
    try:
        read_archive(path)
    except StorageError as error:
        raise StorageError(
            f"{path} exists and is not a model; remove it or choose another name"
        ) from error


def write_archive(path: PathLike, manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    check_replaceable(path)
    text = json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **manifest})
    entries = {MANIFEST: text.encode(), **files}
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in {**entries, CHECKSUMS: _checksums(entries)}.items():
            # A bare ZipInfo has a fixed date, so that equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def read_archive(path: PathLike) -> tuple[dict[str, Any], dict[str, bytes]]:
    if Path(path).is_dir():
        raise StorageError(
            f"{path} is a folder; a model is the file that `train` writes, or DIR/model of a scan"
        )
    with Path(path).open("rb") as file:
        try:
            files = _unzip(file, path)
            manifest = json.loads(files[MANIFEST])
            kind, version = manifest["format"], manifest["format_version"]
        except _DAMAGE as error:
            raise StorageError(
                f"{path} is damaged, or is not a sweepcore model ({error})"
            ) from error
    if kind != FORMAT:
        raise StorageError(f"{path} is not a sweepcore model")
    if version != FORMAT_VERSION:
        raise StorageError(f"{path} has format version {version}, which needs a newer sweepcore")
    if files.pop(CHECKSUMS, None) != _checksums(files):
        raise StorageError(f"{path} is damaged: its content has changed since it was written")
    return manifest, files


def _unzip(file: BinaryIO, path: PathLike) -> dict[str, bytes]:
    with zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            raise StorageError(f"{path} unpacks to over {MAX_BYTES >> 30} GiB, the limit")
        # zipfile keeps to an entry's declared size only for these methods.
        if any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in entries):
            raise zipfile.BadZipFile("an entry has another compression than ours")
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}


def _checksums(files: Mapping[str, bytes]) -> bytes:
    """As sha256sum writes them."""
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return "".join(lines).encode()
