"""Ctrl-C during a long kernel.

Python handles signals only between its own steps. So a long call runs on a second thread while the
main one waits, and an interrupt there raises a flag that the long loops of kernels look at.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import wraps
from typing import Any, cast

import numpy as np
from numba import types

from cmpi_widget.kernels.compiled import intrinsic, kernel

_POLL_SECONDS = 0.1  # on Windows a wait without a timeout ignores Ctrl-C
_WIND_DOWN_SECONDS = 0.5


class _Stopped(BaseException):
    """Ends a thread whose answer nobody waits for."""


class _ThisThread(threading.local):
    stop = np.zeros(1, np.uint8)  # never raised: a thread that can be stopped has its own


_this_thread = _ThisThread()


@intrinsic
def is_raised(typing: Any, stop: Any) -> Any:
    """Read the flag afresh; the compiler would lift a plain read out of its loop."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flag = context.make_array(stop)(context, builder, args[0]).data
        return builder.load_atomic(flag, "monotonic", 1)

    return types.uint8(stop), emit


def stoppable(function: Callable[..., Any]) -> Any:
    """A kernel whose last argument, `stop`, is supplied here.

    Once `is_raised(stop)`, it may return anything at all: its caller will not see that.
    """
    compiled = kernel(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        stop = _this_thread.stop
        result = compiled(*arguments, stop)
        if stop[0]:
            raise _Stopped
        return result

    vars(call).update(compile=compiled.compile, overloads=compiled.overloads)
    return call


def interruptible_if[Function: Callable[..., Any]](
    is_long: Callable[..., bool],
) -> Callable[[Function], Function]:
    """Let Ctrl-C end a function whenever `is_long` holds of its arguments."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            if is_long(*arguments, **options) and _receives_signals():
                return _on_second_thread(lambda: function(*arguments, **options))
            return function(*arguments, **options)

        return cast(Function, call)

    return decorate


def _receives_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


def _on_second_thread(call: Callable[[], Any]) -> Any:
    stop = np.zeros(1, np.uint8)
    outcome: Future = Future()

    def work() -> None:
        _this_thread.stop = stop
        try:
            outcome.set_result(call())
        except _Stopped:
            outcome.set_result(None)  # its traceback would hold on to the arrays
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=work, name="cmpi-kernel", daemon=True)
    try:
        thread.start()
        while not outcome.done():
            wait([outcome], _POLL_SECONDS)
    except BaseException:
        stop[0] = 1
        wait([outcome], _WIND_DOWN_SECONDS)
        raise
    return outcome.result()
