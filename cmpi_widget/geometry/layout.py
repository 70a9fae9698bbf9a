"""Positions in the plane for the sampled rows, so that a result can be drawn without its data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.patches import Patch
from cmpi_widget.geometry.pca import principal_components

_LANDMARKS = 100


@dataclass(frozen=True, eq=False)
class Layout:
    """The sampled rows in the plane.

    Attributes
    ----------
    rows : ndarray
        Increasing row numbers of X.
    positions : ndarray of shape (len(rows), 2)
    labels : DataFrame or None
        With a row for each.
    """

    rows: np.ndarray
    positions: np.ndarray
    labels: Any


def lay_out(space: Space, rows: np.ndarray) -> Layout:
    return Layout(rows, positions_in(space.restrict(rows), len(rows)), labels_of(space.cloud, rows))


def labels_of(cloud: Cloud, rows: np.ndarray) -> Any:
    return None if cloud.labels is None else cloud.labels.iloc[rows].reset_index(drop=True)


def positions_in(patch: Patch, n: int) -> np.ndarray:
    """The first two principal components of a patch's n points, or else a scaling of distances."""
    if (points := getattr(patch, "points", None)) is None:
        return scaled(landmark_distances(patch, n))
    found = principal_components(Cloud(points), min(2, *points.shape)).rows(np.arange(n))
    return _in_plane(found * getattr(patch, "unit", 1))


def landmark_distances(patch: Patch, n: int) -> np.ndarray:
    return patch.between(_landmarks(n), np.arange(n)).T


def scaled(distances: np.ndarray) -> np.ndarray:
    return _in_plane(principal_coordinates(distances, _landmarks(len(distances)), 2))


def principal_coordinates(distances: np.ndarray, landmarks: np.ndarray, most: int) -> np.ndarray:
    """From each point's distances to a few of them: landmark scaling (de Silva and Tenenbaum)."""
    unit = distances.max() or 1
    squares = (distances / unit) ** 2
    squares -= squares[landmarks].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(-squares[landmarks] / 2)
    axes = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:most]
    return -unit / 2 * squares @ (vectors[:, axes] / np.sqrt(values[axes]))


def _landmarks(n: int) -> np.ndarray:
    return np.arange(0, n, n // _LANDMARKS + 1)


def _in_plane(positions: np.ndarray) -> np.ndarray:
    return np.pad(positions, ((0, 0), (0, 2 - positions.shape[1])))
