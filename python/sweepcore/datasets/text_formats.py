"""Replicates as ms or VCF text, laid out a block of the matrix at a time."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from sweepcore._core import __version__
from sweepcore.errors import InputError
from sweepcore.haplotypes import Haplotypes

MS_DECIMALS = 12
BGZF_BLOCK = 0xFF00
MAX_CONTIGS = 10**6
# Text is made in pieces that stay in the processor's cache.
_PIECE_BYTES = 8 * BGZF_BLOCK


@dataclass(frozen=True)
class Layout:
    """What a file's header says about its replicates."""

    replicates: int
    haplotypes: int
    length: int
    seed: int


@dataclass(frozen=True)
class TextFormat:
    header: Callable[[Layout], bytes]
    replicate: Callable[[Haplotypes, int, Layout], Iterator[bytes]]
    """Pieces of text. None is empty, which as a BGZF block would mark the end of the file."""


def _ms_header(layout: Layout) -> bytes:
    return f"ms {layout.haplotypes} {layout.replicates} {layout.length}\n{layout.seed}\n".encode()


def _ms_replicate(haplotypes: Haplotypes, index: int, layout: Layout) -> Iterator[bytes]:
    sites, count = haplotypes.shape
    heading = f"\n//\nsegsites: {sites}\n".encode()
    if sites == 0:
        yield heading + b"\n"
        return
    scale = 10**MS_DECIMALS
    fractions = np.minimum(np.rint(haplotypes.positions / layout.length * scale), scale - 1)
    positions = _rows(b" 0.", _digits(fractions.astype(np.int64), MS_DECIMALS))
    yield b"".join([heading, b"positions:", positions, b"\n"])
    # Turning the matrix is quickest while eight haplotypes share a byte.
    octets = np.packbits(haplotypes.to_numpy().view(np.uint8), axis=1, bitorder="little").T.copy()
    for rows in _pieces(0, count, bytes_each=sites):
        octet, bit = np.divmod(np.arange(count)[rows], 8)
        characters = (octets[octet] >> bit.astype(np.uint8)[:, None] & 1) | ord("0")
        yield _rows(characters.astype(np.uint8, copy=False), b"\n")


def _vcf_header(layout: Layout) -> bytes:
    if layout.replicates > MAX_CONTIGS:
        raise InputError(
            f"a VCF's header lists every replicate, and the limit is {MAX_CONTIGS:,}: export as ms"
        )
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    columns += [f"sample{number + 1}" for number in range((layout.haplotypes + 1) // 2)]
    lines = [
        "##fileformat=VCFv4.2",
        f"##source=sweepcore {__version__}",
        f"##sweepcore_seed={layout.seed}",
        *(f"##contig=<ID={i + 1},length={layout.length}>" for i in range(layout.replicates)),
        '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(columns),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _vcf_replicate(haplotypes: Haplotypes, index: int, layout: Layout) -> Iterator[bytes]:
    sites, count = haplotypes.shape
    if sites > layout.length:
        raise InputError(
            f"replicate {index + 1} has {sites:,} SNPs on {layout.length:,} bases, and a VCF has "
            "room for one a base: export it as ms"
        )
    # Each allele and the separator after it make one 16-bit word.
    zeros = np.frombuffer((b"0|0\t" * count)[: 2 * count - 1] + b"\n", "<u2")
    alleles = haplotypes.to_numpy().view(np.uint8)
    positions = distinct_bases(haplotypes.positions, layout.length)
    # Records whose positions have equally many digits are equally long.
    bounds = np.searchsorted(positions, 10 ** np.arange(len(str(layout.length)) + 1))
    for width, (start, stop) in enumerate(pairwise(bounds), 1):
        for rows in _pieces(start, stop, bytes_each=2 * count + 32):
            yield _rows(
                f"{index + 1}\t".encode(),
                _digits(positions[rows], width),
                b"\t.\tA\tT\t.\tPASS\tAA=A\tGT\t",
                (alleles[rows] + zeros).view(np.uint8),
            )


FORMATS = {
    ".ms": TextFormat(_ms_header, _ms_replicate),
    ".vcf": TextFormat(_vcf_header, _vcf_replicate),
}


def distinct_bases(positions: NDArray[np.float64], length: int) -> NDArray[np.int64]:
    """1-based bases for sorted positions. Sites that share a base move to the next free ones.

    >>> distinct_bases(np.array([0.2, 0.7, 1.5, 9.1, 9.9]), 10).tolist()
    [1, 2, 3, 9, 10]
    """
    rank = np.arange(len(positions))
    slack = np.maximum.accumulate(positions.astype(np.int64) - rank)
    return np.minimum(slack, length - len(positions)) + rank + 1


def bgzf(text: bytes) -> bytes:
    """`text` as BGZF blocks. Empty text gives the block that ends a file."""
    blocks = []
    for start in range(0, len(text) or 1, BGZF_BLOCK):
        plain = memoryview(text)[start : start + BGZF_BLOCK]
        packed = isal_zlib.compress(plain, level=1, wbits=-isal_zlib.MAX_WBITS)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"
        blocks += [header, struct.pack("<H", len(packed) + 25), packed]
        blocks.append(struct.pack("<II", isal_zlib.crc32(plain), len(plain)))
    return b"".join(blocks)


def _pieces(start: int, stop: int, *, bytes_each: int) -> Iterator[slice]:
    step = _PIECE_BYTES // bytes_each + 1
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))


def _digits(numbers: NDArray[np.int64], width: int) -> NDArray[np.uint8]:
    digits = np.empty((len(numbers), width), np.uint8)
    for place in reversed(range(width)):
        # Dividing by one number at a time is several times quicker than by a row of them.
        rest = numbers // 10
        digits[:, place] = numbers - 10 * rest
        numbers = rest
    return digits + np.uint8(ord("0"))


def _rows(*columns: bytes | NDArray[np.uint8]) -> bytes:
    """Matrices of characters side by side, with each constant repeated down the rows."""
    count = next(len(each) for each in columns if isinstance(each, np.ndarray))
    matrices = [
        np.broadcast_to(np.frombuffer(each, np.uint8), (count, len(each)))
        if isinstance(each, bytes)
        else each
        for each in columns
    ]
    return np.hstack(matrices).tobytes()
