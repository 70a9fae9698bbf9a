"""The angle that each of a loop's samples gives any row, turned so that the samples agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.homology.loops import barcode as loops
from cmpi_widget.homology.loops import circular

# Every row is compared with about this many others, from at least and at most so many samples.
_LANDMARKS, _FEWEST_SAMPLES, _MOST_SAMPLES = 1800, 5, 16
_BLOCK_ROWS, _BLOCK_ENTRIES = 1200, 1 << 22
# Two samples describe one loop if the difference of their angles has this mean resultant length.
_SAME_LOOP = 0.5


class Member(NamedTuple):
    """One bar of the feature: its chart and its cycle, in row numbers of X."""

    rows: np.ndarray
    phases: np.ndarray
    reach: float
    cycle: np.ndarray


def members_of(record: Record, k: int) -> list[Member]:
    """The charts of the feature's most central bars."""
    graph, filtration = record.graph, record.data("An angle")
    count = min(max(_LANDMARKS // record.sample_size, _FEWEST_SAMPLES), _MOST_SAMPLES)
    members = []
    for vertex in graph.members(k)[:count]:
        sample = graph.sample[vertex]
        rows = np.unique(record.samples[sample])
        values = record.own("An angle").square(sample)
        [cycle] = loops.representatives(values, record.summaries[sample], graph.bar[[vertex]])
        distances = (
            values if record.options["weights"] is None else filtration.space.distances(rows)
        )
        if chart := circular.chart(values, distances, graph.death[vertex], cycle):
            members.append(Member(rows[chart.vertices], chart.phases, chart.reach, rows[cycle]))
    if not members:
        raise ValueError(
            f"No angle winds round loop {k}: like a projective plane's, it bounds when it is "
            "walked twice. result.cycle shows where it lies."
        )
    return members


def agreed(space: Space, members: list[Member]) -> list[Member]:
    """The most members that describe one loop, turned and reflected to agree with their leader."""
    landmarks = landmarks_of(members)
    phases = phases_at(members, landmarks, space.distances(landmarks))
    best: list[Member] = []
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


def landmarks_of(members: list[Member]) -> np.ndarray:
    return np.unique(np.concatenate([member.rows for member in members]))


def phases_at(members: list[Member], landmarks: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """(members, points) values of exp(i angle), from (landmarks, points) distances."""
    distances = np.ascontiguousarray(distances)
    return np.array(
        [
            circular.extend(distances, np.searchsorted(landmarks, rows), phases, reach)
            for rows, phases, reach, _ in members
        ]
    )


def spans(n_rows: int, entries: int) -> Iterator[np.ndarray]:
    step = min(max(_BLOCK_ENTRIES // entries, 1), _BLOCK_ROWS)
    return (np.arange(start, min(start + step, n_rows)) for start in range(0, n_rows, step))
