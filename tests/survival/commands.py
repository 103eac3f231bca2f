from typing import NamedTuple

from sweepcore import Scenario

SMALL = Scenario.from_dict(
    {
        "population": {"size": 500, "mutation_rate": 2e-6, "recombination_rate": 2e-6},
        "sample": {"haplotypes": 20},
        "locus": {"length": 20_000},
        "sweep": {"modes": ["neutral", "hard"], "selection_coefficient": {"uniform": [0.2, 1]}},
    }
)


class Command(NamedTuple):
    """A command line with a gap, and two fillings of it that give different results."""

    line: str
    output: str
    first: str
    second: str

    def to(self, output, filling=None):
        return f"{self.line.format(filling or self.first)} -o {output}"


FILE_COMMANDS = {
    "stats": Command("stats @/in.vcf --size {}", "out.tsv", "1kb", "500"),
    "parquet": Command("stats @/in.vcf --size {}", "out.parquet", "1kb", "500"),
    "features": Command("features @/in.vcf --size 10kb --step {}", "out.npz", "10kb", "5kb"),
    "theta": Command("theta @/in.vcf --method pi --size {}", "out.csv", "1kb", "500"),
    "ms": Command("simulate @/small.toml -n 3 --overwrite --seed {}", "out.ms", "1", "2"),
    "vcf": Command("simulate --overwrite --from @/kept-{}", "out.vcf.gz", "2", "3"),
    "train": Command("train @/training --stats pi --seed {}", "out.model", "1", "2"),
    "predict": Command("predict @/in.vcf --model @/model --center {}:10000", "out.tsv", "1", "2"),
}
FOLDER_COMMANDS = {
    "evaluate": Command("evaluate @/model @/kept-{}", "out", "2", "3"),
    "scan": Command("scan @/in.vcf --model @/model --region {}", "out", "1", "2"),
}
COMMANDS = FILE_COMMANDS | FOLDER_COMMANDS


def results(folder):
    """The files that a user would see, by name."""
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in files.items()
        if not any(part.startswith(".") for part in name.parts)
    }


def leftovers(folder):
    return sorted(path.name for path in folder.rglob("*.partial"))
