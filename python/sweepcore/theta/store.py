"""Where trained networks are kept: in a folder of the user's, or in the package."""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import safetensors
import safetensors.numpy

from sweepcore.errors import InputError, StorageError
from sweepcore.files import PathLike, replacing
from sweepcore.provenance import to_json
from sweepcore.theta.moments import Classes
from sweepcore.theta.networks import Weights

SHIPPED = Path(__file__).with_name("weights")
SHIPPED_SAMPLE_SIZE = 40
FOLDER_VARIABLE = "SWEEPCORE_NETWORKS"
FORMAT_VERSION = 1
"""To be raised when a network's inputs or layers change."""


def network_folder(folder: PathLike | None) -> Path:
    chosen = folder or os.environ.get(FOLDER_VARIABLE)
    if chosen:
        return Path(chosen).expanduser()
    return platformdirs.user_config_path("sweepcore", appauthor=False, roaming=True) / "theta"


@dataclass(frozen=True)
class NetworkName:
    method: str
    classes: Classes
    rho: float | None = None

    @property
    def file_name(self) -> str:
        folded = "-folded" if self._for_folded else ""
        rho = "" if self.rho is None else f"-rho{self.rho:g}"
        return f"{self.method}-{self.classes.n}{folded}{rho}.safetensors"

    @property
    def training_command(self) -> str:
        words = [f"sweepcore train-theta {self.classes.n}"]
        words += [f"--method {self.method}"] * (self.method != "adaptive")
        words += ["--folded"] * self._for_folded
        return " ".join(words if self.rho is None else [*words, f"--rho {self.rho:g}"])

    @property
    def _for_folded(self) -> bool:
        return self.classes.folded and self.method != "haplotype"

    def save(self, weights: Weights, record: Mapping[str, Any], folder: Path) -> Path:
        arrays = {name: np.ascontiguousarray(each) for name, each in weights.items()}
        header = {"name": self.file_name, "format_version": FORMAT_VERSION, **record}
        header["checksum"] = _checksum(arrays)
        with replacing(folder / self.file_name) as scratch:
            scratch.write_bytes(safetensors.numpy.save(arrays, {"sweepcore": to_json(header)}))
        return folder / self.file_name

    def load(self, folder: PathLike | None) -> Weights:
        """From the user's folder or, failing that, from the package."""
        for path in (network_folder(folder) / self.file_name, SHIPPED / self.file_name):
            if path.exists():
                return self._read(path)
        subject = f"{self.classes.n:,} haplotypes" + ", folded" * self._for_folded
        subject += "" if self.rho is None else f" at ρ = {self.rho:g}"
        raise NoNetworkError(
            f"there is no {self.method} network for {subject} in {network_folder(folder)}; "
            f"train one with `{self.training_command}`"
        )

    def _read(self, path: Path) -> Weights:
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})["sweepcore"])
                weights: Weights = file.get_tensors()
            usable = (header["name"], header["format_version"]) == (path.name, FORMAT_VERSION)
            usable &= header["checksum"] == _checksum(weights)
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError):
            usable = False
        if not usable:
            raise StorageError(
                f"{path} is damaged, renamed or from another version of sweepcore; "
                f"train it again with `{self.training_command}`"
            )
        return weights


def _checksum(weights: Weights) -> int:
    parts = (
        f"{name}{weights[name].shape}".encode() + weights[name].tobytes()
        for name in sorted(weights)
    )
    return zlib.crc32(b"".join(parts))


class NoNetworkError(InputError):
    """No network has been trained for this kind of sample."""
