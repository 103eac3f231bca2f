"""Which samples to read, and the population of each."""

import csv
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sweepcore.errors import InputError, suggestion
from sweepcore.files import PathLike
from sweepcore.inputs.text import Limits, read_blocks

SampleChoice = PathLike | Iterable[str] | Mapping[str, str] | Mapping[str, Iterable[str]]

_SAMPLE_HEADING = re.compile(r"(samples?|ind(iv|ividual)?s?|)[ _.]?(i?id|name)?s?", re.IGNORECASE)
_POPULATION_HEADING = re.compile(r"(pop(ulation)?|group)[ _.]?(id|name|code)?", re.IGNORECASE)
_LIMITS = Limits(mebibytes=128, lines=2_000_000)

_Row = tuple[str, list[str]]


class _Entry(NamedTuple):
    sample: str
    population: str | None = None
    place: str = ""


def choose_samples(choice: SampleChoice, known: list[str]) -> dict[str | None, list[str]]:
    """The samples of each population, in the order of `known`. A plain list has the key None."""
    order = {name: index for index, name in enumerate(known)}
    populations: dict[str | None, set[str]] = {}
    for sample, population, place in _entries(choice, order):
        if sample not in order:
            sample = sample[:200]
            hint = suggestion(sample, known) if known else "it has no samples"
            raise InputError(f"{place}the input has no sample {sample!r}; {hint}")
        populations.setdefault(population, set()).add(sample)
    if not populations:
        raise InputError(f"{choice or 'the list'} names no sample")
    return {name: sorted(members, key=order.__getitem__) for name, members in populations.items()}


def _entries(choice: SampleChoice, known: Collection[str]) -> list[_Entry]:
    if isinstance(choice, Mapping):
        entries = []
        for key, value in choice.items():
            if isinstance(value, str) or not isinstance(value, Iterable):
                entries.append(_Entry(str(key), str(value)))
            else:
                entries += [_Entry(str(sample), str(key)) for sample in value]
        return entries
    if not isinstance(choice, str | os.PathLike):
        return [_Entry(str(sample)) for sample in choice]
    if isinstance(choice, str):
        names = [choice] if choice in known else [name.strip() for name in choice.split(",")]
        names = [name for name in names if name]
        # A long list is too long a name for `Path.exists`, which would raise.
        if all(name in known for name in names) or not os.path.exists(choice):  # noqa: PTH110
            place = f"there is no file {choice!r}, and " if len(names) == 1 else ""
            return [_Entry(name, place=place) for name in names]
    return _read_file(choice, known)


def _read_file(path: PathLike, known: Collection[str]) -> list[_Entry]:
    lines = enumerate("\n".join(read_blocks(path, _LIMITS)).split("\n"), start=1)
    rows = [(f"{path}: line {at}: ", _cells(line, known)) for at, line in lines if line.strip()]
    rows, columns = _below_heading([(place, cells) for place, cells in rows if any(cells)], known)
    rows = [(place, cells) for place, cells in rows if cells[0] in known or cells[0][:1] != "#"]
    if len(rows) == 1 and all(cell in known for cell in rows[0][1]):
        return [_Entry(cell) for cell in rows[0][1]]
    entries = []
    for place, cells in rows:
        sample, population = (cells[at] if at < len(cells) else "" for at in columns)
        entries.append(_Entry(sample, population or None, place))
    labels = [entry.population for entry in entries]
    # PLINK's lists give a family and then the sample.
    if len(set(labels)) == len(labels) and all(label in known for label in labels):
        return [_Entry(str(label)) for label in labels]
    if any(labels) and None in labels and all(entry.sample in known for entry in entries):
        entry = entries[labels.index(None)]
        raise InputError(f"{entry.place}{entry.sample!r} has no population, though others do")
    _check_spelling(entries)
    return entries


def _check_spelling(entries: list[_Entry]) -> None:
    """A slip of the keyboard must not split a population in two."""
    spellings: dict[str, str] = {}
    for _, name, place in entries:
        if name is not None:
            plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            if (first := spellings.setdefault(plain, name)) != name:
                raise InputError(
                    f"{place}the population {name!a} is nearly {first!a}; "
                    "spell them alike, or more differently"
                )


def _below_heading(rows: list[_Row], known: Collection[str]) -> tuple[list[_Row], tuple[int, int]]:
    """The rows after any title and heading, and the columns of the sample and the population."""
    for index, (_, cells) in enumerate(rows):
        if any(cell in known for cell in cells):
            break
        headings = [cell.lstrip("# ") for cell in cells]
        if (sample := _find(_SAMPLE_HEADING, headings)) is not None:
            population = _find(_POPULATION_HEADING, headings)
            return rows[index + 1 :], (sample, sample + 1 if population is None else population)
    return rows, (0, 1)


def _cells(line: str, known: Collection[str]) -> list[str]:
    if line.strip() in known:
        return [line.strip()]
    delimiter = next((each for each in "\t,;" if each in line), " ")
    try:
        (cells,) = csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True)
    except csv.Error:
        return [line[:80]]  # no sample has such a name, as the error will say
    return [cell.strip() for cell in cells]


def _find(heading: re.Pattern[str], cells: list[str]) -> int | None:
    return next((at for at, cell in enumerate(cells) if cell and heading.fullmatch(cell)), None)
