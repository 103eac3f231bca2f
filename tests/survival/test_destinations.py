"""Outputs that are inputs, links, pipes, other people's files, or in use."""

import io
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

import polars as pl
import pytest

import sweepcore
from sweepcore.errors import StorageError
from sweepcore.files import locked, own_folder, publishing, replacing
from tests.survival.commands import COMMANDS, FILE_COMMANDS, FOLDER_COMMANDS, results

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes or modes")
STATS = FILE_COMMANDS["stats"]
SIDE_FILES = {
    "in.vcf": "stats in.vcf --size 1kb -o {}.tsv",
    "in.vcf.csi": "stats in.vcf --size 1kb -o {}.parquet",
    "mask.bed": "features in.vcf --size 10kb --step 5kb --mask mask.bed -o {}.npz",
    "windows.bed": "theta in.vcf --method pi --windows windows.bed --plot {}.png",
    "samples.txt": "theta in.vcf --method pi --size 1kb --samples samples.txt -o {}.tsv",
    "model": "predict in.vcf --model model --center 1:10000 -o {}.tsv",
    "small.toml": "simulate small.toml -n 1 --overwrite -o {}.ms",
    "plink.map": "simulate mapped.toml -n 1 --overwrite -o {}.vcf",
    "kept-2/dataset.json": "simulate --from kept-2 --overwrite -o {}.ms",
}


@pytest.fixture
def own_inputs(inputs, out):
    shutil.copytree(inputs, out, dirs_exist_ok=True, ignore=shutil.ignore_patterns("training"))
    for name in ("mask.bed", "windows.bed"):
        Path(name).write_text("1\t0\t20000\n")
    Path("samples.txt").write_text("".join(f"sample{n}\n" for n in range(1, 9)))
    Path("in.vcf.csi").write_text("an index")
    Path("plink.map").write_text("1 a 0 1\n1 b 10 100001\n")
    scenario = sweepcore.Scenario.load("small.toml")
    mapped = scenario.replace({"population.recombination_map": "plink.map"})
    Path("mapped.toml").write_text(mapped.to_toml())


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("name", SIDE_FILES)
def test_no_input_is_overwritten_under_another_name(run, out, own_inputs, name, link):
    line = SIDE_FILES[name].format("alias")
    link(name, line.split()[-1])
    before = results(out)
    assert "is also an input" in run(line, exit_code=1).stderr
    assert results(out) == before


def test_no_input_is_overwritten_by_a_provenance_file(run, own_inputs):
    Path("mask.bed").rename(mask := "out.tsv.provenance.json")
    assert "also an input" in run(f"{STATS.to('out.tsv')} --mask {mask}", exit_code=1).stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_a_place_that_cannot_be_written_fails_before_the_work(run, name, monkeypatch):
    def started(*_, **__):
        raise AssertionError("the work has started")

    monkeypatch.setattr(sweepcore.Source, "batches", started)
    monkeypatch.setattr(sweepcore.Dataset, "batches", started)
    monkeypatch.setattr(sweepcore.execution.Workers, "map", started)
    Path("file").touch()
    assert "cannot write" in run(COMMANDS[name].to(f"file/{COMMANDS[name].output}"), 1).stderr


@pytest.mark.parametrize("line", [STATS.to("~/out.tsv"), "simulate @/small.toml -n 1 -o ~/set"])
def test_no_folder_is_called_tilde(run, out, line):
    assert "only a shell" in run(line, exit_code=1).stderr
    assert not list(out.iterdir())


def test_missing_folders_are_made(run):
    run(STATS.to("a/b/out.tsv"))
    assert sorted(path.name for path in Path("a/b").iterdir()) == [
        "out.tsv",
        "out.tsv.provenance.json",
    ]


@posix
def test_a_link_is_written_through_and_a_private_file_stays_private(run):
    Path("store").mkdir()
    (real := Path("store/real.tsv")).touch(mode=0o600)
    Path("out.tsv").symlink_to(real)
    run(STATS.to("out.tsv"))
    assert Path("out.tsv").is_symlink()
    assert real.read_text().startswith("chrom")
    assert real.stat().st_mode & 0o777 == 0o600
    assert "1kb" in json.loads(Path("store/real.tsv.provenance.json").read_text())["command"]


@posix
def test_shards_follow_the_umask(run):
    run("simulate @/small.toml -n 1 -o set")
    assert len({path.stat().st_mode for path in Path("set").iterdir()}) == 1


@posix
@pytest.mark.parametrize("name", ["stats", "parquet", "features", "ms", "train"])
def test_a_named_pipe_gets_the_bytes_and_stays_a_pipe(run, name):
    command = FILE_COMMANDS[name]
    run(line := command.to(path := Path(command.output)))
    expected = path.read_bytes()
    path.unlink()
    os.mkfifo(path)
    with ThreadPoolExecutor(1) as reader:
        # Held open, so that the reader ends even if the command never opens the pipe.
        with path.open("r+b", buffering=0):
            received = reader.submit(path.read_bytes)
            while not received.running():
                pass
            run(line)
        assert received.result() == expected
    assert path.is_fifo()


@posix
def test_a_descriptor_is_appended_to(run):
    with Path("log").open("a") as log:
        print("earlier", file=log, flush=True)
        run(STATS.to(f"/dev/fd/{log.fileno()}"))
    assert Path("log").read_text().startswith("earlier\nchrom\t")
    assert list(Path().iterdir()) == [Path("log")]


def test_a_table_without_provenance_removes_that_of_its_predecessor(run, out):
    run(STATS.to("out.tsv"))
    sweepcore.write_table(pl.DataFrame({"a": [1]}), "out.tsv")
    assert results(out) == {"out.tsv": b"a\n1\n"}


def test_names_stay_text_in_a_spreadsheet_and_numbers_stay_as_they_are():
    names = ["=1+1", "@SUM(A1)", "-2+3", " +cmd", "\t=1", "-1", "+", "2L", "a=b"]
    table = pl.DataFrame({"chrom": names, "kind": pl.Series(names, dtype=pl.Categorical)})
    with redirect_stdout(io.StringIO()) as text:
        sweepcore.write_table(table)
    found = pl.read_csv(text.getvalue().encode(), separator="\t")
    expected = [f"'{name}" for name in names[:5]] + names[5:]
    assert found.to_dict(as_series=False) == {"chrom": expected, "kind": expected}


def test_a_second_run_into_one_file_is_turned_away(run):
    with replacing("out.tsv") as scratch:
        scratch.write_text("first")
        assert "another run" in run(STATS.to("out.tsv"), exit_code=1).stderr
    assert Path("out.tsv").read_text() == "first"


@pytest.mark.parametrize("name", FOLDER_COMMANDS)
def test_a_second_run_into_one_folder_is_turned_away(run, out, name):
    with locked(Path("out")):
        assert "another run" in run(FOLDER_COMMANDS[name].to("out"), exit_code=1).stderr
    assert not results(out)


def test_a_job_replaces_only_what_it_wrote(out):
    def job(*names, write=()):
        with own_folder(out, job="job", names=names), publishing(out, names) as draft:
            for name in write:
                (draft / name).write_text("ours")

    job("table", "model", "plot-*", write=["table", "plot-1"])
    (out / "notes").write_text("theirs")
    job("table", "plot-*", write=["table", "plot-2"])
    (out / "model").write_text("theirs")
    with pytest.raises(StorageError, match="model is not from `sweepcore job`"):
        job("table", "model", write=["model"])
    assert results(out) == dict.fromkeys(["table", "plot-2"], b"ours") | dict.fromkeys(
        ["notes", "model"], b"theirs"
    )
    with (
        pytest.raises(StorageError, match="also an input"),
        own_folder(out, job="job", names=["table"], inputs=[out / "table"]),
    ):
        pass
