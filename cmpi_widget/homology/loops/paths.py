"""Closing a birth edge into a loop with a path of older edges."""

from collections import defaultdict

import numpy as np

from cmpi_widget.kernels.bits import float_bits
from cmpi_widget.kernels.compiled import inlined, step
from cmpi_widget.kernels.stopping import is_raised, stoppable

_WINDINGS = 3


@stoppable
def birth_cycles(
    n: int, edges: np.ndarray, apex: np.ndarray, births: np.ndarray, stop: np.ndarray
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
            if is_raised(stop):
                break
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


@stoppable
def short_cycles(
    n: int,
    edges: np.ndarray,
    lengths: np.ndarray,
    windings: np.ndarray,
    born: np.ndarray,
    bits: np.ndarray,
    stop: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the `bits`, a short cycle born with that bar and dying with it, as edge numbers.

    `windings` has each edge in the basis of bars by death, and `born` each bar's birth edge. A
    cycle must not wind round the older holes that outlive its bar, which are the higher bits. Where
    no single loop does so, as when two loops merge, those holes' loops are added, youngest first.
    """
    first, arcs = np.zeros(n + 2, np.int64), np.empty(2 * len(edges), np.int64)
    for e in range(len(edges)):
        first[edges[e, 0] + 2] += 1
        first[edges[e, 1] + 2] += 1
    for v in range(n):
        first[v + 2] += first[v + 1]
    for arc in range(2 * len(edges)):  # each vertex's edges, oldest first
        v = edges[arc >> 1, arc & 1]
        arcs[first[v + 1]] = arc
        first[v + 1] += 1

    starts, found = np.zeros(len(bits) + 1, np.int64), np.empty(len(bits) * len(edges), np.int64)
    chosen = np.zeros(len(edges), np.bool_)
    holes, wound = np.zeros(windings.shape[1], np.int64), np.zeros(windings.shape[1], np.int64)
    count = 0
    for i in range(len(bits)):
        holes[:] = 0
        for bit in range(bits[i] + 1, len(born)):
            holes[bit >> 6] |= (born[bit] < born[bits[i]]) << (bit & 63)
        birth = born[bits[i]]
        while birth >= 0 and not is_raised(stop):
            for e in _loop(edges, lengths, first, arcs, windings, holes, wound, birth):
                chosen[e] = not chosen[e]
                for word in range(len(holes)):
                    wound[word] ^= windings[e, word] & holes[word]
            birth = -1
            for bit in range(bits[i] + 1, len(born)):
                if wound[bit >> 6] >> (bit & 63) & 1:
                    birth = max(birth, born[bit])
        for e in range(born[bits[i]] + 1):
            if chosen[e]:
                chosen[e], found[count] = False, e
                count += 1
        starts[i + 1] = count
    return starts, found[:count]


@inlined
def _digest(words: np.ndarray, holes: np.ndarray) -> int:
    """A linear hash of a winding. A collision only costs a correction afterwards."""
    digest = 0
    for word in range(len(holes)):
        digest = (digest << 7 | digest >> 57 & 127) ^ words[word] & holes[word]
    return digest


@step
def _loop(
    edges: np.ndarray,
    lengths: np.ndarray,
    first: np.ndarray,
    arcs: np.ndarray,
    windings: np.ndarray,
    holes: np.ndarray,
    wound: np.ndarray,
    birth: int,
) -> np.ndarray:
    """The birth edge and the cheapest path of older edges that undoes `wound`, else the cheapest.

    This is Dijkstra's search over (vertex, winding), with a few windings kept for each vertex.
    """
    n = len(first) - 2
    kept = np.zeros(n, np.int64)
    digests, came = np.empty(n * _WINDINGS, np.int64), np.empty(n * _WINDINGS, np.int64)
    most = _WINDINGS * len(arcs) + 1  # pages that stay unused cost no memory
    # An offer is the bits of its cost, a vertex, a digest, the state before it and an edge.
    offers, costs, heap = np.empty((most, 5), np.int64), np.empty(most), np.empty(most, np.int64)
    goal = np.int64(edges[birth, 1])
    digest = _digest(wound, holes) ^ _digest(windings[birth], holes)
    costs[0], heap[0], offers[0, 0], offers[0, 1] = 0.0, 0, 0, edges[birth, 0]
    offers[0, 2], offers[0, 3], offers[0, 4] = digest, -1, birth
    best, made, waiting = goal * _WINDINGS, np.int64(1), np.int64(1)
    while waiting:
        offer, waiting = heap[0], waiting - 1
        _settle(offers, heap, waiting, np.int64(0), heap[waiting])
        v, digest = offers[offer, 1], offers[offer, 2]
        if _is_new(digests, kept, v, digest):
            state = v * _WINDINGS + kept[v]
            kept[v] += 1
            digests[state], came[state] = digest, offer
            if v == goal and digest == 0:
                best = state
                break
            for k in range(first[v], first[v + 1]):
                e = arcs[k] >> 1
                if e >= birth:
                    break
                w = np.int64(edges[e, 1 - (arcs[k] & 1)])
                onward = digest ^ _digest(windings[e], holes)
                if _is_new(digests, kept, w, onward):
                    # Squares prefer a few more steps through the data to a chord across the hole.
                    share = lengths[e] / lengths[birth]
                    costs[made] = costs[offer] + share * share + 0.1
                    offers[made, 0], offers[made, 1] = float_bits(costs[made]), w
                    offers[made, 2], offers[made, 3], offers[made, 4] = onward, state, e
                    _settle(offers, heap, waiting + 1, waiting, made)
                    made, waiting = made + 1, waiting + 1
    loop, count = np.empty(len(came), np.int64), 0
    while best >= 0:
        loop[count], best, count = offers[came[best], 4], offers[came[best], 3], count + 1
    return loop[:count]


@inlined
def _settle(rows: np.ndarray, heap: np.ndarray, size: int, gap: int, row: int) -> None:
    """Put a row's number into a binary heap that has a gap. `heapq` is slow to compile."""
    while 2 * gap + 1 < size:
        child = 2 * gap + 1
        child += child + 1 < size and _precedes(rows, heap[child + 1], heap[child])
        heap[gap], gap = heap[child], child
    while gap and _precedes(rows, row, heap[(gap - 1) >> 1]):
        heap[gap], gap = heap[(gap - 1) >> 1], (gap - 1) >> 1
    heap[gap] = row


@inlined
def _precedes(rows: np.ndarray, a: int, b: int) -> bool:
    k = 0
    while k + 1 < rows.shape[1] and rows[a, k] == rows[b, k]:
        k += 1
    return rows[a, k] < rows[b, k]


@inlined
def _is_new(digests: np.ndarray, kept: np.ndarray, v: int, digest: int) -> bool:
    for k in range(kept[v]):
        if digests[v * _WINDINGS + k] == digest:
            return False
    return kept[v] < _WINDINGS


def in_walking_order(edges: np.ndarray) -> np.ndarray:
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
