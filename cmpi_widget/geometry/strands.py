"""Where a big cloud is locally a curve. A rare loop is such a place, and a crowd is not.

On a curve, a row's neighbours' neighbours are about twice as many as its neighbours. On a surface
they are three times as many, and in more dimensions more still.
"""

import heapq
from collections.abc import Iterator
from typing import Any

import numpy as np

_NEIGHBOURS = 10
_CURVE_GROWTH = 3.0
_SMOOTHINGS = 5
_CELL_ROWS, _CELLS_PER_ROW, _BLOCK_ENTRIES = 160, 2, 1 << 20
_FEWEST_ROWS, _MOST_ROWS = 25, 200


def strands(points: np.ndarray) -> Iterator[np.ndarray]:
    """Sets of up to 200 of these distinct, shuffled points, the most curve-like first."""
    neighbours = near_neighbours(points)
    reached = np.sort(neighbours[neighbours].reshape(len(points), -1), axis=1)
    growth = (1 + np.count_nonzero(np.diff(reached, axis=1), axis=1)) / _NEIGHBOURS
    for _ in range(_SMOOTHINGS):
        growth = growth[neighbours].mean(axis=1)
    seeds = np.flatnonzero(growth < _CURVE_GROWTH)
    if not len(seeds):
        return
    graph, covered = _both_ways(neighbours), np.zeros(len(points), bool)
    for seed in seeds[np.argsort(growth[seeds], kind="stable")]:
        if not covered[seed]:
            strand = _flood(graph, growth, seed)
            covered[strand] = True
            if len(strand) >= _FEWEST_ROWS:
                yield strand


def _both_ways(neighbours: np.ndarray) -> Any:
    from scipy.sparse import csr_array

    n, starts = len(neighbours), np.arange(len(neighbours) + 1) * _NEIGHBOURS
    graph = csr_array((np.ones(neighbours.size, bool), neighbours.ravel(), starts), (n, n))
    return graph + graph.T


def _flood(graph: Any, growth: np.ndarray, seed: int) -> np.ndarray:
    """Spread from the seed, always to the most curve-like row, so that a crowd comes last."""
    frontier, seen, found = [(0.0, seed)], {seed}, list[int]()
    while frontier and len(found) < _MOST_ROWS:
        found.append(row := heapq.heappop(frontier)[1])
        for other in graph.indices[graph.indptr[row] : graph.indptr[row + 1]].tolist():
            if other not in seen:
                seen.add(other)
                heapq.heappush(frontier, (growth.item(other), other))
    return np.array(found)


def near_neighbours(points: np.ndarray) -> np.ndarray:
    """Each point's ten nearest, among those in or beside its k-means cell.

    That is nearly exact on a curve, where it matters. An exact search of 20,000 points in 50
    columns would take longer than the rest of the analysis.
    """
    cells = _cells(points)
    neighbours = np.repeat(np.arange(len(points), dtype=np.int32)[:, None], _NEIGHBOURS, axis=1)
    order = np.argsort(cells.ravel(), kind="stable")
    for entries in np.split(order, np.flatnonzero(np.diff(cells.ravel()[order])) + 1):
        near, rank = np.divmod(entries, _CELLS_PER_ROW)
        local = points[near] - points[near[0]]
        local = (local / (np.abs(local).max() or 1)).astype(np.float32)
        halves, count = (local * local).sum(axis=1) / 2, min(_NEIGHBOURS, len(near) - 1)
        inside = np.flatnonzero(rank == 0)
        for own in np.array_split(inside, len(inside) * len(near) // _BLOCK_ENTRIES + 1):
            farness = halves - local[own] @ local.T
            farness[np.arange(len(own)), own] = np.inf
            neighbours[near[own], :count] = near[np.argpartition(farness, count)[:, :count]]
    return neighbours


def _cells(points: np.ndarray) -> np.ndarray:
    """Each point's nearest centres. Two rounds of k-means on some of the points place them."""
    points = points - np.median(points[:500], axis=0)
    points /= np.abs(points).max()
    centres = points[: max(_CELLS_PER_ROW, len(points) // _CELL_ROWS)].copy()
    some = points[: 30 * len(centres)]
    for _ in range(2):
        nearest = _farness(some, centres).argmin(axis=1)
        members = nearest == np.arange(len(centres))[:, None]
        centres = (centres + members @ some) / (1 + members.sum(axis=1, keepdims=True))
    farness, cells = _farness(points, centres), []
    for _ in range(_CELLS_PER_ROW):
        cells.append(farness.argmin(axis=1))
        farness[np.arange(len(points)), cells[-1]] = np.inf
    return np.column_stack(cells)


def _farness(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Numbers that rank the centres by their distance from each point."""
    return (centres * centres).sum(axis=1) / 2 - points @ centres.T
