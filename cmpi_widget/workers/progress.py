"""A run is a generator of `Progress`. A blocking call drives it to its end under a bar."""

import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

_QUIET_SECONDS = 2.0


def progress_bar(total: int | None, progress: bool | str = "auto", description: str = "") -> Any:
    """A tqdm bar, to use as a context manager. With "auto" it shows only while a long call runs."""
    if progress not in (True, False, "auto"):
        raise ValueError(f'progress must be True, False or "auto"; got {progress!r}.')
    # The text bar serves notebooks too, loads no widget library and leaves no dead widget behind.
    from tqdm import tqdm

    automatic = progress == "auto"
    return tqdm(
        total=total,
        desc=description,
        disable=not progress,
        delay=_QUIET_SECONDS if automatic else 0,
        leave=not automatic,
        # A notebook keeps a red box for stderr, even after the bar is wiped.
        file=sys.stdout if type(sys.stderr).__module__.startswith("ipykernel") else sys.stderr,
    )


@dataclass(frozen=True)
class Progress:
    """How far a run is. `result()` is the result so far, and is None before the first."""

    stage: str
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    finished: bool = False
    result: Callable[[], Any] = lambda: None


def finish(steps: Iterable[Progress], progress: bool | str = "auto") -> Any:
    """Drive a run to its end under a progress bar, and return its result."""
    with progress_bar(None, progress, "") as bar:
        for step in steps:
            bar.set_description_str(step.stage, refresh=False)
            bar.total = step.total
            bar.update(step.done - bar.n)
    return step.result()


def quietly(
    steps: Generator[Progress, None, Any], stage: Progress | None = None
) -> Generator[Progress, None, Any]:
    """Steps that are a part of a larger job: without their partial results, or shown as `stage`."""
    with closing(steps):
        try:
            while True:
                step = next(steps)
                yield stage or Progress(step.stage, step.done, step.total)
        except StopIteration as end:
            return end.value
