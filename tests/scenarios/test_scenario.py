import json
import pickle

import numpy as np
import pytest

from sweepcore.errors import ScenarioError
from sweepcore.scenarios import PRESETS, Scenario, preset_text
from sweepcore.scenarios.priors import parse_prior

PAPER = Scenario.load("paper")


@pytest.mark.parametrize("name", PRESETS)
def test_presets_survive_every_form(name, tmp_path, cli):
    scenario = Scenario.load(name)
    assert Scenario.from_dict(json.loads(json.dumps(scenario.to_dict()))).name == name
    assert Scenario.from_dict(scenario.to_dict()) == scenario
    assert len({pickle.loads(pickle.dumps(scenario)), scenario}) == 1
    for text in (scenario.to_toml(), cli("scenario", name).stdout):
        (tmp_path / "mine.toml").write_text(text)
        assert Scenario.load(tmp_path / "mine.toml") == scenario


def test_the_command_checks_a_file(tmp_path, cli):
    path = tmp_path / "mine.toml"
    path.write_text(preset_text("paper").replace("dominance", "dominanse"))
    assert "mine.toml: unknown key 'sweep.dominanse'" in cli("scenario", path, exit_code=1).stderr
    assert "did you mean 'human'" in cli("scenario", "Humans", exit_code=1).stderr


def test_a_file_from_windows_is_the_same(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(preset_text("paper"), encoding="utf-8-sig", newline="\r\n")
    assert Scenario.load(path) == PAPER


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[population]\nsize = 50,000\n", "line 2"),
        ("[population]\nsize =\xa05".encode(), r"line 2.*'size =\\xa05'"),
        ("[population]".encode("utf-16"), "UTF-8"),
        (b"", "population.size is missing"),
        (b"size = 5", "did you mean 'population.size'"),
        (b"[sweeps]", "did you mean 'sweep'"),
        (b"a = " + b"[" * 9000, "nested"),
        (b"#" * 3_000_000, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(ScenarioError, match=f"bad.toml.*{message}"):
        Scenario.load(tmp_path / "bad.toml")


def test_replace_leaves_the_original_and_displaces_alternatives():
    changed = PAPER.replace({"locus.length": "2 Mb", "sweep.initial_copies": np.int64(9)})
    assert (changed.length, PAPER.length) == (2_000_000, 1_000_000)
    assert "sweep.initial_frequency" in PAPER.priors.keys() - changed.priors.keys()
    assert changed != PAPER == PAPER.replace({"population.size": 5e4})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweep.selection_coeficient": 1}, "did you mean 'selection_coefficient'"),
        ({"sample.length": 1}, "did you mean 'locus.length'"),
        ({"sweep.modes": ["soft"]}, "no mode 'soft'"),
        ({"sweep.modes": ["hard", "hard"]}, "twice"),
        ({"sweep.selection_coefficient": 0}, "must be above 0"),
        ({"sweep.selection_coefficient": None}, "is missing"),
        ({"sweep.dominance": float("nan")}, "finite number"),
        ({"sweep.dominance": True}, "finite number"),
        ({"sweep.dominance": "0.5"}, "without quotes"),
        ({"sweep.dominance": [0, 1]}, "uniform = "),
        ({"sweep.dominance": {"uniform": [1, 0]}}, "lower bound first"),
        ({"sweep.dominance": {"loguniform": [0.1, 1]}}, "did you mean 'log_uniform'"),
        ({"sweep.dominance": {"log_uniform": [-2, 0]}}, "not logarithms"),
        ({"sweep.dominance": {"mixture": [0, 1], "weights": [1]}}, "one weight for each"),
        ({"sweep.final_frequency": 80}, "at most 1"),
        ({"sweep.position": {"uniform": [0, 2e6]}}, "beyond locus.length"),
        ({"sweep.age": 5, "sweep.final_frequency": {"uniform": [0.5, 1]}}, "never 1"),
        ({"sweep.initial_frequency": 1e-5}, "sweep.initial_frequency gives at most 1 cop"),
        ({"sweep.initial_frequency": 1}, "below sweep.final_frequency"),
        ({"sweep.adaptive_mutation_rate": 1e-12}, "nearly every rnm sweep is hard"),
        ({"sweep.adaptive_theta": 1, "sweep.adaptive_mutation_rate": 1e-6}, "keep one"),
        ({"sample.haplotypes": 20.5}, "whole number"),
        ({"population.size": 100}, "more than the 200 genomes"),
        ({"population.recombination_rate": 0.001}, "4NrL"),
        ({"population.mutation_rate": 0.001}, "SNPs"),
        ({"sweep.dominance": 2}, "holds the allele at a frequency of 0.667"),
        ({"sweep.dominance": {"mixture": [{"mixture": [0]}]}}, "numbers or ranges"),
        (
            {"bottleneck": {"start": 1e7, "sweep_start": 0, "duration": 9, "relative_size": 1}},
            "every sweep ends before it",
        ),
        ({"bottleneck.duration": 100}, "bottleneck.start is missing"),
    ],
)
def test_bad_values_are_named(changes, message):
    with pytest.raises(ScenarioError, match=message):
        PAPER.replace(changes)


@pytest.mark.parametrize(
    ("value", "quartiles"),
    [
        (3, [3, 3, 3]),
        ({"uniform": [2, 6]}, [3, 4, 5]),
        ({"log_uniform": [1, 16]}, [2, 4, 8]),
        ({"integer_uniform": [1, 3]}, [1, 2, 3]),
        ({"mixture": [1, {"uniform": [4, 7]}], "weights": [2, 3]}, [1, 4.5, 5.75]),
    ],
)
def test_priors_have_their_distribution(value, quartiles):
    prior, random = parse_prior(value, "key"), np.random.default_rng(1)
    values = [prior.draw(random.random) for _ in range(20_000)]
    assert np.quantile(values, [0.25, 0.5, 0.75]) == pytest.approx(quartiles, rel=0.03)
    assert prior.low <= min(values) <= max(values) <= prior.high
