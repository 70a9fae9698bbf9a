"""What is read from an embedding: its barcodes and its clusters."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.homology.cech import cech_barcodes
from cmpi_widget.homology.optional import require_gudhi
from cmpi_widget.privacy.diagrams import ShiftedDistance, log_diagrams, shift_invariant_distance
from cmpi_widget.privacy.embedding import Embedding, spectral_embedding

_NEIGHBOURS = 20


@dataclass(frozen=True, eq=False)
class Shape:
    """What `graph_shape` found.

    Attributes
    ----------
    embedding : Embedding
    barcodes : list of ndarray
        Čech bars of each degree below the dimension, as ball radii.
    clusters : ndarray
        A number per vertex.
    """

    embedding: Embedding
    barcodes: list[np.ndarray]
    clusters: np.ndarray

    def distance(self, other: Shape, degree: int = 1) -> ShiftedDistance:
        """The shift-invariant distance between the two log diagrams of this degree.

        Parameters
        ----------
        other : Shape
        degree : int
            0 for clusters, 1 for loops.

        Returns
        -------
        ShiftedDistance
        """
        if whole_number("degree", degree, 0) >= min(len(self.barcodes), len(other.barcodes)):
            raise ValueError(f"Bars of degree {degree} need a dimension of {degree + 1} or more.")
        a, b = (log_diagrams(shape.barcodes)[degree] for shape in (self, other))
        return shift_invariant_distance(a, b)

    def agreement(self, other: Shape) -> float:
        """The adjusted Rand index of the two clusterings: 1 if equal, near 0 by chance.

        Parameters
        ----------
        other : Shape
            Of the same vertices.

        Returns
        -------
        float
        """
        from sklearn.metrics import adjusted_rand_score

        return adjusted_rand_score(self.clusters, other.clusters)


def graph_shape(
    graph: Any,
    dimension: int = 3,
    *,
    n_clusters: int = 2,
    epsilon: float | None = None,
    mechanism: str = "edge_flip",
) -> Shape:
    """A graph's embedding, with its barcodes and ToMATo clusters.

    Parameters
    ----------
    graph, dimension, epsilon, mechanism
        As in `spectral_embedding`. Give a release's `epsilon`.
    n_clusters : int

    Returns
    -------
    Shape
    """
    embedding = spectral_embedding(graph, dimension, epsilon=epsilon, mechanism=mechanism)
    shape = shape_of(embedding, n_clusters)
    _warn_if_short(shape.clusters, n_clusters)
    return shape


def shape_of(embedding: Embedding, n_clusters: int) -> Shape:
    """It may have fewer clusters than were asked for."""
    points = embedding.points
    return Shape(embedding, cech_barcodes(points), _exact_clusters(points, n_clusters))


def tomato(X: Any, n_clusters: int, *, k: int | None = None) -> np.ndarray:
    """Cluster by gudhi's ToMATo: climb the density, then merge the faintest peaks.

    Parameters
    ----------
    X : array-like or Embedding
        A row per point.
    n_clusters : int
        How many to make. A warning says if that cannot be done.
    k : int, optional
        Neighbours for the density and the graph. By default 20, or fewer if that shows too few
        peaks; and if the graph has too many pieces, those with the nearest centres are joined.

    Returns
    -------
    ndarray
        A cluster number per row, in order of first appearance.
    """
    points = np.asarray(as_cloud(X), dtype=np.float64)
    if k is None:
        clusters = _exact_clusters(points, n_clusters)
        _warn_if_short(clusters, n_clusters)
        return clusters
    clusters, pieces, peaks = _climb(points, n_clusters, whole_number("k", k, 2))
    if not pieces <= n_clusters <= peaks:
        message = (
            f"With k={k}, ToMATo can make {pieces} to {peaks} clusters of these points, not "
            f"{n_clusters}. A higher k gives fewer, and a lower k more."
        )
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return clusters


def _exact_clusters(points: np.ndarray, n_clusters: int) -> np.ndarray:
    from sklearn.cluster import AgglomerativeClustering

    for k in range(_NEIGHBOURS, 1, -2):
        clusters, pieces, peaks = _climb(points, n_clusters, k)
        if peaks >= n_clusters:
            break
    if pieces <= n_clusters:
        return clusters
    sums = np.column_stack([np.bincount(clusters, column) for column in points.T])
    centres = sums / np.bincount(clusters)[:, None]
    joined = AgglomerativeClustering(n_clusters, linkage="single").fit_predict(centres)
    return _as_they_appear(joined[clusters])


def _climb(points: np.ndarray, n_clusters: int, k: int) -> tuple[np.ndarray, int, int]:
    """The clusters, as near that many as can be, and the fewest and the most that can."""
    require_gudhi("ToMATo")
    from gudhi.clustering.tomato import Tomato
    from scipy.spatial import KDTree

    distances, neighbours = KDTree(points).query(points, range(1, min(k, len(points)) + 1))
    # gudhi's log distance-to-measure density, scaled and floored so that it stays finite where
    # twin vertices share a point.
    relative = distances / (distances.max() or 1)
    spread = np.maximum((relative ** points.shape[1]).mean(axis=1), np.finfo(float).tiny)
    model = Tomato("manual", "manual").fit(neighbours, weights=-np.log(spread))
    pieces, peaks = len(model.max_weight_per_cc_), model.n_leaves_
    model.n_clusters_ = min(max(whole_number("n_clusters", n_clusters, 1), pieces), peaks)
    return _as_they_appear(model.labels_), pieces, peaks


def _as_they_appear(labels: np.ndarray) -> np.ndarray:
    _, first, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[numbers]


def _warn_if_short(clusters: np.ndarray, n_clusters: int) -> None:
    if (found := clusters.max() + 1) < n_clusters:
        message = f"ToMATo can make at most {found} clusters of these points, not {n_clusters}."
        warnings.warn(message, RuntimeWarning, stacklevel=3)
