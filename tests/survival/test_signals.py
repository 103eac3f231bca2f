"""Real processes, which get signals and lose their readers."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import sweepcore
from sweepcore.drafts import temporary_folder
from tests.survival.commands import SMALL, leftovers, results

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
STATUS = {"SIGKILL": -9, "SIGTERM": 143, "SIGINT": 130}


@pytest.fixture
def start(words, out):
    @contextmanager
    def start(line, **options):
        command = [sys.executable, "-m", "sweepcore", *words(line), "--threads", "1", "-q"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def files(name):
    """Those in the working folder's subfolders, which may vanish meanwhile."""
    return {folder for folder, _, names in os.walk(".") if name in names and folder != "."}


def stop(process, name):
    time.sleep(random.Random(name).uniform(0, 0.1))
    process.send_signal(getattr(signal, name))
    assert process.stderr.read().strip() == ("" if name == "SIGKILL" else "Interrupted.")
    assert process.wait() == STATUS[name]


def test_stopped_exports_spare_the_earlier_one_and_do_not_pile_up(run, start, out):
    run("simulate @/small.toml -n 2 -o out.ms")
    before = results(out)
    for name in ("SIGKILL", "SIGKILL", "SIGTERM", "SIGINT"):
        left = files("out.ms")
        with start("simulate @/small.toml -n 100000000 -o out.ms --overwrite") as process:
            wait_for(lambda left=left: files("out.ms") - left, process)
            stop(process, name)
        assert results(out) == before
        assert len(files("out.ms")) == len(leftovers(out)) == (name == "SIGKILL")


@pytest.mark.parametrize("name", STATUS)
def test_a_stopped_dataset_resumes_to_the_same_bytes(run, start, out, name):
    line = "simulate @/small.toml --dimension 3 -o {} -n {}"
    with start(line.format("set", 10**8)) as process:
        wait_for(Path("set/provenance.json").exists, process)
        time.sleep(0.1)
        stop(process, name)
    with pytest.raises(sweepcore.StorageError, match="incomplete") as caught:
        sweepcore.Dataset.open("set")
    held = int(str(caught.value).partition("it holds ")[2].split()[0].replace(",", ""))
    for folder in ("set", "whole"):
        run(line.format(folder, held + 3))
        Path(folder, "provenance.json").unlink()
    assert results(out / "set") == results(out / "whole")
    assert not leftovers(out)


@pytest.mark.skipif(not shutil.which("slim"), reason="needs SLiM")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_slim_leaves_no_temporary_files(start, out, monkeypatch, name):
    Path("long.slim").write_text('initialize() { writeFile("on", ""); while (clock() < 300) ; }')
    Path("small.toml").write_text(SMALL.to_toml())
    (temporary := out / "tmp").mkdir()
    line = "simulate small.toml -n 1 -o set --script long.slim"
    with start(line, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        wait_for(lambda: files("on"), process)
        (slim,) = psutil.Process(process.pid).children()
        monkeypatch.setattr("tempfile.tempdir", str(temporary))
        with temporary_folder():
            assert len(leftovers(temporary)) == 2
        stop(process, name)
    assert slim.is_running() == (name == "SIGKILL")
    if name == "SIGKILL":
        slim.kill()
        with temporary_folder():
            pass
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("output", ["", "-o /dev/stdout"])
def test_a_closed_pipe_ends_quietly(start, output):
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    line = f"stats @/in.vcf --size 10 --step 5 {output}"
    with start(line, stdout=subprocess.PIPE, env=unbuffered) as process:
        assert process.stdout.readline().startswith("chrom\t")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)
