"""How many threads a job uses."""

import os

from sweepcore.arguments import check_number

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """`threads`, or by default every core that this process may run on."""
    if threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    check_number("threads", threads, whole=True, least=1, most=MAX_THREADS)
    return int(threads)
