"""The `slim` engine."""

import hashlib
from dataclasses import asdict
from importlib import metadata, resources
from pathlib import Path

import numpy as np

from sweepcore._core import Cancel
from sweepcore.drafts import temporary_folder
from sweepcore.errors import ScenarioError, import_extra
from sweepcore.files import PathLike
from sweepcore.haplotypes import Haplotypes
from sweepcore.scenarios.text import read_text
from sweepcore.simulation import Draw, Failed, Outcome, Rejected
from sweepcore.sizes import parse_size
from sweepcore.slim_engine import contract, pilots
from sweepcore.slim_engine.processes import SlimError, find_slim, run_program

PIPELINE_VERSION = 1
MAX_SIZE = 500_000
MAX_CHARACTERS = 2**24
# Below both of these, msprime and tskit are done sooner than a new interpreter could start.
QUICK_RHO = 3000
QUICK_BYTES = 2**25


class SlimEngine:
    """Runs SLiM 5, which must be on PATH, once for each set of parameters.

    `script` is a SLiM script of your own, to run in place of the built-in one. It is read now,
    so a cluster's workers need no copy of it.

    The ancestry before SLiM's first generation follows the exact coalescent. `smc_distance`
    speeds that up on a long locus: lineages then merge only if their ancestral material lies
    within so many bases.
    """

    name = "slim"

    def __init__(self, *, script: PathLike | None = None, smc_distance: int | None = None) -> None:
        for package in ("msprime", "pyslim"):
            import_extra(package, "slim")
        self.script = None if script is None else Path(script)
        self._label = "sweep.slim" if script is None else str(script)
        self._text = _read_script(self.script)
        self._smc_distance = None if smc_distance is None else parse_size(smc_distance)
        self._tools = _tool_versions()

    @property
    def version(self) -> str:
        digest = hashlib.sha256(self._text.encode()).hexdigest()[:12]
        script = "" if self.script is None else f"script {digest}, "
        model = f", SMC({self._smc_distance})" if self._smc_distance else ""
        return f"{PIPELINE_VERSION} ({script}{self._tools}{model})"

    def run(
        self, draw: Draw, *, seed: int, cancel: Cancel | None = None
    ) -> Outcome | Rejected | Failed:
        if (tools := _tool_versions()) != self._tools:
            raise SlimError(f"this run began with {self._tools}, but a worker has {tools}")
        cancel = cancel or Cancel()
        aim: dict[str, int] = {}
        if self.script is None:
            if not isinstance(plan := pilots.plan(draw, seed=seed, cancel=cancel), pilots.Aim):
                return plan
            _check_size(draw, plan)
            aim = asdict(plan)
        with temporary_folder() as folder:
            contract.write_parameters(folder, draw, aim)
            (folder / "script.slim").write_text(self._text, encoding="utf-8")
            command = [find_slim()[0], "-l", "0", "-seed", str(seed), "script.slim"]
            run_program(command, folder, cancel, name=f"SLiM running {self._label}")
            report = contract.read_result(folder, self._label)
            if not isinstance(report, contract.Report):
                return report
            haplotypes = self._complete(folder, draw, report, seed, cancel)
        return Outcome(haplotypes=haplotypes, **report.truth)

    def _complete(
        self, folder: Path, draw: Draw, report: contract.Report, seed: int, cancel: Cancel
    ) -> Haplotypes:
        from sweepcore.slim_engine import ancestry

        job = ancestry.Job.of(
            draw, report, script=self._label, seed=seed, smc_distance=self._smc_distance
        )
        morgans = np.diff(draw.recombination.edges) @ draw.recombination.rates
        rho = 4 * max(draw.history.sizes) * morgans
        if rho < QUICK_RHO and (folder / contract.TREES).stat().st_size < QUICK_BYTES:
            return ancestry.complete(job, folder)
        return ancestry.complete_in_child(job, folder, cancel)


def _read_script(path: Path | None) -> str:
    if path is None:
        return (resources.files(__package__) / "scripts" / "sweep.slim").read_text(encoding="utf-8")
    return read_text(path, limit=MAX_CHARACTERS)


def _tool_versions() -> str:
    return f"SLiM {find_slim()[1]}, msprime {metadata.version('msprime')}"


def _check_size(draw: Draw, aim: pilots.Aim) -> None:
    steps = zip(draw.history.times, draw.history.sizes, strict=True)
    if (largest := max(size for time, size in steps if time <= aim.latest_aim)) > MAX_SIZE:
        raise ScenarioError(
            f"SLiM holds every individual in memory, and {largest:,} are more than the limit of "
            f"{MAX_SIZE:,}; lower population.size, or use the native engine"
        )
