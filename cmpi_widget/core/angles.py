"""Where each row lies along a loop: the mean of the angles that the cluster's samples give it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cmpi_widget import workers
from cmpi_widget.homology import circular, loops
from cmpi_widget.inputs.cloud import as_cloud
from cmpi_widget.inputs.metrics import Space
from cmpi_widget.inputs.projection import row_entries

if TYPE_CHECKING:
    import pandas as pd

    from cmpi_widget.core.result import Result

# Every row is compared with about this many others, from at least and at most so many samples.
_LANDMARKS, _FEWEST_SAMPLES, _MOST_SAMPLES = 1800, 5, 16
_BLOCK_ROWS, _BLOCK_ENTRIES = 1200, 1 << 22
# Two samples describe one loop if the difference of their angles has this mean resultant length.
_SAME_LOOP = 0.5


class _Member(NamedTuple):
    """One bar of the cluster: its chart and its cycle, in row numbers of X."""

    rows: np.ndarray
    phases: np.ndarray
    reach: float
    cycle: np.ndarray


@workers.interruptible()
def circular_coordinates(result: Result, k: int, points: Any = None) -> pd.DataFrame:
    """`angle` in [0, 2π) along loop k, and its circular standard deviation between samples."""
    import pandas as pd

    if result.degree != 1:
        raise ValueError(f"Angles run along loops, which need degree=1, not {result.degree}.")
    k, space = result.check_feature(k), result.data("An angle").space
    members = _agreed(space, _members(result, k))
    landmarks = _landmarks(members)
    blocks = _own_rows(space, landmarks) if points is None else _new_rows(space, landmarks, points)
    means = np.concatenate([_phases(members, landmarks, block).mean(axis=0) for block in blocks])
    # Shifting first keeps a tiny negative angle from rounding to 2π.
    angle = (np.angle(means) + 2 * np.pi) % (2 * np.pi)
    spread = np.sqrt(2 * np.log(1 / np.abs(means).clip(1e-300, 1)))
    frame = pd.DataFrame({"angle": angle, "spread": spread if len(members) > 1 else np.nan})
    frame.attrs["samples"] = len(members)
    return frame


def _members(result: Result, k: int) -> list[_Member]:
    """The charts of the feature's most central bars."""
    graph, filtration = result.graph, result.data("An angle")
    count = min(max(_LANDMARKS // result.sample_size, _FEWEST_SAMPLES), _MOST_SAMPLES)
    members = []
    for vertex in graph.members(k)[:count]:
        sample = graph.sample[vertex]
        rows = np.unique(result.samples[sample])
        values = filtration.square(rows)
        [cycle] = loops.representatives(values, result.summaries[sample], graph.bar[[vertex]])
        distances = (
            values if result.options["weights"] is None else filtration.space.distances(rows)
        )
        if chart := circular.chart(values, distances, graph.death[vertex], cycle):
            members.append(_Member(rows[chart.vertices], chart.phases, chart.reach, rows[cycle]))
    if not members:
        raise ValueError(
            f"No angle winds round loop {k}: like a projective plane's, it bounds when it is "
            "walked twice. result.cycle shows where it lies."
        )
    return members


def _agreed(space: Space, members: list[_Member]) -> list[_Member]:
    """The most members that describe one loop, turned and reflected to agree with their leader."""
    landmarks = _landmarks(members)
    phases = _phases(members, landmarks, space.distances(landmarks))
    best: list[_Member] = []
    for leader, own in zip(members, phases, strict=True):
        tails, heads = np.searchsorted(landmarks, leader.cycle).T
        windings = np.rint(np.angle(phases[:, heads] / phases[:, tails]).sum(axis=1) / (2 * np.pi))
        followers = []
        for member, theirs, winding in zip(members, phases, windings, strict=True):
            reflect = np.conj if winding < 0 and member is not leader else np.asarray
            turn = np.mean(own / reflect(theirs))
            if member is leader or (winding and abs(turn) > _SAME_LOOP):
                followers.append(member._replace(phases=reflect(member.phases) * turn))
        if 2 * len(followers) > len(members):  # so the most central bar leads if it can
            return followers
        best = max(best, followers, key=len)
    return best


def _landmarks(members: list[_Member]) -> np.ndarray:
    return np.unique(np.concatenate([member.rows for member in members]))


def _phases(members: list[_Member], landmarks: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """(members, points) values of exp(i angle), from (landmarks, points) distances."""
    distances = np.ascontiguousarray(distances)
    return np.array(
        [
            circular.extend(distances, np.searchsorted(landmarks, rows), phases, reach)
            for rows, phases, reach, _ in members
        ]
    )


def _spans(n_rows: int, entries: int) -> Iterator[np.ndarray]:
    step = min(max(_BLOCK_ENTRIES // entries, 1), _BLOCK_ROWS)
    return (np.arange(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def _own_rows(space: Space, landmarks: np.ndarray) -> Iterator[np.ndarray]:
    entries = 1 if space.metric == "precomputed" else row_entries(space.cloud)
    return (space.between(landmarks, rows) for rows in _spans(len(space), entries))


def _new_rows(space: Space, landmarks: np.ndarray, points: Any) -> Iterator[np.ndarray]:
    import pandas as pd

    names = space.cloud.columns
    if names and isinstance(points, pd.DataFrame):
        named = points.rename(columns=str)
        points = named[names].to_numpy() if set(names) <= set(named) else points
    new = as_cloud(points, precomputed=None)
    return (space.to_points(new.take(rows), landmarks).T for rows in _spans(len(new), new.shape[1]))
