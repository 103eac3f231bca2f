"""Small inputs, and a quick run of every command that writes files."""

import shlex
import sys

import pytest

import sweepcore
from tests.survival.commands import SMALL


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "small.toml").write_text(SMALL.to_toml())
    training = sweepcore.simulate_dataset(SMALL, 120, folder / "training", threads=1)
    sweepcore.train(training, folder / "model", stats="pi", threads=1)
    for seed in (2, 3):
        sweepcore.simulate_dataset(
            SMALL, 8, folder / f"kept-{seed}", seed=seed, keep_haplotypes=True
        )
    sweepcore.export_simulations(
        SMALL.replace({"locus.length": 60_000}), 2, folder / "in.vcf", seed=4
    )
    return folder


@pytest.fixture
def out(tmp_path, monkeypatch):
    """An empty working folder."""
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def words(inputs):
    """A command line's words, in which `@` is the folder of inputs."""
    return lambda line: [each.replace("@", str(inputs)) for each in shlex.split(line)]


@pytest.fixture
def run(cli, words, out, monkeypatch):
    """Runs a command line in this process."""

    def run(line, exit_code=0):
        arguments = [*words(line), "--threads", "1"]
        monkeypatch.setattr(sys, "argv", ["sweepcore", *arguments])
        return cli(*arguments, exit_code=exit_code)

    return run
