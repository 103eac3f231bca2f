"""The keys of a scenario, and the values that each may take."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sweepcore.errors import InputError, ScenarioError, suggestion
from sweepcore.scenarios.history import MAX_SIZE, Epoch
from sweepcore.scenarios.priors import Prior, check_keys, parse_number, parse_prior
from sweepcore.sizes import parse_size

MODES = ("neutral", "hard", "rnm", "sgv")
MAX_HAPLOTYPES = 20_000
MAX_LENGTH = 10**9
MAX_AGE = 10**6
MAX_EPOCHS = 10_000


class Bounds(NamedTuple):
    low: float
    high: float
    above_low: bool = False

    def parse(self, value: Any, key: str) -> Prior:
        prior = parse_prior(value, key)
        for extreme in (prior.low, prior.high):
            if not self.low <= extreme <= self.high or (self.above_low and extreme == self.low):
                low = (
                    f"above {self.low:,} and at most" if self.above_low else f"from {self.low:,} to"
                )
                raise ScenarioError(f"{key} must be {low} {self.high:,}, not {extreme:,}")
        return prior


_SIZE = Bounds(2, MAX_SIZE)
_TIME = Bounds(0, 10**10)
_FRACTION = Bounds(0, 1, above_low=True)

PARAMETERS = {
    "population.size": _SIZE,
    "population.mutation_rate": Bounds(0, 0.01),
    "population.recombination_rate": Bounds(0, 0.01),
    "population.recombination_variation": Bounds(0, 3),
    "bottleneck.start": _TIME,
    "bottleneck.sweep_start": _TIME,
    "bottleneck.duration": Bounds(1, 10**10),
    "bottleneck.relative_size": _FRACTION,
    "sweep.position": Bounds(0, MAX_LENGTH),
    "sweep.selection_coefficient": Bounds(0, 10_000, above_low=True),
    "sweep.dominance": Bounds(0, 10),
    "sweep.final_frequency": _FRACTION,
    "sweep.age": Bounds(0, MAX_AGE),
    "sweep.adaptive_mutation_rate": Bounds(0, 0.1, above_low=True),
    "sweep.adaptive_theta": Bounds(0, 10_000, above_low=True),
    "sweep.initial_frequency": _FRACTION,
    "sweep.initial_copies": Bounds(2, 2 * MAX_SIZE),
}
DEFAULTS = {"sweep.dominance": 0.5, "sweep.final_frequency": 1, "sweep.age": 0}
SECTIONS = ("population", "bottleneck", "sample", "locus", "sweep")
KEYS = (
    "sample.haplotypes",
    "locus.length",
    "sweep.modes",
    *PARAMETERS,
    "population.recombination_map",
    "population.epochs",
    "population.demes",
    "population.stdpopsim",
)
# Ways to say the same thing. A scenario uses one of each pair, and `replace` drops the other.
ALTERNATIVES = (
    ("population.recombination_rate", "population.recombination_map"),
    ("population.recombination_variation", "population.recombination_map"),
    ("sweep.adaptive_mutation_rate", "sweep.adaptive_theta"),
    ("sweep.initial_frequency", "sweep.initial_copies"),
    ("population.demes", "population.stdpopsim"),
    ("population.size", "population.demes"),
    ("population.size", "population.stdpopsim"),
    ("population.epochs", "population.demes"),
    ("population.epochs", "population.stdpopsim"),
)


def check_key(key: str) -> str:
    if key in KEYS:
        return key
    section, _, name = key.rpartition(".")
    elsewhere = [each for each in KEYS if each.endswith(f".{name}")]
    if elsewhere:
        raise ScenarioError(f"unknown key {key!r:.80}; did you mean {elsewhere[0]!r}?")
    siblings = [each.partition(".")[2] for each in KEYS if each.startswith(f"{section}.")]
    hint = suggestion(name, siblings) if siblings else suggestion(key, KEYS)
    raise ScenarioError(f"unknown key {key!r:.80}; {hint}")


def flatten(tables: Mapping[str, Any]) -> dict[str, Any]:
    """The values of a scenario's sections, by dotted key. Keys that are dotted already pass."""
    values: dict[str, Any] = {}
    for key, value in _entries(tables):
        if key in values:
            raise ScenarioError(f"{key} is given twice")
        values[key] = value
    return values


def _entries(tables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for section, table in tables.items():
        if "." in section or not isinstance(table, Mapping):
            yield check_key(section), table
        elif section not in SECTIONS:
            raise ScenarioError(f"unknown section [{section:.80}]; {suggestion(section, SECTIONS)}")
        else:
            yield from ((check_key(f"{section}.{key}"), value) for key, value in table.items())


def require(values: Mapping[str, Any], *keys: str, why: str = "") -> None:
    """Refuse a scenario that has none of `keys`."""
    if not any(key in values for key in keys):
        raise ScenarioError(f"{' or '.join(keys)} is missing{why}")


def parse_modes(value: Any) -> tuple[str, ...]:
    modes = [value] if isinstance(value, str) else value
    if not isinstance(modes, list | tuple) or not modes:
        raise ScenarioError(f"sweep.modes must list one or more of {', '.join(MODES)}")
    for mode in modes:
        if mode not in MODES:
            hint = suggestion(str(mode), MODES)
            raise ScenarioError(f"sweep.modes has no mode {mode!r:.80}; {hint}")
        if modes.count(mode) > 1:
            raise ScenarioError(f"sweep.modes lists {mode!r} twice")
    return tuple(modes)


def parse_count(value: Any, key: str, low: int, high: int) -> int:
    count = parse_number(value, key)
    if not (isinstance(count, int) and low <= count <= high):
        raise ScenarioError(f"{key} must be a whole number from {low:,} to {high:,}, not {count:,}")
    return count


def parse_length(value: Any) -> int:
    try:
        bases = parse_size(value) if isinstance(value, str) else value
    except InputError as error:
        raise ScenarioError(f"locus.length: {error}") from error
    return parse_count(bases, "locus.length", 1, MAX_LENGTH)


def parse_epochs(value: Any) -> tuple[Epoch, ...]:
    if not isinstance(value, list | tuple) or len(value) > MAX_EPOCHS:
        raise ScenarioError(f"population.epochs must be a list of at most {MAX_EPOCHS:,} tables")
    epochs: list[Epoch] = []
    for number, table in enumerate(value, 1):
        key = f"population.epochs[{number}]"
        check_keys(table, ("generations_ago", "size", "gradual"), key)
        for name in ("generations_ago", "size"):
            require(table, name, why=f" from {key}")
        if not isinstance(gradual := table.get("gradual", False), bool):
            raise ScenarioError(f"{key}.gradual must be true or false, not {gradual!r:.80}")
        time = _TIME.parse(table["generations_ago"], f"{key}.generations_ago")
        if epochs and time.low < epochs[-1].generations_ago.high:
            raise ScenarioError(
                f"{key}.generations_ago is less than that of the epoch above it; "
                "list epochs from the youngest to the oldest, with ranges that do not overlap"
            )
        epochs.append(Epoch(time, _SIZE.parse(table["size"], f"{key}.size"), gradual))
    return tuple(epochs)
