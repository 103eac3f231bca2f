"""How the program ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def ended_by(statement, **environment):
    """Runs `sweepcore demo` in a process of its own, with this in place of the job."""
    script = f"""
import logging, os, signal, time, sweepcore, sweepcore.cli
signal.signal(signal.SIGHUP, signal.SIG_DFL)
def interrupted_import():
    try:
        signal.raise_signal(signal.SIGINT); time.sleep(60)
    except KeyboardInterrupt:
        pass
    raise ImportError("initialization failed")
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
        ("signal.raise_signal(signal.SIGHUP); time.sleep(60)", 129, "Interrupted"),
        ("interrupted_import()", 130, "Interrupted"),
    ],
)
def test_a_fault_gives_a_message_and_a_status(statement, status, message):
    result = ended_by(statement)
    assert (result.returncode, result.stdout) == (status, "tidied\n")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_the_traceback_of_a_bug_can_be_asked_for():
    assert "Traceback" in ended_by("{}['key']", SWEEPCORE_TRACEBACK="1").stderr


def written_to(output, arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "sweepcore", *arguments.split()],
        stdout=output,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": ""} | environment,
    )


@pytest.mark.parametrize("arguments", ["scenario human", "--help"])
def test_a_closed_pipe_ends_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    result = written_to(writing, arguments)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["scenario human", "--help"])
def test_a_full_disk_gives_one_line(arguments):
    with Path("/dev/full").open("wb") as full:
        result = written_to(full, arguments)
    assert result.returncode == 1
    assert result.stderr.splitlines() == [b"Error: [Errno 28] No space left on device"]


def test_redirected_text_is_utf8_under_any_code_page():
    assert "θ".encode() in written_to(subprocess.PIPE, "--help", PYTHONIOENCODING="cp1252").stdout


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


def test_warnings_alone_are_marked():
    result = ended_by("log = logging.getLogger('sweepcore'); log.info('a'); log.warning('5% b')")
    assert result.stderr.splitlines() == ["a", "Warning: 5% b"]
