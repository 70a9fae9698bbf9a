"""A loop of a time series turns with time, and a rhythm's angle is 0 at its crest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.delays import phases

_LOOKED_AT = 2000
_FOLLOWS = 0.8  # the mean resultant length of the difference of two angles that are one


@dataclass(frozen=True, eq=False)
class Phase:
    """The loop is that of a `rhythm`, or else it is only turned the way that time runs."""

    windows: Cloud
    rhythm: int | None
    sign: int = 1

    @classmethod
    def of(cls, windows: Cloud, turns_at: Callable[[np.ndarray], np.ndarray]) -> Phase:
        """`turns_at` gives rows their places on the loop as it was found."""
        starts = np.unique(np.linspace(0, len(windows) - 2, _LOOKED_AT, dtype=int))
        own = np.exp(2j * np.pi * turns_at(starts))
        for rhythm, turns in enumerate(phases(windows, starts).T):
            wave = np.exp(2j * np.pi * turns)
            if max(abs(np.nanmean(own * wave)), abs(np.nanmean(own / wave))) > _FOLLOWS:
                return cls(windows, rhythm)
        steps = np.angle(np.exp(2j * np.pi * turns_at(starts + 1)) / own)
        return cls(windows, None, 1 if np.nansum(steps) >= 0 else -1)

    def turns(self, rows: np.ndarray, found: np.ndarray) -> np.ndarray:
        if self.rhythm is None:
            return self.sign * found % 1
        return phases(self.windows, rows)[:, self.rhythm]
