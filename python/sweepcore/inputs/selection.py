"""The reading options, resolved against the inputs' samples and contigs."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sweepcore._core import readers
from sweepcore._core.readers import PIECE_BYTES
from sweepcore.errors import InputError, suggestion
from sweepcore.inputs.bed import read_intervals
from sweepcore.inputs.opening import Opened
from sweepcore.inputs.options import ReadOptions
from sweepcore.inputs.regions import parse_region
from sweepcore.inputs.sample_lists import choose_samples

_SIMULATED = ("ms", "trees")


class Selection:
    """What to take from each input. The first input gives the samples and their order."""

    def __init__(self, first: Opened, options: ReadOptions, rules: dict[str, Any]) -> None:
        self._name, self._kind, self._options, self._rules = first.name, first.kind, options, rules
        if rules["length"] is not None and first.kind != "ms":
            raise InputError(f"{first.name}: --length is for ms files; this has real positions")
        self._known = first.core.samples
        self.populations: dict[str | None, list[str]] = {None: self._known} if self._known else {}
        if (samples := options.get("samples")) is not None:
            self.populations = choose_samples(samples, self._known)
        self._haploid: list[str] = []
        if (haploid := options.get("haploid")) is not None:
            groups = choose_samples(haploid, self._known).values()
            self._haploid = [name for names in groups for name in names]
        region = options.get("region")
        self.region = None if region is None else parse_region(region, first.contigs)
        paths = {"mask": options.get("mask"), "exclude": options.get("exclude_bed")}
        self._beds = {key: (path, read_intervals(path)) for key, path in paths.items() if path}
        self._masks = {key: readers.Mask(edges) for key, (_, edges) in self._beds.items()}

    def check_input(self, opened: Opened) -> None:
        """Refuse an input that cannot be read along with the first."""
        if opened.kind != self._kind and {opened.kind, self._kind} & set(_SIMULATED):
            raise InputError(f"{opened.name} is {opened.kind}, but {self._name} is {self._kind}")
        samples = set(opened.core.samples)
        differing = {name for names in self.populations.values() for name in names} - samples
        if self._options.get("samples") is None:
            differing |= samples.difference(self._known)
        if differing:
            raise InputError(
                f"only one of {self._name} and {opened.name} has the sample {min(differing)!r}; "
                "choose those that all inputs share with --samples"
            )

    def start(self, opened: Opened, *, calls: str, replicates: int) -> readers.Reader:
        """Start reading, given the calls and the number of replicates in earlier inputs."""
        index = {name: at for at, name in enumerate(opened.core.samples)}
        region = self.region
        if region and (contig := readers.match_contig(region.contig, opened.contigs)):
            region = region._replace(contig=contig)
        fields = self._rules | {
            "populations": [[index[name] for name in names] for names in self.populations.values()],
            "haploid": [index[name] for name in self._haploid if name in index],
            "region": region and tuple(region),
            "mask": self._masks.get("mask"),
            "exclude": self._masks.get("exclude"),
            "earlier_calls": calls,
            "earlier_replicates": replicates,
            "piece_bytes": PIECE_BYTES,
        }
        return opened.core.start(fields | self._tree_fields(opened))

    def _tree_fields(self, opened: Opened) -> dict[str, Any]:
        if opened.kind != "trees":
            return {}
        if self._rules["fasta"]:
            raise InputError(f"{opened.name} takes no FASTA: it has its own ancestral states")
        _, edges = self._beds.get("exclude", (None, {}))
        own = edges.get(readers.match_contig(opened.contigs[0], list(edges)) or "", np.empty(0))
        return {
            "length": opened.length,
            "ancestral": "none" if self._rules["ancestral"] == "none" else "ref",
            "calls": "phased" if self._rules["calls"] == "auto" else self._rules["calls"],
            "exclude": readers.Mask({opened.contigs[0]: np.append(own, opened.empty)}),
        }

    def check_masks(self, contigs: Collection[str]) -> None:
        """Refuse a BED file that names none of the input's contigs."""
        names = list(contigs)
        for key, (path, edges) in self._beds.items():
            if key == "mask" and not edges:
                raise InputError(f"{path}: the mask lists no bases, so none would be accessible")
            if names and edges and not any(map(self._masks[key].has, names)):
                first = next(iter(edges))
                raise InputError(
                    f"{path}: none of its contigs is in the input; "
                    f"for {first!r}, {suggestion(first, names)}"
                )

    def unmasked(self, contigs: Collection[str]) -> list[str]:
        """Those that a mask leaves out whole."""
        mask = self._masks.get("mask")
        return [] if mask is None else [name for name in contigs if not mask.has(name)]
