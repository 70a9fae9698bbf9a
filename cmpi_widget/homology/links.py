"""The sweep: add edges in order and look at the link of each, the vertices joined to both ends.

An empty link makes the edge a spanning-tree edge or the birth of a loop. A connected link changes
nothing. Each further component of a link is a fork, whose triangle may kill a loop.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.compiled import inlined, kernel, step
from cmpi_widget.homology.bits import highest_bit, lowest_bit
from cmpi_widget.homology.trees import root
from cmpi_widget.lanes import LANES, load, occupied, store

TREE, BIRTH = -1, -2  # in place of an apex


class Sweep(NamedTuple):
    edges: np.ndarray  # (m, 2), in order
    apex: np.ndarray  # per edge: the highest vertex of its link, TREE or BIRTH
    forks: np.ndarray  # (f, 2): an edge, and the highest vertex of a further component


@kernel
def empty_graph(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Closed neighbourhoods as bitsets, and a union-find forest, for n lone vertices."""
    neighbours = np.zeros((n, (n // (64 * LANES) + 1) * LANES), np.int64)
    parent = np.empty(n, np.int64)
    for v in range(n):
        neighbours[v, v >> 6] = 1 << (v & 63)
        parent[v] = v
    return neighbours, parent


@kernel
def add_edges(
    neighbours: np.ndarray, parent: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add the edges to the graph, in place. Returns their apexes and forks."""
    n = len(neighbours)
    apex = np.empty(len(edges), np.int16)
    forks = np.empty((4 * n, 2), np.int64)
    sets = np.empty((2, neighbours.shape[1]), np.int64)
    done, count = np.int64(0), np.int64(0)
    while True:
        # One block of words is the usual case, and its own copy of the loop is a fifth faster.
        if neighbours.shape[1] == LANES:
            done, count = _add_while_room(
                neighbours, parent, edges, apex, forks, sets, done, count, np.int64(LANES)
            )
        else:
            done, count = _add_while_room(
                neighbours, parent, edges, apex, forks, sets, done, count, neighbours.shape[1]
            )
        if done == len(edges):
            return apex, forks[:count]
        larger = np.empty((2 * len(forks), 2), np.int64)
        for i in range(count):
            larger[i, 0], larger[i, 1] = forks[i, 0], forks[i, 1]
        forks = larger


_REACHED, _LEFT = 0, 1  # the rows of `sets`: the link, split into these two parts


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
    n = len(neighbours)
    probed_words = min((n + 63) >> 6, LANES)
    for e in range(start, len(edges)):
        u, v = edges[np.uint64(e), 0], edges[np.uint64(e), 1]
        word = -1
        for block in range(0, words, LANES):
            mask = occupied(load(neighbours, u, block) & load(neighbours, v, block))
            word = block + highest_bit(mask) if mask else word
        if word < 0:
            top = TREE if _join(parent, u, v) else BIRTH
        else:
            at = np.uint64(word)
            top = 64 * word + highest_bit(neighbours[u, at] & neighbours[v, at])
            # The apex and a few of its neighbours in the link nearly always touch all the rest.
            # They are tried without a branch, since mispredictions are this loop's main cost.
            left = 0
            for block in range(0, words, LANES):
                near = load(neighbours, top, block)
                for k in range(probed_words):
                    shared = neighbours[u, k] & neighbours[v, k] & neighbours[np.uint64(top), k]
                    probe = 64 * k + lowest_bit(shared) if shared else top
                    near = near | load(neighbours, probe, block)
                link = load(neighbours, u, block) & load(neighbours, v, block)
                store(sets, _REACHED, block, link & near)
                store(sets, _LEFT, block, link ^ (link & near))
                left |= occupied(link ^ (link & near))
            if left:
                if count + n > len(forks):
                    return e, count
                while True:
                    other = _highest_unreachable(neighbours, sets, words)
                    if other < 0:
                        break
                    forks[count, 0], forks[count, 1] = e, other
                    count += 1
                    sets[_REACHED, other >> 6] |= 1 << (other & 63)
                    sets[_LEFT, other >> 6] ^= 1 << (other & 63)
        apex[np.uint64(e)] = top
        neighbours[u, np.uint64(v >> 6)] |= 1 << (v & 63)
        neighbours[v, np.uint64(u >> 6)] |= 1 << (u & 63)
    return len(edges), count


@inlined
def _highest_unreachable(neighbours: np.ndarray, sets: np.ndarray, words: int) -> int:
    """Grow the reached part of a link as far as it goes. Returns the highest vertex left, or -1."""
    while True:
        highest, grown = -1, False
        for block in range(0, words, LANES):
            mask = occupied(load(sets, _LEFT, block))
            while mask:
                word = block + lowest_bit(mask)
                mask &= mask - 1
                waiting = sets[_LEFT, word]
                joined = 0
                while waiting:
                    bit = lowest_bit(waiting)
                    waiting &= waiting - 1
                    touches = 0
                    for k in range(0, words, LANES):
                        row = load(neighbours, 64 * word + bit, k)
                        touches |= occupied(row & load(sets, _REACHED, k))
                    joined |= (touches != 0) << bit
                    highest = highest if touches else 64 * word + bit
                sets[_REACHED, word] |= joined
                sets[_LEFT, word] ^= joined
                grown |= joined != 0
        if highest < 0 or not grown:
            return highest


@step
def _join(parent: np.ndarray, u: int, v: int) -> bool:
    """Merge two vertices' components. False if they were one already."""
    a, b = root(parent, np.int64(u)), root(parent, np.int64(v))
    parent[max(a, b)] = min(a, b)
    return a != b
