"""The sweep: add edges in order and look at the link of each, the vertices joined to both ends.

An empty link makes the edge a spanning-tree edge or the birth of a loop. A connected link changes
nothing. Each further component of a link is a fork, whose triangle may kill a loop.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.trees import root
from cmpi_widget.kernels.bits import highest_bit, lowest_bit
from cmpi_widget.kernels.compiled import inlined, kernel
from cmpi_widget.kernels.lanes import (
    BITS,
    LANES,
    aligned,
    load,
    occupied,
    only_bit,
    repeated,
    store,
)
from cmpi_widget.kernels.stopping import is_raised, stoppable

TREE, BIRTH = -1, -2  # in place of an apex
_PROBES = 5
_STRETCH = 1 << 16  # edges between two looks at the flag that stops a sweep
# Rows of working memory: the link's vertices whose component is not yet known, those that the
# current search has found, those of them that it has yet to visit, and a list of the probes.
# They have the type of a vertex, so that steps which take either compile once.
_LEFT, _FOUND, _WAITING, _PROBED = np.arange(4, dtype=np.uint16)


class Sweep(NamedTuple):
    edges: np.ndarray  # (m, 2), in order
    apex: np.ndarray  # per edge: the highest vertex of its link, TREE or BIRTH
    forks: np.ndarray  # (f, 2): an edge, and the highest vertex of a further component


@kernel
def empty_graph(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Closed neighbourhoods as bitsets, and a union-find forest, for n lone vertices."""
    neighbours, parent = aligned(n, (n // BITS + 1) * LANES), np.empty(n, np.int64)
    for v in range(n):
        for block in range(0, neighbours.shape[1], LANES):
            store(neighbours, v, block, only_bit(v - 64 * block))
        parent[v] = v
    return neighbours, parent


@stoppable
def add_edges(
    neighbours: np.ndarray, parent: np.ndarray, edges: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add the edges to the graph, in place. Returns their apexes and forks."""
    assert edges.shape[1] == 2  # known row lengths save multiplications and registers
    n, words = neighbours.shape
    apex = np.empty(len(edges), np.int16)
    forks = np.empty((4 * n, 2), np.int64)
    sets = aligned(np.int64(4), words)
    done, count = np.int64(0), np.int64(0)
    while True:
        # The usual union has few words, and a copy of the loop that knows so is much faster.
        if n <= 64 * _PROBES and words == LANES:
            done, count = _add_while_room(
                neighbours, parent, edges, apex, forks, sets, done, count, np.int64(_PROBES)
            )
        else:
            stretch, used = edges[: done + _STRETCH], max(n + 63 >> 6, _PROBES)
            done, count = _add_while_room(
                neighbours, parent, stretch, apex, forks, sets, done, count, used
            )
        if done == len(edges) or is_raised(stop):
            return apex, forks[:count]
        if count + n > len(forks):
            larger = np.empty((2 * len(forks), 2), np.int64)
            for i in range(count):
                larger[i, 0], larger[i, 1] = forks[i, 0], forks[i, 1]
            forks = larger


@inlined
def _add_while_room(
    neighbours: np.ndarray,
    parent: np.ndarray,
    edges: np.ndarray,
    apex: np.ndarray,
    forks: np.ndarray,
    sets: np.ndarray,
    start: int,
    count: int,
    words: int,
) -> tuple[int, int]:
    trust = 0  # that a link is a cone. It is on clean data; on noisy data, asking would cost more
    for e in range(start, len(edges)):
        u, v = edges[np.uint64(e), 0], edges[np.uint64(e), 1]
        top, is_cone = _highest_shared(neighbours, u, v, words), False
        if top < 0:
            top = TREE if _join(parent, u, v) else BIRTH
        elif trust > 0 or e & 63 == 0:
            is_cone = _is_cone(neighbours, u, v, np.uint64(top), words)
            trust = min(trust + 1, 31) if is_cone else trust // 2
        if top >= 0 and not is_cone and _any_left(neighbours, u, v, np.uint64(top), sets, words):
            if count + len(neighbours) > len(forks):
                return e, count
            other = _highest_shared(sets, _LEFT, _LEFT, words)
            while other >= 0:
                forks[np.uint64(count), 0], forks[np.uint64(count), 1] = e, other
                count += _is_cut_off(neighbours, u, v, other, sets, words)
                other = _highest_shared(sets, _LEFT, _LEFT, words)
        apex[np.uint64(e)] = top
        neighbours[u, np.uint64(v >> 6)] |= 1 << (v & 63)
        neighbours[v, np.uint64(u >> 6)] |= 1 << (u & 63)
    return len(edges), count


@inlined
def _highest_shared(sets: np.ndarray, a: int, b: int, words: int) -> int:
    """The highest vertex that is in two sets, or -1."""
    word, bits, first = 0, 0, words
    while not bits and first:  # a few words at a time, without a branch
        first = max(first - _PROBES, 0)
        for k in range(_PROBES):
            shared = sets[a, np.uint64(first + k)] & sets[b, np.uint64(first + k)]
            word, bits = first + k if shared else word, shared if shared else bits
    return 64 * word + highest_bit(bits)


@inlined
def _is_cone(neighbours: np.ndarray, u: int, v: int, top: int, words: int) -> bool:
    """Whether the apex touches the whole link."""
    left = repeated(np.int64(0))
    for block in range(0, words, LANES):
        link = load(neighbours, u, block) & load(neighbours, v, block)
        left = left | link ^ (link & load(neighbours, top, block))
    return occupied(left) == 0


@inlined
def _any_left(
    neighbours: np.ndarray, u: int, v: int, top: int, sets: np.ndarray, words: int
) -> bool:
    """Leave the link's vertices that touch neither the apex nor a few of its neighbours there.

    Usually none is left. There is no branch, since mispredictions are the sweep's main cost.
    """
    # The words that give a probe each: those up to the apex's or, among many, some that hold one.
    probed = -1 << max(int(top >> 6) + 1 - _PROBES, 0) if words > _PROBES else -1
    if words > 2 * LANES:
        probed = 0
        for block in range(0, min(words, 64), LANES):
            link = load(neighbours, u, block) & load(neighbours, v, block)
            probed |= occupied(link & load(neighbours, top, block)) << block
    near = load(neighbours, top, 0)
    for i in range(_PROBES):
        k, probed = np.uint64(lowest_bit(probed) & 63), probed & (probed - 1)
        shared = neighbours[u, k] & neighbours[v, k] & neighbours[top, k]
        probe = np.uint64(64 * np.int64(k) + lowest_bit(shared)) if shared else top
        near = near | load(neighbours, probe, 0)
        if words > LANES:
            sets[_PROBED, i] = probe
    left = repeated(np.int64(0))
    for block in range(0, words, LANES):
        if block:
            near = load(neighbours, top, block)
            for i in range(_PROBES):
                near = near | load(neighbours, np.uint64(sets[_PROBED, i]), block)
        link = load(neighbours, u, block) & load(neighbours, v, block)
        store(sets, _LEFT, block, link ^ (link & near))
        left = left | link ^ (link & near)
    return occupied(left) != 0


@inlined
def _is_cut_off(
    neighbours: np.ndarray, u: int, v: int, vertex: int, sets: np.ndarray, words: int
) -> bool:
    """Search the link from a vertex that is left, until it ends or meets one that is not."""
    nobody = repeated(np.int64(0))
    for block in range(0, words, LANES):
        store(sets, _FOUND, block, nobody)
        store(sets, _WAITING, block, nobody)
    while True:
        met = more = nobody
        for block in range(0, words, LANES):
            link = load(neighbours, u, block) & load(neighbours, v, block)
            near, found = load(neighbours, vertex, block) & link, load(sets, _FOUND, block)
            new = near & load(sets, _LEFT, block)
            met = met | near ^ new ^ (near & found)
            waiting = (load(sets, _WAITING, block) | new) ^ only_bit(vertex - 64 * block)
            more = more | waiting
            store(sets, _LEFT, block, load(sets, _LEFT, block) ^ new)
            store(sets, _FOUND, block, found | new)
            store(sets, _WAITING, block, waiting)
        alone = occupied(met) == 0
        if (occupied(more) == 0) | ~alone:  # one branch for both
            return alone
        vertex = _highest_shared(sets, _WAITING, _WAITING, words)


@inlined
def _join(parent: np.ndarray, u: int, v: int) -> bool:
    """Merge two vertices' components. False if they were one already."""
    a, b = root(parent, np.int64(u)), root(parent, np.int64(v))
    parent[max(a, b)] = min(a, b)
    return a != b
