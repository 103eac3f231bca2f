"""What a kill or a full disk leaves, at each step of each command."""

import json
import os
import shutil
from contextlib import contextmanager

import pytest

import sweepcore
from tests.survival.commands import COMMANDS, FILE_COMMANDS, leftovers, results


@contextmanager
def watching(look):
    """Call `look` before each step that could change a result, as a kill could come there."""

    def watched(step):
        def call(*arguments, **options):
            look()
            return step(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink", "fsync"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


@pytest.mark.parametrize("name", COMMANDS)
def test_results_are_whole_and_from_one_run(run, out, name):
    command = COMMANDS[name]
    again = command.to(command.output, command.second)
    run(command.to(command.output))
    old = results(out)
    texts = [each.replace(b"\0", b"").decode("latin-1") for each in old.values()]
    if name == "train":
        texts = [json.dumps(sweepcore.Model.load(command.output).record)]
    assert any(sweepcore.__version__ in text and f"-o {command.output}" in text for text in texts)

    with room_for(max(map(len, old.values())) // 3):
        assert "cannot write out" in run(again, exit_code=1).stderr
    assert results(out) == old
    assert not leftovers(out)

    moments = []
    with watching(lambda: moments.append(results(out))):
        run(again)
    new = results(out)
    assert new != old
    assert old in moments
    for seen in moments:
        assert seen.items() <= old.items() or seen.items() <= new.items()
        assert command.output in seen or name not in FILE_COMMANDS
    assert not leftovers(out)


def test_a_dataset_outlives_its_extension_which_then_resumes(run, out, tmp_path, monkeypatch):
    monkeypatch.setattr(sweepcore.datasets.shards, "MAX_ROWS", 4)
    line, copies = "simulate @/small.toml --keep-haplotypes -o {} -n {}", []
    run(line.format("set", 3))

    def copy():
        copies.append(shutil.copytree(out / "set", tmp_path / str(len(copies))))

    with watching(copy):
        run(line.format("set", 6))
    whole = results(out / "set")
    del whole["provenance.json"]
    assert any(map(leftovers, copies))
    for folder in copies:
        assert len(sweepcore.Dataset.open(folder)) in (3, 6)
        run(line.format(folder.as_posix(), 6))
        assert results(folder).items() > whole.items()
        assert not leftovers(folder)


def test_a_dataset_resumes_after_a_full_disk(run, out, caplog):
    run("simulate @/small.toml -o set -n 2")
    with room_for(200_000):
        assert "same command resumes" in run("simulate @/small.toml -o set -n 9", 1).stderr
    assert len(sweepcore.Dataset.open("set")) == 2
    assert "holds 2 of 9 replicates. Using the 2" in caplog.text
    run("simulate @/small.toml -o set -n 9")
    assert len(sweepcore.Dataset.open("set")) == 9
