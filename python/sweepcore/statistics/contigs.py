"""Matches the contigs that a user named with the input's, which a header need not declare."""

from collections import defaultdict
from collections.abc import Iterable

from sweepcore._core.readers import Contigs
from sweepcore.errors import InputError
from sweepcore.inputs import Source


class NamedContigs:
    """Names that may differ from the input's in their `chr` prefix."""

    def __init__(self, source: Source, names: Iterable[str]) -> None:
        self.names = list(dict.fromkeys(names))
        self._index = Contigs(self.names)
        self._contig_of: dict[str, str] = {}
        self._names_of: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            if contig := source.find_contig(name):
                self._pair(name, contig)

    def of(self, contig: str) -> list[str]:
        """The names that mean a contig that has arrived."""
        spellings = (contig, contig.removeprefix("chr"), f"chr{contig}") if self.names else ()
        for name in filter(None, map(self._index.find, spellings)):
            if (earlier := self._contig_of.get(name)) is None:
                self._pair(name, contig)
            elif earlier not in (contig, name):
                raise InputError(
                    f"the contig {name!r} could be {earlier} or {contig}; "
                    "declare both in ##contig lines, or rename one"
                )
        return self._names_of.get(contig, [])

    def _pair(self, name: str, contig: str) -> None:
        self._contig_of[name] = contig
        self._names_of[contig].append(name)
