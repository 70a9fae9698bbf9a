"""Random graphs with a known shape. Their seeds are ordinary: these graphs are no releases."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from cmpi_widget.checks import whole_number
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.privacy.mechanisms import flip_probability

_ROUNDING = 1e-12


def dot_product_graph(positions: Any, *, q: int = 0, seed: Any = 0) -> sparse.csr_array:
    """A random graph in which i and j are joined with probability xᵢᵀ I_(p,q) xⱼ.

    Parameters
    ----------
    positions : array-like of shape (n, p + q)
    q : int
        How many of the last coordinates count negatively.
    seed : int or Generator

    Returns
    -------
    sparse matrix
    """
    points = np.asarray(as_cloud(positions), dtype=np.float64)
    dimension = points.shape[1]
    if whole_number("q", q, 0) >= dimension:
        raise ValueError(f"q must be below the {dimension} coordinates of the positions, not {q}.")
    signs = np.repeat([1, -1], [dimension - q, q])
    return _random_graph(len(points), lambda i: points[i + 1 :] @ (signs * points[i]), seed)


def block_model(sizes: Any, probabilities: Any, *, seed: Any = 0) -> sparse.csr_array:
    """A random graph whose vertices come in blocks: a stochastic block model.

    Parameters
    ----------
    sizes : sequence of k ints
    probabilities : array-like of shape (k, k)
        Of an edge, by the blocks of its ends.
    seed : int or Generator

    Returns
    -------
    sparse matrix
    """
    sizes = [whole_number("Each size", size, 1) for size in sizes]
    table = np.asarray(probabilities, dtype=np.float64)
    if table.shape != (len(sizes),) * 2 or not np.allclose(table, table.T, equal_nan=True):
        raise ValueError(f"probabilities must be a symmetric {len(sizes)}×{len(sizes)} matrix.")
    block = np.repeat(np.arange(len(sizes)), sizes)
    return _random_graph(len(block), lambda i: table[block[i], block[i + 1 :]], seed)


def flipped_positions(positions: Any, epsilon: float, mechanism: str = "edge_flip") -> np.ndarray:
    """The positions behind a flipped dot product graph.

    Parameters
    ----------
    positions : array-like of shape (n, d)
    epsilon : float
    mechanism : {"edge_flip", "laplace_flip"}

    Returns
    -------
    ndarray of shape (n, d + 1)
        ξ(x) = (√π, √(1 − 2π)·x), of signature (p + 1, q).
    """
    points = np.asarray(as_cloud(positions), dtype=np.float64)
    pi = flip_probability(epsilon, mechanism)
    return np.column_stack([np.full(len(points), np.sqrt(pi)), np.sqrt(1 - 2 * pi) * points])


def _random_graph(n: int, chances: Callable[[int], np.ndarray], seed: Any) -> sparse.csr_array:
    """`chances(i)` gives the probability of an edge from i to each later vertex."""
    rng, neighbours = np.random.default_rng(seed), []
    for i in range(n):
        row = chances(i)
        if not (valid := np.abs(row - 0.5) <= 0.5 + _ROUNDING).all():
            j = valid.argmin()
            raise ValueError(
                f"Vertices {i} and {i + 1 + j} would be joined with probability {row[j]:g}. "
                "Every probability must lie between 0 and 1."
            )
        neighbours.append((rng.random(len(row)) < row).nonzero()[0].astype(np.int32) + (i + 1))
    starts = np.cumsum([0, *map(len, neighbours)])
    starts = starts.astype(np.int32 if starts[-1] < 2**30 else np.int64)
    parts = np.ones(starts[-1], bool), np.concatenate(neighbours), starts
    upper = sparse.csr_array(parts, (n, n))
    both = upper + upper.T
    return sparse.csr_array((np.ones(both.nnz), both.indices, both.indptr), (n, n))
