"""The label columns that a saved result keeps: those that the user names, of whatever type."""

import io
from contextlib import suppress
from typing import Any

from cmpi_widget.checks import name_list


def named_labels(labels: Any, names: Any) -> dict[str, Any]:
    """The columns of a frame of labels, or of None, that one name or several pick."""
    single = isinstance(names, str) or not hasattr(names, "__iter__")
    wanted = [] if names is None else list(map(str, [names] if single else names))
    known = {} if labels is None else {str(name): column for name, column in labels.items()}
    if missing := [name for name in wanted if name not in known]:
        raise ValueError(
            f"There is no label column {missing[0]!r} to save. The labels are: "
            f"{name_list(list(known)) or 'none'}."
        )
    return {name: known[name] for name in wanted}


def as_parquet(columns: dict[str, Any]) -> bytes:
    import pandas as pd

    return pd.DataFrame({name: _storable(column) for name, column in columns.items()}).to_parquet()


def _storable(column: Any) -> Any:
    """The column itself if it comes back whole from Parquet, or else its values as text."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):  # others are values of unsampled rows
        column = column.cat.remove_unused_categories()
    with suppress(Exception):  # Arrow has many errors for the types that it lacks
        if pd.read_parquet(io.BytesIO(column.to_frame("x").to_parquet()))["x"].equals(column):
            return column
    text = column.astype(object).map(str, na_action="ignore")
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return text
    order = list(dict.fromkeys(map(str, column.cat.categories)))
    return text.astype(pd.CategoricalDtype(order, column.cat.ordered))
