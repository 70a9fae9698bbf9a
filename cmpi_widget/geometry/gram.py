"""Squared distances from a matrix product, with the entries that cancel found exactly."""

from typing import Any

import numpy as np

from cmpi_widget.geometry.sparse_products import products

# Below this share of the two squared norms, the subtraction has lost three digits or more.
_CANCELLED = 1e-3
_EXACT_ENTRIES = 1 << 20


def squared_norms(points: Any) -> np.ndarray:
    if isinstance(points, np.ndarray):
        return np.einsum("ij,ij->i", points, points)
    return points.multiply(points) @ np.ones(points.shape[1])


def squared_distances(
    a: Any, b: Any, a_norms: np.ndarray | None = None, b_norms: np.ndarray | None = None
) -> np.ndarray:
    """Between the rows of two dense or two CSR matrices. Equal rows are exactly 0 apart.

    Centre dense rows first, or every entry cancels. Their last digits depend on the blocks' shapes,
    so they must not be the lengths of edges that are matched; those of sparse rows do not.
    """
    dense = isinstance(a, np.ndarray)
    norms = np.add.outer(
        squared_norms(a) if a_norms is None else a_norms,
        squared_norms(b) if b_norms is None else b_norms,
    )
    squares = a @ b.T if dense else products(a, b)
    squares *= -2
    squares += norms
    norms *= _CANCELLED
    close = np.flatnonzero(squares < norms)
    step = 1 + _EXACT_ENTRIES // a.shape[1] if dense else 1024
    for start in range(0, len(close), step):
        i, j = np.divmod(close[start : start + step], squares.shape[1])
        squares[i, j] = squared_norms(a[i] - b[j])
    return squares
