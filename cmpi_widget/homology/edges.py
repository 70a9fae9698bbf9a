"""The edges of a Rips filtration in their one order: (length, smaller vertex, larger vertex)."""

from typing import NamedTuple

import numpy as np

from cmpi_widget.compiled import kernel, step
from cmpi_widget.homology.bits import float_bits

MAX_VERTICES = 2**15 - 1
# Lengths that are equal on paper, as in a grid of step 0.1, differ by about this share.
ROUNDING = 1e-13


class Vertices(NamedTuple):
    """Some rows of a distance matrix, numbered as vertices, without a copy of their distances.

    Vertex v is row `rows[v]`. Only the upper triangle of `matrix` is read.
    """

    matrix: np.ndarray
    rows: np.ndarray  # uint32


def all_vertices(distances: np.ndarray) -> Vertices:
    return Vertices(distances, np.arange(len(distances), dtype=np.uint32))


@step
def lasts(birth: float, death: float) -> bool:
    """Whether a bar is longer than rounding error."""
    return death - birth > ROUNDING * death


@step
def length(vertices: Vertices, u: int, v: int) -> float:
    a, b = vertices.rows[u], vertices.rows[v]
    return vertices.matrix[min(a, b), max(a, b)]


def sorted_edges(vertices: Vertices, limit: float, above: float = -1.0) -> np.ndarray:
    """The edges with above < length <= limit, as uint16 rows (smaller, larger), in order.

    Each edge becomes one integer, its ends below the leading bits of its length, because numpy
    sorts integers with vector instructions. The few near ties are then put right.
    """
    n = len(vertices.rows)
    if n > MAX_VERTICES:
        raise ValueError(f"A filtration holds at most {MAX_VERTICES} points, not {n}.")
    keys = _keys(*vertices, n.bit_length(), float(above), float(limit))
    keys.sort()
    return _unpack(*vertices, n.bit_length(), keys)


@kernel
def _keys(
    matrix: np.ndarray, rows: np.ndarray, width: int, above: float, limit: float
) -> np.ndarray:
    n = len(rows)
    # Walk the matrix in its own order, whatever the vertices' numbers.
    vertex_at = np.empty(len(matrix), np.int32)
    vertex_at[:] = -1
    for v in range(n):
        vertex_at[rows[v]] = v
    used, hits = np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint32)
    count = 0
    for row in range(len(matrix)):
        used[count] = row
        count += vertex_at[row] >= 0

    keys = np.empty(n * (n - 1) // 2, np.int64)  # pages that stay unused cost no memory
    count = 0
    for i in range(n):
        row = used[i]
        found = 0
        for j in range(i + 1, n):
            column = used[np.uint64(j)]
            hits[np.uint64(found)] = column
            found += matrix[row, column] <= limit
        u = vertex_at[row]
        for j in range(found):
            value, v = matrix[row, hits[j]], vertex_at[hits[j]]
            ends = min(u, v) << width | max(u, v)
            keys[np.uint64(count)] = float_bits(value) & -(1 << 2 * width) | ends
            count += value > above
    return keys[:count]


@kernel
def _unpack(matrix: np.ndarray, rows: np.ndarray, width: int, keys: np.ndarray) -> np.ndarray:
    end, ends = (1 << width) - 1, (1 << 2 * width) - 1
    edges = np.empty((len(keys), 2), np.uint16)
    settled = 0
    for e in range(len(keys)):
        if e >= settled and e + 1 < len(keys) and keys[e] ^ keys[e + 1] <= ends:
            # A run with the same leading bits: order it by the bits that were cut off.
            leading, settled = keys[e], e
            while settled < len(keys) and leading ^ keys[settled] <= ends:
                key = keys[settled]
                a, b = rows[key >> width & end], rows[key & end]
                trailing = float_bits(matrix[min(a, b), max(a, b)]) & ends
                keys[settled] = trailing << 2 * width | key & ends
                settled += 1
            shell_sort(keys, e, settled)
        edges[e, 0] = keys[e] >> width & end
        edges[e, 1] = keys[e] & end
    return edges


@step
def shell_sort(keys: np.ndarray, start: int, stop: int) -> None:
    """Sort keys[start:stop]: quick on short or ordered runs, and quick to compile."""
    gap = stop - start
    while gap > 1:
        gap = (gap + 3) // 4 | 1
        for i in range(start + gap, stop):
            key, j = keys[i], i
            while j >= start + gap and keys[j - gap] > key:
                keys[j] = keys[j - gap]
                j -= gap
            keys[j] = key


@kernel
def last_birth(distances: np.ndarray) -> float:
    """A length beyond which no edge gives birth to a loop.

    A witness nearer to both ends than they are to each other fills the edge's triangle at once,
    and one witness clears many edges of a vertex.
    """
    n = len(distances)
    open_ends = np.empty(n, np.uint32)
    longest = 0.0
    for u in range(n):
        count = 0
        for v in range(u + 1, n):
            open_ends[np.uint64(count)] = v
            count += distances[u, np.uint64(v)] > longest
        while count:
            count -= 1
            v = open_ends[count]
            span = distances[u, v]
            w = near_u = near_v = 0
            while w < n and (max(distances[u, w], distances[v, w]) >= span or w == u or w == v):
                near_u += (distances[u, w] <= span) & (w != u)
                near_v += (distances[v, w] <= span) & (w != v)
                w += 1
            if w == n:
                # A point's only shortest edge joins two components, as an outlier's does.
                if min(near_u, near_v) > 1:
                    longest = max(longest, span)
                w = v
            kept = 0
            for i in range(count):
                x = open_ends[i]
                open_ends[np.uint64(kept)] = x
                side = max(distances[u, w], distances[w, x])
                kept += (distances[u, x] > longest) & (side >= distances[u, x])
            count = kept
    return longest
