"""What a cloud of windows remembers of the time series that it came from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_SECONDS = {"years": 31_557_600, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


class Clock(NamedTuple):
    """How far apart the rows are in time, if that is known."""

    step: float | None = None
    unit: str | None = None  # the name of a column of numbers; None for seconds

    def span(self, rows: float) -> str:
        """A number of rows in words, with the time that they take."""
        words = f"{_figure(rows)} rows"
        if self.step is None:
            return words
        time = rows * self.step
        if self.unit is not None:
            return f"{words} ({_figure(time)} in {self.unit!r})"
        unit = next((unit for unit, size in _SECONDS.items() if time > 1.5 * size), "seconds")
        return f"{words} ({_figure(time / _SECONDS[unit])} {unit})"


@dataclass(frozen=True, eq=False)
class Signal:
    values: np.ndarray  # (rows, channels), as given
    channels: list[str] | None
    clock: Clock
    periods: tuple[float, ...] = ()  # in rows, of each steady rhythm; it has two of the columns
    faint: float | None = None  # the period of the spectrum's strongest peak, if no rhythm was kept

    @property
    def names(self) -> list[str]:
        count = self.values.shape[1]
        return self.channels or ["value" if count == 1 else f"column {j}" for j in range(count)]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"
