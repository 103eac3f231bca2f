"""Tree sequences, from tskit, msprime or SLiM."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sweepcore.errors import InputError, import_extra
from sweepcore.inputs.blocks import PADDING, Block

_MAGIC = b"\x89KAS"
CONTIG = "1"
_CALLS_PER_BLOCK = 2**20
_BASES = frozenset("ACGT")
# Other alleles can be any text, and all that matters is that they differ.
_LABELS = "0123456789"


def is_tree_sequence(path: Path) -> bool:
    """Whether a file starts as a tree sequence does."""
    with path.open("rb", buffering=0) as file:
        start = file.read(len(_MAGIC))
        file.seek(0)  # on macOS, all who open /dev/stdin share one offset
    return start == _MAGIC


def load(path: Path) -> Any:
    """The tree sequence in a file."""
    tskit = import_extra("tskit", "trees")
    try:
        return tskit.load(path)
    except (tskit.TskitException, tskit.FileFormatError, EOFError, ValueError) as error:
        raise InputError(f"{path}: the tree sequence is cut short or damaged: {error}") from error


def sample_nodes(trees: Any) -> NDArray[np.int32]:
    """Samples × ploidy, padded with -1. Nodes are grouped if they all have an individual."""
    nodes = trees.samples()
    if not nodes.size:
        raise InputError("the tree sequence has no samples")
    individuals = trees.nodes_individual[nodes]
    if individuals.min() < 0:
        return np.asarray(nodes[:, None])
    order = np.argsort(individuals, kind="stable")
    ploidy = np.unique_counts(individuals).counts
    grouped = np.full((ploidy.size, ploidy.max()), -1, np.int32)
    grouped[np.arange(ploidy.max()) < ploidy[:, None]] = nodes[order]
    return grouped


def empty_stretches(trees: Any) -> NDArray[np.float64]:
    """Where no tree has an edge, as `[start, end, …]`: data that was masked or trimmed away."""
    order = np.argsort(trees.edges_left)
    reach = np.maximum.accumulate(np.append(0, trees.edges_right[order]))
    resumes = np.append(trees.edges_left[order], trees.sequence_length)
    stretches = np.column_stack([reach, resumes])[reach < resumes]
    return stretches.ravel() if trees.num_edges else np.empty(0)


def blocks(trees: Any, nodes: NDArray[np.int32]) -> Iterator[Block]:
    """The sites, with the ancestral state as the reference allele."""
    present = nodes.ravel() >= 0
    variants = trees.variants(samples=nodes.ravel()[present], copy=False)
    # Without any site, one invariant record still brings the contig and the ploidy.
    positions = trees.sites_position if trees.num_sites else np.zeros(1)
    size = max(1, _CALLS_PER_BLOCK // nodes.size)
    for first in range(0, positions.size, size):
        starts = np.array(positions[first : first + size])
        calls = np.zeros((starts.size, present.sum()), np.int8)
        alleles = ["0"] * starts.size
        for row, variant in zip(range(starts.size), variants, strict=False):
            calls[row] = np.minimum(variant.genotypes, len(_LABELS) - 1)
            alleles[row] = _alleles(variant)
        genotypes = np.full((starts.size, nodes.size), PADDING, np.int8)
        genotypes[:, present] = calls
        yield Block(
            contig=CONTIG,
            starts=starts,
            ends=starts + 1 if trees.discrete_genome else np.nextafter(starts, np.inf),
            alleles=alleles,
            passed=np.ones(starts.size, bool),
            ploidy=nodes.shape[1],
            genotypes=genotypes.ravel(),
            phased=np.ones(starts.size * len(nodes), bool),
        )


def _alleles(variant: Any) -> str:
    try:
        states = [state for state in variant.alleles if state is not None]
    except UnicodeDecodeError:
        raise InputError(f"the tree sequence is damaged at site {variant.index}") from None
    return ",".join(states if _BASES.issuperset(states) else _LABELS[: len(states)])
