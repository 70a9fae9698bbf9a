"""Closing a birth edge into a loop with a path of older edges."""

from collections import defaultdict

import numpy as np

from cmpi_widget.compiled import kernel


@kernel
def birth_cycles(
    n: int, edges: np.ndarray, apex: np.ndarray, births: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the increasing `births`, that edge and a path of few older edges, as chains.

    The search keeps to tree and birth edges: they are few, and cheap to annotate in a union.
    """
    bare = 0
    for e in range(len(edges)):
        bare += apex[e] < 0
    # Linked adjacency lists, numbered from 1.
    head, after = np.zeros(n, np.int64), np.empty(2 * bare + 1, np.int64)
    target, arcs = np.empty(2 * bare + 1, np.int64), 0
    seen, previous, queue = np.zeros(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    starts = np.zeros(len(births) + 1, np.int64)
    steps = np.empty((len(births) * n, 2), np.uint16)  # pages that stay unused cost no memory
    done = count = 0
    for e in range(len(edges)):
        if apex[e] >= 0:
            continue
        u, v = np.int64(edges[e, 0]), np.int64(edges[e, 1])
        if done < len(births) and births[done] == e:
            done += 1
            queue[0], seen[u], read, queued = u, done, 0, 1
            while seen[v] != done:
                arc = head[queue[read]]
                while arc:
                    x = target[arc]
                    if seen[x] != done:
                        seen[x], previous[x], queue[queued] = done, queue[read], x
                        queued += 1
                    arc = after[arc]
                read += 1
            previous[u], x = v, u
            while count == starts[done - 1] or x != u:
                steps[count, 0], steps[count, 1] = x, previous[x]
                x, count = previous[x], count + 1
            starts[done] = count
        for a, b in ((u, v), (v, u)):
            arcs += 1
            target[arcs], after[arcs], head[a] = b, head[a], arcs
    return starts, steps[:count].copy()


def shortest_cycle(
    n: int, edges: np.ndarray, lengths: np.ndarray, windings: np.ndarray, holes: np.ndarray
) -> np.ndarray:
    """A short cycle through the last edge that winds round none of the holes.

    `windings[e, h]` is edge e's coordinate on the hole that edge `holes[h]` gave birth to. Where no
    single loop is found, as when two loops merge, the holes' own loops are added, youngest first.
    """
    chosen = np.zeros(len(edges), bool)
    birth = len(edges) - 1
    while True:
        target = np.logical_xor.reduce(windings[chosen], axis=0)
        np.logical_xor.at(chosen, _loop_through(n, edges, lengths, windings, birth, target), True)
        wound = np.logical_xor.reduce(windings[chosen], axis=0)
        if not wound.any():
            return _in_walking_order(edges[chosen])
        birth = holes[wound].max()


def _loop_through(
    n: int,
    edges: np.ndarray,
    lengths: np.ndarray,
    windings: np.ndarray,
    birth: int,
    target: np.ndarray,
) -> list[int]:
    """The birth edge, two shortest paths from its ends and a bridge between those.

    Of all bridges, the shortest loop that has the `target` windings wins, or else the shortest.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    # Squares prefer a few more steps through the data to a chord across the hole.
    costs = (lengths[:birth] / lengths[birth]) ** 2 + 0.1 if lengths[birth] else np.ones(birth)
    arcs = np.concatenate([edges[:birth], edges[:birth, ::-1]])
    numbers = np.tile(np.arange(birth), 2)
    number = np.zeros((n, n), np.int32)
    number[*arcs.T] = numbers
    graph = csr_array((costs[numbers], tuple(arcs.T)), shape=(n, n))
    far, previous = dijkstra(graph, indices=edges[birth], return_predecessors=True)

    wound = np.zeros((2, n, windings.shape[1]), bool)
    for side in range(2):
        for x in np.argsort(far[side]):
            if (before := previous[side, x]) >= 0:
                wound[side, x] = wound[side, before] ^ windings[number[before, x]]
    total = far[0, arcs[:, 0]] + costs[numbers] + far[1, arcs[:, 1]]
    loops = wound[0, arcs[:, 0]] ^ windings[numbers] ^ wound[1, arcs[:, 1]] ^ windings[birth]
    fits = (loops == target).all(axis=1) & np.isfinite(total)
    bridge = np.argmin(np.where(fits, total, np.inf) if fits.any() else total)

    loop = [birth, numbers[bridge]]
    for side, x in enumerate(arcs[bridge]):
        while previous[side, x] >= 0:
            loop.append(number[previous[side, x], x])
            x = previous[side, x]
    return loop


def _in_walking_order(edges: np.ndarray) -> np.ndarray:
    """A cycle's edges head to tail, one closed walk after another, from the last edge."""
    neighbours = defaultdict(list)
    for u, v in edges.tolist():
        neighbours[u].append(v)
        neighbours[v].append(u)
    walk = []
    for here in edges[::-1, 0].tolist():
        while neighbours[here]:
            there = neighbours[here].pop()
            neighbours[there].remove(here)
            walk.append((here, there))
            here = there
    return np.array(walk)
