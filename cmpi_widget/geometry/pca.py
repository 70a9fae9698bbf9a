"""Principal components, fitted on a bounded number of rows. Sparse rows stay sparse."""

from functools import partial
from typing import Any

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.projection import (
    Projection,
    binary_scale,
    fitting_rows,
    native_rows,
    row_entries,
)

_FIT_ENTRIES = 1 << 24
_FEWEST_ROWS, _MOST_ROWS = 1000, 100_000
# Up to this side, the eigenvectors of the Gram matrix come up to ten times sooner than by `svds`.
_DENSE_SIDE = 600
# Tolerances of `svds`. Axes that stand out converge first; the rest only sorts noise by size.
_PRECISE, _ROUGH, _PRECISE_ENTRIES = 1e-5, 0.2, 1 << 22


def principal_components(cloud: Cloud, k: int, most_rows: int | None = None) -> Projection:
    """The projection on the k directions of most variance, in the data's units.

    Up to 100,000 rows and 16 million numbers are fitted whole, and more on a sample.
    """
    columns = cloud.shape[1]
    k = whole_number("pca", k, 1, columns, f", since the data has {columns:,} columns")
    most = min(most_rows or _MOST_ROWS, max(_FEWEST_ROWS, _FIT_ENTRIES // row_entries(cloud)))
    block = native_rows(cloud, fitting_rows(cloud, max(most, 2 * k)))
    mean = _mean(block)
    if not cloud.is_sparse:
        block -= mean
    block /= binary_scale(block)
    axes = _leading_axes(block, min(k, block.shape[0]))
    if cloud.is_sparse:
        return Projection(cloud, partial(_project_sparse, axes.T.copy(), axes @ mean))
    return Projection(cloud, partial(_project_dense, axes, mean))


def _mean(block: Any) -> np.ndarray:
    return block.sum(axis=0) / block.shape[0]  # scipy's mean copies the matrix


def _varies(block: Any) -> bool:
    return bool((block.max(axis=0) != block.min(axis=0)).sum())


def _project_dense(axes: np.ndarray, mean: np.ndarray, block: np.ndarray) -> np.ndarray:
    # Unlike BLAS, einsum rounds a row the same way in every block.
    return np.einsum("ij,kj->ik", block - mean, axes)


def _project_sparse(axes: np.ndarray, origin: np.ndarray, block: Any) -> np.ndarray:
    return block @ axes - origin


def _leading_axes(block: Any, k: int) -> np.ndarray:
    """(k, columns) orthonormal axes, by falling variance. A dense block comes centred.

    scikit-learn's PCA would do, but importing it takes longer than most whole analyses.
    """
    from scipy.linalg import eigh
    from scipy.sparse.linalg import aslinearoperator, svds

    (rows, columns), side = block.shape, min(block.shape)
    if not isinstance(block, np.ndarray) and 2 * k >= side:
        block = block.toarray() - block.mean(axis=0)  # at most twice the size of the result
    if not (_varies(block[[0, -1]]) or _varies(block)):  # two rows mostly settle it
        return np.eye(k, columns)
    if not isinstance(block, np.ndarray):
        means = aslinearoperator(np.ones((rows, 1))) @ aslinearoperator(_mean(block)[None])
        tolerance = _ROUGH if block.nnz > _PRECISE_ENTRIES else _PRECISE
        axes = svds(aslinearoperator(block) - means, k, tol=tolerance, rng=0)[2][::-1]
    elif side > max(_DENSE_SIDE, 10 * k):
        axes = svds(block, k, tol=_PRECISE, rng=0)[2][::-1]
    else:
        tall = block if rows >= columns else block.T
        vectors = eigh(tall.T @ tall, subset_by_index=(side - k, side - 1))[1][:, ::-1]
        axes = (vectors if rows >= columns else np.linalg.qr(tall @ vectors)[0]).T
    signs = np.sign(axes[np.arange(k), np.abs(axes).argmax(axis=1)])
    return np.ascontiguousarray(axes * signs[:, None])
