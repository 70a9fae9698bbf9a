"""The components and loops of each edge's link, which are all that an edge can do to voids.

The link is the flag complex on the vertices already joined to both ends. A cone changes nothing.
Each further component is a fork, whose triangle may give birth to a void. Each loop, joined to
both ends, is a sphere that the edge fills, and may kill a void.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.links import empty_graph
from cmpi_widget.kernels.bits import bit_count, highest_bit
from cmpi_widget.kernels.compiled import step
from cmpi_widget.kernels.lanes import LANES, load, occupied, repeated, store
from cmpi_widget.kernels.stopping import is_raised, stoppable

BATCH = 64  # chains travel together, one to a bit of a word
ABSENT = 2**31 - 1  # the number of an edge that never enters

# These are numpy integers because numba compiles a step anew for each plain constant it is given.
NEAR, FAR = np.array([0, -1])  # `meet` keeps a vertex's neighbours, or the others
SETS = 6  # the rows of `sets`, a scratch table of vertex bitsets
LINK, REST, FRONT, _GROWN, _UNTRIED, _STUCK = np.arange(SETS)


class Links(NamedTuple):
    edges: np.ndarray  # (m, 2), in order
    number: np.ndarray  # (n, n): each edge's place in that order, or ABSENT
    apex: np.ndarray  # per edge: a vertex in its link's first component, or -1 if there is none
    forks: np.ndarray  # per further component: its highest vertex
    first_fork: np.ndarray  # edge e has forks[first_fork[e] : first_fork[e + 1]]
    bent: np.ndarray  # the edges whose links are neither empty nor cones


class Adjacency(NamedTuple):
    neighbours: np.ndarray  # closed neighbourhoods as bitsets
    size: np.ndarray  # one entry: how many of the first edges it holds


class Batch(NamedTuple):
    """Up to 64 chains. Chain j is the Z/2 sum of the triangles whose masks have bit j."""

    triangles: np.ndarray  # (k, 3) uint16
    masks: np.ndarray  # int64


def lone_vertices(n: int) -> Adjacency:
    return Adjacency(empty_graph(n)[0], np.zeros(1, np.int64))


@step
def _toggle(sets: np.ndarray, row: int, vertex: int) -> None:
    sets[np.uint64(row), np.uint64(vertex >> 6)] ^= 1 << (vertex & 63)


@step
def seek(neighbours: np.ndarray, edges: np.ndarray, size: int, new_size: int) -> None:
    """Take a graph forwards or backwards to another number of edges."""
    for e in range(np.uint64(min(size, new_size)), np.uint64(max(size, new_size))):
        u, v = np.int64(edges[e, 0]), np.int64(edges[e, 1])
        _toggle(neighbours, u, v)
        _toggle(neighbours, v, u)


@step
def meet(
    sets: np.ndarray, target: int, a: np.ndarray, i: int, b: np.ndarray, j: int, side: int
) -> int:
    """Set sets[target] to a[i] within (NEAR) or without (FAR) b[j]. Returns its highest, or -1."""
    word = -1
    for block in range(0, sets.shape[1], LANES):
        kept = load(a, np.uint64(i), block) & (load(b, np.uint64(j), block) ^ repeated(side))
        store(sets, np.uint64(target), block, kept)
        word = block + highest_bit(occupied(kept)) if occupied(kept) else word
    return 64 * word + highest_bit(sets[np.uint64(target), np.uint64(word)]) if word >= 0 else -1


@step
def _highest(sets: np.ndarray, row: int) -> int:
    return meet(sets, row, sets, row, sets, row, NEAR)


@step
def _remove_component(neighbours: np.ndarray, sets: np.ndarray, vertex: int) -> int:
    """Take a vertex's component out of REST. Returns the highest vertex left, or -1."""
    for block in range(0, sets.shape[1], LANES):
        store(sets, FRONT, block, repeated(np.int64(0)))
    while True:
        left = 0
        for block in range(0, sets.shape[1], LANES):
            rest = load(sets, REST, block)
            reached = rest & load(neighbours, np.uint64(vertex), block)
            store(sets, FRONT, block, load(sets, FRONT, block) | reached)
            store(sets, REST, block, rest ^ reached)
            left |= occupied(rest ^ reached)
        if not left:
            return -1
        _toggle(sets, FRONT, vertex)
        vertex = _highest(sets, FRONT)
        if vertex < 0:
            return _highest(sets, REST)


@step
def _cone_tip(neighbours: np.ndarray, sets: np.ndarray, candidate: int) -> tuple[int, bool]:
    """A vertex joined to all of LINK and True, or else the best candidate tried and False.

    A vertex that one candidate misses rules out all others that miss it, so few are tried.
    """
    candidates, best, fewest = LINK, candidate, len(neighbours)
    while candidate >= 0:
        missed = meet(sets, REST, sets, LINK, neighbours, candidate, FAR)
        if missed < 0:
            return candidate, True
        misses = 0
        for word in range((len(neighbours) + 63) >> 6):
            misses += bit_count(sets[REST, word])
        best, fewest = (candidate, misses) if misses < fewest else (best, fewest)
        candidate, candidates = meet(sets, FRONT, sets, candidates, neighbours, missed, NEAR), FRONT
    return best, False


def find_links(n: int, edges: np.ndarray) -> Links:
    return Links(edges, *_find_links(empty_graph(n)[0], edges))


@stoppable
def _find_links(
    neighbours: np.ndarray, edges: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, ...]:
    n, m = len(neighbours), len(edges)
    sets = np.empty((SETS, neighbours.shape[1]), np.int64)
    number = np.empty((n, n), np.int32)
    number[:] = ABSENT
    apex, first_fork, bent = np.empty(m, np.int16), np.empty(m + 1, np.int32), np.empty(m, np.int32)
    forks = [np.int16(0) for _ in range(0)]  # an empty list whose type numba can tell
    count = 0
    for e in range(m):
        if is_raised(stop):
            break
        u, v = np.int64(edges[e, 0]), np.int64(edges[e, 1])
        first_fork[e] = len(forks)
        apex[e] = top = meet(sets, LINK, neighbours, u, neighbours, v, NEAR)
        if top >= 0:
            apex[e], is_cone = _cone_tip(neighbours, sets, top)
            if not is_cone:
                bent[count], count = e, count + 1
                meet(sets, REST, sets, LINK, sets, LINK, NEAR)
                other = _remove_component(neighbours, sets, top)
                while other >= 0:
                    apex[e] = top  # so that every sample orders an edge's births in the same way
                    forks.append(np.int16(other))
                    other = _remove_component(neighbours, sets, other)
        number[np.uint64(u), np.uint64(v)] = number[np.uint64(v), np.uint64(u)] = e
        _toggle(neighbours, u, v)
        _toggle(neighbours, v, u)
    first_fork[m] = len(forks)
    return number, apex, np.array(forks), first_fork, bent[:count]


@stoppable
def next_spheres(
    links: Links, graph: Adjacency, cursor: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The next 64 filled spheres: a Batch's fields and each one's edge. Fewer once edges run out.

    Advances the graph, and the cursor: a place in `bent` and how many of its loops are done.
    """
    neighbours, n = graph.neighbours, len(links.number)
    sets = np.empty((SETS, neighbours.shape[1]), np.int64)
    parent, closing = np.empty(n, np.int64), np.empty((BATCH, 3), np.int64)
    triangles = np.empty((4 * BATCH * n, 3), np.uint16)  # pages that stay unused cost no memory
    masks, filled_by = np.empty(len(triangles), np.int64), np.empty(BATCH, np.int64)
    size = spheres = 0
    while cursor[0] < len(links.bent) and spheres < BATCH and not is_raised(stop):
        e = np.int64(links.bent[cursor[0]])
        seek(neighbours, links.edges, graph.size[0], e)
        graph.size[0] = e
        u, v = np.int64(links.edges[e, 0]), np.int64(links.edges[e, 1])
        meet(sets, LINK, neighbours, u, neighbours, v, NEAR)
        root = np.int64(links.apex[e])
        left = _link_loops(neighbours, sets, root, parent, closing, cursor[1]) - cursor[1]
        taken = min(left, BATCH - spheres)
        for i in range(taken):
            start, size = size, _suspend(links, e, closing, i, parent, triangles, size)
            for k in range(start, size):
                masks[k] = 1 << spheres
            filled_by[spheres], spheres = e, spheres + 1
        cursor[1] += taken
        if taken == left:
            cursor[0], cursor[1] = cursor[0] + 1, 0
    return triangles[:size], masks[:size], filled_by[:spheres]


@step
def _link_loops(
    neighbours: np.ndarray,
    sets: np.ndarray,
    root: int,
    parent: np.ndarray,
    closing: np.ndarray,
    skipped: int,
) -> int:
    """Count loops that span LINK's first homology, and empty LINK into the forest `parent`.

    Those after the `skipped` ones fill `closing`, each as its edge outside the forest and its root.

    A component is grown a vertex at a time from its root's star. A vertex closes a loop for each
    further component of its neighbours so far, so it waits as long as it can for these to merge.
    """
    loops = 0
    while root >= 0:
        meet(sets, _GROWN, sets, LINK, neighbours, root, NEAR)
        meet(sets, LINK, sets, LINK, neighbours, root, FAR)
        meet(sets, _UNTRIED, sets, LINK, sets, LINK, NEAR)
        meet(sets, _STUCK, sets, LINK, sets, LINK, FAR)
        while True:
            x = _highest(sets, _UNTRIED)
            forced = x < 0
            if forced:
                x = meet(sets, _STUCK, sets, _STUCK, sets, LINK, NEAR)
                if x < 0:
                    break
            else:
                _toggle(sets, _UNTRIED, x)
            parent[x] = meet(sets, REST, sets, _GROWN, neighbours, x, NEAR)
            if parent[x] < 0:
                continue
            other = _remove_component(neighbours, sets, parent[x])
            if other >= 0 and not forced:
                sets[_STUCK, x >> 6] |= 1 << (x & 63)
                continue
            while other >= 0:
                i = loops - skipped
                if 0 <= i < len(closing):
                    closing[i, 0], closing[i, 1], closing[i, 2] = x, other, root
                loops += 1
                other = _remove_component(neighbours, sets, other)
            _toggle(sets, _GROWN, x)
            _toggle(sets, LINK, x)
            for block in range(0, sets.shape[1], LANES):
                freed = load(sets, LINK, block) & load(neighbours, x, block)
                store(sets, _UNTRIED, block, load(sets, _UNTRIED, block) | freed)
        root = _highest(sets, LINK)
    return loops


@step
def _suspend(
    links: Links,
    e: int,
    closing: np.ndarray,
    loop: int,
    parent: np.ndarray,
    triangles: np.ndarray,
    size: int,
) -> int:
    """Append a loop of e's link, joined to both ends of e. Returns the new size."""
    x, y, root = closing[loop, 0], closing[loop, 1], closing[loop, 2]
    a, b, turned = y, x, False
    while True:  # the edge from y to x, on from x to the root, and then from y to the root
        for end in range(2):
            triangles[size, 0], triangles[size, 1], triangles[size, 2] = links.edges[e, end], a, b
            size += 1
        if b == root and not turned:
            b, turned = y, True
        if b == root:
            return size
        a, b = b, root if links.number[root, b] < e else parent[b]
