"""How the program ends."""

import os
import subprocess
import sys

import pytest


def ended_by(statement, **environment):
    """Runs `sweepcore demo` in a process of its own, with this in place of the job."""
    script = f"""
import os, signal, time, sweepcore, sweepcore.cli
def demo(**settings):
    try:
        {statement}
    finally:
        print("tidied")
sweepcore.demo = demo
sweepcore.cli.main()
"""
    return subprocess.run(
        [sys.executable, "-c", script, "demo"],
        capture_output=True,
        text=True,
        env=os.environ | {"SWEEPCORE_TRACEBACK": ""} | environment,
    )


@pytest.mark.parametrize(
    ("statement", "status", "message"),
    [
        ("raise sweepcore.InputError('a.vcf, line 3: no')", 1, "Error: a.vcf, line 3: no"),
        ("open('/no/such/file')", 1, "Error: /no/such/file: No such file"),
        ("bytes(2**60)", 1, "not enough memory"),
        ("{}['key']", 70, "KeyError: 'key'\nThis is a bug"),
        ("raise BaseException('panic')", 70, "This is a bug"),
        ("signal.raise_signal(signal.SIGINT); time.sleep(60)", 130, "Interrupted"),
        ("signal.raise_signal(signal.SIGTERM); time.sleep(60)", 143, "Interrupted"),
    ],
)
def test_a_fault_gives_a_message_and_a_status(statement, status, message):
    result = ended_by(statement)
    assert (result.returncode, result.stdout) == (status, "tidied\n")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_the_traceback_of_a_bug_can_be_asked_for():
    assert "Traceback" in ended_by("{}['key']", SWEEPCORE_TRACEBACK="1").stderr


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "sweepcore", "scenario", "human"]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sacn", "did you mean 'scan'?"),
        ("stats", "Missing argument"),
        ("stats a.vcf --size big", "not a size"),
        ("demo --threads 0", "--threads"),
    ],
)
def test_wrong_usage_has_status_two(cli, arguments, message):
    assert message in cli(*arguments.split(), exit_code=2).stderr


def test_quiet_goes_before_or_after_the_command(cli, tmp_path):
    arguments = ["simulate", "human", "-n", 1, "-o", tmp_path / "a.ms", "--overwrite"]
    assert "holds 1" in cli(*arguments).stderr
    assert cli("-q", *arguments).stderr == cli(*arguments, "-q").stderr == ""
