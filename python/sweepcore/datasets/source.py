"""The numbered replicates that a dataset or an export is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from sweepcore._core import Cancel
from sweepcore.arguments import check_number
from sweepcore.execution import Result
from sweepcore.files import PathLike
from sweepcore.scenarios import Scenario
from sweepcore.simulation import Engine, Replicate, get_engine, simulate

MAX_COUNT = 10**9
MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class Simulations:
    scenario: Scenario
    count: int
    seed: int
    engine: Engine

    @classmethod
    def prepare(
        cls, scenario: Scenario | PathLike, count: int, *, seed: int, engine: str | Engine
    ) -> Self:
        """Check a caller's arguments, before anything is written."""
        check_number("count", count, whole=True, least=1, most=MAX_COUNT)
        check_number("seed", seed, whole=True, most=MAX_SEED)
        return cls(Scenario.load(scenario), int(count), int(seed), get_engine(engine))

    def run_then(
        self, use: Callable[[tuple[int, Replicate], Cancel], Result], index: int, cancel: Cancel
    ) -> Result:
        """Simulate a replicate and use it on the spot, so that only the result travels."""
        replicate = simulate(
            self.scenario, seed=self.seed, index=index, engine=self.engine, cancel=cancel
        )
        return use((index, replicate), cancel)
