"""Following a coiled or folded loop, whose strands a small sample cannot tell apart.

A sample's angle goes round a coil several times, and to and fro along a fold. The graph of near
neighbours among many rows keeps the strands apart, so the same cocycle is smoothed again there.
"""

import numpy as np

_NEIGHBOURS = 12
_BLUR = 0.004  # in turns: an order finer than this counts for nothing


def along_strands(distances: np.ndarray, turns: np.ndarray) -> np.ndarray | None:
    """Turns that put the points in a far better order than `turns` do, if there are any."""
    from scipy.sparse import csgraph, csr_array, diags_array
    from scipy.sparse.linalg import splu

    n = len(turns)
    if n < 10 * _NEIGHBOURS:
        return None
    # Thresholds are several times quicker to find than the neighbours' own numbers.
    near = np.flatnonzero(distances <= np.partition(distances, _NEIGHBOURS)[:, [_NEIGHBOURS]])
    graph = csr_array((np.ones(len(near)), np.divmod(near.astype(np.int32), n)), (n, n))
    graph += graph.T
    pieces = csgraph.connected_components(graph)[1]
    own = np.flatnonzero(pieces == np.bincount(pieces).argmax())
    graph, start = graph[own][:, own].tocoo(), turns[own]

    order, parents = csgraph.breadth_first_order(graph, 0)
    lifted = start.copy()
    for point in order[1:]:
        lifted[point] = lifted[parents[point]] + _step(start[parents[point]], start[point])
    steps = _step(start[graph.row], start[graph.col])
    laps = np.gcd.reduce(np.rint(lifted[graph.row] + steps - lifted[graph.col]).astype(int))
    if not laps:
        return None
    grounded = csgraph.laplacian(graph) + diags_array((np.arange(len(own)) == 0) * 1.0)
    factors = splu(grounded.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    lifted += factors.solve(np.bincount(graph.row, graph.data * steps))
    found, others = np.empty(n), np.setdiff1d(np.arange(n), own)
    found[own] = lifted / laps % 1
    found[others] = found[own[distances[others][:, own].argmin(axis=1)]]
    return found if 2 * _disorder(distances, found) < _disorder(distances, turns) else None


def _step(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return end - start - np.rint(end - start)


def _disorder(distances: np.ndarray, turns: np.ndarray) -> float:
    """The mean square of the distances between points that follow each other."""
    order = np.argsort((turns + np.random.default_rng(0).normal(0, _BLUR, len(turns))) % 1)
    return np.square(distances[order, np.roll(order, 1)] / distances[0].max()).mean()
