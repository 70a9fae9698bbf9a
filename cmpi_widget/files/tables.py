"""Which columns of a table are coordinates, and which are labels."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from cmpi_widget.checks import name_list
from cmpi_widget.files import cells
from cmpi_widget.geometry import validity as checks
from cmpi_widget.geometry.cloud import Cloud

# What pandas, R and readr call the index that they write, or once wrote, beside the data.
_INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__|level_\d+", re.I)
_LABEL_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|index|idx|label|class|cluster|group|batch|category)|labels|target|leiden"
    r"|louvain|seurat_clusters|subject|sample|patient|participant|replicate|row.?(names?|number))"
    r"|.*[a-z](ID|Id)"
)
_TIME_NAME = re.compile(
    r"(t|time|timestamp|date|datetime)([ _(\[]+(\w{1,3}|\w*seconds)[)\]]?)?", re.I
)
_AXIS_NAME = re.compile(r"[xyz]")
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median|sd|std|stdev):?", re.I
)

_COUNTER, _CLOCK = "numbers the rows", "gives the rows' times"

Column = str | int


@dataclass
class Table:
    """A table from any source, before its columns have roles."""

    names: list[str] | None
    columns: Sequence[Any]  # numeric ndarrays, or Arrow arrays of any type
    index: set[int] = field(default_factory=set)  # columns that the source calls its index
    decimal: str = "."
    typed: bool = True  # a frame, which tells the text "1" from the number 1 and counts from 0
    place: Callable[[int], str] = "row {} (counting from 0)".format
    notes: list[str] = field(default_factory=list)
    matrix: np.ndarray | None = None  # an array that holds the columns `in_matrix` side by side
    in_matrix: Sequence[int] = ()
    row_names: Any = None  # a frame's own index

    def name(self, column: int) -> str:
        nameless = "index" if column in self.index else f"column {column}"
        return self.names[column] if self.names and self.names[column] else nameless


def positions(wanted: Sequence[Column], names: Sequence[str] | None, count: int) -> list[int]:
    """Where the wanted columns are. A name wins over a position that is spelled the same."""
    known = {name: position for position, name in reversed(list(enumerate(names or ())))}
    found = []
    for column in wanted:
        if isinstance(column, str) and column in known:
            found.append(known[column])
        elif cells.is_whole(str(column)) and -count <= int(column) < count:
            found.append(int(column) % count)
        else:
            listed = f"{name_list([*known][::-1], 30)}, or " if known else ""
            raise ValueError(
                f"There is no column {column!r}. Choose from {listed}the positions 0 to "
                f"{count - 1}."
            )
    return found


def to_cloud(table: Table, columns: Sequence[Column] | None, labels: Sequence[Column]) -> Cloud:
    """`columns` and `labels` are those that the user named; the rest are judged by content."""
    count = len(table.columns)
    if not count or not len(table.columns[0]):
        raise ValueError("The table has no rows of data.")
    labelled = set(positions(labels, table.names, count))
    if columns is None:
        numbers = _choose_coordinates(table, labelled)
    else:
        chosen = [j for j in positions(columns, table.names, count) if j not in labelled]
        numbers = {j: _numbers(table, j, insist=True) for j in chosen}
    if not numbers:
        found = name_list([table.name(j) for j in range(count)])
        raise ValueError(f"No column holds coordinates. The columns are: {found}.")

    points = _side_by_side(table, numbers)
    if not np.isfinite(points).all():
        row, position = np.argwhere(~np.isfinite(points))[0]
        raise _bad_cell(table, int(row), list(numbers)[position])
    row_names = table.row_names
    if row_names is None and table.index:
        levels = label_frame([(table.name(j), table.columns[j]) for j in sorted(table.index)])
        row_names = levels.set_index(list(levels)).index
    return Cloud(
        points,
        row_names=row_names,
        columns=[table.name(j) for j in numbers] if table.names else None,
        labels=label_frame(
            [
                (table.name(j), table.columns[j])
                for j in range(count)
                if j not in numbers and not _is_empty(table.columns[j])
            ]
        ),
        notes=tuple(table.notes),
    )


def _side_by_side(table: Table, numbers: dict[int, np.ndarray]) -> np.ndarray:
    slots = {j: slot for slot, j in enumerate(table.in_matrix)}
    if table.matrix is None or not numbers.keys() <= slots.keys():
        return np.stack(list(numbers.values()), dtype=np.float64).T
    wanted, matrix = [slots[j] for j in numbers], table.matrix[: len(table.columns[0])]
    if wanted == list(range(wanted[0], wanted[-1] + 1)):
        return matrix[:, wanted[0] : wanted[-1] + 1]
    return matrix[:, wanted]


def label_frame(named: list[tuple[str, Any]]) -> Any:
    """A DataFrame of labels, with distinct names; None if there are none."""
    if not named:
        return None
    import pandas as pd

    labels: dict[str, Any] = {}
    for name, column in named:
        if not isinstance(column, np.ndarray | pd.Categorical):
            column = column.to_pandas()
        elif column.dtype.kind == "f" and _is_whole(np.asarray(column)):
            column = column.astype(np.int64)
        while name in labels:
            name += "'"
        labels[name] = column
    return pd.DataFrame(labels)


def drop_summary_rows(table: Table) -> None:
    """Leave out last rows of totals or means, which are no points."""
    while len(table.columns[0]) > 3 and _ends_in_summary(table.columns):
        table.columns = [column[:-1] for column in table.columns]
        table.notes.append(f"Data row {len(table.columns[0]) + 1} is a summary, and is left out.")


def _ends_in_summary(columns: Sequence[Any]) -> bool:
    for texts in filter(_is_text, columns):
        if _SUMMARY.fullmatch(texts[-1].as_py()) and texts[:-1].index(texts[-1]).as_py() < 0:
            return True
    numeric = [column for column in columns if isinstance(column, np.ndarray)][:8]
    return len(numeric) > 1 and all(
        not _is_whole(column[:64]) and np.isclose(column[:-1].sum(), column[-1], 1e-6, 0)
        for column in numeric
    )


def _is_text(column: Any) -> bool:
    return not isinstance(column, np.ndarray) and column.type in (pa.string(), pa.large_string())


def _is_empty(column: Any) -> bool:
    return _is_text(column) and cells.all_match(column, "")


def _is_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(
        ((values == np.rint(values)) & (abs(values) < 1e18)).all()
    )


def _numbers(table: Table, j: int, *, insist: bool = False) -> Any:
    """Column j as numbers, or None if it holds something else."""
    column = table.columns[j]
    if isinstance(column, np.ndarray):
        checks.require_real(column.dtype)
        return column
    numbers = None
    if _is_text(column) and not _is_empty(column):
        numbers = cells.to_numbers(column, table.decimal)
    if numbers is None and insist:
        try:
            return np.asarray(column.cast(pa.float64()))
        except pa.ArrowException:
            raise ValueError(
                f"{table.name(j)!r} cannot be a coordinate: it holds values such as "
                f"{str(column[0])[:40]!r}. Choose columns of numbers."
            ) from None
    return numbers


def _choose_coordinates(table: Table, labelled: set[int]) -> dict[int, np.ndarray]:
    numbers: dict[int, np.ndarray] = {}
    flags: dict[int, np.ndarray] = {}
    for j, column in enumerate(table.columns):
        if j in table.index and not table.typed and isinstance(column, np.ndarray):
            table.notes.append(f"Column {j + 1} has no name, so it is an index and no coordinate.")
        if j in labelled or j in table.index:
            continue
        if (values := _numbers(table, j)) is None:
            if _is_empty(column) and (
                j + 1 < len(table.columns) or (table.names and table.names[j])
            ):
                table.notes.append(f"{table.name(j)!r} is empty, and is left out.")
        else:
            (flags if values.dtype == bool else numbers)[j] = values
    if not numbers:
        return flags

    corner = np.stack([values[:64] for values in numbers.values()], axis=1, dtype=np.float64)
    square = len(numbers) == len(table.columns[0])
    if square and checks.resembles_distances(corner[:, :64], corner.dtype):
        return numbers
    reasons = _numeric_labels(table, numbers, corner)
    for j, reason in reasons.items():
        table.notes.append(f"{table.name(j)!r} {reason}, so it is a label and no coordinate.")
    return {j: values for j, values in numbers.items() if j not in reasons}


def _numeric_labels(
    table: Table, numbers: dict[int, np.ndarray], corner: np.ndarray
) -> dict[int, str]:
    """The columns of numbers that measure nothing, and why. Their first rows rule out most."""
    whole = ((corner == np.rint(corner)) | np.isnan(corner)).all(axis=0)
    distinct: Any = (np.diff(np.sort(corner, axis=0), axis=0) > 0).all(axis=0)
    measured, few_whole = not whole.all(), whole.sum() <= 3
    reasons = {}
    for k, (j, values) in enumerate(numbers.items()):
        name = table.name(j)
        if _INDEX_NAME.fullmatch(name) and k == 0:
            reasons[j] = "is an index"
        elif _TIME_NAME.fullmatch(name) and len(values) > 4 and (values[1:] >= values[:-1]).all():
            reasons[j] = _CLOCK
        elif not whole[k] or _AXIS_NAME.fullmatch(name):
            continue
        elif _INDEX_NAME.fullmatch(name) or _LABEL_NAME.fullmatch(name):
            if _is_whole(values[~np.isnan(values)]):
                reasons[j] = "has whole numbers and the name of a label"
        elif distinct[k] and _numbers_rows(values, measured, leading=k == 0 and few_whole):
            reasons[j] = _COUNTER
        elif measured and table.typed and _is_text(table.columns[j]) and _is_whole(values):
            reasons[j] = "has whole numbers stored as text"
        elif measured and few_whole and _is_whole(values):
            table.notes.append(
                f"{name!r} has only whole numbers, and is used as a coordinate. If it is a class, "
                "an identifier or a date, name it in the labels option."
            )
    if len(reasons) == len(numbers):  # evenly spaced points on a line
        return {j: reason for j, reason in reasons.items() if reason not in (_CLOCK, _COUNTER)}
    return reasons


def _numbers_rows(values: np.ndarray, measured: bool, *, leading: bool) -> bool:
    """Whether a column counts the rows. Beside measurements, it may be shuffled or have gaps."""
    if len(values) < 3 or not _is_whole(values):
        return False
    if (np.diff(values.astype(np.int64)) == 1).all():
        return len(values) >= 5 or (leading and values[0] in (0, 1))
    if not measured or len(values) < 8:
        return False
    steps = np.diff(np.sort(values))
    return bool((steps == 1).all() or (leading and len(values) >= 20 and steps.all()))


def _bad_cell(table: Table, row: int, j: int) -> ValueError:
    column = table.columns[j]
    text = str(column[row])
    if not text:
        fault = "is empty"
    elif "inf" in text.lower() and cells.is_missing(text):
        fault = "is infinite"
    elif cells.is_missing(text):
        fault = f"is a missing value ({'NaN' if text == 'nan' else text})"
    else:
        fault = f"is {text[:40]!r}, which cannot be read as a number"
    name = repr(table.names[j]) if table.names and table.names[j] else j if table.typed else j + 1
    return ValueError(
        f"The cell at {table.place(row)}, column {name} {fault}. Correct it or delete its row; or, "
        "if that column is no coordinate, name it in the labels option of read."
    )
