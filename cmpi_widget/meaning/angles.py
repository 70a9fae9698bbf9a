"""Where each row lies along a loop: the mean of the angles that the feature's samples give it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.core.phases import agreed, landmarks_of, members_of, phases_at, spans
from cmpi_widget.core.record import Record
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.projection import row_entries

if TYPE_CHECKING:
    import pandas as pd


@workers.interruptible()
def circular_coordinates(record: Record, k: int, points: Any = None) -> pd.DataFrame:
    """`angle` in [0, 2π) along loop k, and its circular standard deviation between samples."""
    import pandas as pd

    if record.degree != 1:
        raise ValueError(f"Angles run along loops, which need degree=1, not {record.degree}.")
    k, space = record.check_feature(k), record.data("An angle").space
    members = agreed(space, members_of(record, k))
    landmarks = landmarks_of(members)
    blocks = _own_rows(space, landmarks) if points is None else _new_rows(space, landmarks, points)
    means = np.concatenate([phases_at(members, landmarks, block).mean(axis=0) for block in blocks])
    # Shifting first keeps a tiny negative angle from rounding to 2π.
    angle = (np.angle(means) + 2 * np.pi) % (2 * np.pi)
    spread = np.sqrt(2 * np.log(1 / np.abs(means).clip(1e-300, 1)))
    frame = pd.DataFrame({"angle": angle, "spread": spread if len(members) > 1 else np.nan})
    frame.attrs["samples"] = len(members)
    return frame


def _own_rows(space: Space, landmarks: np.ndarray) -> Iterator[np.ndarray]:
    entries = 1 if space.metric == "precomputed" else row_entries(space.cloud)
    return (space.between(landmarks, rows) for rows in spans(len(space), entries))


def _new_rows(space: Space, landmarks: np.ndarray, points: Any) -> Iterator[np.ndarray]:
    import pandas as pd

    names = space.cloud.columns
    if names and isinstance(points, pd.DataFrame):
        named = points.rename(columns=str)
        points = named[names].to_numpy() if set(names) <= set(named) else points
    new = as_cloud(points, precomputed=None)
    return (space.to_points(new.take(rows), landmarks).T for rows in spans(len(new), new.shape[1]))
