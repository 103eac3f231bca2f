"""Runs the `sh` and `python` blocks of each page in order, in one folder and one namespace."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

import sweepcore

ROOT = Path(__file__).parents[2]
# Installs, and the project's own scripts, tests and benchmarks.
SET_UP = re.compile(
    r"(?m)^(\w+=\S+ )*(pip |uv |micromamba |export PATH|\. \.venv|scripts/|\.ci/|cargo |pytest"
    r"|python -m benches|fuzz/).*\n"
)
# Pages show the sizes that a user would want.
SMALLER = {
    r"(sweepcore scan .*--scenario \S+)(.*?) -n \d+": r"\1\2",
    r"(sweepcore scan .*--scenario \S+)": r"\1 -n 400",
    r"(sweepcore simulate .*-n) \d+(.*--(engine slim|script))": r"\1 2\2",
    r"simulate paper (.*--engine slim)": r"simulate small.toml \1",
    r"(sweepcore simulate (?!.*-o (training|validation)\b).*-n) \d\d+": r"\1 3",
    r"(sweepcore simulate .*-n) \d{3,}": r"\1 45",
    r'(simulate_dataset\("[^"]+",) \d+(, "training")': r"\1 45\2",
    r'(simulate_dataset\("[^"]+",) \d{3,}': r"\1 2",
    r"dataset.head\(\d+\)": "dataset.head(9)",
    r"sweepcore train-theta \d+": "sweepcore train-theta 4 -n 10000 --method linear --threads 1",
    r"(?m)^sweepcore demo$": (
        "python -c 'import sweepcore.scanning.demo as d; d._SIMULATIONS = 400; d.demo()'"
    ),
}


class Block(NamedTuple):
    line: int
    language: str
    text: str
    file: str | None


def blocks_of(page):
    blocks, comment = [], ""
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence" and not comment.startswith("<!-- not run: "):
            named = re.match(r"<!-- file: (\S+) -->", comment)
            text = SET_UP.sub("", token.content) if token.info == "sh" else token.content
            if text.strip() and (named or token.info in ("sh", "python")):
                blocks.append(Block(token.map[0] + 1, token.info, text, named and named[1]))
        comment = token.content if token.type == "html_block" else ""
    return blocks


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if blocks_of(page)]


def smaller(text):
    for pattern, replacement in SMALLER.items():
        text = re.sub(pattern, replacement, text)
    return text


def run_shell(script):
    """Runs a script on a free port in place of Dask's, and ends what it leaves running."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    command = ["bash", "-euxo", "pipefail", "-c", script.replace(":8786", f":{port}")]
    command[-1] = command[-1].replace("dask scheduler", f"dask scheduler --port {port}")
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stderr=errors, start_new_session=True)
        try:
            process.wait(600)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        errors.seek(0)
        assert process.returncode == 0, errors.read()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, stand_ins, tmp_path, monkeypatch):
    shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("SWEEPCORE_NETWORKS", str(tmp_path / "networks"))
    names = {"sweepcore": sweepcore}
    for block in blocks_of(page):
        if block.file:
            Path(block.file).write_text(block.text, encoding="utf-8")
        elif block.language == "sh":
            run_shell(smaller(block.text))
        else:
            exec(compile("\n" * block.line + smaller(block.text), page, "exec"), names)
