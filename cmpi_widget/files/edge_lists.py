"""Edge lists, from delimited text or a DataFrame."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any
from unicodedata import normalize

from cmpi_widget.files.choices import positions
from cmpi_widget.files.vertices import canonical, public_vertices

VERTICES_FROM_EDGES = "vertices_from_edges"  # marks a graph whose vertices are not public

# What the names of the two ends differ by, as in "source_id", "target_id" or "node1", "node2".
_ENDS = ("source target", "from to", "src dst", "src dest", "start end", "1 2", "a b", "u v", "i j")
_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_NUMBER = re.compile(r"[-+]?[0-9.]+")
_SAVETXT = re.compile(r"-?[0-9]\.[0-9]{18}e[-+][0-9]+")  # how numpy saves even whole numbers
# What may follow a headerless edge: a unit weight, or networkx's attributes without another.
_UNWEIGHTED = re.compile(r"(1(\.0*)?)?|\{(?!.*'weight': (?!1(\.0)?[,}])).*")


def read_graph(
    source: Any,
    *,
    vertices: Iterable[Any] | str | None = None,
    columns: Sequence[Any] | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Any:
    """Read an edge list as an undirected graph.

    Repeated edges merge, and self-loops and attributes are dropped.

    Parameters
    ----------
    source : path or DataFrame
    vertices : iterable or "listed", optional
        The public list of all vertices, isolated ones included, or "listed" if those in the edge
        list are public. Without it the graph can be studied, but not released.
    columns : pair of names or positions, optional
        The two ends. The other columns are then ignored, weights too.
    header : bool, optional
        Whether the first row names the columns; needed only if that is in doubt.
    encoding : str, optional

    Returns
    -------
    networkx.Graph
        With sorted vertices.
    """
    import networkx as nx

    public = public_vertices(vertices)
    from_text = isinstance(source, str | os.PathLike)
    frame = _read_frame(Path(source), header, encoding) if from_text else source
    if not hasattr(frame, "iloc"):
        raise TypeError(f"Expected a file name or a DataFrame, not {type(source).__name__}.")
    if columns is None:
        columns = endpoint_columns(frame)
        _require_simple(frame.drop(columns=columns))
    if isinstance(columns, str) or len(columns) != 2:
        raise ValueError(f"columns must name the two ends of an edge, not {columns!r}.")
    ends = chosen_columns(frame, columns)
    first, second = (ends.iloc[:, end].tolist() for end in (0, 1))

    labels = {*first, *second}
    if public is not None:
        vertex_of = {normalize("NFC", str(v)) if from_text else v: v for v in public}
    else:
        vertex_of = dict(zip(labels, vertex_names([*labels], from_text), strict=True))
    if unknown := labels - vertex_of.keys():
        raise ValueError(f"The edge list has {canonical(unknown)[0]!r}, which is not in vertices.")

    graph = nx.Graph(**({VERTICES_FROM_EDGES: True} if vertices is None else {}))
    graph.add_nodes_from(public or canonical(vertex_of.values()))
    pairs = zip(first, second, strict=True)
    graph.add_edges_from((vertex_of[u], vertex_of[v]) for u, v in pairs if u != v)
    return graph


def endpoint_columns(frame: Any) -> list[Any]:
    """The two columns that hold the ends of each edge."""
    names = list(frame.columns)
    if len(names) == 2 or (len(names) > 2 and names == list(range(len(names)))):
        return names[:2]
    if (named := named_ends(names)) is None:
        raise ValueError(
            f"Which of the columns {names[:12]} hold the two ends of an edge? Name them, by "
            "reading it with columns=(first, second)."
        )
    return named


def named_ends(names: list[Any]) -> list[Any] | None:
    known = {str(name).lower(): name for name in names}
    for first, second in map(str.split, _ENDS):
        for text, name in known.items():
            for stem, rest in ((text.removesuffix(first), ""), ("", text.removeprefix(first))):
                # A third of the series, as in v1, v2, v3, makes it a matrix.
                series = f"{stem}3{rest}" in known or f"{stem}c{rest}" in known
                if stem + first + rest == text and stem + second + rest in known and not series:
                    return [name, known[stem + second + rest]]
    return None


def vertex_names(labels: list[Any], from_text: bool) -> list[Any]:
    """A file's labels are whole numbers if all of them are written as such."""
    return [*map(int, labels)] if from_text and all(map(_INTEGER.fullmatch, labels)) else labels


def chosen_columns(frame: Any, columns: Sequence[Any]) -> Any:
    """The columns with these names or positions, of which the first two are an edge's ends."""
    names = list(map(str, frame.columns))
    wanted = [str(column) if column in frame.columns else column for column in columns]
    chosen = frame.iloc[:, positions(wanted, names, len(names))]
    ends = chosen.iloc[:, :2]
    if (missing := (ends.isna() | ends.isin([""])).any(axis=1).to_numpy()).any():
        raise ValueError(f"Edge {missing.argmax() + 1} of the list lacks an end. Fill or drop it.")
    return chosen


def _require_simple(rest: Any) -> None:
    """Refuse weights and directions in the columns beside the ends."""
    remedy = "To ignore that, name the two ends: read_graph(edges, columns=(first, second))."
    unnamed = list(rest.columns)[:1] == [2]
    for name, column in rest.items():
        if str(name).lower() == "type" and column.isin(["Directed", "directed"]).any():
            raise ValueError(f"The edge list is directed. {remedy}")
        if str(name).lower() in ("weight", "weights") or (unnamed and name == 2):
            if unnamed and str(column.iloc[0]).startswith("{"):
                column = rest.fillna("").astype(str).agg(" ".join, axis=1)
            if not all(_UNWEIGHTED.fullmatch(str(cell)) for cell in column.dropna().unique()):
                raise ValueError(f"The edge list is weighted, by its column {name!r}. {remedy}")


def _read_frame(path: Path, header: bool | None, encoding: str | None) -> Any:
    from cmpi_widget.files.text import read_cells

    return frame_of_cells(read_cells(path, encoding), path.name, header)


def frame_of_cells(rows: list[list[str]], name: str, header: bool | None) -> Any:
    """The rows of the file of this name as a table of text."""
    import pandas as pd

    # A title fills one cell, and is known by the header below it.
    start = next((k for k, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    rows = rows[start:] if header or (header is None and rows and named_ends(rows[start])) else rows
    if not rows or len(rows[0]) < 2:
        raise ValueError(f"{name} is no edge list: it needs two vertices on each row.")
    if _SAVETXT.fullmatch(rows[0][0]):
        rows = [[f"{float(cell):.17g}" for cell in row] for row in rows]
    frame = pd.DataFrame(dict(enumerate(zip_longest(*rows))), dtype=object)
    if _has_header(frame) if header is None else header:
        if frame.shape[1] > len(rows[0]):
            raise ValueError(f"{name} has rows with more columns than its header.")
        return frame[1:].set_axis(rows[0], axis=1)
    return frame


def _has_header(frame: Any) -> bool:
    """Mistaking it would lose an edge or invent two vertices, so a doubt is an error."""
    top = frame.iloc[0].dropna().tolist()
    below = {*frame[0][1:], *frame[1][1:]} - {None}
    if any(cell in below or _NUMBER.fullmatch(cell) for cell in top[:2]):
        return False
    if named_ends(top) or (below and all(map(_NUMBER.fullmatch, below))):
        return True
    if any(map(_NUMBER.fullmatch, top)) or top[-1].endswith("}"):
        return False
    raise ValueError(
        f"Is the first row, {top[0]!r} and {top[1]!r}, a header or an edge? Say which, by reading "
        "it with header=True or header=False."
    )
