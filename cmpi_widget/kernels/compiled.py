"""The decorators that every numba kernel uses, and the notice shown while kernels compile."""

import sys
import threading
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from cmpi_widget.kernels.cache import keep_on_disk
from cmpi_widget.kernels.lean import LeanCompiler
from cmpi_widget.kernels.lean import intrinsic as intrinsic

_SHARED: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": LeanCompiler,
}

# numba's annotations omit some options of njit.
_njit: Any = numba.njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. The machine code is kept on disk."""
    dispatcher = _njit(**_SHARED)(function)
    keep_on_disk(dispatcher)
    return dispatcher


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call.

    It is cached inside its callers, and skipping its Python wrapper halves its compile time.
    """
    return _njit(no_cpython_wrapper=True, _nrt=True, **_SHARED)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A step that is copied into its callers, where constant arguments simplify it.

    It counts no references, which is much less to compile, and so cannot make an array.
    """
    return _njit(no_cpython_wrapper=True, forceinline=True, _nrt=False, **_SHARED)(function)


NOTICE = "compiling kernels; this happens once"
# A thread with a display of its own sets `tell`, which is then called as each kernel compiles.
listening = threading.local()


class _CompileNotice(event.Listener):
    """Explains the one pause on first use. Loading cached code raises no event."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        function = started.data["dispatcher"].py_func
        if not (function.__module__ or "").startswith("cmpi_widget."):
            return
        if hasattr(listening, "tell"):
            listening.tell()
        elif not self.shown:
            self.shown = True
            print(f"cmpi_widget: {NOTICE}.", file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
