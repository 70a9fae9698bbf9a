"""The k nearest rows in few dimensions, for k too large for a heap per query to be quick.

Queries are visited so that each lies near the last. The distance to the k-th neighbour changes by
no more than the step between them, so only a thin shell of rows is ever in doubt.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from cmpi_widget.kernels.compiled import kernel, step


def nearby_groups(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The leaves of a balanced tree: an order of the points, and the leaves' boundaries in it."""
    leaves = 1 << ((len(points) - 1) // most).bit_length()
    order = KDTree(points, leafsize=most, compact_nodes=False).indices
    return order, np.arange(leaves + 1) * len(points) // leaves


def nearest_by_walking(points: np.ndarray, block: np.ndarray, k: int) -> np.ndarray:
    """The (points, k) squared distances to the nearest rows of `block`, unsorted."""
    order, starts = nearby_groups(block, max(32, math.isqrt(len(block))))
    block = block[order]
    low, high = (extreme.reduceat(block, starts[:-1]) for extreme in (np.minimum, np.maximum))
    route, nearest = nearby_groups(points, 8)[0], np.empty((len(points), k))
    columns, scratch = np.ascontiguousarray(block.T), np.empty((3, len(block) + 1))
    _walk(points[route], route, columns, starts, low, high, scratch, nearest)
    return nearest


@kernel
def _walk(
    points: np.ndarray,
    route: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    scratch: np.ndarray,
    nearest: np.ndarray,
) -> None:
    squares, inside, shell = scratch[0], scratch[1], scratch[2]
    k, radius = nearest.shape[1], np.inf
    for i in range(len(points)):
        point, moved = points[i], 0.0
        for c in range(len(point)):
            moved += (point[c] - points[max(i - 1, 0), c]) ** 2
        slack = math.sqrt(moved) + 1e-9 * (radius + math.sqrt(moved)) + 1e-150  # for rounding
        inner, outer = (radius - slack) ** 2 if slack < radius else 0.0, (radius + slack) ** 2

        sure = doubtful = 0
        for leaf in range(len(low)):
            gap = 0.0
            for c in range(len(point)):
                gap += max(low[leaf, c] - point[c], point[c] - high[leaf, c], 0.0) ** 2
            if gap > outer:
                continue
            first, size = np.uint64(starts[leaf]), np.uint64(starts[leaf + 1] - starts[leaf])
            for j in range(size):
                squares[j] = 0
            for c in range(len(point)):
                coordinate = point[c]
                for j in range(size):
                    squares[j] += (columns[c, first + j] - coordinate) ** 2
            for j in range(size):
                square = inside[np.uint64(sure)] = shell[np.uint64(doubtful)] = squares[j]
                sure += square < inner
                doubtful += (square >= inner) & (square <= outer)

        radius = math.sqrt(_select(shell, doubtful, k - sure - 1))
        for j in range(k):
            nearest[route[i], j] = inside[j] if j < sure else shell[j - sure]


@step
def _select(values: np.ndarray, count: int, rank: int) -> float:
    """The value of that rank among the first `count`, with the smaller ones moved before it."""
    start, end = 0, count
    while True:
        pivot = values[(start + end) // 2]
        below = _move_to_front(values, start, end, pivot)
        if rank < below:
            end = below
            continue
        start = _move_to_front(values, below, end, np.nextafter(pivot, np.inf))
        if rank < start or start == below:  # the second, if squares overflowed to infinity
            return pivot


@step
def _move_to_front(values: np.ndarray, start: int, end: int, limit: float) -> int:
    """Gather the values below `limit`, with no branch to mispredict; return where they end."""
    for j in range(start, end):
        value = values[np.uint64(j)]
        values[np.uint64(j)], values[np.uint64(start)] = values[np.uint64(start)], value
        start += value < limit
    return start
