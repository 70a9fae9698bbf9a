"""Graphs in and out. Every kind becomes a bare adjacency matrix, and is rebuilt from one alone."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from cmpi_widget.files.edge_lists import VERTICES_FROM_EDGES, endpoint_columns, read_graph
from cmpi_widget.files.vertices import LISTED, canonical, public_vertices
from cmpi_widget.workers import require_memory

_TILE = 256  # a tile and its mirror image fit in the cache together
_DENSE_FROM = 1 / 32  # the share of pairs joined, beyond which a full matrix is quicker
_NETWORKX_EDGE_BYTES = 200
_USE_A_MATRIX = "Pass the matrix that adjacency_matrix(graph) gives, and a matrix comes back."


@dataclass(frozen=True, eq=False)
class Network:
    """A simple undirected graph, stripped of everything but its vertices and edges."""

    vertices: list[Any]
    edges: Any  # symmetric booleans, False on the diagonal: an ndarray of our own, or CSR
    rebuild: Callable[[np.ndarray], Any]  # a full matrix to the kind of graph that was given
    vertices_from_edges: bool = False

    def full(self, bytes_per_pair: int = 1) -> np.ndarray:
        """The edges as an ndarray, once it is known that the job ahead fits in memory."""
        n = len(self.vertices)
        what = f"A full matrix on {n:,} vertices"
        require_memory(bytes_per_pair * n * n, what, "Take a subgraph: flipping fills every pair.")
        return self.edges.toarray() if sparse.issparse(self.edges) else self.edges


def adjacency_matrix(graph: Any) -> tuple[sparse.csr_array, list[Any]]:
    """Any graph as a sparse matrix.

    Parameters
    ----------
    graph : graph
        As in `edge_flip`.

    Returns
    -------
    (sparse matrix, list)
        The matrix, and the vertex of each row. Labelled vertices are sorted.
    """
    network = as_network(graph)
    if sparse.issparse(network.edges):
        matrix = network.edges.astype(np.float64)
    else:
        matrix = _to_sparse(sparse.csr_array, np.dtype(np.float64), network.edges)
    if network.vertices_from_edges:
        setattr(matrix, VERTICES_FROM_EDGES, True)
    return matrix, network.vertices


def releasable(graph: Any, vertices: Any = None) -> Network:
    """The graph, once its vertices are known to be public."""
    network = as_network(graph, vertices)
    if network.vertices_from_edges:
        raise ValueError(
            "The vertices were taken from an edge list, so a release would show who has an edge. "
            "Give all of them, those without an edge too: vertices=[...]. If the ones in the list "
            f'are public anyway, say so: vertices="{LISTED}".'
        )
    return network


def as_network(graph: Any, vertices: Any = None) -> Network:
    """Check a networkx graph, an adjacency matrix, or an edge list in a table or a file."""
    if isinstance(graph, str | os.PathLike):
        return _from_networkx(read_graph(graph, vertices=vertices))
    is_table = hasattr(graph, "columns") and hasattr(graph, "index")
    if is_table and not _is_square_table(graph):
        return _from_edge_table(graph, vertices)
    public = public_vertices(vertices)
    if hasattr(graph, "is_directed") and hasattr(graph, "nodes"):
        network = _from_networkx(graph, public)
    elif public is not None:
        raise ValueError(
            "The vertices of an adjacency matrix are its rows. Give the list of vertices where "
            "the edges are read: read_graph(edges, vertices=...)."
        )
    else:
        network = _from_square_table(graph) if is_table else _from_matrix(graph)
    return network if vertices is None else replace(network, vertices_from_edges=False)


def tiles(n: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each tile on or above the diagonal."""
    for top in range(0, n, _TILE):
        for left in range(top, n, _TILE):
            yield slice(top, top + _TILE), slice(left, left + _TILE)


def _from_matrix(graph: Any) -> Network:
    matrix = graph if sparse.issparse(graph) else np.asarray(graph)
    edges = _checked(matrix)
    if sparse.issparse(graph):
        rebuild = partial(_to_sparse, type(graph), graph.dtype)
    else:
        rebuild = partial(_to_array, matrix.dtype)
    return Network(list(range(edges.shape[0])), edges, rebuild, hasattr(graph, VERTICES_FROM_EDGES))


def _from_networkx(graph: Any, public: list[Any] | None = None) -> Network:
    if graph.is_directed():
        raise ValueError("The graph is directed. Pass graph.to_undirected().")
    if graph.is_multigraph():
        raise ValueError("The graph is a multigraph. Merge parallel edges: networkx.Graph(graph).")
    if any(weight != 1 for _, _, weight in graph.edges(data="weight", default=1)):
        raise ValueError(
            "The graph is weighted, and only the presence of an edge can be protected. Drop the "
            'weights: networkx.set_edge_attributes(graph, 1, "weight").'
        )
    vertices = canonical(graph) if public is None else public
    number = {vertex: row for row, vertex in enumerate(vertices)}
    if unknown := [vertex for vertex in graph if vertex not in number]:
        raise ValueError(f"The graph has {canonical(unknown)[0]!r}, which is not in vertices.")
    neighbours = [graph.adj.get(vertex, ()) for vertex in vertices]
    starts = np.cumsum([0, *map(len, neighbours)])
    columns = np.fromiter((number[other] for others in neighbours for other in others), int)
    matrix = sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(number),) * 2)
    inferred = bool(graph.graph.get(VERTICES_FROM_EDGES))
    return Network(vertices, _checked(matrix), partial(_to_networkx, vertices), inferred)


def _is_square_table(frame: Any) -> bool:
    labelled = frame.index.is_unique and frame.columns.is_unique
    return labelled and frame.shape[1] > 2 and set(frame.index) == set(frame.columns)


def _from_square_table(frame: Any) -> Network:
    import pandas as pd

    vertices = canonical(frame.index)
    rows, columns = (axis.get_indexer(vertices) for axis in frame.axes)
    matrix = frame.to_numpy()[np.ix_(rows, columns)]
    dtype = matrix.dtype

    def to_square(edges: np.ndarray) -> Any:
        return pd.DataFrame(_to_array(dtype, edges), index=vertices, columns=vertices)

    return Network(vertices, _checked(matrix), to_square)


def _from_edge_table(frame: Any, vertices: Any) -> Network:
    import pandas as pd

    network, names = _from_networkx(read_graph(frame, vertices=vertices)), endpoint_columns(frame)

    def to_edge_list(edges: np.ndarray) -> Any:
        require_memory(25 * int(np.count_nonzero(edges)), "The edge list", _USE_A_MATRIX)
        labels = pd.Series(network.vertices).array
        ends = np.triu(edges).nonzero()
        return pd.DataFrame({name: labels[end] for name, end in zip(names, ends, strict=True)})

    return replace(network, rebuild=to_edge_list)


def _checked(matrix: Any) -> Any:
    """The edges of an adjacency matrix. Self-loops are dropped."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise TypeError(
            "Expected a networkx graph, a numeric adjacency matrix, or an edge list in a DataFrame "
            f"or a file; got {matrix.dtype} of shape {matrix.shape}."
        )
    n = matrix.shape[0]
    if matrix.shape[1] != n:
        raise ValueError(
            f"An adjacency matrix is square, but this has shape {matrix.shape}. If its rows are "
            "edges, pass pandas.DataFrame(edges)."
        )
    if n < 2:
        raise ValueError("The graph needs at least two vertices.")
    edges = _sparse_edges(matrix) if sparse.issparse(matrix) else _dense_edges(matrix)
    if edges is None:
        raise ValueError(
            "The adjacency matrix is weighted: it has entries other than 0 and 1. Only the "
            "presence of an edge can be protected, so pass matrix != 0."
        )
    if sparse.issparse(edges):
        symmetric = (edges != edges.T).nnz == 0
    else:
        symmetric = all(np.array_equal(edges[a, b], edges[b, a].T) for a, b in tiles(n))
    if not symmetric:
        raise ValueError(
            "The adjacency matrix is not symmetric, so the graph is directed. Make it undirected: "
            "(matrix + matrix.T) != 0."
        )
    return edges


def _dense_edges(matrix: np.ndarray) -> np.ndarray | None:
    edges = np.equal(matrix, 1, order="C")
    if np.count_nonzero(matrix) > np.count_nonzero(edges):
        return None
    np.fill_diagonal(edges, False)
    return edges


def _sparse_edges(matrix: Any) -> Any:
    matrix = sparse.csr_array(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    ones = matrix.data == 1
    if np.count_nonzero(matrix.data != 0) > np.count_nonzero(ones):
        return None
    edges = sparse.csr_array((ones, matrix.indices, matrix.indptr), matrix.shape)
    if matrix.nnz < _DENSE_FROM * matrix.shape[0] ** 2:
        return edges > sparse.eye_array(matrix.shape[0], dtype=bool)
    full = edges.toarray()
    np.fill_diagonal(full, False)
    return full


def _to_array(dtype: np.dtype, edges: np.ndarray) -> np.ndarray:
    require_memory(edges.size * dtype.itemsize, "The matrix", "Pass it as booleans.")
    return edges.astype(dtype, copy=False)


def _to_sparse(kind: type, dtype: np.dtype, edges: np.ndarray) -> Any:
    starts = np.cumsum([0, *map(np.count_nonzero, edges)])
    index = np.dtype(np.int32 if starts[-1] < 2**31 else np.int64)
    size = int(starts[-1]) * (dtype.itemsize + index.itemsize)
    require_memory(size, "The sparse matrix", "Pass a dense array of booleans, which is smaller.")
    columns = np.empty(starts[-1], index)
    for row, start, stop in zip(edges, starts[:-1], starts[1:], strict=True):
        columns[start:stop] = row.nonzero()[0]
    parts = np.ones(len(columns), dtype), columns, starts.astype(index)
    return kind(sparse.csr_array(parts, edges.shape))


def _to_networkx(vertices: list[Any], edges: np.ndarray) -> Any:
    import networkx as nx

    count = int(np.count_nonzero(edges)) // 2
    what = f"A networkx graph of {count:,} edges"
    require_memory(_NETWORKX_EDGE_BYTES * count, what, _USE_A_MATRIX)
    graph = nx.Graph()
    graph.add_nodes_from(vertices)
    for row, vertex in enumerate(vertices):
        later = (row + edges[row, row:].nonzero()[0]).tolist()
        graph.add_edges_from((vertex, vertices[other]) for other in later)
    return graph
