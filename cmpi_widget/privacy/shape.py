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


@dataclass(frozen=True, eq=False)
class Shape:
    embedding: Embedding
    barcodes: list[np.ndarray]  # Čech bars of each degree below the dimension, as ball radii
    clusters: np.ndarray  # a number per vertex

    def distance(self, other: "Shape", degree: int = 1) -> ShiftedDistance:
        """The shift-invariant distance between the two log diagrams of this degree."""
        if whole_number("degree", degree, 0) >= min(len(self.barcodes), len(other.barcodes)):
            raise ValueError(f"Bars of degree {degree} need a dimension of {degree + 1} or more.")
        a, b = (log_diagrams(shape.barcodes)[degree] for shape in (self, other))
        return shift_invariant_distance(a, b)

    def agreement(self, other: "Shape") -> float:
        """The adjusted Rand index of the two clusterings: 1 if equal, near 0 by chance."""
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
    """A graph's embedding, with its barcodes and ToMATo clusters. Give a release's `epsilon`."""
    embedding = spectral_embedding(graph, dimension, epsilon=epsilon, mechanism=mechanism)
    return Shape(embedding, cech_barcodes(embedding.points), tomato(embedding, n_clusters))


def tomato(X: Any, n_clusters: int, *, k: int = 20) -> np.ndarray:
    """A cluster number per row, by ToMATo: climb the density, then merge the faintest peaks.

    The density and the graph use k neighbours. Clusters are numbered as they first appear.
    """
    require_gudhi("ToMATo")
    from gudhi.clustering.tomato import Tomato
    from scipy.spatial import KDTree

    points = np.asarray(as_cloud(X), dtype=np.float64)
    k = min(whole_number("k", k, 2), len(points))
    distances, neighbours = KDTree(points).query(points, range(1, k + 1))
    # gudhi's log distance-to-measure density, scaled and floored so that it stays finite where
    # twin vertices share a point.
    relative = distances / (distances.max() or 1)
    spread = np.maximum((relative ** points.shape[1]).mean(axis=1), np.finfo(float).tiny)
    model = Tomato("manual", "manual").fit(neighbours, weights=-np.log(spread))
    pieces, peaks = len(model.max_weight_per_cc_), model.n_leaves_
    model.n_clusters_ = min(max(whole_number("n_clusters", n_clusters, 1), pieces), peaks)
    if not pieces <= n_clusters <= peaks:
        message = (
            f"With k={k}, ToMATo can make {pieces} to {peaks} clusters of these points, not "
            f"{n_clusters}. A higher k gives fewer, and a lower k more."
        )
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    _, first, numbers = np.unique(model.labels_, return_index=True, return_inverse=True)
    return first.argsort().argsort()[numbers]
