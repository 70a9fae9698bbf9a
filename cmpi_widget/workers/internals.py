"""The few uses of other libraries' private names, for which no public one does the same.

pyproject.toml bounds loky's version, and tests/workers/ has a test that fails without each.
"""

import multiprocessing.util
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any


def stop_awaiting_answers(executor: Any) -> None:
    """Close this process's end of a loky pool's pipe of answers.

    If a worker dies in mid-message, loky waits for the rest until every writer is gone, and even
    `shutdown(kill_workers=True)` waits with it.
    """
    with suppress(OSError):
        executor._result_queue._writer.close()


def before_exit(call: Callable[[], object]) -> None:
    """Call this before Python or loky waits for the workers, which `atexit` is too late for."""
    threading._register_atexit(call)  # type: ignore[attr-defined]
    multiprocessing.util.Finalize(None, call, exitpriority=30)  # in a child of multiprocessing


def declared_workers(executor: Any) -> int | None:
    """The size of a standard or loky executor. Others may not tell."""
    return getattr(executor, "_max_workers", None)
