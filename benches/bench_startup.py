"""The time from a shell to an answer, beside `import numpy`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MS = Path(__file__).parents[1] / "tests/data/hard_sweep.ms.gz"
SWEEPCORE = ["-m", "sweepcore"]
JOBS = {
    "import": ["-c", "import sweepcore"],
    "help": [*SWEEPCORE, "--help"],
    "scan_help": [*SWEEPCORE, "scan", "--help"],
    "small_stats": [*SWEEPCORE, "stats", MS, "--length", "1mb", "--size", "10kb"],
}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Times a new interpreter. The first round caches the bytecode, as an installer does."""
    cache = tmp_path_factory.mktemp("bytecode")
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(cache), "PYTHONDONTWRITEBYTECODE": ""}

    def timed(benchmark, arguments):
        benchmark.group = "start-up"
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
    start(benchmark, JOBS[job])


def test_peer_import_numpy(benchmark, start):
    start(benchmark, ["-c", "import numpy"])
