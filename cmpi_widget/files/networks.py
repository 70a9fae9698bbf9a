"""Graphs, adjacency matrices and edge lists, as a cloud whose `points` are the edges' lengths."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmpi_widget.checks import name_list
from cmpi_widget.geometry.cloud import Cloud

VERTEX = "vertex"  # the label that holds the vertices' names
_LENGTH_NAMES = ("weight", "weights", "length", "distance", "dist", "cost")


def is_graph(X: Any) -> bool:
    return hasattr(X, "is_directed") and hasattr(X, "nodes")


def is_adjacency(cloud: Cloud) -> bool:
    """Whether a matrix is symmetric, with so many zeros that they cannot be distances."""
    n = len(cloud)
    if cloud.shape != (n, n) or n < 8 or cloud.on_disk or cloud.signal or cloud.image_shape:
        return False
    matrix, some = cloud.points, cloud.take(np.arange(min(n, 64)))
    if matrix.diagonal().any() or some.min() < 0 or np.count_nonzero(some) > some.size / 2:
        return False
    # Points at distance 0 from each other would have equal rows.
    unequal = any((some[row[: len(some)] == 0] != row).any() for row in some)
    return unequal and not (matrix != matrix.T).sum()


def as_network(X: Any) -> Cloud:
    """From a networkx graph, or from an adjacency matrix or edge list in any form but a file."""
    import pandas as pd

    if is_graph(X):
        return _from_graph(X)
    if isinstance(X, Cloud):
        return X if X.network else _from_cloud(X)
    if hasattr(X, "tocsr"):
        return _from_matrix(X)
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, np.ndarray) and X.ndim != 2:
        raise _neither(X.shape)
    frame = pd.DataFrame(X)
    if frame.shape[0] == frame.shape[1] > 3 and all(kind.kind in "biuf" for kind in frame.dtypes):
        named = frame.index.is_unique and set(frame.index) == set(frame.columns)
        return _from_matrix((frame[frame.index] if named else frame).to_numpy(float), frame.index)
    return from_edge_list(frame)


def from_edge_list(frame: Any, columns: Sequence[Any] | None = None, text: bool = False) -> Cloud:
    """`columns` are the two ends and maybe the length. With `text`, the cells are a file's."""
    import pandas as pd

    from cmpi_widget.files import edge_lists
    from cmpi_widget.files.vertices import canonical

    nameless = [*frame.columns] == [*range(frame.shape[1])]
    attributes = nameless and frame.shape[1] > 2 and str(frame.iloc[0, 2]).startswith("{")
    if frame.shape[1] < 2 or not len(frame) or (nameless and frame.shape[1] > 4 and not attributes):
        raise _neither(frame.shape)
    if columns is not None and len(columns) not in (2, 3):
        raise ValueError("For an edge list, columns names the two ends, and maybe the length.")
    notes = []
    if columns is None:
        columns = edge_lists.endpoint_columns(frame)
        rest = [name for name in frame.columns if name not in columns]
        named = [name for name in rest if str(name).lower() in _LENGTH_NAMES]
        if attributes:  # as networkx writes them
            whole = frame[rest].fillna("").agg(" ".join, axis=1)
            frame = frame[columns].assign(weight=whole.str.extract(r"'weight': ([^,}]+)")[0])
            frame, named = frame.fillna({"weight": "1"}), ["weight"]
        columns = [*columns, *(named or (rest if nameless else []))[:1]]
        if len(columns) == 2 and rest:
            notes.append(
                f"Not used: {name_list(rest)}. To take one as the length, name it after the two "
                "ends in the columns option."
            )
    chosen = edge_lists.chosen_columns(frame, columns)
    ends = pd.concat([chosen.iloc[:, 0], chosen.iloc[:, 1]], ignore_index=True)
    codes, labels = ends.factorize()
    labels = edge_lists.vertex_names(labels.tolist(), text)
    if fraction := next((x for x in labels if isinstance(x, float) and x % 1), None):
        raise ValueError(
            f"An edge list names two vertices on each row, but {fraction:g} is a measurement. For "
            'points, use a metric such as "euclidean".'
        )
    vertices = canonical(labels)
    row_of = {vertex: row for row, vertex in enumerate(vertices)}
    a, b = np.array([row_of[label] for label in labels])[codes].reshape(2, -1)
    lengths = chosen.iloc[:, 2].to_numpy() if len(columns) == 3 else np.ones(len(a))
    source = "the third column" if nameless else f"column {str(chosen.columns[-1])!r}"
    cloud = _network(a, b, lengths, vertices, source)
    return replace(cloud, notes=(*cloud.notes, *notes))


def _neither(shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        'metric="shortest_path" needs a square adjacency matrix, or an edge list with two vertices '
        f"and maybe a length on each row; this has shape {shape}."
    )


def _from_graph(graph: Any) -> Cloud:
    row_of = {vertex: row for row, vertex in enumerate(graph)}
    kinds = [("a", np.int32), ("b", np.int32), ("length", object)]
    listed = ((row_of[u], row_of[v], w) for u, v, w in graph.edges(data="weight", default=1))
    edges = np.fromiter(listed, kinds)
    source = "the attribute 'weight'"
    return _network(edges["a"], edges["b"], edges["length"], [*graph], source, graph.is_directed())


def _from_cloud(cloud: Cloud) -> Cloud:
    """Numbers that were read before it was known that they are edges."""
    import pandas as pd

    if cloud.shape[0] == cloud.shape[1]:
        matrix = cloud.points[:] if cloud.is_sparse else np.asarray(cloud)
        names = cloud.columns if cloud.row_names is None else cloud.row_names
        network = _from_matrix(matrix, names)
        labels = network.labels
        if cloud.labels is not None:
            labels = cloud.labels if labels is None else cloud.labels.assign(**labels)
        return replace(network, labels=labels, source=cloud.source)
    if cloud.shape[1] > 8:
        raise _neither(cloud.shape)
    frame = pd.DataFrame(np.asarray(cloud), columns=cloud.columns)
    if cloud.labels is not None and cloud.shape[1] < 2:
        frame = pd.concat([cloud.labels, frame], axis=1)
    return replace(from_edge_list(frame), source=cloud.source)


def _from_matrix(matrix: Any, names: Any = None) -> Cloud:
    from scipy.sparse import coo_array

    if matrix.shape[0] != matrix.shape[1]:
        raise _neither(matrix.shape)
    entries = coo_array(matrix, dtype=float, copy=True)
    entries.sum_duplicates()
    kept = (entries.data != 0) & (entries.data != np.inf)
    a, b, lengths = entries.row[kept], entries.col[kept], entries.data[kept]
    vertices = [*(range(matrix.shape[0]) if names is None else names)]
    one_triangle = (a <= b).all() or (a >= b).all()
    directed = not one_triangle and (entries != entries.T).nnz > 0
    return _network(a, b, lengths, vertices, "the matrix's entries", directed)


def _network(
    a: np.ndarray,
    b: np.ndarray,
    given: np.ndarray,
    vertices: list[Any],
    source: str,
    directed: bool = False,
) -> Cloud:
    """Of parallel edges the shortest counts. An edge from a vertex to itself does not."""
    import pandas as pd
    from scipy.sparse import csr_array

    lengths, n = pd.to_numeric(given, errors="coerce").astype(float), len(vertices)
    if (bad := np.flatnonzero(~(np.isfinite(lengths) & (lengths >= 0)))).size:
        raise ValueError(
            f"The edge from {vertices[a[bad[0]]]!r} to {vertices[b[bad[0]]]!r} has the length "
            f"{given[bad[0]]}, by {source}. A length must be a finite number, and not negative."
        )
    if not (real := a != b).any():
        raise ValueError("The network has no edges.")
    a, b, lengths = a[real].astype(np.int64), b[real].astype(np.int64), lengths[real]
    shortest = pd.Series(np.tile(lengths, 2)).groupby(np.append(a * n + b, b * n + a)).min()
    tails, heads = np.divmod(shortest.index.to_numpy(), n)
    starts = np.searchsorted(tails, np.arange(n + 1))
    edges = csr_array(
        (shortest.to_numpy(), heads.astype(np.int32), starts.astype(np.int32)), (n, n)
    )

    note = f"The data is a network of {n:,} vertices and {edges.nnz // 2:,} edges. "
    if (lengths == 1).all():
        note += "Each edge has length 1."
    else:
        note += f"Lengths come from {source}: the larger, the farther apart."
    note += " The edges' directions are ignored." if directed else ""
    names = pd.Index(vertices, name=VERTEX, tupleize_cols=False)
    if names.equals(pd.RangeIndex(n)):
        return Cloud(edges, notes=(note,), network=True)
    labels = names.to_frame(index=False)
    return Cloud(edges, labels=labels, notes=(note,), row_names=names, network=True)
