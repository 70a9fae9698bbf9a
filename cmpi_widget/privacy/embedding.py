"""Adjacency spectral embedding, with the flips' bias taken out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from cmpi_widget.checks import whole_number
from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.privacy.graphs import Network, as_network
from cmpi_widget.privacy.mechanisms import flip_probability

_SOLVE_IN_FULL = 400  # vertices, up to which every eigenvector costs no more than a few


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """A point per vertex. It serves wherever an array does: `cmpi`, `explore`, scikit-learn.

    Attributes
    ----------
    points : ndarray of shape (n, d)
    eigenvalues : ndarray of shape (d,)
        By falling magnitude.
    vertices : list
        Of each row: sorted labels, or a matrix's row numbers.
    """

    points: np.ndarray
    eigenvalues: np.ndarray
    vertices: list[Any]

    def __repr__(self) -> str:
        return f"<Embedding of {len(self):,} vertices, eigenvalues {self.eigenvalues.round(2)}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.points, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: Any) -> Any:
        return self.points[index]

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `points`."""
        return self.points.shape

    @property
    def signature(self) -> tuple[int, int]:
        """(p, q): how many eigenvalues are positive, and how many negative."""
        return int((self.eigenvalues > 0).sum()), int((self.eigenvalues < 0).sum())


def debias(release: Any, epsilon: float, mechanism: str = "edge_flip") -> np.ndarray:
    """Take the flips' bias out of a release.

    Parameters
    ----------
    release : graph
    epsilon : float
        That it was made with; above 0.
    mechanism : {"edge_flip", "laplace_flip"}

    Returns
    -------
    ndarray
        (A − π)/(1 − 2π) off the diagonal, whose expectation is the original adjacency matrix.
    """
    return _debiased(as_network(release), _invertible(epsilon, mechanism))


def spectral_embedding(
    graph: Any, dimension: int = 3, *, epsilon: float | None = None, mechanism: str = "edge_flip"
) -> Embedding:
    """Give each vertex a point: `U·|Λ|^½` for the eigenvalues of largest magnitude.

    This adds no noise: the embedding is private only if the graph is a release.

    Parameters
    ----------
    graph : graph
        As in `edge_flip`.
    dimension : int
    epsilon : float, optional
        That a release was made with, so that it is debiased first.
    mechanism : {"edge_flip", "laplace_flip"}

    Returns
    -------
    Embedding
    """
    pi = 0.0 if epsilon is None else _invertible(epsilon, mechanism)
    return embed(as_network(graph), dimension, pi)


def embed(network: Network, dimension: int, pi: float) -> Embedding:
    n = len(network.vertices)
    if whole_number("dimension", dimension, 1) > n:
        raise ValueError(f"dimension is {dimension}, but the graph has only {n} vertices.")
    if n <= max(_SOLVE_IN_FULL, 5 * dimension):
        values, vectors = np.linalg.eigh(_debiased(network, pi))
    elif pi == 0 and not network.edges.max():
        values, vectors = np.zeros(dimension), np.zeros((n, dimension))
    else:
        multiply = _multiplier(network.edges)

        def debiased(x: np.ndarray) -> np.ndarray:
            return (multiply(x) - pi * (x.sum() - x)) / (1 - 2 * pi)

        operator = LinearOperator((n, n), debiased, dtype=np.float64)
        start = np.random.default_rng(0).standard_normal(n)
        values, vectors = eigsh(operator, dimension, which="LM", v0=start)

    # Of a bipartite graph's pair ±λ, the positive one comes first whatever the rounding.
    order = np.argsort(-np.abs(values) - 1e-10 * values, kind="stable")[:dimension]
    values, vectors = values[order], vectors[:, order]
    # A fixed direction settles the signs, so that similar graphs tend to face the same way.
    signs = np.where(np.linspace(1, 0, n) ** 2 @ vectors < 0, -1, 1)
    points = np.ascontiguousarray(vectors * signs * np.sqrt(np.abs(values)))
    return Embedding(points, values, network.vertices)


def noise_level(n: int, pi: float) -> float:
    """How large the flips alone make a debiased release's eigenvalues, with room for chance."""
    return 2 * (n * pi * (1 - pi)) ** 0.5 / (1 - 2 * pi) * (1 + 1.5 * n ** (-2 / 3))


def _invertible(epsilon: float, mechanism: str) -> float:
    pi = flip_probability(epsilon, mechanism)
    if pi >= 0.5:
        raise ValueError(
            f"At epsilon={epsilon} every pair is a coin toss, so nothing is left to debias. "
            "Release with a positive epsilon."
        )
    return pi


def _debiased(network: Network, pi: float) -> np.ndarray:
    matrix = np.where(network.full(bytes_per_pair=9), 1 - pi, -pi)
    matrix /= 1 - 2 * pi
    np.fill_diagonal(matrix, 0)
    return matrix


def _multiplier(edges: Any) -> Callable[[np.ndarray], np.ndarray]:
    if sparse.issparse(edges):
        return edges.astype(np.float64).dot
    packed = np.packbits(edges, axis=1, bitorder="little")
    return partial(_packed_product, np.ascontiguousarray(packed.T))


@kernel
def _packed_product(packed: np.ndarray, x: np.ndarray) -> np.ndarray:
    """A·x, where bit b of packed[g, i] is A[i, 8g + b].

    The 256 subset sums of each eight entries of x are listed once, so a byte costs one addition.
    """
    product, sums = np.zeros(len(x)), np.zeros(256)
    for group in range(len(packed)):
        for bit in range(min(8, len(x) - 8 * group)):
            for subset in range(1 << bit):
                sums[subset + (1 << bit)] = sums[subset] + x[8 * group + bit]
        for row in range(len(x)):
            product[row] += sums[packed[group, row]]
    return product
