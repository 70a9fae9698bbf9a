"""Independent tasks, run in this thread or, where that pays, on workers."""

from collections.abc import Callable, Generator, Iterable
from threading import Event
from typing import Any

from cmpi_widget import workers
from cmpi_widget.core.cost import workers_pay
from cmpi_widget.core.options import Options
from cmpi_widget.workers import Progress


def gather(
    function: Callable[..., Any],
    tasks: Iterable[tuple],
    stage: Progress,
    seconds: float,
    options: Options,
    cancel: Event | None = None,
) -> Generator[Progress, None, list[Any]]:
    """Return the results of `stage.total` tasks in order. `seconds` estimates their whole work."""
    found = {}
    yield stage
    n_jobs = options.n_jobs if workers_pay(seconds, options) else 1
    for index, result in workers.stream(
        function, tasks, n_jobs=n_jobs, executor=options.executor, cancel=cancel, first_here=True
    ):
        found[index] = result
        yield Progress(stage.stage, len(found), stage.total)
    return [found[index] for index in range(len(found))]
