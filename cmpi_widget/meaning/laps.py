"""The turns that rows in time order make round a loop."""

import numpy as np
import pandas as pd

from cmpi_widget.meaning.angles import Along
from cmpi_widget.meaning.rows import index_of

_IN_ORDER = 0.4  # the least mean resultant length of the steps; shuffled rows have about 0


def laps(found: Along, from_zero: bool) -> pd.DataFrame:
    """Laps begin at the first row or, for a signal and `from_zero`, where the angle passes 0."""
    cloud = found.space.cloud
    if cloud.network:
        raise ValueError("Laps need rows in time order, and a network's vertices have none.")
    turns = found.dial.angles(found.placed.turns) / (2 * np.pi)
    rows = np.flatnonzero(~np.isnan(turns))
    turns = turns[rows]
    # By rank, since shuffled rows that crowd on one side of the loop take small steps too.
    ranks = pd.Series(turns).rank(pct=True).to_numpy()
    if abs(np.exp(2j * np.pi * np.diff(ranks)).mean()) < _IN_ORDER:
        raise ValueError(
            f"Laps need rows in time order, but these jump about loop {found.k} from one row to "
            "the next. Sort them by time, and analyse them again."
        )
    path = np.unwrap(turns, period=1)
    marks, levels = _passes(path if from_zero or cloud.signal else path - path[0])
    start, end, names = rows[marks[:-1]], rows[marks[1:]], index_of(cloud)
    table = {"start": names[start].to_flat_index(), "length": end - start}
    if names.dtype.kind in "mMf":
        table["duration"] = names[end] - names[start]
    table |= {"row": start, "direction": np.diff(levels).astype(int)}
    return pd.DataFrame(table).rename_axis("lap")


def _passes(path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows nearest to where the path first reaches a whole number other than its last one.

    So dithering round the starting line counts for nothing, and a lap may run either way.
    """
    floors = np.floor(path)
    before = np.flatnonzero(floors[1:] != floors[:-1])
    levels = np.maximum(floors[before], floors[before + 1])
    marks = before + (abs(path[before + 1] - levels) < abs(path[before] - levels))
    if path[0] == floors[0]:
        marks, levels = np.append(0, marks), np.append(path[0], levels)
    new = np.diff(levels, prepend=np.inf) != 0
    return marks[new], levels[new]
