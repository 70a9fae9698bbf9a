"""The worker processes: how they are made and kept track of, and how each one starts."""

import os
import signal
import threading
import time
from contextlib import suppress
from typing import Any

from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess
from tqdm import tqdm


class Worker(LokyProcess):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.parent_id = os.getpid()

    def join(self, timeout: float | None = None) -> None:
        # A fork of the parent inherits its list of children, and joins them all as it exits.
        if os.getpid() == self.parent_id:
            super().join(timeout)


class Workers(LokyContext):
    """A context for loky that remembers the processes it has made."""

    def __init__(self) -> None:
        self._made: list[Worker] = []

    def Process(self, **options: Any) -> Worker:
        self._made = [*(made for made in self._made if made.exitcode != 0), Worker(**options)]
        return self._made[-1]

    def any_killed(self) -> bool:
        return any(made.exitcode for made in self._made)

    def terminate(self) -> None:
        for made in self._made:
            if made.is_alive():
                made.terminate()


def start_worker(parent_id: int) -> None:
    # Ctrl-C and a kernel interrupt reach the whole process group; the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Even a hidden bar would make a named semaphore, which a terminated worker leaves behind.
    tqdm.set_lock(threading.RLock())
    threading.Thread(target=_exit_with, args=(parent_id,), daemon=True).start()


def _exit_with(parent_id: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
