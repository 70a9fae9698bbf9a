"""Tables as CSV and HTML in which the user's text stays text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.formatting import measured_table

if TYPE_CHECKING:
    from pandas import DataFrame

# A spreadsheet reads a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def table_csv(frame: DataFrame) -> str:
    """CSV with the index first if it has a name. Text that looks like a formula gets a quote."""
    table = frame.reset_index(drop=not any(frame.index.names))
    for j, kind in enumerate(table.dtypes):
        if kind.kind not in "biufmM":
            table.isetitem(j, np.frompyfunc(_defuse, 1, 1)(table.iloc[:, j].to_numpy(object)))
    return table.rename(columns=_defuse).to_csv(index=False, lineterminator="\n")


def table_html(frame: DataFrame) -> str:
    """An escaped `<table>`. Floats are rounded, so pass users' labels through `labels_table`."""
    texts = measured_table(frame).mask(frame.isna().to_numpy(), "–")
    if frame.index.name is not None:  # pandas would give the name a line of its own
        texts = texts.rename_axis(index=None, columns=frame.index.name)
    return texts.to_html(border=0, escape=True)


def _defuse(cell: Any) -> Any:
    if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
