"""Rewriting 2-cycles as vectors over the forks, and back.

A triangle belongs to its last edge, and its third vertex lies in that edge's link. Moving that
vertex one step through the link changes a chain by a tetrahedron's boundary, and leaves two older
triangles. So a triangle flows either to the apex, where it counts for nothing, or to a fork.
"""

import numpy as np

from cmpi_widget.homology.voids.link_shapes import (
    BATCH,
    FAR,
    FRONT,
    LINK,
    NEAR,
    REST,
    SETS,
    Adjacency,
    Batch,
    Links,
    meet,
    seek,
)
from cmpi_widget.kernels.bits import lowest_bit
from cmpi_widget.kernels.compiled import kernel, step

# The columns of `cells`, linked lists of the triangles that wait at each edge. Cell 0 holds the
# number of cells used so far and the head of the list of free ones.
_VERTEX, _MASK, _NEXT = range(3)
_CELLS_PER_EDGE = 2  # at first; nearly always enough


def flow(links: Links, graph: Adjacency, batch: Batch, first_word: int) -> np.ndarray:
    """A row of bits for each chain of the batch. Fork i is bit 64 * first_word + i."""
    room = 1 + len(batch.masks) + _CELLS_PER_EDGE * len(links.edges)
    while True:
        vectors = np.zeros((BATCH, first_word + len(links.forks) // 64 + 1), np.int64)
        if _flow(links, graph, batch, np.empty((room, 3), np.int64), vectors, first_word):
            return vectors
        room *= 4


@kernel
def _flow(
    links: Links,
    graph: Adjacency,
    batch: Batch,
    cells: np.ndarray,
    vectors: np.ndarray,
    first_word: int,
) -> bool:
    """One pass from the batch's last edge back to the first. False if `cells` is too small."""
    n = len(links.number)
    sets = np.empty((SETS, graph.neighbours.shape[1]), np.int64)
    parent, queue = np.empty(n, np.int64), np.empty(n + 1, np.int64)
    size = 0
    for i in range(len(batch.masks)):
        a, b, c = batch.triangles[i, 0], batch.triangles[i, 1], batch.triangles[i, 2]
        if batch.masks[i]:
            size = max(size, 1 + max(links.number[a, b], links.number[a, c], links.number[b, c]))
    total, head = np.zeros(n, np.int64), np.zeros(size, np.int32)
    cells[0, _VERTEX] = cells[0, _NEXT] = 0
    for i in range(len(batch.masks)):
        a, b, c = batch.triangles[i, 0], batch.triangles[i, 1], batch.triangles[i, 2]
        if batch.masks[i]:
            _wait(links, head, cells, np.int64(a), np.int64(b), np.int64(c), batch.masks[i])
    seek(graph.neighbours, links.edges, graph.size[0], size)
    graph.size[0], neighbours = size, graph.neighbours.copy()

    for e in range(size - 1, -1, -1):
        cell = head[np.uint64(e)]
        if not cell:
            continue
        while cell:  # equal triangles cancel here
            total[cells[cell, _VERTEX]] ^= cells[cell, _MASK]
            cell = cells[cell, _NEXT]
        u, v = np.int64(links.edges[e, 0]), np.int64(links.edges[e, 1])
        apex, cell, has_forest = np.int64(links.apex[e]), head[e], False
        while cell:
            x, following = cells[cell, _VERTEX], cells[cell, _NEXT]
            cells[cell, _NEXT], cells[0, _NEXT], cell = cells[0, _NEXT], cell, following
            mask, total[x] = total[x], 0
            while mask and x != apex:
                # Any path will do: two differ by a sphere that this edge fills.
                y = apex if links.number[apex, x] < e else -1
                if y < 0 and not has_forest:
                    seek(neighbours, links.edges, size, e)
                    size = e
                    meet(sets, LINK, neighbours, u, neighbours, v, NEAR)
                    meet(sets, REST, neighbours, x, neighbours, apex, NEAR)
                    y = meet(sets, REST, sets, REST, sets, LINK, NEAR)
                    if y < 0:
                        _span_link(links, e, neighbours, sets, parent, queue)
                        has_forest = True
                y = parent[x] if y < 0 else y
                if y < 0:
                    while mask:
                        vectors[lowest_bit(mask), first_word + (~y >> 6)] ^= 1 << (~y & 63)
                        mask &= mask - 1
                else:
                    for end in (u, v):
                        if not _wait(links, head, cells, end, x, y, mask):
                            return False
                x = y
    return True


@step
def _wait(
    links: Links, head: np.ndarray, cells: np.ndarray, a: int, b: int, c: int, mask: int
) -> bool:
    """Put a triangle on its last edge's list. False if no cell is left."""
    number = links.number
    ab, ac = number[np.uint64(a), np.uint64(b)], number[np.uint64(a), np.uint64(c)]
    e = max(ab, ac, number[np.uint64(b), np.uint64(c)])
    third = c if e == ab else b if e == ac else a
    if third != links.apex[np.uint64(e)]:
        cell = cells[0, _NEXT]
        if cell:
            cells[0, _NEXT] = cells[np.uint64(cell), _NEXT]
        else:
            cell = cells[0, _VERTEX] = cells[0, _VERTEX] + 1
            if cell >= len(cells):
                return False
        at = np.uint64(cell)
        cells[at, _VERTEX], cells[at, _MASK], cells[at, _NEXT] = third, mask, head[np.uint64(e)]
        head[np.uint64(e)] = cell
    return True


@step
def _span_link(
    links: Links,
    e: int,
    neighbours: np.ndarray,
    sets: np.ndarray,
    parent: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Empty LINK into a breadth-first forest. The parent of fork number i is ~i."""
    fork, read, queued, left = links.first_fork[e] - 1, 0, 0, 0
    while left >= 0:
        if read < queued:
            x, read = queue[read], read + 1
        else:
            x = np.int64(links.apex[e] if fork < links.first_fork[e] else links.forks[fork])
            parent[x], fork = ~fork, fork + 1
        meet(sets, FRONT, sets, LINK, neighbours, x, NEAR)
        left = meet(sets, LINK, sets, LINK, neighbours, x, FAR)
        for word in range((len(parent) + 63) >> 6):
            bits = sets[FRONT, word]
            while bits:
                y = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                if y != x:
                    parent[np.uint64(y)], queue[np.uint64(queued)] = x, y
                    queued += 1


def lift(links: Links, fork_masks: np.ndarray) -> Batch:
    """The cycles that hold the forks' triangles as the masks say, and otherwise only apexes'."""
    size = links.first_fork.searchsorted(np.int32(np.flatnonzero(fork_masks)[-1]), "right")
    return Batch(*(field.copy() for field in _lift(links, size, fork_masks)))


@kernel
def _lift(links: Links, size: int, fork_masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cover each edge left on a chain's boundary by the triangle to its apex, last edge first."""
    number = links.number
    boundary = np.zeros(size, np.int64)
    triangles = np.empty((size + len(fork_masks), 3), np.uint16)
    masks = np.empty(len(triangles), np.int64)
    count = 0
    for e in range(size - 1, -1, -1):
        for fork in range(links.first_fork[e], links.first_fork[e + 1] + 1):
            is_fork = fork < links.first_fork[e + 1]
            mask = fork_masks[fork] if is_fork else boundary[e]
            if mask:
                u, v = links.edges[e, 0], links.edges[e, 1]
                w = links.forks[fork] if is_fork else links.apex[e]
                triangles[count, 0], triangles[count, 1], triangles[count, 2] = u, v, w
                masks[count] = mask
                count += 1
                boundary[e] ^= mask
                boundary[number[u, w]] ^= mask
                boundary[number[v, w]] ^= mask
    return triangles[:count], masks[:count]
