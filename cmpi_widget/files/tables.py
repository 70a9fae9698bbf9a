"""A table from any source, and the cloud that its columns make."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from cmpi_widget.checks import name_list
from cmpi_widget.files import cells, roles
from cmpi_widget.files.choices import Choices, positions
from cmpi_widget.files.distances import from_pairs
from cmpi_widget.geometry import validity as checks
from cmpi_widget.geometry.cloud import Cloud, Doubt

_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median|sd|std|stdev):?", re.I
)


@dataclass
class Table:
    names: list[str] | None
    columns: Sequence[Any]  # numeric ndarrays, Arrow text, or pandas arrays of anything else
    index: set[int] = field(default_factory=set)  # columns that the source calls its index
    decimal: str = "."
    place: Callable[[int], str] = "row {} (counting from 0)".format
    notes: list[str] = field(default_factory=list)
    frame: Any = None  # the same columns, if the source has types, and tells "1" from 1
    matrix: np.ndarray | None = None  # an array that holds the first columns side by side
    coordinates: list[int] | None = None  # once they are chosen

    def name(self, column: int) -> str:
        nameless = "index" if column in self.index else f"column {column}"
        return self.names[column] if self.names and self.names[column] else nameless

    def label(self, j: int) -> Any:
        """Column j as it was given. A file's numbers become numbers unless that changes an id."""
        if self.frame is not None:
            return self.frame.iloc[:, j].array
        column = self.columns[j]
        if isinstance(column, np.ndarray):
            exact = (abs(column) < 1e18).all() and roles.is_whole(column)
            return column.astype(np.int64) if exact else column
        with suppress(pa.ArrowInvalid):
            if column.cast(pa.int64()).cast(column.type).equals(column):
                return np.asarray(column.cast(pa.int64()))
        named = roles.is_label_name(self.name(j))
        numbers = None if named else cells.to_numbers(column, self.decimal)
        if numbers is None or cells.unreadable(column, numbers).any():
            return column.to_pandas()
        return numbers


def to_cloud(table: Table, choices: Choices) -> Cloud:
    """Columns that the user did not name are judged by their content. Gaps may remain as NaN."""
    count = len(table.columns)
    if not count or not len(table.columns[0]):
        raise ValueError("The table has no rows of data.")
    ignored = set(positions(choices.ignore, table.names, count))
    labelled = ignored | set(positions(choices.labels, table.names, count))
    if choices.distances or (choices.distances is None and choices.columns is None):
        rest = [j for j in range(count) if j not in labelled | table.index]
        if len(rest) == 3 and (values := _numbers(table, rest[2])) is not None:
            ends = [table.label(j) for j in rest[:2]]
            if matrix := from_pairs(ends, values, [*map(table.name, rest)], choices.distances):
                return matrix
    if choices.columns is None:
        numbers = _choose_coordinates(table, labelled)
        numbers = numbers if choices.distances is False else _in_order_of_rows(table, numbers)
    else:
        chosen = [j for j in positions(choices.columns, table.names, count) if j not in labelled]
        numbers = {j: _numbers(table, j, insist=True) for j in chosen}
    table.coordinates = kept = list(numbers)
    if not numbers:
        found = name_list([table.name(j) for j in range(count)])
        raise ValueError(f"No column holds coordinates. The columns are: {found}.")

    if table.matrix is None or max(kept) >= table.matrix.shape[1]:
        points = np.stack(list(numbers.values()), dtype=np.float64).T
    else:
        in_order = kept == list(range(kept[0], kept[-1] + 1))
        points = table.matrix[:, slice(kept[0], kept[-1] + 1) if in_order else kept]
    others = [j for j in range(count) if j not in numbers and j not in ignored]
    row_names = None if table.frame is None else table.frame.index
    if row_names is None and table.index:
        levels = label_frame([(table.name(j), table.label(j)) for j in sorted(table.index)])
        row_names = levels.set_index(list(levels)).index
    cloud = Cloud(
        points,
        [table.name(j) for j in kept] if table.names else None,
        label_frame([(table.name(j), table.label(j)) for j in others if not _is_empty(table, j)]),
        notes=tuple(table.notes),
        choices=choices.made(),
        row_names=row_names,
    )
    if not np.isfinite(points).all():
        _require_readable(table, points, choices.missing == "drop" or cloud.is_distance_matrix)
    return cloud


def label_frame(named: list[tuple[str, Any]]) -> Any:
    """A DataFrame of labels, with distinct names; None if there are none."""
    if not named:
        return None
    import pandas as pd

    labels: dict[str, Any] = {}
    for name, column in named:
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
        not roles.is_whole(column[:64]) and np.isclose(column[:-1].sum(), column[-1], 1e-6, 0)
        for column in numeric
    )


def _is_text(column: Any) -> bool:
    return isinstance(column, pa.Array | pa.ChunkedArray)


def _is_empty(table: Table, j: int) -> bool:
    return _is_text(table.columns[j]) and cells.all_match(table.columns[j], "")


def _numbers(table: Table, j: int, *, insist: bool = False) -> Any:
    """Column j as numbers, or None if it holds something else."""
    column = table.columns[j]
    if isinstance(column, np.ndarray):
        checks.require_real(column.dtype)
        return column
    numbers = None
    if _is_text(column) and not _is_empty(table, j):
        numbers = cells.to_numbers(column, table.decimal)
    if numbers is None and insist:
        with suppress(ValueError, TypeError):
            return np.asarray(column).astype(object).astype(np.float64)
        raise ValueError(
            f"{table.name(j)!r} cannot be a coordinate: it holds values such as "
            f"{str(np.asarray(column)[0])[:40]!r}. Choose columns of numbers."
        )
    return numbers


def _choose_coordinates(table: Table, labelled: set[int]) -> dict[int, np.ndarray]:
    numbers: dict[int, np.ndarray] = {}
    flags: dict[int, np.ndarray] = {}
    for j, column in enumerate(table.columns):
        name = table.name(j)
        if j in table.index and table.frame is None and isinstance(column, np.ndarray):
            table.notes.append(f"Column {j + 1} names the rows, so it is not analysed.")
        if j in labelled or j in table.index:
            continue
        if (values := _numbers(table, j)) is None:
            if _is_empty(table, j) and (j + 1 < len(table.columns) or name != f"column {j}"):
                table.notes.append(f"{name!r} is empty, and is left out.")
        elif _is_text(column) and cells.are_classes(
            column, values, bool(roles.is_label_name(name))
        ):
            table.notes.append(
                Doubt(f"{name!r} holds classes, so it is used as a label, not a measurement.")
            )
        else:
            (flags if values.dtype == bool else numbers)[j] = values
    if not numbers:
        return flags
    if len(numbers) == len(table.columns[0]) and _are_distances(numbers):
        return numbers
    as_text = {j for j in numbers if table.frame is not None and _is_text(table.columns[j])}
    labels, notes = roles.numeric_labels(numbers, {j: table.name(j) for j in numbers}, as_text)
    table.notes += notes
    return {j: values for j, values in numbers.items() if j not in labels}


def _are_distances(numbers: dict[int, np.ndarray]) -> bool:
    corner = np.stack([values[:64] for values in [*numbers.values()][:64]], dtype=np.float64)
    return checks.resembles_distances(corner, corner.dtype)


def _in_order_of_rows(table: Table, numbers: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Columns with the names of the rows are a matrix of distances, which must be complete."""
    count = len(table.columns[0])
    if not (table.names and 3 <= count / 2 <= len(numbers) <= count):
        return numbers
    known = {table.name(j): j for j in numbers}
    for names in (
        [*map(str, table.label(j))] for j in range(len(table.columns)) if j not in numbers
    ):
        if known.keys() == set(names) and len(known) == count:
            ordered = {known[name]: numbers[known[name]] for name in names}
            return ordered if _are_distances(ordered) else numbers
        if known.keys() < set(names) and not any(map(cells.is_numeral, known)):
            raise ValueError(
                f"Its columns are named as its rows are, but {min(set(names) - known.keys())!r} "
                "has none. Complete the matrix, or read it with distances=False."
            )
    return numbers


def _require_readable(table: Table, points: np.ndarray, allow_gaps: bool) -> None:
    """Raise at the first cell that is no finite number, or that is not even a gap."""
    kept = table.coordinates or []
    wrong = np.isinf(points) if allow_gaps else ~np.isfinite(points)
    for k, j in enumerate(kept):
        if _is_text(table.columns[j]):
            wrong[:, k] |= cells.unreadable(table.columns[j], points[:, k])
    if not wrong.any():
        return
    row, k = map(int, np.argwhere(wrong)[0])
    j, remedy = kept[k], "Correct it."
    text = str(table.columns[j][row])
    if not cells.is_missing(text):
        fault = f"{text[:40]!r}, which cannot be read as a number"
        if row == 0 and table.frame is None and not table.names:
            remedy = "If that row names the columns, turn the header option on."
    elif "inf" in text.lower():
        fault = "infinite"
    else:
        fault = f"a missing value ({text.replace('nan', 'NaN')})" if text else "empty"
        gaps = np.isnan(points).any(axis=1).sum()
        remedy = f"Rows with gaps: {gaps:,} of {len(points):,}. {checks.DROP_GAPS}"
    name = repr(table.names[j]) if table.names and table.names[j] else j + (table.frame is None)
    raise ValueError(
        f"The cell at {table.place(row)}, column {name} is {fault}. {remedy} If that column is no "
        "coordinate, name it in the labels option."
    )
