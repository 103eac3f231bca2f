"""Compare the native engine with SLiM: `python -m benches.validation`."""

import logging
import re
import sys
from pathlib import Path

import click
import numpy as np
from scipy.stats import ttest_ind

from benches.validation import measures, verdicts
from benches.validation.cases import Case, all_cases
from benches.validation.figure import draw_ranks
from benches.validation.verdicts import Values
from sweepcore._core import Cancel
from sweepcore.cli import options
from sweepcore.datasets import Dataset, simulate_dataset
from sweepcore.execution import open_workers
from sweepcore.progress import log
from sweepcore.simulation import simulate
from sweepcore.slim_engine import SlimEngine

ROOT = Path(__file__).parents[2]
REFERENCES = 19
LEVEL = 0.01
SEEN = slice(len(measures.OF_HAPLOTYPES))


@click.command()
@click.option("--work", type=Path, default=ROOT / "benches/work/validation", help="The cache.")
@click.option("--figure", type=Path, default=ROOT / "docs/figures/validation.png")
@options.threads
@options.scheduler
def main(work: Path, figure: Path, threads: int | None, executor: str | None) -> None:
    """Print the results as Markdown. Fails if the engines differ, or a planted fault is missed.

    SLiM's replicates are cached, so an interrupted run resumes.
    """
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    cases = all_cases(work)
    datasets = {
        case.name: simulate_dataset(
            case.scenario,
            case.count,
            work / re.sub(r"[^\w.]+", "-", case.name),
            seed=seed,
            engine=SlimEngine(smc_distance=case.smc_distance),
            keep_haplotypes=True,
            threads=threads,
            executor=executor,
        )
        for seed, case in enumerate(cases, 1)
    }
    values = _measure(list(datasets.values()), measures.no_fault, threads)
    sweeps = [each for each in datasets.values() if "hard" in each.scenario.modes]
    additive = [datasets[case.name] for case in cases if "h = 0.5" in case.groups]
    controls = {
        "s × 1.2": _measure(sweeps, measures.wrong_s, threads),
        "h + 0.2": _measure(additive, measures.wrong_h, threads),
    }
    groups = _groups(cases, datasets)
    passed = [
        _report_ranks(values, groups),
        _report_rejections(list(datasets.values())),
        _report_controls(values, controls),
    ]
    rows = {mode: values[groups[mode]] for mode in ("hard", "rnm", "sgv")}
    draw_ranks(rows | {f"planted: {name}": sets for name, sets in controls.items()}, figure)
    print("\nPassed." if all(passed) else "\nFAILED.")
    sys.exit(not all(passed))


def _measure(datasets: list[Dataset], fault: measures.Fault, threads: int | None) -> Values:
    def measure(dataset: Dataset, cancel: Cancel) -> Values:
        log.info(f"Simulating native replicates for {dataset.path.name} ({fault.__name__}).")
        return measures.measure_sets(dataset, references=REFERENCES, fault=fault, cancel=cancel)

    with open_workers(threads=threads) as workers:
        return np.concatenate(list(workers.map(measure, datasets)))


def _groups(cases: list[Case], datasets: dict[str, Dataset]) -> dict[str, np.ndarray]:
    """Which sets each test takes. Every case is also tested mode by mode."""
    labels = [
        ("all", mode, *case.groups, case.name, f"{case.name}: {mode}")
        for case in cases
        for mode in datasets[case.name].parameters["mode"]
    ]
    names = dict.fromkeys(name for each in labels for name in each)
    return {name: np.array([name in each for each in labels]) for name in names}


def _report_ranks(values: Values, groups: dict[str, np.ndarray]) -> bool:
    results, overall = verdicts.rank_tests(values, groups)
    print("| group | SLiM replicates | largest z | its statistic | p |\n|---|--:|--:|---|--:|")
    for name, each in results.items():
        statistic = measures.NAMES[each.statistic]
        print(f"| {name} | {each.sets:,} | {each.largest_z:.1f} | {statistic} | {each.p:.3f} |")
    print(f"\nOver all {len(groups)} groups and {values.shape[2]} statistics, p = {overall:.3f}.")
    return overall > LEVEL


def _report_rejections(datasets: list[Dataset]) -> bool:
    """Ranks compare kept sweeps only, so the number discarded on the way is tested apart."""
    print("\n| discarded draws | SLiM | native | p |\n|---|--:|--:|--:|")
    passed = True
    for mode in ("rnm", "sgv"):
        slim, native = [], []
        for dataset in datasets:
            if mode in dataset.scenario.modes:
                slim += dataset.parameters.filter(mode=mode)["rejected_draws"].to_list()
                native += [
                    simulate(dataset.scenario, seed=0, index=i, mode=mode).parameters[
                        "rejected_draws"
                    ]
                    for i in range(len(dataset))
                ]
        shares = " | ".join(f"{sum(each) / (sum(each) + len(each)):.1%}" for each in (slim, native))
        p = ttest_ind(slim, native, equal_var=False).pvalue
        print(f"| {mode} | {shares} | {p:.3f} |")
        passed &= p > LEVEL / 2
    return passed


def _report_controls(values: Values, controls: dict[str, Values]) -> bool:
    """From the haplotypes alone, since a sweep's duration would give the faults away."""
    print("\n| native engine | SLiM replicates | largest z | p | classifier's AUC |")
    print("|---|--:|--:|--:|--:|")
    passed = True
    for name, sets in ({"as it is": values} | controls).items():
        results, p = verdicts.rank_tests(sets[..., SEEN], {name: np.ones(len(sets), bool)})
        auc, error = verdicts.classifier_test(sets[..., SEEN])
        z = results[name].largest_z
        print(f"| {name} | {len(sets):,} | {z:.1f} | {p:.4f} | {auc:.3f} ± {error:.3f} |")
        passed &= p <= LEVEL if name in controls else auc < 0.5 + 2.5 * error
    return passed


if __name__ == "__main__":
    main()
