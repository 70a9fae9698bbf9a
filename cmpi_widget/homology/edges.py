"""The edges of a Rips filtration in their one order: (length, smaller vertex, larger vertex)."""

from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.kernels.bits import float_bits, highest_bit, lowest_bit
from cmpi_widget.kernels.compiled import inlined, kernel
from cmpi_widget.kernels.lanes import LANES, at_most, load, repeated
from cmpi_widget.kernels.stopping import is_raised, stoppable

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


def has_many_vertices(distances: np.ndarray | Vertices, *_: Any, **__: Any) -> bool:
    """Whether one kernel's pass over these could take a second, as it does on pure noise."""
    return len(distances.rows if isinstance(distances, Vertices) else distances) > 800


@inlined
def lasts(birth: float, death: float) -> bool:
    """Whether a bar is longer than rounding error."""
    return death - birth > ROUNDING * death


@inlined
def length(vertices: Vertices, u: int, v: int) -> float:
    a, b = vertices.rows[u], vertices.rows[v]
    return vertices.matrix[min(a, b), max(a, b)]


def sorted_edges(vertices: Vertices, limit: float, above: float = -1.0) -> np.ndarray:
    """The edges with above < length <= limit, as uint16 rows (smaller, larger), in order."""
    n = len(vertices.rows)
    if n > MAX_VERTICES:
        raise ValueError(f"A filtration holds at most {MAX_VERTICES} points, not {n}.")
    # numpy asks for huge pages, which saves page faults. Pages that stay unused cost no memory.
    ends, bits = np.empty(n * (n - 1) // 2, np.uint32), np.empty(n * (n - 1), np.int64)
    count = _collect(*vertices, float(above), float(limit), ends, bits)
    return _sort(*vertices, ends, bits, count)


@kernel
def _collect(
    matrix: np.ndarray,
    rows: np.ndarray,
    above: float,
    limit: float,
    ends: np.ndarray,
    bits: np.ndarray,
) -> int:
    """Count the edges in the range. List each as smaller << 16 | larger, and its length's bits."""
    vertex_at, used = np.empty(len(matrix), np.int32), np.zeros(len(matrix) // 64 + 1, np.int64)
    stop = 0
    for v in range(len(rows)):
        row = np.int64(rows[v])
        vertex_at[row], stop = v, max(stop, int(row) + 1)
        used[row >> 6] |= 1 << (row & 63)

    low, high = repeated(above), repeated(limit)
    whole = matrix.shape[1] // LANES * LANES
    count = 0
    for u in range(len(rows)):
        row = np.int64(rows[u])
        for first in range(row & -64, stop, 64):
            hits = 0
            for column in range(first, min(first + 64, whole), LANES):
                values = load(matrix, row, column)
                hits |= (at_most(values, high) & ~at_most(values, low)) << (column - first)
            for column in range(max(first, whole), min(first + 64, stop)):
                hits |= (above < matrix[row, column] <= limit) << (column - first)
            hits &= used[first >> 6] & (-2 << (row - first) if row >= first else -1)
            while hits:
                at = np.uint64(first + lowest_bit(hits))
                hits &= hits - 1
                v = vertex_at[at]
                ends[np.uint64(count)] = min(u, v) << 16 | max(u, v)
                bits[np.uint64(count)] = float_bits(matrix[np.uint64(row), at])
                count += 1
    return count


@kernel
def _sort(
    matrix: np.ndarray, rows: np.ndarray, ends: np.ndarray, bits: np.ndarray, m: int
) -> np.ndarray:
    """Radix sort by the leading bits of the lengths, then put the few near ties right."""
    keys, spare = bits[:m], bits[m : 2 * m]
    edges = np.empty((m, 2), np.uint16)
    least, most = 2**63 - 1, 0
    for e in range(m):
        least, most = min(least, keys[e] if keys[e] else least), max(most, keys[e])
    passes = 2 if m < 2**17 else 3
    digit = min(highest_bit(m) + 10, 31) // passes
    cut = max(highest_bit(most - least) + 1 - passes * digit, 0)
    starts, mask = np.zeros((5, max(1 << digit, len(rows))), np.uint32), (1 << digit) - 1
    for e in range(m):
        leading = max(keys[e] - least, 0) >> cut
        keys[e] = leading << 32 | ends[e]
        starts[0, np.uint64(leading & mask)] += 1
        starts[1, np.uint64(leading >> digit & mask)] += 1
        if passes == 3:
            starts[2, np.uint64(leading >> 2 * digit)] += 1
    # Whole numbers give long runs of ties, which are best sorted by their ends beforehand.
    filled = 0
    for bucket in range(min(1 << digit, 64)):
        filled += starts[0, bucket] > 0
    tied = filled < 24
    for e in range(m if tied else 0):
        starts[3, ends[e] & 0xFFFF] += 1
        starts[4, ends[e] >> 16] += 1
    for turn in range(-2 if tied else 0, passes):
        shift, kept = (32 + 16 * turn, 0xFFFF) if turn < 0 else (32 + turn * digit, mask)
        total, counts = 0, starts[turn]
        for bucket in range(len(rows) if turn < 0 else 1 << digit):
            counts[bucket], total = total, total + counts[bucket]
        for e in range(m):
            at = np.uint64(keys[e] >> shift & kept)
            spare[counts[at]] = keys[e]
            counts[at] += 1
        keys, spare = spare, keys

    settled = np.int64(0)
    for e in range(m):
        if e + 1 < m and (keys[e] ^ keys[e + 1]) >> 32 == 0 and e >= settled:
            settled = _settle(matrix, rows, keys, spare, e)
        edges[e, 0], edges[e, 1] = keys[e] >> 16 & 0xFFFF, keys[e] & 0xFFFF
    return edges


@inlined
def _settle(
    matrix: np.ndarray, rows: np.ndarray, keys: np.ndarray, exact: np.ndarray, start: int
) -> int:
    """Order the run of keys with the same leading bits by exact length. Returns its end."""
    stop, mixed = start, False
    while stop < len(keys) and keys[stop] >> 32 == keys[start] >> 32:
        a, b = rows[keys[stop] >> 16 & 0xFFFF], rows[keys[stop] & 0xFFFF]
        exact[stop] = float_bits(matrix[min(a, b), max(a, b)])
        before = max(stop - 1, start)
        mixed |= (exact[stop] != exact[before]) | (keys[stop] < keys[before])
        stop += 1
    shell_sort(exact, keys, start, stop if mixed else start)
    return stop


@kernel
def edges_among(order: np.ndarray, size: int, rows: np.ndarray) -> np.ndarray:
    """The sorted edges among the increasing `rows` of a matrix, from all its edges in `order`.

    Where the rows are a good part of the matrix, this is quicker than sorting them afresh.
    """
    assert order.shape[1] == 2
    vertex_at = np.empty(size, np.int16)
    vertex_at[:] = -1
    for v in range(len(rows)):
        vertex_at[rows[v]] = v
    edges = np.empty((len(order) + 1, 2), np.uint16)
    count = 0
    for e in range(len(order)):
        u, v = vertex_at[order[e, 0]], vertex_at[order[e, 1]]
        edges[np.uint64(count), 0], edges[np.uint64(count), 1] = u, v
        count += u | v >= 0
    return edges[:count]


@inlined
def shell_sort(major: np.ndarray, minor: np.ndarray, start: int, stop: int) -> None:
    """Sort a range of two arrays by (major, minor): quick on short runs, and quick to compile."""
    gap = stop - start
    while gap > 1:
        gap = (gap + 3) // 4 | 1
        for i in range(start + gap, stop):
            x, y, j = major[i], minor[i], i - gap
            while j >= start and (major[j] > x or (major[j] == x and minor[j] > y)):
                major[j + gap], minor[j + gap] = major[j], minor[j]
                j -= gap
            major[j + gap], minor[j + gap] = x, y


@stoppable
def last_birth(distances: np.ndarray, stop: np.ndarray) -> float:
    """A length beyond which no edge gives birth to a loop.

    A witness nearer to both ends than they are to each other fills the edge's triangle at once,
    and one witness clears many edges of a vertex.
    """
    n = len(distances)
    open_ends = np.empty(n, np.uint32)
    longest = 0.0
    for u in range(n):
        if is_raised(stop):
            break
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
