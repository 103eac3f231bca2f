"""`Scenario`, and how it is loaded, changed and stored."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from types import MappingProxyType
from typing import Any

from sweepcore.errors import ScenarioError, suggestion
from sweepcore.files import PathLike
from sweepcore.scenarios import demography, feasibility, schema
from sweepcore.scenarios.history import Epoch
from sweepcore.scenarios.maps import RecombinationMap, parse_path
from sweepcore.scenarios.priors import Prior
from sweepcore.scenarios.text import read_text

PRESETS = ("paper", "paper-partial", "human", "drosophila", "anopheles")
MAX_CHARACTERS = 2**21
# tomllib takes time and memory in the square of a dotted key's parts.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*[\w"'-][^.=,#\n]*+){100}""")
_MAP = "population.recombination_map"


def scenario_text(scenario: PathLike) -> str:
    """A preset with its comments, or a file checked and with its defaults filled in, as TOML."""
    return preset_text(str(scenario)) if scenario in PRESETS else Scenario.load(scenario).to_toml()


def preset_text(name: str) -> str:
    """A preset as a commented scenario file."""
    if name not in PRESETS:
        raise ScenarioError(f"there is no preset {name!r}; {suggestion(name, PRESETS)}")
    return (resources.files(__package__) / "presets" / f"{name}.toml").read_text(encoding="utf-8")


@dataclass(frozen=True, repr=False)
class Scenario:
    """A population, a sample and the sweeps to simulate in it. Immutable.

    Two scenarios are equal when they simulate the same thing, whatever their names.

    >>> scenario = Scenario.load("paper").replace({"sample.haplotypes": 100})
    >>> scenario.modes, scenario.haplotypes, scenario.priors["sweep.selection_coefficient"].high
    (('hard', 'rnm', 'sgv'), 100, 100)
    """

    name: str = field(compare=False)
    modes: tuple[str, ...]
    haplotypes: int
    length: int
    epochs: tuple[Epoch, ...]
    recombination_map: RecombinationMap | None
    _priors: dict[str, Prior] = field(hash=False)
    files: tuple[Path, ...] = field(compare=False)
    """What it was read from: its own file, a Demes file, a map."""

    @property
    def priors(self) -> Mapping[str, Prior]:
        """The model parameters, by dotted key. Each has `low` and `high`."""
        return MappingProxyType(self._priors)

    @staticmethod
    def load(source: "Scenario | PathLike") -> "Scenario":
        """A preset by its name, or a TOML file. Paths in a file are relative to its folder."""
        if isinstance(source, Scenario):
            return source
        if isinstance(source, str) and source in PRESETS:
            return _from_toml(preset_text(source), Path(source), ())
        path = Path(source)
        if not path.exists():
            hint = "" if path.suffix else f"; {suggestion(path.name, PRESETS)}"
            raise ScenarioError(f"{str(source)!r} is neither a file nor a preset{hint}")
        return _from_toml(read_text(path, limit=MAX_CHARACTERS), path, (path,))

    @staticmethod
    def from_dict(tables: Mapping[str, Any]) -> "Scenario":
        """The scenario of `to_dict`, or of a scenario file's tables."""
        return _from_tables(tables, "scenario", Path(), ())

    @staticmethod
    def restore(tables: Mapping[str, Any]) -> "Scenario":
        """The scenario that a dataset or model stored. It has been simulated already, so it is
        not held to this version's limits."""
        values, name = _values_and_name(tables, "scenario")
        return _parsed(schema.DEFAULTS | values, name, Path(), ())

    def to_dict(self) -> dict[str, Any]:
        """The tables of a scenario file, fit for JSON. `from_dict` opens no file to read them."""
        values = self._values()
        if self.recombination_map is not None:
            values[_MAP] = self.recombination_map.to_value()
        tables: dict[str, Any] = {"name": self.name} | {name: {} for name in schema.SECTIONS}
        for key in filter(values.__contains__, schema.KEYS):
            section, name = key.split(".")
            tables[section][name] = values[key]
        return {section: table for section, table in tables.items() if table}

    def to_toml(self) -> str:
        """A scenario file that loads as this scenario."""
        import tomlkit

        tables = self.to_dict()
        for section in filter(tables.__contains__, schema.SECTIONS):
            tables[section] = {key: _inline(value) for key, value in tables[section].items()}
        return tomlkit.dumps(tables)

    def replace(self, changes: Mapping[str, Any]) -> "Scenario":
        """A copy with new values for dotted keys. `None` removes a key, and a key displaces its
        alternative, as `population.recombination_map` does `population.recombination_rate`.
        """
        changed = schema.flatten(changes)
        values = self._values() | {_MAP: self.recombination_map}
        for pair in schema.ALTERNATIVES:
            for key, other in (pair, pair[::-1]):
                if changed.get(key) is not None:
                    values.pop(other, None)
        return _from_values(values | changed, self.name, Path(), self.files)

    def _values(self) -> dict[str, Any]:
        values = {key: prior.to_value() for key, prior in self._priors.items()}
        if self.epochs:
            values["population.epochs"] = [epoch.to_value() for epoch in self.epochs]
        return values | {
            "sample.haplotypes": self.haplotypes,
            "locus.length": self.length,
            "sweep.modes": list(self.modes),
        }

    def __repr__(self) -> str:
        return (
            f"<Scenario {self.name!r}: {self.haplotypes} haplotypes of {self.length:,} bases, "
            f"modes {', '.join(self.modes)}>"
        )


def _inline(value: Any) -> Any:
    """Priors read best on one line, and epochs on one line each."""
    import tomlkit

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if isinstance(value, list) and isinstance(value[0], dict):
        rows = tomlkit.array()
        rows.extend(map(_inline, value))
        return rows.multiline(True)
    return value


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except ScenarioError as error:
        raise ScenarioError(f"{path}: {error}") from error
    except (RecursionError, ValueError) as error:
        raise ScenarioError(f"{path}: a value is too long or too deeply nested") from error


def _from_toml(text: str, path: Path, files: tuple[Path, ...]) -> Scenario:
    with _blaming(path):
        return _from_tables(_parse_toml(text), path.stem, path.parent, files)


def _parse_toml(text: str) -> dict[str, Any]:
    if _ENDLESS_KEY.search(text):
        raise ScenarioError("a key is too deeply nested")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Quoting the line shows up what cannot be seen, such as a no-break space.
        place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        raise ScenarioError(f"{error!s:.200}: {line!r:.100}") from error


def _from_tables(
    tables: Mapping[str, Any], name: str, folder: Path, files: tuple[Path, ...]
) -> Scenario:
    return _from_values(*_values_and_name(tables, name), folder, files)


def _values_and_name(tables: Mapping[str, Any], name: str) -> tuple[dict[str, Any], str]:
    sections = {section: table for section, table in tables.items() if section != "name"}
    return schema.flatten(sections), str(tables.get("name", name))


def _from_values(
    given: Mapping[str, Any], name: str, folder: Path, files: tuple[Path, ...]
) -> Scenario:
    values = schema.DEFAULTS | {key: value for key, value in given.items() if value is not None}
    for key, other in schema.ALTERNATIVES:
        if key in values and other in values:
            raise ScenarioError(f"{key} and {other} say the same thing; keep one")
    population = {}
    if "population.demes" in values:
        files += (parse_path(values["population.demes"], folder, "population.demes"),)
        population = demography.from_demes(files[-1])
    elif "population.stdpopsim" in values:
        population = demography.from_stdpopsim(values["population.stdpopsim"])
    scenario = _parsed(schema.flatten({"population": population}) | values, name, folder, files)
    feasibility.check(scenario)
    return scenario


def _parsed(
    values: Mapping[str, Any], name: str, folder: Path, files: tuple[Path, ...]
) -> Scenario:
    for key in ("population.size", "population.mutation_rate"):
        schema.require(values, key)
    schema.require(values, "population.recombination_rate", _MAP)
    for key in ("sample.haplotypes", "locus.length", "sweep.modes"):
        schema.require(values, key)
    genetic_map = values.get(_MAP)
    if not isinstance(genetic_map, RecombinationMap | None):
        genetic_map = RecombinationMap.parse(genetic_map, folder)
        files += (genetic_map.path,)
    return Scenario(
        name,
        schema.parse_modes(values["sweep.modes"]),
        schema.parse_count(
            values["sample.haplotypes"], "sample.haplotypes", 2, schema.MAX_HAPLOTYPES
        ),
        schema.parse_length(values["locus.length"]),
        schema.parse_epochs(values.get("population.epochs", ())),
        genetic_map,
        {k: bounds.parse(values[k], k) for k, bounds in schema.PARAMETERS.items() if k in values},
        files,
    )
