"""Runs a lazy sequence of tasks and yields their results as they finish.

A running task cannot be cancelled, so few are in flight, and a job stops by not submitting more.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Event, current_thread, main_thread
from typing import Any, NamedTuple

from cmpi_widget.workers.internals import declared_workers
from cmpi_widget.workers.pool import process_count, shared_pool

RETRIES = 3
_POLL_SECONDS = 0.05
_RECOUNT_SECONDS = 1.0
_BEARABLE_SECONDS = 1.0
# One task running and one waiting, so that a worker never idles while its answer travels.
_TASKS_PER_WORKER = 2


class Cancelled(Exception):
    """The job's `cancel` event was set."""


class WorkerLost(RuntimeError):
    """Workers died, and retrying did not help."""


def worker_count(n_jobs: int = -1, executor: Any = None) -> int:
    """How many tasks can run at once. `n_jobs` stands in for an executor that does not tell."""
    if executor is None:
        return process_count(n_jobs)
    if _is_dask_client(executor):
        return max(1, sum(executor.nthreads().values()))
    if not isinstance(executor, Executor):
        raise TypeError(
            "executor must be a concurrent.futures.Executor or a dask.distributed Client; "
            f"got {type(executor).__name__}. For a Dask cluster, pass Client(cluster)."
        )
    return declared_workers(executor) or (n_jobs if n_jobs > 0 else process_count(n_jobs))


def stream(
    function: Callable[..., Any],
    tasks: Iterable[tuple],
    *,
    n_jobs: int = -1,
    executor: Any = None,
    cancel: Event | None = None,
    first_here: bool = False,
) -> Generator[tuple[int, Any]]:
    """Yield (index, function(*task)) for every task, once each, in the order they finish.

    Tasks run on `executor` if one is given, else on the shared pool, or in this thread if there
    is one worker. A task whose worker is killed runs again, so `function` should be pure.
    Setting `cancel` raises `Cancelled`. Closing the generator abandons the remaining tasks.

    With `first_here`, the pool's first task runs in this thread, so that kernels compile once and
    not in each worker.
    """
    size = worker_count(n_jobs, executor)
    waiting = (_Task(index, partial(function, *task)) for index, task in enumerate(tasks))
    if executor is None:
        for task in islice(waiting, None if size == 1 else int(first_here)):
            _raise_if_cancelled(cancel)
            yield task.number, task.call()
        if size == 1:
            return

    place = _OnPool(size) if executor is None else _OnExecutor(executor, n_jobs, size)
    yield from _run_on(place, waiting, cancel)


def call_interruptibly(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a library that ignores Ctrl-C and will take about this long.

    A long call goes to a worker, which can be killed. Only a main program's main thread is
    interrupted, so others make the call themselves.
    """
    is_main = current_thread() is main_thread() and multiprocessing.parent_process() is None
    if seconds < _BEARABLE_SECONDS or not is_main:
        return function(*arguments)
    ((_, result),) = _run_on(_OnPool(1), iter([_Task(0, partial(function, *arguments))]), None)
    return result


def _run_on(
    place: _OnPool | _OnExecutor, waiting: Iterator[_Task], cancel: Event | None
) -> Generator[tuple[int, Any]]:
    in_flight: dict[Future, _Task] = {}
    finished: SimpleQueue[Future] = SimpleQueue()

    def submit(task: _Task) -> None:
        _raise_if_cancelled(cancel)
        future = place.submit(task.call)
        in_flight[future] = task
        future.add_done_callback(finished.put)

    def refill() -> None:
        for task in islice(waiting, max(0, place.capacity() - len(in_flight))):
            submit(task)

    try:
        refill()
        while in_flight:
            _raise_if_cancelled(cancel)
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except Empty:
                place.check()
                refill()
                continue
            task = in_flight.pop(future)
            try:
                result = future.result()
            except BrokenExecutor as error:
                submit(_retry(task, error))
            else:
                refill()
                yield task.number, result
    finally:
        place.leave([future for future in in_flight if not (future.cancel() or future.done())])


class _Task(NamedTuple):
    number: int
    call: Callable[[], Any]  # a partial, since Dask would search bare arguments for keys
    losses: int = 0


def _retry(task: _Task, error: BrokenExecutor) -> _Task:
    if task.losses == RETRIES:
        raise WorkerLost(
            f"Workers died {RETRIES + 1} times during one task. The usual cause is lack of "
            "memory: lower n_jobs or sample_size. With n_jobs=1 no worker is needed."
        ) from error
    return task._replace(losses=task.losses + 1)


def _raise_if_cancelled(cancel: Event | None) -> None:
    if cancel is not None and cancel.is_set():
        raise Cancelled


def _is_dask_client(executor: Any) -> bool:
    distributed = sys.modules.get("distributed")
    return distributed is not None and isinstance(executor, distributed.Client)


class _OnPool:
    """A job's use of the shared pool, which it follows from one generation to the next."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._join()

    def _join(self) -> None:
        self._pool = shared_pool(self._size, id(self))

    def capacity(self) -> int:
        # A larger pool would run the waiting tasks too, on more CPUs than were asked for.
        return self._size * (_TASKS_PER_WORKER if self._pool.size == self._size else 1)

    def submit(self, call: Callable[[], Any]) -> Future:
        if self._pool.broken:
            self._join()
        return self._pool.submit(call)

    def check(self) -> None:
        self._pool.check()

    def leave(self, unfinished: Collection[Future]) -> None:
        self._pool.leave(id(self), unfinished)


class _OnExecutor:
    """A job's use of the caller's executor, which is never restarted or shut down."""

    def __init__(self, executor: Any, n_jobs: int, size: int) -> None:
        self._count = partial(worker_count, n_jobs, executor)
        self._size, self._counted = size, time.monotonic()
        self._executor = (
            executor.get_executor(pure=False) if _is_dask_client(executor) else executor
        )

    def capacity(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:  # a cluster grows as its jobs start
            self._size, self._counted = self._count(), time.monotonic()
        return self._size * _TASKS_PER_WORKER

    def submit(self, call: Callable[[], Any]) -> Future:
        try:
            return self._executor.submit(call)
        except BrokenExecutor as error:
            raise WorkerLost(
                "The executor lost a worker and accepts no more tasks. Pass a new one, or none: "
                "the default pool restarts itself."
            ) from error

    def check(self) -> None:
        """An executor watches its own workers."""

    def leave(self, unfinished: Collection[Future]) -> None:
        """Running tasks are left to finish."""
