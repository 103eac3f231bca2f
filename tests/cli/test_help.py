"""The help of every command, and the agreement of options with each other and with Python."""

import inspect
import shlex
import subprocess
import sys
from collections import defaultdict

import click
import pytest

import sweepcore
from sweepcore.cli.group import COMMANDS, commands
from sweepcore.cli.input_options import ReadOption
from sweepcore.inputs.options import CALLS, MAX_MISSING
from sweepcore.learning.learner import LEARNERS
from sweepcore.plots.formats import FIGURE_FORMATS
from sweepcore.scenarios import PRESETS

FUNCTIONS = {
    "demo": "demo",
    "scan": "scan",
    "stats": "write_stats",
    "features": "write_features",
    "simulate": "simulate_dataset",
    "train": "train",
    "evaluate": "evaluate",
    "predict": "predict",
    "theta": "write_theta_track",
    "train-theta": "train_theta",
}


def command_of(name):
    return commands.get_command(click.Context(commands), name)


def options_of(name):
    return {each.opts[-1]: each for each in command_of(name).params if each.opts[-1][0] == "-"}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(cli, name):
    text = cli(name, "--help").stdout
    examples = [line for line in text.splitlines() if line.startswith("    sweepcore ")]
    assert any(line.split()[1] == name for line in examples)
    for line in examples:
        _, used, *arguments = shlex.split(line.partition(">")[0])
        command_of(used).make_context(used, arguments)
    assert all(each.help for each in options_of(name).values())
    assert max(map(len, text.splitlines())) <= 80


def test_an_option_means_the_same_in_every_command():
    uses = defaultdict(set)
    for name in COMMANDS:
        for flag, option in options_of(name).items():
            kind = None if flag == "--output" else option.type.name
            uses[flag].add((tuple(option.opts), kind))
    assert {flag: each for flag, each in uses.items() if len(each) > 1} == {}
    for name in FUNCTIONS:
        assert {"--threads", "--quiet"} <= options_of(name).keys()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_defaults_are_those_of_the_function(name):
    parameters = inspect.signature(getattr(sweepcore, FUNCTIONS[name])).parameters
    given = command_of(name).make_context(name, [], resilient_parsing=True).params
    shared = {key: value for key, value in given.items() if key in parameters and value}
    assert shared == {key: parameters[key].default for key in shared}
    assert ("seed" in parameters) == ("seed" in given)


def test_help_lists_what_the_package_has():
    options = options_of("scan")
    reading = {each.name for each in options.values() if isinstance(each, ReadOption)}
    assert reading == sweepcore.ReadOptions.__optional_keys__
    assert tuple(options["--calls"].type.choices) == CALLS
    assert tuple(options["--figures"].type.choices) == FIGURE_FORMATS
    assert f"[default: {MAX_MISSING}]" in options["--max-missing"].help
    assert all(each in options["--learner"].help for each in LEARNERS)
    assert all(each in command_of("scenario").help for each in PRESETS)


def test_help_imports_nothing_heavy():
    script = """
import sys
from sweepcore.cli.group import COMMANDS, commands
for name in COMMANDS:
    commands([name, "--help"], standalone_mode=False)
sys.exit(" ".join({"numpy", "polars", "tqdm", "sweepcore._core"} & sys.modules.keys()) or None)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_scenario_has_a_function(cli, tmp_path):
    text = sweepcore.scenario_text("human")
    assert text == cli("scenario", "human").stdout
    (tmp_path / "human.toml").write_text(text, encoding="utf-8")
    checked = sweepcore.scenario_text(tmp_path / "human.toml")
    assert checked == sweepcore.Scenario.load("human").to_toml()
