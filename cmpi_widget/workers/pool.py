"""The package's own process pool: started on first use, kept warm, replaced when it breaks.

It is separate from loky's and joblib's global pools, which other code resizes and shuts down.
"""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import BrokenExecutor, Future, wait
from typing import Any

from cmpi_widget.checks import whole_number
from cmpi_widget.workers.internals import before_exit, stop_awaiting_answers

IDLE_SECONDS = 300.0
# How long the tasks of a cancelled job may go on before their workers are killed.
GRACE_SECONDS = 1.0
_ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")
}


def check_n_jobs(n_jobs: Any) -> int:
    if whole_number("n_jobs", n_jobs, -1024) == 0:
        raise ValueError("n_jobs cannot be 0. Use 1 for this process, or -1 for every core.")
    return int(n_jobs)


def process_count(n_jobs: int) -> int:
    """The processes that `n_jobs` asks for: -1 is every usable CPU, -2 all but one, and so on."""
    n_jobs = check_n_jobs(n_jobs)
    if n_jobs == 1 or multiprocessing.current_process().daemon:  # a daemon may have no children
        return 1
    if n_jobs < 0 and multiprocessing.parent_process():  # an outer pool has the CPUs already
        return 1
    from loky import cpu_count

    cpus = cpu_count()  # heeds affinity masks and container quotas
    # More processes than CPUs gain nothing, and thousands would exhaust memory.
    return int(min(n_jobs, max(cpus, 4)) if n_jobs > 0 else max(1, cpus + 1 + n_jobs))


class Pool:
    """One generation of worker processes, shared by all running jobs."""

    def __init__(self, size: int) -> None:
        from loky import ProcessPoolExecutor

        from cmpi_widget.workers.processes import Workers, start_worker

        self.size = size
        self.broken = False
        self.jobs: set[object] = set()
        self.last_answer = -float("inf")
        self._abandoned: list[Future] = []
        self._deadline = 0.0  # for those to end by
        self._workers = Workers()
        self._executor = ProcessPoolExecutor(
            size,
            timeout=IDLE_SECONDS,
            context=self._workers,
            initializer=start_worker,
            initargs=(os.getpid(),),
            # loky would otherwise take a large task for a leak, and restart its worker.
            env={**_ONE_THREAD, "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"},
        )

    def submit(self, call: Callable[..., Any], *arguments: Any) -> Future:
        """Queue a call. If the pool is broken, its future says so."""
        try:
            future = self._executor.submit(call, *arguments)
        except (BrokenExecutor, OSError) as error:  # OSError: a worker could not be started
            future = Future()
            future.set_exception(BrokenExecutor(error))
        future.add_done_callback(self._note_answer)
        return future

    def _note_answer(self, future: Future) -> None:
        if future.cancelled():
            return
        if isinstance(future.exception(), BrokenExecutor):
            self.broken = True
        else:
            self.last_answer = time.monotonic()

    def check(self) -> None:
        """Break the pool if a worker was killed, which loky misses if it died in mid-message."""
        if self._workers.any_killed():
            self.kill()

    def kill(self) -> None:
        """End the workers now. Unfinished futures fail with BrokenExecutor."""
        self.broken = True
        stop_awaiting_answers(self._executor)
        self._workers.terminate()

    def leave(self, job: object, unfinished: Collection[Future]) -> None:
        """Note a job's end. Long tasks that it left are stopped once no job is running."""
        with _lock:
            self.jobs.discard(job)
            self._abandoned = [task for task in (*self._abandoned, *unfinished) if not task.done()]
            if unfinished:
                self._deadline = time.monotonic() + GRACE_SECONDS
            if self._abandoned and not self.jobs:
                timer = threading.Timer(self._deadline - time.monotonic(), self._clear_later)
                timer.daemon = True
                timer.start()

    def clear(self) -> None:
        """If no job is running, let abandoned tasks end by their deadline, or else kill them."""
        if not self.jobs and wait(self._abandoned, self._deadline - time.monotonic()).not_done:
            self.kill()

    def _clear_later(self) -> None:
        with _lock:
            self.clear()


_lock = threading.RLock()  # garbage collection may close a job while it is held
_pool: Pool | None = None
_exit_hooked = False


def shared_pool(size: int, job: object) -> Pool:
    """A working pool of `size` or more, which `job` must `leave`.

    One that it replaces ends when its last job does.
    """
    global _pool, _exit_hooked
    with _lock:
        if _pool is not None:
            _pool.clear()  # now, while it can cost this job nothing
        if _pool is None or _pool.broken or _pool.size < size:
            _pool = Pool(size)
            _pool.submit(int)  # starts the workers, and registers loky's exit hook before ours
        if not _exit_hooked:
            _exit_hooked = True
            before_exit(shut_down)
        _pool.jobs.add(job)
        return _pool


def is_warm(n_jobs: int = -1) -> bool:
    """Whether a job would begin at once, with no process to start."""
    size, pool = process_count(n_jobs), _pool
    return size == 1 or (
        pool is not None
        and not pool.broken
        and pool.size >= size
        and time.monotonic() - pool.last_answer < IDLE_SECONDS
    )


def shut_down() -> None:
    """End the workers now. The next job starts new ones."""
    global _pool
    with _lock:
        pool, _pool = _pool, None
    if pool is not None:
        pool.kill()


def _forget_parents_pool() -> None:
    global _lock, _pool, _exit_hooked
    _lock, _pool, _exit_hooked = threading.RLock(), None, False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_pool)
