"""Tells an edge list from a table of points, and reads either kind of network from a file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.files import edge_lists
from cmpi_widget.files.choices import Choices
from cmpi_widget.files.networks import as_network, from_edge_list
from cmpi_widget.geometry.cloud import Cloud, Doubt

# Names of a first end that no measurement has. "x1", "u" or "start" could well be one.
_FIRST_END = re.compile(r"(?i)source|from|src|id_?[1a]|.*(node|vertex|station|stop).*")
_NUMERAL = re.compile(r"[-+]?[0-9.,]+(e[-+]?\d+)?|\d+[-/.:]\d.*")  # or a date
_MOST_COLUMNS, _HEAD = 12, 5000


def lists_edges(names: Sequence[Any] | None, columns: Sequence[Any]) -> bool:
    """Whether two columns name vertices: by their headings, or as words that both draw on."""
    if not 2 <= len(columns) <= _MOST_COLUMNS:
        return False
    heads = [np.asarray(column[:_HEAD]) for column in columns]
    measured = [head.dtype.kind == "f" and bool((np.nan_to_num(head) % 1).any()) for head in heads]
    names = [str(name).lower() for name in names or ()]
    named = edge_lists.named_ends(names)
    ends = [names.index(name) for name in named] if named else [0, 1]
    if sum(measured) > 1 or any(measured[j] or heads[j].dtype.kind in "bmM" for j in ends):
        return False
    first, second = ({str(cell) for cell in heads[j].tolist()} for j in ends)
    if named and _FIRST_END.fullmatch(re.sub(r"[ _.]?id$", "", named[0])) and first & second:
        return True
    words = not any(map(_NUMERAL.fullmatch, first))
    return words and len(columns) <= 3 and 2 * len(first & second) > max(len(first), 6)


def is_edge_frame(X: Any) -> bool:
    if not (hasattr(X, "iloc") and X.ndim == 2 and X.shape[1] <= _MOST_COLUMNS):
        return False
    columns = [column.array for _, column in X.items()]
    if not lists_edges([*X.columns], columns):
        return False
    return not (len(X) > 5 and "dist" in str(X.columns[-1]).lower() and _all_pairs(columns))


def is_edge_table(content: Any, choices: Choices) -> bool:
    """Whether what a file or the user gave is an edge list, if the options leave that open."""
    if choices.network is not None or choices.distances is not None or choices.transpose:
        return False
    if hasattr(content, "column_names"):
        return lists_edges(content.column_names, content.columns)
    if hasattr(content, "coordinates") and not hasattr(content, "iloc"):  # a Table
        return lists_edges(content.names, content.columns) and not _all_pairs(content.columns)
    return is_edge_frame(content)


def lists_named_edges(path: Path, choices: Choices) -> bool:
    """Whether a text file that is no table of numbers holds pairs of vertices' names."""
    from cmpi_widget.files.text import read_cells

    if choices.network is not None or choices.distances is not None:
        return False
    rows = read_cells(path, choices.encoding, _HEAD)
    if len({*map(len, rows)}) != 1 or any(map(_NUMERAL.fullmatch, rows[-1])):
        return False
    return lists_edges(rows[0], [*zip(*rows[1:], strict=True)])


def _all_pairs(columns: Sequence[Any]) -> bool:
    """A distance for every pair is a matrix, which needs no paths."""
    if len(columns) != 3:
        return False
    size = len({*np.asarray(columns[0]).tolist(), *np.asarray(columns[1]).tolist()})
    return 2 * len(columns[0]) >= size * (size - 1)


def edges_in_text(path: Path, choices: Choices) -> Cloud | None:
    """The network of a text file that lists edges; None if it holds a matrix."""
    from cmpi_widget.files.text import read_cells

    rows = read_cells(path, choices.encoding)
    if rows and len(rows[-1]) > 3 and abs(len(rows) - len(rows[-1])) <= 1:
        return None
    frame = edge_lists.frame_of_cells(rows, path.name, choices.header)
    return from_edge_list(frame, choices.columns, text=True)


def network_in(content: Any, choices: Choices) -> Cloud:
    """Of a file's content, or of data in memory."""
    import pandas as pd

    from cmpi_widget.files.forms import wrap
    from cmpi_widget.files.tables import Table

    if isinstance(content, Table) and len(content.columns) < len(content.columns[0]) - 1:
        names = content.names or range(len(content.columns))
        content = pd.DataFrame({name: content.label(j) for j, name in enumerate(names)})
    elif isinstance(content, Table):
        content = wrap(content, Choices(distances=False))
    content = content.to_pandas() if hasattr(content, "to_pandas") else content
    if choices.columns is None or isinstance(content, Cloud):
        return as_network(content)
    return from_edge_list(pd.DataFrame(content), choices.columns)


def with_edge_doubt(cloud: Cloud) -> Cloud:
    """Bare pairs of whole numbers may be edges, if they number vertices and never repeat."""
    if cloud.columns or cloud.shape[1] != 2 or cloud.on_disk or cloud.is_sparse:
        return cloud
    pairs = cloud.points
    if (pairs[:_HEAD] % 1).any() or pairs.min() < 0 or (pairs[:, 0] == pairs[:, 1]).any():
        return cloud
    if len(np.unique(pairs)) < 0.9 * pairs.max() or len(np.unique(pairs, axis=0)) < len(pairs):
        return cloud
    doubt = "The rows are taken as points. If they are edges, read it as a network: network=True."
    return replace(cloud, notes=(*cloud.notes, Doubt(doubt)))
