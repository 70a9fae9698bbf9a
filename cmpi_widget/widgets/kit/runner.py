"""Background work for widgets: one job at a time, in which the newest request always wins."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from traitlets import HasTraits, Instance

from cmpi_widget.kernels import compiled
from cmpi_widget.workers import Progress

# Held while a result is published or a gesture is handled, so that no view draws a mixed state.
DRAWING = threading.RLock()

# Seconds. A page takes far longer to draw a result than the kernel to send it, and the final one
# has to queue behind the others. So a quick job shows no partial result, and a slow one few.
_FIRST_PAUSE, _SHORTEST_PAUSE, _STATUS_PAUSE = 0.4, 0.7, 0.25
# Partial results wait this many times the cost of the last one, to leave most time to the job.
_PAUSE_PER_COST = 3

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Status:
    """What to tell the user. `state` is "idle", "running", "done", "cancelled" or "failed"."""

    state: str = "idle"
    message: str = ""
    fraction: float | None = None
    seconds_left: float | None = None
    seconds_taken: float | None = None


Job = Callable[[threading.Event], Iterable[Progress]]


@dataclass(frozen=True)
class _Request:
    job: Job
    publish: Callable[[Any, bool], object]
    cancel: threading.Event


class Runner(HasTraits):
    """Runs jobs on a thread that lives only while there is work, and publishes from it."""

    status = Instance(Status, ())

    def __init__(self) -> None:
        super().__init__()
        self._latest: _Request | None = None
        self._idle = threading.Event()
        self._idle.set()

    @property
    def busy(self) -> bool:
        return self.status.state == "running"

    def submit(
        self,
        compute: Callable[[threading.Event], Any],
        publish: Callable[[Any], object],
        stage: str = "Computing",
    ) -> None:
        """Call `publish(compute(cancel))` in the background, unless it is superseded first."""

        def job(cancel: threading.Event) -> Iterator[Progress]:
            yield Progress(stage, finished=True, result=lambda: compute(cancel))

        self.stream(job, lambda value, _: publish(value), stage)

    def stream(
        self, job: Job, publish: Callable[[Any, bool], object], stage: str = "Starting"
    ) -> None:
        """Follow the steps of `job(cancel)`, calling `publish(value, finished)` now and then.

        A step's `result` is called only when its value will be shown, and may give None.
        Once this returns, nothing more of any earlier request is published.
        """
        with DRAWING:
            self._drop_latest()
            self._latest = _Request(job, publish, threading.Event())
            self.status = Status("running", stage)
            if self._idle.is_set():
                self._idle.clear()
                threading.Thread(target=self._serve, name="cmpi-runner", daemon=True).start()

    def cancel(self) -> None:
        """Stop the current job. Nothing more of it is published."""
        with DRAWING:
            self._drop_latest()
            if self.busy:
                self.status = Status("cancelled", "Cancelled")

    def reset(self) -> None:
        """Stop the current job, and forget how the last one went."""
        with DRAWING:
            self._drop_latest()
            self.status = Status()

    def fail(self, error: Exception) -> None:
        """Stop the current job and report an error that arose outside it."""
        with DRAWING:
            self._drop_latest()
            self.status = Status("failed", plain_words(error))

    def wait(self, timeout: float | None = None) -> bool:
        """Block until no job is running, cancelled ones included. False if time ran out."""
        return self._idle.wait(timeout)

    def _drop_latest(self) -> None:
        if self._latest is not None:
            self._latest.cancel.set()
            self._latest = None

    def _serve(self) -> None:
        while True:
            with DRAWING:
                request = self._latest
                if request is None:
                    self._idle.set()
                    return
            began = time.perf_counter()
            compiled.listening.tell = partial(self._tell_of_compiling, request)
            try:
                self._follow(request)
                outcome = Status("done", "Done", 1.0, seconds_taken=time.perf_counter() - began)
            except Exception as error:
                _log.debug("A background job failed", exc_info=True)
                outcome = Status("failed", plain_words(error))
            with DRAWING:
                if self._latest is request:
                    self._latest = None
                    self._announce(outcome)

    def _tell_of_compiling(self, request: _Request) -> None:
        # This thread holds numba's lock, for which a thread that is drawing may be waiting.
        if DRAWING.acquire(blocking=False):
            if self._latest is request:
                self._announce(Status("running", compiled.NOTICE.capitalize()))
            DRAWING.release()

    def _announce(self, outcome: Status) -> None:
        """Set the status. A failing observer must not end the thread that serves jobs."""
        try:
            self.status = outcome
        except Exception:
            _log.exception("A view failed to show a status")

    def _follow(self, request: _Request) -> None:
        due, news_due, stage = time.perf_counter() + _FIRST_PAUSE, 0.0, None
        for step in request.job(request.cancel):
            if request.cancel.is_set():
                return
            began = time.perf_counter()
            value = step.result() if step.finished or began >= due else None
            if value is None and began < news_due and step.stage == stage:
                continue
            with DRAWING:
                if request.cancel.is_set():
                    return
                fraction = step.done / step.total if step.total else None
                self.status = Status("running", step.stage, fraction, step.seconds_left)
                if value is not None:
                    request.publish(value, step.finished)
            now = time.perf_counter()
            news_due, stage = now + _STATUS_PAUSE, step.stage
            if value is not None:
                due = now + max(_SHORTEST_PAUSE, _PAUSE_PER_COST * (now - began))


def plain_words(error: Exception) -> str:
    """An error as one message. Bad input explains itself; anything else is named too."""
    if isinstance(error, ValueError | TypeError | OSError | ImportError) and str(error):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
