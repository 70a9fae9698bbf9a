"""The cross-matched graph (Definition 3.3), its features and their table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cmpi_widget.core.grouping import group
from cmpi_widget.core.tiles import Tile
from cmpi_widget.homology.matching import affinities


@dataclass(frozen=True, eq=False)
class Graph:
    """A vertex for each matched bar, and an edge for each match of positive affinity.

    Attributes
    ----------
    sample, bar : ndarray
        Each vertex's sample, and its row in that sample's barcode.
    birth, death : ndarray
        Its bar.
    feature : ndarray
        Its feature's number, or -1.
    centrality : ndarray
        Its affinity to the rest of its feature, the paper's d_C(v).
    edges : ndarray of shape (m, 2)
        The matched vertices, in order.
    affinity, image_death : ndarray
        Each match's affinity, and where its two bars die together in their samples' union.
    """

    sample: np.ndarray
    bar: np.ndarray
    birth: np.ndarray
    death: np.ndarray
    feature: np.ndarray
    centrality: np.ndarray
    edges: np.ndarray
    affinity: np.ndarray
    image_death: np.ndarray

    @property
    def cluster(self) -> np.ndarray:
        """`feature`, under the paper's name for a group of matched bars."""
        return self.feature

    def __repr__(self) -> str:
        return f"<Graph of {len(self.sample):,} bars and {len(self.edges):,} matches>"

    def to_networkx(self) -> Any:
        """An undirected graph. An edge's `weight` and `affinity` are the same number."""
        import networkx as nx

        names = ("sample", "bar", "birth", "death", "cluster", "centrality")
        columns = zip(*(getattr(self, name).tolist() for name in names), strict=True)
        graph = nx.Graph()
        graph.add_nodes_from(enumerate(dict(zip(names, row, strict=True)) for row in columns))
        graph.add_edges_from(
            (u, v, {"weight": weight, "affinity": weight})
            for (u, v), weight in zip(self.edges.tolist(), self.affinity.tolist(), strict=True)
        )
        return graph

    def feature_columns(self, pairs: int) -> dict[str, np.ndarray]:
        """Each feature's prevalence among this many pairs, its mean bar and its size."""
        inside = self.feature >= 0
        label, weight = self.feature[inside], self.centrality[inside]
        total = np.bincount(label, weight).astype(float)
        share = weight / total[label]
        birth = np.bincount(label, share * self.birth[inside]).astype(float)
        persistence = np.bincount(label, share * (self.death - self.birth)[inside]).astype(float)
        return {
            "prevalence": total / (2 * pairs),
            "birth": birth,
            "death": birth + persistence,
            "persistence": persistence,
            "support": np.bincount(label),
        }

    def members(self, feature: int) -> np.ndarray:
        """A feature's vertices, the most central first.

        Parameters
        ----------
        feature : int

        Returns
        -------
        ndarray of int
        """
        vertices = np.flatnonzero(self.feature == feature)
        return vertices[np.argsort(-self.centrality[vertices], kind="stable")]

    def centres(self) -> np.ndarray:
        """Each feature's most central vertex."""
        order = np.lexsort((-self.centrality, self.feature))
        features = np.arange(self.feature.max(initial=-1) + 1)
        return order[np.searchsorted(self.feature[order], features)]


def build_graph(barcodes: Sequence[np.ndarray], tiles: Sequence[Tile], affinity: str) -> Graph:
    """The graph with its features. It does not depend on how the pairs were split into tiles."""
    sizes = [len(bars) for bars in barcodes]
    firsts, bars = np.cumsum([0, *sizes]), np.concatenate(barcodes)
    pairs, counts, matches = map(np.concatenate, zip(*tiles, strict=True))
    ends = np.repeat(firsts[pairs], counts, axis=0) + matches[:, :2].astype(np.int64)
    weights = affinities(
        bars.take(ends[:, 0], 0), bars.take(ends[:, 1], 0), matches[:, 2], affinity
    )
    kept = np.flatnonzero(weights > 0)
    kept = kept[np.argsort((ends[:, 0] * len(bars) + ends[:, 1])[kept])]
    ends, weights = ends.take(kept, 0), weights[kept]

    matched = np.zeros(len(bars), bool)
    matched[ends] = True
    edges, vertices = (np.cumsum(matched) - 1)[ends], np.flatnonzero(matched)
    sample = np.repeat(np.arange(len(sizes)), sizes)[vertices]
    label = group(sample, edges, weights)

    a, b = label[edges].T
    inner = np.where((a == b) & (a >= 0), weights, 0)
    centrality = np.bincount(edges.ravel(), np.repeat(inner, 2), len(vertices)).astype(float)
    # Features are the groups of positive degree, numbered by falling degree.
    degree = np.bincount(label + 1, centrality)
    ranked = np.argsort(-degree, kind="stable")[: np.count_nonzero(degree)]
    number = np.full(len(degree), -1)
    number[ranked] = np.arange(len(ranked))
    birth, death = bars[vertices].T
    bar = vertices - firsts[sample]
    return Graph(
        sample, bar, birth, death, number[label + 1], centrality, edges, weights, matches[kept, 2]
    )
