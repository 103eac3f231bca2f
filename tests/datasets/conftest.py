import pytest

from sweepcore.datasets import shards
from sweepcore.scenarios import Scenario


@pytest.fixture(scope="session")
def scenario():
    return Scenario.from_dict(
        {
            "population": {"size": 300, "mutation_rate": 1e-6, "recombination_rate": 1e-6},
            "sample": {"haplotypes": 12},
            "locus": {"length": 20_000},
            "sweep": {
                "modes": ["neutral", "hard", "rnm", "sgv"],
                "selection_coefficient": {"log_uniform": [0.2, 2]},
                "final_frequency": {"uniform": [0.6, 1]},
                "adaptive_mutation_rate": 2e-3,
                "initial_frequency": 0.05,
            },
        }
    )


@pytest.fixture
def scenario_file(scenario, tmp_path):
    path = tmp_path / "small.toml"
    path.write_text(scenario.to_toml())
    return path


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "MAX_ROWS", 4)


@pytest.fixture(scope="session")
def contents():
    """Every file of a folder but the record of the command, by name."""
    return lambda folder: {
        p.name: p.read_bytes() for p in folder.iterdir() if p.stem != "provenance"
    }
