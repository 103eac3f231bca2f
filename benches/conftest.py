"""After the timings, prints each job's ratios to its peers, and whether they meet the targets."""

from collections import defaultdict
from pathlib import Path

from benches import ratios

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"


def pytest_addoption(parser):
    parser.addoption("--write-page", action="store_true", help="put the tables in docs/speed.md")


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    by_file = defaultdict(list)
    for each in config._benchmarksession.benchmarks:
        if each.stats.data:
            by_file[Path(each.fullname.partition("::")[0]).stem].append(each)
    tables = {name: ratios.table(timings) for name, timings in by_file.items()}
    for name, table in tables.items():
        terminalreporter.section(f"{name}: median times and their ratios")
        terminalreporter.line(table)
    if config.getoption("--write-page"):
        if exitstatus or config.option.keyword:
            terminalreporter.line(f"{PAGE.name} is unchanged: it takes only whole runs that pass.")
        else:
            PAGE.write_text(ratios.with_tables(PAGE.read_text("utf-8"), tables), "utf-8")
