"""Diffusion distance and effective resistance on a nearest-neighbour graph, as coordinates.

The definitions are those of Damrich, Berens and Kobak, "Persistent homology for high-dimensional
data based on spectral methods" (2024). With A the symmetric graph, d its degrees and (λ, ψ) the
eigenpairs of the random walk P = A/d, where Σ d ψ² = 1, each is a weighted sum of (ψᵢ - ψⱼ)²:

    diffusion²                        ‖(Pᵗᵢ - Pᵗⱼ)/√d‖² Σd                      weight λ²ᵗ Σd
    corrected effective resistance    Rᵢⱼ - 1/dᵢ - 1/dⱼ + 2Aᵢⱼ/(dᵢdⱼ)           weight λ²/(1 - λ)

Since λψ = Pψ, a point's coordinates are the mean of a table over its neighbours in the graph.
That holds for the graph's own vertices, and extends the metric to every other point.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.gram import squared_distances
from cmpi_widget.geometry.patches import Euclidean
from cmpi_widget.geometry.projection import Projection, binary_scale, fitting_rows, native_rows

METRICS = ("diffusion", "effective_resistance")
GRAPH_ROWS = 2000
STEPS = 8
# The share of the mean squared distance that dropped eigenvectors may carry.
_DIFFUSION_TAIL, _RESISTANCE_TAIL = 1e-5, 5e-3
# On a sample's graph the light modes describe that sample alone, and would slow every distance.
_SAMPLED_MODES = 256


def neighbour_count(n_vertices: int) -> int:
    """100, but a tenth of a small cloud: larger neighbourhoods would bridge its holes."""
    return min(100, max(5, n_vertices // 10), n_vertices - 1)


def spectral_embedding(cloud: Cloud, metric: str, pca: Projection | None = None) -> Projection:
    """Coordinates that realise `metric`, on the graph of the distinct rows or of their `pca`.

    Beyond GRAPH_ROWS rows the graph is a sample's, and other rows are placed when asked for.
    """
    rows = fitting_rows(cloud, GRAPH_ROWS)
    neighbours, graph = _neighbour_graph(pca.rows(rows) if pca else native_rows(cloud, rows))
    if not graph.nnz:  # every point is the same
        return Projection(cloud, _one_place)
    walk = _Walk.on(graph)
    modes = _SAMPLED_MODES if len(rows) < len(cloud) else None
    table = _diffusion(walk) if metric == "diffusion" else _resistance(walk, modes)
    table = np.ascontiguousarray(table)
    transform = partial(_mean_over_neighbours, neighbours, table, pca)
    return Projection(cloud, transform, "euclidean" if metric == "diffusion" else "sqeuclidean")


def _one_place(block: Any) -> np.ndarray:
    return np.zeros((block.shape[0], 1))


def _mean_over_neighbours(
    neighbours: _Neighbours, table: np.ndarray, pca: Projection | None, block: Any
) -> np.ndarray:
    links = neighbours.links(pca.transform(block) if pca else block)
    return links @ table / np.diff(links.indptr)[:, None]


@dataclass(frozen=True)
class _Neighbours:
    """Joins a point to a vertex when either is among the other's nearest, ties included."""

    vertices: Any  # divided by `scale`
    scale: float
    radii: np.ndarray  # how far each vertex is from its last neighbour

    def links(self, block: Any) -> Any:
        return self.join(_lengths(block / self.scale, self.vertices))

    def join(self, lengths: np.ndarray) -> Any:
        from scipy.sparse import csr_array

        joined = (lengths <= np.maximum(_radii(lengths)[:, None], self.radii)) & (lengths > 0)
        starts = np.concatenate([[0], np.cumsum(np.count_nonzero(joined, axis=1))])
        columns = np.flatnonzero(joined) % joined.shape[1]
        return csr_array((np.ones(len(columns)), columns, starts), shape=joined.shape)


def _neighbour_graph(block: Any) -> tuple[_Neighbours, Any]:
    scale = binary_scale(block)
    block = block / scale
    lengths = _lengths(block, block)
    distinct = np.flatnonzero(~np.tril(lengths == 0, -1).any(axis=1))
    if len(distinct) < len(lengths):
        block, lengths = block[distinct], lengths[np.ix_(distinct, distinct)]
    neighbours = _Neighbours(block, scale, _radii(lengths))
    return neighbours, neighbours.join(lengths)


def _radii(lengths: np.ndarray) -> np.ndarray:
    """The length from each point to its last neighbour. A vertex is no neighbour of itself."""
    k = neighbour_count(lengths.shape[1])
    nearest = np.partition(lengths, k, axis=1)[:, : k + 1]
    return np.where(nearest.min(axis=1) == 0, nearest[:, k], nearest[:, :k].max(axis=1, initial=0))


def _lengths(block: Any, vertices: Any) -> np.ndarray:
    """Numbers that rise with distance, are 0 for equal points and depend on those two alone."""
    if isinstance(block, np.ndarray):
        both, split = Euclidean.of(np.vstack([block, vertices])), len(block)
        return both.between(np.arange(split), split + np.arange(len(vertices)))
    return squared_distances(block, vertices)


@dataclass(frozen=True)
class _Walk:
    """The random walk, made symmetric: its eigenvectors are ψ√d."""

    matrix: Any
    degrees: np.ndarray
    still: np.ndarray  # the eigenvectors of eigenvalue 1, a column per component of the graph

    @classmethod
    def on(cls, graph: Any) -> _Walk:
        from scipy.sparse.csgraph import connected_components

        degrees = graph.sum(axis=1)
        roots = np.sqrt(degrees)[:, None]
        count, component = connected_components(graph, directed=False)
        still = roots * (component[:, None] == np.arange(count))
        matrix = (graph / roots / roots.T).tocsr()
        return cls(matrix, degrees, still / np.linalg.norm(still, axis=0))

    def modes(self, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """λ and ψ of the `count` slowest modes, or of all. The still ones are given λ = 0."""
        from scipy.linalg import eigh
        from scipy.sparse.linalg import aslinearoperator, eigsh

        if count is None:
            moving = self.matrix.toarray() - self.still @ self.still.T
            values, vectors = eigh(moving.T, overwrite_a=True, driver="evd")
        else:
            still = aslinearoperator(self.still)
            start = np.random.default_rng(0).standard_normal(len(self.degrees))
            values, vectors = eigsh(
                aslinearoperator(self.matrix) - still @ still.T, count, v0=start
            )
        return values, vectors / np.sqrt(self.degrees)[:, None]


def _diffusion(walk: _Walk) -> np.ndarray:
    # Weights fall so fast that a few dozen modes usually serve.
    for count in [*(count for count in (48, 128) if 8 * count < len(walk.degrees)), None]:
        values, modes = walk.modes(count)
        weights = values ** (2 * STEPS)
        if weights.min() < _DIFFUSION_TAIL * weights.sum():
            break
    table = (modes * values ** (STEPS - 1))[:, _heaviest(weights, _DIFFUSION_TAIL)]
    if walk.still.shape[1] > 1:
        table = np.hstack([table, walk.still / np.sqrt(walk.degrees)[:, None]])
    return table * np.sqrt(walk.degrees.sum())


def _resistance(walk: _Walk, most: int | None) -> np.ndarray:
    values, modes = walk.modes()
    # A bottleneck's mode can outweigh all others, which still carry the shape on either side.
    kept = _heaviest(values**2 / np.maximum(1 - values, 0.01), _RESISTANCE_TAIL)[:most]
    table = modes[:, kept] / np.sqrt(1 - values[kept])
    if walk.still.shape[1] > 1:
        # Between components resistance is infinite. Make it at least twice any within one.
        radius = np.linalg.norm(table * values[kept], axis=1).max()
        table = np.hstack([table, 2 * radius * (walk.still > 0)])
    return table


def _heaviest(weights: np.ndarray, tail: float) -> np.ndarray:
    """The positions, by falling weight, of all but the lightest share `tail` of the total."""
    order = np.argsort(weights, kind="stable")
    return order[np.cumsum(weights[order]) >= tail * weights.sum()][::-1]
