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
            stretch = edges[: done + _STRETCH]
            done, count = _add_while_room(
                neighbours, parent, stretch, apex, forks, sets, done, count, max(words, LANES)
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
    for e in range(start, len(edges)):
        u, v = edges[np.uint64(e), 0], edges[np.uint64(e), 1]
        top = _highest_shared(neighbours, u, v, words)
        if top < 0:
            top = TREE if _join(parent, u, v) else BIRTH
        elif _any_left(neighbours, u, v, np.uint64(top), sets, words):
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
    word, bits = 0, 0
    if words == _PROBES:
        for k in range(words):
            shared = sets[a, k] & sets[b, k]
            word, bits = k if shared else word, shared if shared else bits
    else:
        for block in range(0, words, LANES):
            mask = occupied(load(sets, a, block) & load(sets, b, block))
            word = block + highest_bit(mask) if mask else word
        bits = sets[a, np.uint64(word)] & sets[b, np.uint64(word)]
    return 64 * word + highest_bit(bits)


@inlined
def _any_left(
    neighbours: np.ndarray, u: int, v: int, top: int, sets: np.ndarray, words: int
) -> bool:
    """Leave the link's vertices that touch neither the apex nor a few of its neighbours there.

    Usually none is left. There is no branch, since mispredictions are the sweep's main cost.
    """
    probed = -1  # the words that give a probe each
    if words > _PROBES:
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
    left = 0
    for block in range(0, words, LANES):
        if block:
            near = load(neighbours, top, block)
            for i in range(_PROBES):
                near = near | load(neighbours, np.uint64(sets[_PROBED, i]), block)
        link = load(neighbours, u, block) & load(neighbours, v, block)
        store(sets, _LEFT, block, link ^ (link & near))
        left |= occupied(link ^ (link & near))
    return left != 0


@inlined
def _is_cut_off(
    neighbours: np.ndarray, u: int, v: int, vertex: int, sets: np.ndarray, words: int
) -> bool:
    """Search the link from a vertex that is left, until it ends or meets one that is not."""
    met = 0
    for block in range(0, words, LANES):
        store(sets, _FOUND, block, repeated(np.int64(0)))
        store(sets, _WAITING, block, repeated(np.int64(0)))
    while True:
        more = 0
        for block in range(0, words, LANES):
            link = load(neighbours, u, block) & load(neighbours, v, block)
            near, found = load(neighbours, vertex, block) & link, load(sets, _FOUND, block)
            new = near & load(sets, _LEFT, block)
            met |= occupied(near ^ new ^ (near & found))
            waiting = (load(sets, _WAITING, block) | new) ^ only_bit(vertex - 64 * block)
            more |= occupied(waiting)
            store(sets, _LEFT, block, load(sets, _LEFT, block) ^ new)
            store(sets, _FOUND, block, found | new)
            store(sets, _WAITING, block, waiting)
        if min(more, 1) <= met:  # one branch for "nothing more, or met"
            return met == 0
        vertex = _highest_shared(sets, _WAITING, _WAITING, words)


@inlined
def _join(parent: np.ndarray, u: int, v: int) -> bool:
    """Merge two vertices' components. False if they were one already."""
    a, b = root(parent, np.int64(u)), root(parent, np.int64(v))
    parent[max(a, b)] = min(a, b)
    return a != b
