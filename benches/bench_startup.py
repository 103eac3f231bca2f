"""The time from a shell to an answer, beside `import numpy`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MS = Path(__file__).parents[1] / "tests/data/hard_sweep.ms.gz"
SWEEPCORE = ["-m", "sweepcore"]
JOBS = {
    "`import sweepcore`": ["-c", "import sweepcore"],
    "`sweepcore --help`": [*SWEEPCORE, "--help"],
    "`sweepcore scan --help`": [*SWEEPCORE, "scan", "--help"],
}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Times a new interpreter. The first round caches the bytecode, as an installer does."""
    cache = tmp_path_factory.mktemp("bytecode")
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(cache), "PYTHONDONTWRITEBYTECODE": ""}

    def timed(benchmark, arguments):
        benchmark.pedantic(
            subprocess.run,
            args=([sys.executable, *arguments],),
            kwargs={"env": environment, "check": True, "capture_output": True},
            warmup_rounds=1,
            rounds=8,
        )

    return timed


@pytest.mark.parametrize("job", JOBS)
def test_start(benchmark, start, job):
    benchmark.group = "start"
    benchmark.extra_info["variant"] = job
    start(benchmark, JOBS[job])


def test_peer_import_numpy(benchmark, start):
    benchmark.group = "start"
    benchmark.extra_info.update(peer="`import numpy`", target=0.5)
    start(benchmark, ["-c", "import numpy"])


def test_small_command(benchmark, start):
    benchmark.group = "the whole command `stats`, on one ms replicate"
    start(benchmark, [*SWEEPCORE, "stats", MS, "--length", "1mb", "--size", "10kb"])
