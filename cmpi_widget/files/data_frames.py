"""Data frames of pandas, polars and Arrow, and arrays of records or text, as a `Table`."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cmpi_widget.files import cells
from cmpi_widget.files.choices import Choices
from cmpi_widget.files.tables import Table


def frame_table(data: Any, choices: Choices) -> Table:
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    elif isinstance(data, np.ndarray) and data.dtype.names:
        data = {k: list(data[k]) if data[k].ndim > 1 else data[k] for k in data.dtype.names}
    frame = pd.DataFrame(data)
    counted = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    named = not (counted and isinstance(frame.columns, pd.RangeIndex))
    names = [" ".join(map(str, name if isinstance(name, tuple) else [name])) for name in frame]
    frame = frame.copy(deep=False)
    frame.columns = names

    kinds, matrix = set(frame.dtypes), None
    if len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "iuf":
        columns = list((matrix := frame.to_numpy()).T)
    else:
        frame = _spread_vectors(frame, choices)
        columns = [_column(values) for _, values in frame.items()]
    if not counted:
        levels = frame.index.to_frame(name=range(frame.index.nlevels))
        levels.columns = [str(name or "index") for name in frame.index.names]
        frame = pd.concat([frame, levels], axis=1)
    index = range(len(columns), frame.shape[1])
    columns += [frame.iloc[:, j].array for j in index]
    texts = (column[:200].to_pylist() for column in columns if isinstance(column, pa.Array))
    decimal = choices.decimal or cells.decimal_mark(cell for text in texts for cell in text)
    headings = list(frame) if named or len(columns) > len(names) else None
    return Table(headings, columns, set(index), decimal, frame=frame, matrix=matrix)


def _column(series: Any) -> Any:
    """Numbers as an array, text as Arrow's, and labels of any other type as they are."""
    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufc":
        return series.to_numpy()
    kind = pd.api.types.infer_dtype(series)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return series.to_numpy(np.float64, na_value=np.nan)
    if kind == "boolean" and not series.hasnans:
        return series.to_numpy(bool)
    if kind in ("string", "mixed", "mixed-integer", "empty"):  # also one word among numbers
        return cells.trimmed(pa.array(list(map(str, series.to_numpy(object, na_value="")))))
    return series.array


def _spread_vectors(frame: Any, choices: Choices) -> Any:
    """A column with a vector in each cell, as embeddings are saved, becomes one for each entry."""
    pieces = []
    for name, values in frame.items():
        filled = values.dropna() if values.dtype.kind == "O" else values.iloc[:0]
        first = filled.iloc[0] if len(filled) else None
        kind = np.asarray(
            next(iter(first), "") if isinstance(first, list | tuple | np.ndarray) else ""
        )
        wanted = name not in (*choices.labels, *choices.ignore) and name in (
            choices.columns or [name]
        )
        if (
            wanted
            and not kind.ndim
            and kind.dtype.kind in ("f" if isinstance(first, tuple) else "iuf")
        ):
            lengths = np.array([np.size(cell) for cell in filled])
            if (lengths == lengths[0]).all():
                matrix = np.full((len(values), lengths[0]), np.nan)
                matrix[values.notna()] = filled.tolist()
                names = [f"{name}[{k}]" for k in range(lengths[0])]
                values = pd.DataFrame(matrix, frame.index, names)
            elif kind.dtype.kind == "f":
                raise ValueError(
                    f"Column {name!r} has {lengths.min()} numbers in one row but {lengths.max()} "
                    "in another. Give every point as many, or name it in the labels option."
                )
        pieces.append(values)
    return pd.concat(pieces, axis=1) if any(piece.ndim > 1 for piece in pieces) else frame
