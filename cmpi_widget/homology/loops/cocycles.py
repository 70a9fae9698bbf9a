"""Integer cocycles of a Rips complex, from the sweep that finds its loops.

A cocycle is 0 on the spanning tree and sums to 0 round each triangle. So an edge's value follows
from older edges through its apex, or through the fork that killed its loop; on the birth edges of
the surviving loops it is free. An edge points from its smaller vertex to its larger.
"""

import heapq

import numpy as np

from cmpi_widget.homology.edges import all_vertices
from cmpi_widget.homology.links import BIRTH, Sweep
from cmpi_widget.homology.loops.barcode import sweep_up_to

Chain = dict[int, float]  # a coefficient for each edge number
_ZERO = 1e-9  # coefficients are nearly always ±1, and otherwise simple fractions


def integer_cocycles(distances: np.ndarray, limit: float) -> np.ndarray:
    """A basis of H¹ of the complex of the edges up to `limit`, as antisymmetric matrices."""
    from scipy.sparse import csc_array, eye_array
    from scipy.sparse.linalg import spsolve_triangular

    n, sweep = len(distances), sweep_up_to(all_vertices(distances), limit)
    tails, heads = sweep.edges.T.astype(np.intp)
    numbers = np.zeros((n, n), np.int32)
    numbers[tails, heads] = numbers[heads, tails] = np.arange(len(tails))
    rules = _killed_loops(sweep, numbers)
    free = [edge for edge in np.flatnonzero(sweep.apex == BIRTH).tolist() if edge not in rules]

    coned = np.flatnonzero(sweep.apex >= 0)
    u, v, w = tails[coned], heads[coned], sweep.apex[coned]
    terms: list[tuple] = [
        (coned, numbers[u, w], np.sign(w - u)),
        (coned, numbers[w, v], np.sign(v - w)),
    ]
    terms += [
        ([edge] * len(rule), [*rule], [*rule.values()]) for edge, rule in rules.items() if rule
    ]
    edges, older, factors = map(np.concatenate, zip(*terms, strict=True))
    follows = csc_array((factors, (edges, older)), shape=(len(tails),) * 2, dtype=float)
    given = (np.arange(len(tails))[:, None] == np.array(free)).astype(float)
    values = spsolve_triangular(eye_array(len(tails), format="csc") - follows, given)

    cocycles = np.zeros((len(free), n, n))
    for cocycle, column in zip(cocycles, values.T, strict=True):
        cocycle[tails, heads] = whole = _whole_multiple(column)
        cocycle[heads, tails] = -whole
    return cocycles


def _killed_loops(sweep: Sweep, numbers: np.ndarray) -> dict[int, Chain]:
    """For the birth edge of each loop that a fork kills, the older edges whose sum it equals."""

    def detour(edge: int, w: int) -> Chain:
        u, v = sweep.edges[edge].tolist()
        return {numbers.item(u, w): 1 if u < w else -1, numbers.item(w, v): 1 if w < v else -1}

    rules: dict[int, Chain] = {}
    for edge, other in sweep.forks.tolist():
        # Rewrite the triangle's boundary, youngest edge first, until a living loop's comes up.
        boundary = {edge: -1.0, **detour(edge, other)}
        queue = sorted(-edge for edge in boundary)
        while queue:
            youngest = -heapq.heappop(queue)
            factor, apex = boundary.pop(youngest), sweep.apex.item(youngest)
            if abs(factor) < _ZERO:
                continue
            if apex == BIRTH and youngest not in rules:
                rules[youngest] = {e: -c / factor for e, c in boundary.items() if abs(c) > _ZERO}
                break
            for e, c in (detour(youngest, apex) if apex >= 0 else rules.get(youngest, {})).items():
                if e not in boundary:
                    heapq.heappush(queue, -e)
                boundary[e] = boundary.get(e, 0) + factor * c
    return rules


def _whole_multiple(values: np.ndarray) -> np.ndarray:
    """The least multiple of rational values that is whole."""
    multiple = values
    while np.abs(multiple - np.rint(multiple)).max() > 1e-6:
        multiple = multiple + values
    return np.rint(multiple)
