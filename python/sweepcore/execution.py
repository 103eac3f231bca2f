"""Running tasks on local threads or on a cluster, through one code path.

Workers return their results and the caller writes them, so no file system need be shared.
"""

import logging
import pkgutil
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from sweepcore._core import Cancel, __version__
from sweepcore.errors import InputError, SweepcoreError, import_extra
from sweepcore.progress import log
from sweepcore.threads import thread_count

if TYPE_CHECKING:
    from distributed import Client

ExecutorLike: TypeAlias = "Executor | Client | str"
Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
POLL_SECONDS = 0.5


class ClusterError(SweepcoreError):
    """A cluster cannot be reached, or has lost the work."""


class Workers:
    """Where tasks run. Made by `open_workers`."""

    def __init__(self, executor: Executor, count: int, cleanup: ExitStack) -> None:
        self._executor = executor
        self._count = count
        self._cleanup = cleanup

    @property
    def count(self) -> int:
        """How many tasks run at once."""
        return self._count

    def map(
        self,
        function: Callable[[Task, Cancel], Result],
        tasks: Iterable[Task],
        *,
        backlog: int = 2,
    ) -> Iterator[Result]:
        """Yield `function(task, cancel)` for each task, in order.

        `tasks` is read lazily: at most `backlog` tasks per worker are in flight. On local threads
        `cancel` is requested once the results are no longer wanted, as on Ctrl-C or an error.
        For any other executor the function, tasks and results must be picklable.
        """
        results = self._results(function, iter(tasks), backlog)
        return self._cleanup.enter_context(closing(results))

    def _results(
        self, function: Callable[[Task, Cancel], Result], tasks: Iterator[Task], backlog: int
    ) -> Generator[Result, None, None]:
        cancel = Cancel()
        pending: deque[Future[Result]] = deque()
        submit = self._submitter(function, cancel)
        try:
            while True:
                room = max(0, backlog * self.count - len(pending))
                pending.extend(map(submit, islice(tasks, room)))
                if not pending:
                    return
                # Waking up lets a growing cluster be fed, and Ctrl-C be seen on Windows.
                wait([pending[0]], timeout=POLL_SECONDS)
                if pending[0].done():
                    yield self._result(pending.popleft())
        finally:
            cancel.request()
            for future in pending:
                future.cancel()

    def _submitter(
        self, function: Callable[[Task, Cancel], Result], cancel: Cancel
    ) -> Callable[[Task], Future[Result]]:
        if isinstance(self._executor, ThreadPoolExecutor):
            return lambda task: self._executor.submit(function, task, cancel)
        return lambda task: self._executor.submit(_run_remotely, __version__, task, function)

    def _result(self, future: Future[Result]) -> Result:
        return future.result()


class _DaskWorkers(Workers):
    """A Dask cluster, which may grow, shrink or vanish while it works."""

    def __init__(self, client: "Client", cleanup: ExitStack) -> None:
        super().__init__(client.get_executor(pure=False), 0, cleanup)  # type: ignore[no-untyped-call]
        self._client = client
        self._recount_at = time.monotonic()
        self._idle = False
        logging.getLogger("tornado.application").addFilter(_is_news)
        cleanup.callback(logging.getLogger("tornado.application").removeFilter, _is_news)
        self._check_installs()

    @property
    def count(self) -> int:
        if time.monotonic() >= self._recount_at:
            with self._naming_losses():
                threads = sum(self._client.nthreads().values())  # type: ignore[no-untyped-call]
            if not threads and not self._idle:
                log.warning("The cluster has no workers; waiting for one.")
            self._count, self._idle = max(1, threads), not threads
            self._recount_at = time.monotonic() + 2
        return self._count

    def _check_installs(self) -> None:
        """A worker that cannot import a task dies of it, and the run would wait for another."""
        question = pkgutil.resolve_name, "sweepcore._core:__version__"
        with self._naming_losses():
            found = self._client.run(*question, on_error="return")
            try:
                found["the scheduler"] = self._client.run_on_scheduler(*question)  # type: ignore[no-untyped-call]
            except ImportError as error:
                found["the scheduler"] = error
        for name, answer in found.items():
            if isinstance(answer, str | ImportError) and answer != __version__:
                has = f"sweepcore {answer}" if isinstance(answer, str) else "no sweepcore"
                raise ClusterError(f"in the cluster, {name} has {has}; install {__version__} there")

    def _submitter(
        self, function: Callable[[Task, Cancel], Result], cancel: Cancel
    ) -> Callable[[Task], Future[Result]]:
        # The function may hold a model or a map, so it travels once. As a task's result, unlike
        # scattered data, it outlives the workers. `partial` keeps Dask from rebuilding arguments.
        with self._naming_losses():
            shared = self._client.submit(partial(copy, function), pure=False)

        def submit(task: Task) -> Future[Result]:
            with self._naming_losses():
                return self._executor.submit(partial(_run_remotely, __version__, task), shared)

        return submit

    def _result(self, future: Future[Result]) -> Result:
        from distributed import KilledWorker

        if future.cancelled():
            raise ClusterError("the Dask scheduler was lost, or cancelled the work")
        if isinstance(future.exception(), KilledWorker):
            raise ClusterError(
                "one task killed several Dask workers in turn; they may need more memory, or "
                "lack sweepcore"
            )
        return future.result()

    @contextmanager
    def _naming_losses(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a closed client raises errors of many unrelated classes
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            raise ClusterError("the Dask scheduler was lost") from error


@contextmanager
def open_workers(
    *, threads: int | None = None, executor: "ExecutorLike | None" = None
) -> Iterator[Workers]:
    """Local threads, or else an `Executor`, a Dask `Client` or a Dask scheduler's address.

    With an `Executor`, `threads` says how many tasks it runs at once. Leaving the block
    abandons unfinished tasks; an executor or client that was passed in stays open.

    >>> with open_workers(threads=2) as workers:
    ...     list(workers.map(lambda number, cancel: number**2, range(4)))
    [0, 1, 4, 9]
    """
    with ExitStack() as cleanup:
        if executor is None:
            executor = cleanup.enter_context(ThreadPoolExecutor(thread_count(threads)))
        elif isinstance(executor, str):
            executor = cleanup.enter_context(closing(_connect(executor)))
        if isinstance(executor, Executor):
            count = thread_count(threads) if threads is not None else _size(executor)
            yield Workers(executor, count, cleanup)
        elif hasattr(executor, "get_executor"):
            yield _DaskWorkers(executor, cleanup)
        else:
            raise InputError(
                "executor must be a concurrent.futures.Executor, a Dask Client or a scheduler's "
                f"address, not {type(executor).__name__}"
            )


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs a traceback for each result that a lost connection cuts off; one error will do."""
    return not (record.exc_info and isinstance(record.exc_info[1], OSError))


def _size(executor: Executor) -> int:
    return getattr(executor, "_max_workers", None) or thread_count(None)


def _connect(address: str) -> "Client":
    distributed = import_extra("distributed", "dask")
    try:
        # A client that fails on a malformed address takes 20 seconds to close.
        distributed.comm.get_address_host(address)
        client: Client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"cannot reach a Dask scheduler at {address!r}: {error}") from error
    return client


def _run_remotely(version: str, task: Task, function: Callable[[Task, Cancel], Result]) -> Result:
    if version != __version__:
        raise ClusterError(f"a worker has sweepcore {__version__}; install {version} there")
    return function(task, Cancel())
