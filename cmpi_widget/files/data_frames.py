"""Data frames of pandas, polars and Arrow, and arrays of records or text, as a `Table`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from cmpi_widget.files import cells
from cmpi_widget.files.tables import Column, Table, to_cloud
from cmpi_widget.geometry.cloud import Cloud


def from_frame(
    frame: Any, columns: Sequence[Column] | None = None, labels: Sequence[Column] = ()
) -> Cloud:
    return to_cloud(frame if isinstance(frame, Table) else _frame_table(frame), columns, labels)


def _frame_table(frame: Any) -> Table:
    if type(frame).__module__.startswith("polars"):
        frame = (frame.to_frame() if hasattr(frame, "to_frame") else frame).to_arrow()
    if isinstance(frame, pa.Table):
        metadata = frame.schema.pandas_metadata or {}
        index = [name for name in metadata.get("index_columns", ()) if isinstance(name, str)]
        return _table(list(zip(frame.column_names, frame.columns, strict=True)), index)
    return _pandas_table(frame)


def _pandas_table(data: Any) -> Table:
    import pandas as pd

    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {
            name: list(data[name]) if data[name].ndim > 1 else data[name]
            for name in data.dtype.names
        }
    frame = pd.DataFrame(data)
    names = [" ".join(map(str, name if isinstance(name, tuple) else [name])) for name in frame]
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    counted = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    index_names = [] if counted else [str(name or "index") for name in frame.index.names]

    kinds = set(frame.dtypes)
    if len(kinds) == 1 and isinstance(kind := kinds.pop(), np.dtype) and kind.kind in "iuf":
        matrix = frame.to_numpy()
        table = Table(names, list(matrix.T), matrix=matrix, in_matrix=range(len(names)))
    else:
        table = _table(
            list(zip(names, (_arrow(values) for _, values in frame.items()), strict=True))
        )
    table.row_names = frame.index
    if unnamed and counted and len(table.columns) == len(names):
        table.names = None
    for level, name in enumerate(index_names):
        values = pd.Series(frame.index.get_level_values(level))
        table.index.add(len(table.columns))
        table.names = [*(table.names or ()), name]
        table.columns = [*table.columns, _column(_arrow(values))]
    return table


def _arrow(series: Any) -> Any:
    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufc":
        return series.to_numpy()
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a mixture, such as one word among numbers
        return pa.array([str(value) for value in series])


def _table(named: list[tuple[str, Any]], index: Any = ()) -> Table:
    names, columns = [], []
    for name, values in named:
        if (vectors := _vectors(name, values)) is None:
            names.append(name)
            columns.append(_column(values))
        else:
            names += [f"{name}[{k}]" for k in range(vectors.shape[1])]
            columns += list(vectors.T)
    texts = [column for column in columns if getattr(column, "type", None) == pa.large_string()]
    decimal = cells.decimal_mark(cell for column in texts for cell in column[:200].to_pylist())
    return Table(names, columns, {j for j, name in enumerate(names) if name in index}, decimal)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _column(values: Any) -> Any:
    if isinstance(values, np.ndarray):
        return values
    if pa.types.is_decimal(values.type):
        values = values.cast(pa.float64())
    if _is_number(values.type) or (values.type == pa.bool_() and not values.null_count):
        return np.asarray(values)  # a null becomes NaN
    if values.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return cells.trimmed(values)
    return values


def _vectors(name: str, values: Any) -> np.ndarray | None:
    """A column that holds a vector in each cell, as embeddings are saved, as a matrix."""
    if isinstance(values, np.ndarray) or not hasattr(values.type, "value_field") or not len(values):
        return None
    if not pa.types.is_floating(values.type.value_type):
        return None
    import pyarrow.compute as pc

    lengths = np.asarray(pc.list_value_length(values).fill_null(0))
    if (lengths != lengths[0]).any():
        row = np.argmax(lengths != lengths[0])
        raise ValueError(
            f"Column {name!r} has {lengths[0]} numbers at row 0 but {lengths[row]} at row {row}. "
            "Give every point the same number of coordinates."
        )
    return np.asarray(pc.list_flatten(values)).reshape(len(values), -1)
