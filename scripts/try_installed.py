"""Try a plain install of sweepcore, with its interpreter and in an empty folder, on any system."""

import subprocess
import sysconfig
from importlib import metadata, resources, util
from pathlib import Path

import sweepcore

PROGRAM = Path(sysconfig.get_path("scripts"), "sweepcore")
GENOME = "sweepcore-demo/genome.vcf.gz"


def run(arguments: str, *, status: int = 0) -> str:
    result = subprocess.run([PROGRAM, *arguments.split()], capture_output=True, errors="replace")
    assert result.returncode == status, f"sweepcore {arguments}\n{result.stderr}"
    return result.stderr if status else result.stdout


def check_package() -> None:
    package = resources.files(sweepcore)
    assert Path(str(package)).is_relative_to(sysconfig.get_path("platlib"))
    assert "-abi3-" in str(metadata.distribution("sweepcore").read_text("WHEEL"))
    assert not any(map(util.find_spec, ("torch", "distributed", "msprime", "tskit", "zarr")))
    for name in ("py.typed", "__init__.pyi", "slim_engine/scripts/sweep.slim"):
        assert package.joinpath(name).is_file(), name
    for name in sweepcore.__all__:
        getattr(sweepcore, name)
    assert sweepcore.__version__ in run("--version")
    for preset in ("paper", "paper-partial", "human", "drosophila", "anopheles"):
        assert "[population]" in run(f"scenario {preset}")


def check_demo() -> None:
    run("demo")
    assert "<img" in Path("sweepcore-demo/report.html").read_text(encoding="utf-8")
    assert len(Path("sweepcore-demo/sweeps.bed").read_bytes().splitlines()) >= 2
    for method in ("adaptive", "adaptive --folded", "linear", "haplotype"):
        options = f"--region 1 --size 1mb --sample-size 40 --method {method}"
        assert method.split()[0] in run(f"theta {GENOME} {options}")


def check_missing_extras() -> None:
    Path("empty.trees").write_bytes(b"\x89KAS\r\n\x1a\n")
    Path("empty.vcz").mkdir()
    Path("empty.vcz/.zgroup").write_text("{}")
    history = (
        'stdpopsim = { species = "HomSap", model = "OutOfAfrica_3G09", population = "CEU" }, '
        "mutation_rate = 1e-8, recombination_rate = 1e-8"
    )
    Path("history.toml").write_text(
        f"population = {{ {history} }}\n"
        'sample.haplotypes = 10\nlocus.length = 1000\nsweep.modes = ["neutral"]\n'
    )
    for extra, arguments in [
        ("torch", "train-theta 10"),
        ("torch", f"scan {GENOME} --scenario human --learner network -o out"),
        ("slim", "simulate human -n 1 -o slim --engine slim"),
        ("dask", "simulate human -n 1 -o dask --scheduler tcp://127.0.0.1:8786"),
        ("trees", "stats empty.trees --size 1kb"),
        ("zarr", "stats empty.vcz --size 1kb"),
        ("stdpopsim", "scenario history.toml"),
    ]:
        message = run(arguments, status=1)
        assert f".[{extra}]" in message, message


if __name__ == "__main__":
    check_package()
    check_demo()
    check_missing_extras()
