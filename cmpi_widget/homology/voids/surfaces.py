"""Making a 2-cycle small without changing its class."""

import numpy as np

from cmpi_widget.kernels.compiled import step
from cmpi_widget.kernels.stopping import is_raised, stoppable


@stoppable
def shrink(
    distances: np.ndarray, triangles: np.ndarray, scale: float, stop: np.ndarray
) -> np.ndarray:
    """Merge a cycle's vertices for as long as edges up to `scale` allow. Overwrites `triangles`.

    If a point is joined to all the triangles round a vertex, moving the vertex there sweeps out
    tetrahedra, and so adds only a boundary. Each round of moves leaves fewer vertices.
    """
    n, size = len(distances), len(triangles)
    pinned = np.zeros(n, np.int64)  # the last turn on which a vertex could not move
    turn = idle = 0
    while idle < n and not is_raised(stop):
        turn, idle, target = turn + 1, idle + 1, turn % n
        for i in range(size):
            a, b, c = triangles[i, 0], triangles[i, 1], triangles[i, 2]
            if max(distances[target, a], distances[target, b], distances[target, c]) > scale:
                pinned[a] = pinned[b] = pinned[c] = turn
        pinned[target] = 0
        free, merges = -1, False
        for i in range(size):
            for corner in range(3):
                vertex = triangles[i, corner]
                if pinned[vertex] != turn:
                    merges, free = merges or 0 <= free != vertex, vertex
        if merges:
            size, idle = _move(triangles, size, pinned, turn, target), 0
    return triangles[:size]


@step
def _move(triangles: np.ndarray, size: int, pinned: np.ndarray, turn: int, target: int) -> int:
    """Move the vertices that are not pinned to the target. Returns how many triangles are left."""
    kept = 0
    for i in range(size):
        a, b, c = triangles[i, 0], triangles[i, 1], triangles[i, 2]
        a = a if pinned[a] == turn else target
        b = b if pinned[b] == turn else target
        c = c if pinned[c] == turn else target
        low, high = min(a, b, c), max(a, b, c)
        middle = a + b + c - low - high
        if low < middle < high:
            twin = 0 if target in (a, b, c) else kept
            while twin < kept and (
                (triangles[twin, 0], triangles[twin, 1], triangles[twin, 2]) != (low, middle, high)
            ):
                twin += 1
            if twin < kept:  # the two cancel, and the last triangle fills the gap
                kept -= 1
                for corner in range(3):
                    triangles[twin, corner] = triangles[kept, corner]
            else:
                triangles[kept, 0], triangles[kept, 1], triangles[kept, 2] = low, middle, high
                kept += 1
    return kept
