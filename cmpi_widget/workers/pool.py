"""The package's own process pool: started on first use, kept warm, replaced when it breaks.

It is separate from loky's and joblib's global pools, which other code resizes and shuts down.
"""

import multiprocessing.util
import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from importlib import import_module
from typing import Any

from cmpi_widget.checks import whole_number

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

    def __init__(self, size: int, modules: Iterable[str]) -> None:
        from loky import ProcessPoolExecutor
        from loky.backend.context import LokyContext

        self.size = size
        self.broken = False
        self.jobs: set[object] = set()
        self.last_answer = -float("inf")
        self._executor = ProcessPoolExecutor(
            size,
            timeout=IDLE_SECONDS,
            context=LokyContext(),  # the context named "loky" is joblib's once that is imported
            initializer=_start_worker,
            initargs=(os.getpid(), tuple(modules)),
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

    def processes(self) -> list[Any]:
        return list(self._executor._processes.values())

    def check(self) -> None:
        """Break the pool if a worker was killed, which loky misses if it died in mid-message."""
        if any(process.exitcode for process in self.processes()):
            self.kill()

    def kill(self) -> None:
        """End the workers now. Unfinished futures fail with BrokenExecutor."""
        self.broken = True
        # With every writer gone, loky's reader stops waiting for the rest of a message.
        with suppress(OSError):
            self._executor._result_queue._writer.close()
        for process in self.processes():
            process.terminate()

    def leave(self, job: object, unfinished: Collection[Future]) -> None:
        """Note a job's end. Long tasks that it left are stopped, unless another job is running."""
        self.jobs.discard(job)
        if unfinished and not self.jobs:
            timer = threading.Timer(GRACE_SECONDS, self._kill_unless_done, [unfinished])
            timer.daemon = True
            timer.start()

    def _kill_unless_done(self, futures: Collection[Future]) -> None:
        if not all(future.done() for future in futures):
            self.kill()


_lock = threading.Lock()
_pool: Pool | None = None
_modules: set[str] = set()  # imported by every new worker
_exit_hooked = False


def shared_pool(size: int) -> Pool:
    """A working pool of `size` or more. One that it replaces ends when its last job does."""
    global _pool, _exit_hooked
    with _lock:
        if _pool is None or _pool.broken or _pool.size < size:
            _pool = Pool(size, sorted(_modules))
            _pool.submit(int)  # starts the workers, and registers loky's exit hook before ours
        if not _exit_hooked:
            _exit_hooked = True
            # Both run before anything waits for the workers, as `atexit` would not: the first in
            # a main process, the second in a child of multiprocessing.
            threading._register_atexit(shut_down)  # type: ignore[attr-defined]
            multiprocessing.util.Finalize(None, shut_down, exitpriority=30)
        return _pool


def warm_up(n_jobs: int = -1, modules: Iterable[str] = ()) -> None:
    """Start the workers and have them import `modules`, without waiting for them."""
    size = process_count(n_jobs)
    if size > 1:
        with _lock:
            _modules.update(modules)
            names = sorted(_modules)
        pool = shared_pool(size)
        for _ in range(pool.size):
            pool.submit(_import_all, names)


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
    if _pool is not None:  # else the fork would try to join them as it exits
        multiprocessing.process._children.difference_update(_pool.processes())  # type: ignore[attr-defined]
    _lock, _pool, _exit_hooked = threading.Lock(), None, False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_pool)


def _start_worker(parent_id: int, modules: Iterable[str]) -> None:
    # Ctrl-C and a kernel interrupt reach the whole process group; the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent_id,), daemon=True).start()
    _import_all(modules)


def _import_all(modules: Iterable[str]) -> None:
    for module in modules:
        import_module(module)


def _exit_with(parent_id: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
