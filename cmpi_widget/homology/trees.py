"""Minimum spanning trees. The order (length, smaller vertex, larger vertex) makes them unique."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.edges import Vertices, length
from cmpi_widget.kernels.bits import float_bits
from cmpi_widget.kernels.compiled import inlined, kernel

_WIDTH = 21  # bits for a vertex, three to a word; no matrix of more vertices fits in memory
_FIELD, _LARGEST = 2**_WIDTH - 1, 2**63 - 1


class Tree(NamedTuple):
    """Edges in order."""

    lengths: np.ndarray
    edges: np.ndarray  # (k, 2) int64, the smaller vertex first


def spanning_tree(vertices: Vertices) -> Tree:
    return _in_order(*_prim(*vertices))


def merged(n: int, trees: Iterable[Tree]) -> Tree:
    """The minimum spanning forest of the edges of several trees on n vertices."""
    lengths, edges = _in_order(*map(np.concatenate, zip(*trees, strict=True)))
    everyone = np.arange(n)
    kept = np.sort(mergers(n, edges, everyone, everyone)[:, 0])
    return Tree(lengths[kept[kept >= 0]], edges[kept[kept >= 0]])


def prim_order(tree: Tree) -> np.ndarray:
    """For each vertex, how many others Prim's algorithm visits before it, starting at vertex 0."""
    n = len(tree.edges) + 1
    exits: list[list[tuple[int, int]]] = [[] for _ in range(n)]
    for e, (u, v) in enumerate(tree.edges.tolist()):
        exits[u].append((e, v))
        exits[v].append((e, u))
    order, frontier = np.empty(n, np.int64), [(-1, 0)]
    for visited in range(n):
        entrance, vertex = heapq.heappop(frontier)
        order[vertex] = visited
        for way in exits[vertex]:
            if way[0] != entrance:
                heapq.heappush(frontier, way)
    return order


def _in_order(lengths: np.ndarray, edges: np.ndarray) -> Tree:
    order = lengths.argsort()
    in_order = lengths.take(order)
    if (in_order[1:] == in_order[:-1]).any():  # sorting by three keys is several times slower
        order = np.lexsort((edges[:, 1], edges[:, 0], lengths))
    return Tree(in_order, edges.take(order, axis=0))


@kernel
def _prim(matrix: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tree's lengths and edges. Its loops compare integers and never branch, so they vectorise.

    The first `left` entries of each array are for the vertices outside the tree: the bits of the
    length of the best edge into it, and that edge's `ends` as one number.
    """
    left = len(rows) - 1
    lengths, edges = np.empty(left), np.empty((left, 2), np.int64)
    vertex, row = np.empty(left, np.int64), np.empty(left, np.uint32)
    offered, bits, ends = np.empty(left), np.empty(left, np.int64), np.empty(left, np.int64)
    for i in range(left):
        vertex[i], row[i], bits[i] = i + 1, rows[i + 1], _LARGEST
    newest = 0
    while left:
        here, shortest, first = rows[newest], _LARGEST, _LARGEST
        for i in range(left):
            offered[i] = matrix[min(here, row[i]), max(here, row[i])]
        for i in range(left):
            new_bits, old_bits, old_ends = float_bits(offered[i]), bits[i], ends[i]
            new_ends = min(newest, vertex[i]) << _WIDTH | max(newest, vertex[i])
            better = (new_bits < old_bits) | (new_bits == old_bits) & (new_ends < old_ends)
            bits[i], ends[i] = min(new_bits, old_bits), old_ends ^ (old_ends ^ new_ends) * better
            shortest = min(shortest, bits[i])
        for i in range(left):
            first = min(first, ends[i] << _WIDTH | i | _LARGEST * (bits[i] != shortest))
        best, u, v = first & _FIELD, first >> 2 * _WIDTH, first >> _WIDTH & _FIELD
        newest, left = vertex[best], left - 1
        lengths[left], edges[left, 0], edges[left, 1] = length(Vertices(matrix, rows), u, v), u, v
        vertex[best], row[best], bits[best], ends[best] = (
            vertex[left],
            row[left],
            bits[left],
            ends[left],
        )
    return lengths, edges


@kernel
def mergers(n: int, edges: np.ndarray, members: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The elder rule, for some of n vertices. Of two members, the lower rank is the elder.

    A row per member: the first edge that joins it to an elder, and the eldest that it then meets,
    as an index into `members`; or -1, -1.
    """
    parent, eldest = np.empty(n, np.int64), np.empty(n, np.int64)
    for v in range(n):
        parent[v], eldest[v] = v, -1
    found = np.empty((len(members), 2), np.int64)
    for i in range(len(members)):
        eldest[members[i]], found[i, 0], found[i, 1] = i, -1, -1
    for e in range(len(edges)):
        a, b = root(parent, edges[e, 0]), root(parent, edges[e, 1])
        if a != b:
            if eldest[a] < 0 or (eldest[b] >= 0 and ranks[eldest[b]] < ranks[eldest[a]]):
                a, b = b, a
            parent[b] = a
            if eldest[b] >= 0:
                found[eldest[b], 0], found[eldest[b], 1] = e, eldest[a]
    return found


@inlined
def root(parent: np.ndarray, vertex: int) -> int:
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex
