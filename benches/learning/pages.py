"""Puts tables into a page of the manual, between the comments that name them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


def table(header: str, rows: Iterable[Sequence[Any]]) -> str:
    """`header` has the column names with `|` between."""
    names = header.split("|")
    lines = [names, ["---"] * len(names), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def accuracy_of(metrics: Mapping[str, Any]) -> str:
    """With its standard error."""
    share = metrics["mode"]["accuracy"]
    count = sum(sum(row.values()) for row in metrics["mode"]["confusion"].values())
    return f"{share:.1%} ± {100 * (share * (1 - share) / count) ** 0.5:.1f}"


def by_mode(metrics: Mapping[str, Any], name: str, style: str) -> str:
    own = ", ".join(format(each[name], style) for each in metrics["s"]["by_mode"].values())
    return f"{metrics['s'][name]:{style}} ({own})"


def fill(page: Path, tables: Mapping[str, str]) -> None:
    text = page.read_text(encoding="utf-8")
    for name, content in tables.items():
        start, end = f"<!-- {name} -->\n", "<!-- end -->"
        text, count = re.subn(f"{start}.*?{end}", f"{start}{content}\n{end}", text, flags=re.DOTALL)
        if count != 1:
            raise ValueError(f"{page} has {count} places for the table {name!r}")
    page.write_text(text, encoding="utf-8")
