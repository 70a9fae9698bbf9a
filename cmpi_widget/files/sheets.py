"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook

from cmpi_widget.files import cells
from cmpi_widget.files.choices import Choices
from cmpi_widget.files.distances import read_triangle
from cmpi_widget.files.outline import find_outline, usual_rows
from cmpi_widget.files.tables import Table, drop_summary_rows
from cmpi_widget.geometry.cloud import Cloud

_HEAD_ROWS = 250


def read_sheet(path: Path, choices: Choices) -> Table | Cloud:
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        names = [choices.choose_key(dict.fromkeys(names, ()))] if choices.key else names
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in names
        }
    heads = {
        name: [[_text(cell, ".") for cell in row] for row in rows[:_HEAD_ROWS]]
        for name, rows in sheets.items()
    }
    # A sheet of notes is no candidate.
    tables = [name for name in names if len(usual_rows(heads[name])) > 2] or names[:1]
    name = choices.choose_key(
        {name: (len(sheets[name]), *map(len, sheets[name][:1])) for name in tables}
    )
    rows, head = sheets[name], heads[name]

    margin = next(
        (j for j, column in enumerate(zip(*rows, strict=True)) if any(map(_is_filled, column))), 0
    )

    def texts() -> Iterator[list[str]]:
        return filter(any, ([_text(cell, ".") for cell in row[margin:]] for row in rows))

    if triangle := read_triangle(texts, choices):
        return triangle
    outline = find_outline([row[margin:] for row in head], choices.header)
    choices.header = outline.names is not None
    filled = [i for i in range(outline.start, len(rows)) if any(map(_is_filled, rows[i]))]
    if not filled:
        raise ValueError("The table has no rows of data.")
    typed = (cell for i in filled[:_HEAD_ROWS] for cell in rows[i] if isinstance(cell, str))
    choices.decimal = decimal = choices.decimal or cells.decimal_mark(map(str.strip, typed))
    columns = list(zip(*(rows[i] for i in filled), strict=True))[margin:]
    table = Table(
        outline.names,
        [_column(values, decimal) for values in columns],
        outline.index,
        decimal,
        place=lambda row: f"row {filled[row] + 1} of sheet {name!r}",
        notes=outline.notes + [f"Read from the sheet {name!r}."] * (len(names) > 1),
    )
    drop_summary_rows(table)
    return table


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(getattr(cell, "value", cell)).strip()  # an error's value is its text, as #N/A


def _column(values: tuple[Any, ...], decimal: str) -> Any:
    if {*map(type, values)} <= {float, int}:
        return np.array(values, dtype=np.float64)
    return pa.array([_text(cell, decimal) for cell in values], pa.large_string())
