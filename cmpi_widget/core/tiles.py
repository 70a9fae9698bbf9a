"""The tasks that workers run: the bars of a few samples, and the matches of a tile of pairs.

A sample is an array of increasing positions in the task's patch.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cmpi_widget.geometry.patches import Patch, Tabulated
from cmpi_widget.homology.degrees import Degree, in_degree
from cmpi_widget.homology.edges import Vertices, all_vertices, edges_among, sorted_edges
from cmpi_widget.homology.matching import Deaths, last_overlap, pair_deaths
from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.kernels.lanes import padded

Samples = Mapping[int, np.ndarray]


class Tile(NamedTuple):
    pairs: np.ndarray  # (p, 2) sample numbers, the smaller first
    counts: np.ndarray  # how many matches each pair has
    matches: np.ndarray  # (sum of counts, 3): bar of the first, bar of the second, image death


def summarise_samples(
    patch: Patch, samples: Samples, degree: int, seniority: Mapping[int, np.ndarray]
) -> dict[int, Any]:
    summarise = in_degree(degree).summarise
    return {i: summarise(patch.square(rows), seniority[i]) for i, rows in samples.items()}


def match_tile(
    patch: Patch, samples: Samples, degree: int, summaries: Mapping[int, Any], pairs: np.ndarray
) -> Tile:
    homology = in_degree(degree)
    images: Callable[..., list[Deaths]] = homology.images
    # An executor may deliver a table read-only, which numba would compile anew.
    if isinstance(patch, Tabulated) and not patch.matrix.flags.carray:
        patch = Tabulated(patch.matrix.copy())
    limits = [last_overlap(summaries[i].bars, summaries[j].bars) for i, j in pairs.tolist()]
    if (
        homology.USES_SORTED_EDGES
        and isinstance(patch, Tabulated)
        and _overlap_much(patch, samples)
    ):
        images = _presorted_images(homology, patch, max(limits))
    found = [
        pair_deaths(*images(vertices, [(in_a, summaries[i]), (in_b, summaries[j])], limit))
        for limit, (i, j, vertices, in_a, in_b) in zip(
            limits, _unions(patch, samples, pairs), strict=True
        )
    ]
    return Tile(pairs, np.array([len(matches) for matches in found]), np.concatenate(found))


def _overlap_much(table: Tabulated, samples: Samples) -> bool:
    """Whether picking a union's edges out of the whole table's is quicker than sorting them."""
    return len(samples) > 4 and len(table.matrix) < 5 * max(map(len, samples.values()))


# Tiles that run in one process share a table, and so its edges up to some length.
_SORTED: WeakKeyDictionary[Tabulated, tuple[float, np.ndarray, np.ndarray]] = WeakKeyDictionary()


def _presorted_images(
    homology: Degree, table: Tabulated, longest: float
) -> Callable[..., list[Deaths]]:
    matrix = table.matrix
    if table not in _SORTED or _SORTED[table][0] < longest:
        order = sorted_edges(all_vertices(matrix), longest)
        _SORTED[table] = longest, order, matrix[*order.T]
    _, order, lengths = _SORTED[table]

    def images(vertices: Vertices, members: Any, limit: float) -> list[Deaths]:
        edges = edges_among(
            order[: lengths.searchsorted(limit, "right")], len(matrix), vertices.rows
        )
        return homology.images(vertices, members, limit, edges)

    return images


# They share the matrix of a union too, since fresh pages take as long as the distances.
_ROOM: WeakKeyDictionary[Patch, np.ndarray] = WeakKeyDictionary()


def _unions(
    patch: Patch, samples: Samples, pairs: np.ndarray
) -> Iterator[tuple[int, int, Vertices, np.ndarray, np.ndarray]]:
    """Each pair, its union and its samples' vertices there. The matrix is reused by the next."""
    if isinstance(patch, Tabulated):
        matrix = patch.matrix
        for i, j in pairs.tolist():
            a, b = samples[i], samples[j]
            rows, in_a, in_b = _merge(a, b, 0)
            yield i, j, Vertices(matrix, rows), in_a, in_b
        return

    # The first sample's own distances lie top left, the second's bottom right.
    sides = {i: patch.side(rows) for i, rows in samples.items()}
    size = 2 * padded(max(map(len, samples.values())))
    if len(_ROOM.get(patch, ())) < size:
        _ROOM[patch] = np.empty((size, size))
    matrix, split, first = _ROOM[patch], len(_ROOM[patch]) // 2, -1
    kept: dict[int, np.ndarray] = {}

    def place(sample: int, corner: int) -> None:
        block = matrix[corner : corner + split, corner : corner + split]
        if sample in kept:
            block[:] = kept[sample]
            return
        patch.fill(matrix[corner:], corner, sides[sample], sides[sample])
        if len(pairs) > 1:
            kept[sample] = block.copy()

    for i, j in pairs.tolist():
        if i != first:
            place(first := i, 0)
        place(j, split)
        patch.fill(matrix, split, sides[i], sides[j])
        rows, in_a, in_b = _merge(samples[i], samples[j], split)
        yield i, j, Vertices(matrix, rows), in_a, in_b


@kernel
def _merge(a: np.ndarray, b: np.ndarray, split: int) -> tuple[np.ndarray, ...]:
    """The union's rows in a matrix, and where a and b lie in the union.

    The matrix is the patch's own or, with a `split`, has a's rows first and b's from there on.
    """
    rows = np.empty(len(a) + len(b), np.uint32)
    in_a, in_b = np.empty(len(a), np.int64), np.empty(len(b), np.int64)
    i = j = count = 0
    while i < len(a) or j < len(b):
        x = a[i] if i < len(a) else b[j] + 1
        y = b[j] if j < len(b) else x + 1
        rows[count] = (i if x <= y else split + j) if split else min(x, y)
        if i < len(a):
            in_a[i] = count
        if j < len(b):
            in_b[j] = count
        i, j, count = i + (x <= y), j + (y <= x), count + 1
    return rows[:count], in_a, in_b
