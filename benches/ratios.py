"""Turns pytest-benchmark's timings into tables of ratios.

Tests named `test_peer_*` are the peers of the others in their `benchmark.group`. Tests that differ
only in the parameter `threads` share a row. In `benchmark.extra_info`, `variant` and `peer` name a
row and a peer, and `target` is the least ratio wanted: of a peer, or of all peers of a row.
"""

import re
from collections import defaultdict

TWO_THREADS = 1.8
_HEADER = ["| job | one core | the peer takes | two threads |", "|---|--:|---|--:|"]


def table(timings):
    peers, rows = defaultdict(list), defaultdict(dict)
    for each in timings:
        if each.name.startswith("test_peer"):
            peers[each.group].append(each)
        else:
            others = dict(each.params or {})
            threads = others.pop("threads", 1)
            rows[each.group, each.name.partition("[")[0], *map(str, others.values())][threads] = (
                each
            )
    groups = [group for group, *_ in rows]
    lines = []
    for key in sorted(rows, key=lambda key: groups.index(key[0])):
        (group, test, *parameters), runs = key, rows[key]
        if (ours := runs.get(1)) is None:
            continue
        plain = ", ".join(parameters) or _words(test.removeprefix("test_"))
        variant = ours.extra_info.get("variant", plain if groups.count(group) > 1 else "")
        cells = [
            ", ".join(filter(None, [group, variant])) or plain,
            _duration(ours.stats.median),
            "; ".join(_against(ours, peer) for peer in peers[group]),
            _speed_up(ours, runs[2]) if 2 in runs else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join([*_HEADER, *lines])


def with_tables(page, tables):
    """Each table replaces the one below the comment that names its file, or ends the page."""
    for name, new in tables.items():
        marker = f"<!-- {name} -->\n\n"
        page = page if marker in page else f"{page}\n{marker}"
        start, end = re.search(rf"{marker}((?:\|.*\n)*)", page).span(1)
        page = f"{page[:start]}{new}\n{page[end:]}"
    return page


def _against(ours, peer):
    usual = _words(peer.name.partition("[")[0].removeprefix("test_peer_"))
    ratio = peer.stats.median / ours.stats.median
    target = ours.extra_info.get("target", peer.extra_info.get("target"))
    verdict = (
        "" if target is None else f" ({'meets' if ratio >= target else '**misses**'} {target:g}×)"
    )
    return f"{peer.extra_info.get('peer', usual)} {_figure(ratio)}×{verdict}"


def _speed_up(one, two):
    ratio = one.stats.median / two.stats.median
    return f"{ratio:.2f}×" + ("" if ratio >= TWO_THREADS else f" (**misses** {TWO_THREADS}×)")


def _duration(seconds):
    return f"{_figure(seconds)} s" if seconds >= 1 else f"{_figure(1000 * seconds)} ms"


def _figure(value):
    return f"{value:,.{0 if value >= 10 else 1 if value >= 1 else 2}f}"


def _words(name):
    return name.replace("_", " ")
