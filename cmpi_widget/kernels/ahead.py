"""Helper processes that compile kernels into the cache before this process needs them.

A helper is told one kernel at a time, so each is compiled by whoever comes to it first. Helpers
only save time: whatever one fails to leave in the cache is compiled here, as it is without them.
"""

import atexit
import os
import pkgutil
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

# Kernels that are best compiled by one process, in order: each one's full name and argument types.
Share = Mapping[str, str]

_MOST_HELPERS = 3
_POLL_SECONDS = 0.1  # on Windows a wait without a timeout ignores Ctrl-C
_PATIENCE_POLLS = 200
# The user's script is not imported, so it needs no main guard.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Team:
    def __init__(self) -> None:
        self.expected: tuple[Iterable[Share], Callable[[], int]] = (), int
        self.waiting: deque[Share] = deque()
        self.taken: dict[str, threading.Event | None] = {}  # with a helper's sign that it is done
        self.helpers: list[subprocess.Popen] = []
        self.has_compiled = False


_team = _Team()


def expect(shares: Iterable[Share], spare_cores: Callable[[], int]) -> None:
    """Start helpers on these once one of them is not found in the cache. Until then it is free."""
    _team.expected = shares, spare_cores


def has_compiled() -> bool:
    """Whether this process has missed a kernel in the cache, as happens after an install."""
    return _team.has_compiled


def start(shares: Iterable[Share], spare_cores: int) -> None:
    """Have helpers compile these in the background, until they are done or this process ends."""
    # In a frozen or embedded Python, the executable is the user's own application.
    if spare_cores < 1 or not Path(sys.executable or "").name.lower().startswith("python"):
        return
    _team.waiting += (share for share in shares if share.keys() - _team.taken.keys())
    for _ in range(min(spare_cores, _MOST_HELPERS, len(_team.waiting)) - len(_team.helpers)):
        with suppress(OSError, RuntimeError):  # no process or no thread can be started
            helper = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the user's program to handle
            )
            _team.helpers.append(helper)
            threading.Thread(target=_direct, args=(helper,), name="cmpi-ahead", daemon=True).start()


def left_to_helper(kernel: str) -> bool:
    """Note that a kernel is not in the cache. If a helper has it, wait for that, and say so."""
    _team.has_compiled = True
    done = _team.taken.setdefault(kernel, None)
    shares, spare_cores = _team.expected
    if any(kernel in share for share in shares):
        _team.expected = (), spare_cores
        start(shares, spare_cores())
    return done is not None and any(done.wait(_POLL_SECONDS) for _ in range(_PATIENCE_POLLS))


def _direct(helper: subprocess.Popen) -> None:
    assert helper.stdin
    assert helper.stdout
    # It ends at an IndexError, when no share is left, or when the helper is gone.
    with suppress(IndexError, OSError), helper:
        answer = helper.stdout.readline()  # nobody should wait for a helper that is still starting
        while answer:
            for kernel, types in _team.waiting.popleft().items():
                if answer and _team.taken.setdefault(kernel, done := threading.Event()) is done:
                    try:
                        helper.stdin.write(f"{kernel} {types}\n".encode())
                        answer = helper.stdout.readline()
                    finally:
                        done.set()
    _team.helpers.remove(helper)


def serve() -> None:
    """A helper's life. It ends with its input, and so with its parent, however that ends."""
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        import numba  # noqa: F401

        while True:
            print(flush=True)
            kernel, types = requests.get().strip().split(" ", 1)
            pkgutil.resolve_name(kernel).compile(signature(kernel, types))
    finally:
        os._exit(1)


def signature(kernel: str, types: str) -> tuple[Any, ...]:
    """The types in numba's notation, where `Name(...)` is a named tuple of the kernel's module."""
    import numba

    def named(kind: type, *fields: Any) -> Any:
        return numba.types.NamedTuple(fields, kind)

    module = vars(pkgutil.resolve_name(kernel.rpartition(".")[0]))
    tuples = {name: partial(named, kind) for name, kind in module.items() if name.istitle()}
    return tuple(eval(f"[{types}]", vars(numba.types) | tuples))


@atexit.register
def _dismiss() -> None:
    for helper in _team.helpers.copy():
        helper.kill()
        helper.wait()


def _forget_parents_team() -> None:
    global _team
    for helper in _team.helpers:
        if helper.stdin:
            helper.stdin.close()  # or the helper would not see its parent end
        helper.returncode = 0
    _team = _Team()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_team)
