"""The Gaussian kernel between all rows of a cloud, held densely, sparsely or on a lattice."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array, eye_array

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.robust.gaussians import gaussian, outer_sum
from cmpi_widget.robust.neighbours import close_pairs, count_pairs, squared_tiles

MAX_GRAM_BYTES = 1 << 31
MAX_COST = 3e8  # estimated nanoseconds of one product; a fit takes up to a thousand
_SPARSE_REACH = 6.5  # in σ; the kernel there is 7e-10 of its peak
_SURELY_DENSE = 500  # rows


def gram_matrix(cloud: Cloud, sigma: float) -> Any:
    """The kernel between all rows, in whichever form multiplies (n, m) arrays most cheaply."""
    n, columns = cloud.shape
    if n <= _SURELY_DENSE:
        return _dense_gram(np.asarray(cloud, dtype=float), sigma)
    forms: list[tuple[float, float, Any]] = []  # cost, bytes, and how to build it
    if 256 * n + 8 * n * columns <= MAX_GRAM_BYTES and 200 * n <= MAX_COST:
        points = cloud.take(np.arange(n))
        pairs = count_pairs(cloud, _SPARSE_REACH * sigma)
        forms.append((n * n / 3, 8 * n * n, lambda: _dense_gram(points, sigma)))
        forms.append((3 * pairs, 40 * pairs, lambda: _sparse_gram(points, sigma)))
        if columns <= 3:
            lattice = LatticeGram(points, sigma)
            forms.append((*lattice.cost(), lattice.build))
    affordable = [form for form in forms if form[0] <= MAX_COST and form[1] <= MAX_GRAM_BYTES]
    if not affordable:
        raise ValueError(
            f"The kernel between {n:,} rows of {columns:,} columns at sigma={sigma:.3g} is too "
            f"slow to apply or needs over {MAX_GRAM_BYTES >> 30} GiB. Use fewer rows (16,000 "
            f"always fit) or a {'larger' if columns <= 2 else 'smaller'} sigma; kde and "
            "mom_distance have no such limit."
        )
    return min(affordable, key=lambda form: form[0])[2]()


def _dense_gram(points: np.ndarray, sigma: float) -> np.ndarray:
    gram = np.empty((len(points), len(points)))
    for span, tile in squared_tiles(points, points):
        gram[span] = gaussian(tile, sigma)
    return gram


def _sparse_gram(points: np.ndarray, sigma: float) -> Any:
    first, second = close_pairs(points, _SPARSE_REACH * sigma).T.astype(np.int32)
    squares = np.zeros(len(first))
    for column in points.T:
        squares += (column[first] - column[second]) ** 2
    upper = coo_array((gaussian(squares, sigma), (first, second)), shape=(len(points),) * 2).tocsr()
    return upper + upper.T + eye_array(len(points), format="csr")


def _contract(factors: Sequence[np.ndarray], patch: np.ndarray) -> np.ndarray:
    """For each row i, the inner product of `patch` with factors[0][i] ⊗ factors[1][i] ⊗ …"""
    values = factors[0] @ patch.reshape(len(patch), -1)
    for factor in factors[1:]:
        values = np.einsum("nij,ni->nj", values.reshape(*factor.shape, -1), factor)
    return values[:, 0]


class LatticeGram:
    """The Gram matrix of points in at most three dimensions, in linear time and memory.

    A Gaussian is the convolution of two narrower ones: k(x, y) = ∫ g(x − z) g(y − z) dz. On a
    lattice of step σ/2 the integral becomes a sum, with an error near 1e-8, so K = G Gᵀ. Points are
    grouped in cells of side 8σ. Each cell uses the nodes within 4σ, a patch of two tiles per axis
    that it shares with its neighbours; empty space has no tiles.
    """

    CELL, TILE, PATCH = 8, 16, 32

    def __init__(self, points: np.ndarray, sigma: float) -> None:
        scaled = (points - np.median(points, axis=0)) / sigma
        corners = np.floor(scaled / self.CELL)
        cells, cell_of = np.unique(corners, axis=0, return_inverse=True)
        self._order = np.argsort(cell_of, kind="stable")
        self._offsets = (scaled - self.CELL * corners)[self._order]
        ends = np.cumsum(np.bincount(cell_of)).tolist()
        self._members = [slice(*pair) for pair in itertools.pairwise([0, *ends])]
        self._cells, self._factors = cells, np.empty(0)

    def cost(self) -> tuple[float, float]:
        """The nanoseconds of one product, roughly, and the bytes."""
        (n, columns), cells = self._offsets.shape, len(self._cells)
        nodes = self.PATCH**columns
        return n * (50 + nodes / 6) + cells * (
            2e4 + 5 * nodes
        ), 256 * n * columns + 24 * cells * nodes

    def build(self) -> LatticeGram:
        columns = self._cells.shape[1]
        nodes = (np.arange(self.PATCH) + 0.5) / 2 - self.CELL / 2
        self._factors = gaussian((self._offsets.T[:, :, None] - nodes) ** 2, 0.5**0.5)
        self._factors /= (2 * np.pi) ** 0.25
        steps = np.array(list(itertools.product((0, 1), repeat=columns)))
        tiles = (steps[:, None] + self._cells).reshape(-1, columns)
        self._tiles = np.unique(tiles, axis=0, return_inverse=True)[1].reshape(len(steps), -1)
        self._parts: list[Any] = [
            (..., *(slice(self.TILE * i, self.TILE * (i + 1)) for i in step)) for step in steps
        ]
        self._pieces = [
            (cell, slice(start, min(start + 1024, members.stop)))
            for cell, members in enumerate(self._members)
            for start in range(members.start, members.stop, 1024)
        ]
        return self

    def __matmul__(self, weights: np.ndarray) -> np.ndarray:
        return np.column_stack([self._times(column) for column in weights[self._order].T])

    def _times(self, weights: np.ndarray) -> np.ndarray:
        columns = len(self._factors)
        patches = np.zeros((len(self._cells), *[self.PATCH] * columns))
        for cell, rows in self._pieces:
            patches[cell] += outer_sum(list(self._factors[:, rows]), weights[rows])
        totals = np.zeros((self._tiles.max() + 1, *[self.TILE] * columns))
        for tiles, part in zip(self._tiles, self._parts, strict=True):
            totals[tiles] += patches[part]
        for tiles, part in zip(self._tiles, self._parts, strict=True):
            patches[part] = totals[tiles]
        sums = np.empty(len(weights))
        for cell, rows in self._pieces:
            sums[self._order[rows]] = _contract(list(self._factors[:, rows]), patches[cell])
        return sums
