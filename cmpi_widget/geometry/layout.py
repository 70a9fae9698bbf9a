"""Positions in the plane for the sampled rows, so that a result can be drawn without its data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cmpi_widget.geometry.metrics import Space


@dataclass(frozen=True, eq=False)
class Layout:
    rows: np.ndarray  # increasing row numbers of X
    positions: np.ndarray  # (len(rows), 2)
    labels: Any  # a DataFrame with a row for each, or None


def lay_out(space: Space, rows: np.ndarray) -> Layout:
    """The first two principal components; for a distance matrix, classical scaling."""
    labels = space.cloud.labels
    kept = None if labels is None else labels.iloc[rows].reset_index(drop=True)
    found = _scaled(space, rows) if space.metric == "precomputed" else _principal(space, rows)
    return Layout(rows, np.pad(found, ((0, 0), (0, 2 - found.shape[1]))), kept)


def _principal(space: Space, rows: np.ndarray) -> np.ndarray:
    from cmpi_widget.geometry.cloud import Cloud
    from cmpi_widget.geometry.pca import principal_components

    cloud = space.cloud
    sampled = Cloud(cloud.take_sparse(rows) if cloud.is_sparse else cloud.take(rows))
    return principal_components(sampled, min(2, *sampled.shape)).rows(np.arange(len(rows)))


def _scaled(space: Space, rows: np.ndarray) -> np.ndarray:
    """Landmark multidimensional scaling (de Silva and Tenenbaum)."""
    chosen = np.arange(0, len(rows), len(rows) // 200 + 1)
    distances = space.between(rows, rows[chosen])
    unit = distances.max() or 1
    squares = (distances / unit) ** 2
    squares -= squares[chosen].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(-squares[chosen] / 2)
    axes = np.flatnonzero(values > 1e-12)[::-1][:2]
    return -unit / 2 * squares @ (vectors[:, axes] / np.sqrt(values[axes]))
