"""`Source`: one or more inputs as a stream of chunks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self, Unpack

from sweepcore._core import Packed, readers
from sweepcore.errors import InputError, suggestion
from sweepcore.haplotypes import Haplotypes
from sweepcore.inputs.opening import STANDARD_INPUT, Inputs, Opened, is_file, listed, open_input
from sweepcore.inputs.options import Calls, ReadOptions, checked_rules
from sweepcore.inputs.regions import Region
from sweepcore.inputs.selection import Selection
from sweepcore.inputs.summary import ReadSummary
from sweepcore.progress import progress_bar
from sweepcore.threads import thread_count


class Chunk(NamedTuple):
    """A stretch of one contig in one population. A contig's chunks have abutting spans."""

    contig: str
    population: str | None
    haplotypes: Haplotypes
    last: bool
    """Whether this ends the contig for this population."""


@dataclass(frozen=True)
class SampleSet:
    """The samples of a population, with their ploidy on the first contig."""

    names: tuple[str, ...]
    ploidy: tuple[int, ...]

    @property
    def haplotypes(self) -> int:
        """The number of haplotypes on the first contig."""
        return sum(self.ploidy)


class Source:
    """Open inputs, which can be read once. Make one with `open_source`."""

    paths: tuple[Path, ...]
    """The files and folders that are read."""
    kind: str
    """`vcf`, `bcf`, `ms`, `trees` or `zarr`."""
    region: Region | None
    populations: tuple[str | None, ...]
    """`(None,)` without a population table, and `()` for a VCF without samples."""
    samples: dict[str | None, SampleSet]
    calls: Calls
    polarised: bool
    """Whether most of the first sites have an ancestral allele."""
    may_be_polarised: bool
    """Whether any of them has one, or INFO/AA in the header or a FASTA says that others may."""
    length: float | None
    """The length of each contig of an ms file or a tree sequence."""
    summary: ReadSummary
    """What was kept and left out; complete once `batches` has ended."""

    def __init__(self, inputs: Inputs, threads: int, options: ReadOptions) -> None:
        rules = checked_rules(options)
        self._waiting, self._threads, self._options = listed(inputs), threads, options
        self.paths = tuple(i for i in self._waiting if isinstance(i, Path) and i != STANDARD_INPUT)
        all_files = all(map(is_file, self._waiting))
        self._size = sum(path.stat().st_size for path in self.paths) if all_files else None
        self._contigs: dict[str, None] = {}
        self._index: readers.Contigs | None = None
        self._input_of: dict[str, str] = {}
        self._replicates, self._started = 0, False
        first = self._open(self._waiting.pop(0))
        self._selection = Selection(first, options, rules)
        for item in filter(is_file, self._waiting):
            self._selection.check_input(self._open(item))
        self.kind, self.region = first.kind, self._selection.region
        self.populations = tuple(self._selection.populations)
        self.summary = ReadSummary(
            kind=self.kind, options=options, max_missing=rules["max_missing"]
        )
        self._reader: readers.Reader | None = None
        self._describe(self._start_with_records(first))

    @property
    def phased(self) -> bool:
        """Whether the chunks hold true haplotypes, as phased calls and inbred lines do."""
        return self.calls != "unphased"

    def find_contig(self, name: str) -> str | None:
        """The input's name for a contig that is known so far; it may differ in its `chr` prefix."""
        self._index = self._index or readers.Contigs(list(self._contigs))
        return self._index.find(name)

    def contig_name(self, name: str) -> str:
        """`find_contig`, or `name` itself while an undeclared contig may yet come."""
        if (found := self.find_contig(name)) is None and self._knows_all_contigs:
            hint = suggestion(name, self._contigs)
            raise InputError(f"the input has no contig {name!r}; {hint}")
        return found or name

    def batches(self) -> Iterator[list[Chunk]]:
        """Chunks in the order of the input, a few megabytes at a time."""
        if self._started:
            raise InputError("a source can be read only once; open it again")
        self._started = True
        total = self._size and -(-self._size // 10**6)
        with progress_bar("Reading", total=total, unit="MB") as bar:
            done = 0
            while reader := self._reader:
                while (batch := reader.next_batch()) is not None:
                    bar.update(-(-(done + reader.bytes_read) // 10**6) - bar.n)
                    if batch:
                        yield [self._chunk(*fields) for fields in batch]
                done += reader.bytes_read
                self._finish_input(reader)
                if self._waiting:
                    self._start(self._open(self._waiting.pop(0)), self.calls)
        self._check_names()
        self.summary.log()

    def close(self) -> None:
        """Release the open file."""
        self._reader, self._waiting, self._started = None, [], True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add_contigs(self, names: list[str]) -> None:
        self._contigs |= dict.fromkeys(names)
        self._index = None

    def _open(self, item: object) -> Opened:
        opened = open_input(item, region=self._options.get("region"), threads=self._threads)
        self._add_contigs(opened.contigs)
        return opened

    def _start(self, opened: Opened, calls: str) -> readers.Reader:
        self._selection.check_input(opened)
        self._name, self._samples = opened.name, opened.core.samples
        self._reader = self._selection.start(opened, calls=calls, replicates=self._replicates)
        return self._reader

    def _start_with_records(self, opened: Opened) -> readers.Reader:
        """Inputs without records in the region must not decide how calls are read."""
        reader = self._start(opened, "auto")
        while self._waiting and self.kind != "ms" and not reader.description()["first_contigs"]:
            reader.next_batch()
            self._finish_input(reader)
            reader = self._start(self._open(self._waiting.pop(0)), "auto")
        return reader

    def _describe(self, reader: readers.Reader) -> None:
        description = reader.description()
        self.calls, self.polarised = description["calls"], description["polarised"]
        self.length, self.may_be_polarised = description["length"], description["may_be_polarised"]
        self.samples = {
            # Unphased calls from an ms file are pairs of its haplotypes.
            population: SampleSet(tuple(names[:: len(names) // len(ploidy)]), tuple(ploidy))
            for (population, names), ploidy in zip(
                self._selection.populations.items(), description["ploidy"], strict=True
            )
        }
        self.summary.describe(self.calls, self.samples, self.length)
        first = description["first_contigs"]
        self._knows_all_contigs = bool(first) and all(name in self._contigs for name in first)
        self._add_contigs(first)
        if self.region and first:
            self.region = self.region._replace(contig=first[0])
        if self._knows_all_contigs:
            self._selection.check_masks(self._contigs)
        elif not first and self.kind != "ms":
            reader.next_batch()
            self._finish_input(reader)
            self._check_names()

    def _chunk(self, contig: str, population: int, packed: Packed, last: bool) -> Chunk:
        if (earlier := self._input_of.setdefault(contig, self._name)) != self._name:
            raise InputError(
                f"contig {contig} is in both {earlier} and {self._name}; give each contig "
                "in one input (bcftools concat joins VCFs), or read the inputs one by one"
            )
        if self.region and len(self._input_of) > 1:
            raise InputError(f"the region could be on {' or '.join(self._input_of)}; rename one")
        return Chunk(contig, self.populations[population], Haplotypes._wrap(packed), last)

    def _finish_input(self, reader: readers.Reader) -> None:
        counts, self._reader = reader.summary(), None
        contigs = counts["contigs"] + counts["other_contigs"]
        self._add_contigs(contigs)
        self._replicates += len(contigs)
        self.summary.unmasked += self._selection.unmasked(counts["contigs"])
        self.summary.add(self._name, counts, self._samples)

    def _check_names(self) -> None:
        self._knows_all_contigs = bool(self._contigs)
        if self.region:
            self.contig_name(self.region.contig)
        self._selection.check_masks(self._contigs)


def open_source(
    inputs: Inputs, *, threads: int | None = None, **options: Unpack[ReadOptions]
) -> Source:
    """Open a path, `"-"`, several paths, a tree sequence or a VCF Zarr group for streaming.

    The format is told by content. How calls are read is decided here, from the first records.
    """
    return Source(inputs, thread_count(threads), options)
