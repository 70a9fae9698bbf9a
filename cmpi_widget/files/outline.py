"""Where the data starts in a text file or a sheet, and which row names its columns."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise

from cmpi_widget.files import cells
from cmpi_widget.geometry.cloud import Doubt

Row = list[str]

# A spreadsheet's #N/A or #DIV/0! starts a row of data, not a comment.
COMMENT = r"(?:#(?!N/A|[A-Z/0]+[!?])|%|//|```)"
_COMMENT = re.compile(COMMENT)
_UNIT = re.compile(r"[(\[].*[)\]]|[µμnmck]?[msgLVA]|%|°C?|deg|rad|Hz|a\.?u\.?|-|", re.ASCII)
_CORNER = re.compile(r"((cell|sample|gene|subject|patient)[ _.]?)?(id|name)?(?<=.)|barcode", re.I)
_VOTERS = 9


@dataclass(frozen=True)
class Outline:
    start: int  # the first row of data
    numeric: list[bool]  # for each column, whether it seems to hold numbers
    names: list[str] | None
    notes: list[str]
    mirrored: bool  # whether the first column repeats the names, as in a matrix of distances

    @property
    def index(self) -> set[int]:
        """First columns with no name, beside columns with names, are what pandas and R write."""
        named = (j for j, name in enumerate(self.names or ()) if name)
        return set(range(next(named, 0) or self.mirrored))


def usual_rows(rows: list[Row]) -> list[Row]:
    """The last few rows that have the usual width. Unlike the first, they are surely data."""
    numbered = (row for row in reversed(rows) if any(map(cells.is_numeral, row)))
    filled = list(islice(numbered, 3 * _VOTERS))[::-1]
    filled = [row for row in filled if not _COMMENT.match(row[0])] or filled
    usual = Counter(len(row) for row in reversed(filled)).most_common(1)
    return [row for row in filled if len(row) == usual[0][0]][-_VOTERS:]


def find_outline(rows: list[Row], header: bool | None) -> Outline:
    """Read the outline off a table's first rows, whose cells are stripped of spaces."""
    voters = usual_rows(rows)
    if not voters:
        found = next((", ".join(row)[:60] for row in rows if any(row)), None)
        raise ValueError(
            f"There are no rows of numbers. The first row is {found!r}. If the rows are edges "
            "between named vertices, read it with network=True."
            if found
            else "It is empty."
        )
    numeric = [
        2 * sum(map(bool, map(cells.is_numeral, column))) > len(column)
        for column in zip(*voters, strict=True)
    ]
    if not any(numeric):
        numeric = [any(map(cells.is_numeral, column)) for column in zip(*voters, strict=True)]
    start = _first_data_row(rows, numeric)
    _refuse_second_table(rows[:start])
    heading = _best_heading(rows[:start], voters, numeric)
    notes: list[str] = []
    if heading is None and header is not False:
        body = [row for row in rows[start + 1 : start + 2 * _VOTERS] if len(row) == len(numeric)]
        if header or _is_numeric_heading(rows[start], body, numeric):
            heading, start = start, start + 1
            if not header:
                notes.append(
                    Doubt(
                        "The first row is taken as column names, although it holds numbers. If it "
                        "is a point, turn the header option off."
                    )
                )
    elif heading is not None and header is False and not _COMMENT.match(rows[heading][0]):
        start = heading
        heading = None

    if heading is not None:
        # Below the names, only a row with words in place of numbers, such as units, is no data.
        below = (i for i in range(heading + 1, start) if _lacks_words(rows[i], numeric))
        start = next(below, start)
    skipped = [
        " ".join(filter(None, row))
        for i, row in enumerate(rows[:start])
        if i != heading and any(row) and not _COMMENT.match(row[0])
    ]
    if skipped:
        more = f" and {len(skipped) - 1} more" if len(skipped) > 1 else ""
        notes.append(f"Skipped above the data: the row {skipped[0][:60]!r}{more}.")
    names = None if heading is None else _names(rows[heading], voters)
    return Outline(start, numeric, names, notes, _is_mirrored(names or [], rows[start:]))


def _is_mirrored(names: Row, body: list[Row]) -> bool:
    pairs = list(zip(names[1:], filter(any, body), strict=False))
    return len(pairs) > 2 and all(name == row[0] for name, row in pairs)


def _refuse_second_table(above: list[Row]) -> None:
    numbers = [i for i, row in enumerate(above) if sum(map(bool, map(cells.is_numeral, row))) > 1]
    numbers = [i for i in numbers if not _COMMENT.match(above[i][0])]
    if len(numbers) > 1:
        raise ValueError(
            f"Rows {numbers[0] + 1} to {numbers[-1] + 1} hold numbers in other columns than the "
            "rows below. Keep one table in a file, or start those rows with #."
        )


def _values(row: Row, numeric: list[bool]) -> Row:
    return [cell for cell, is_numeric in zip(row, numeric, strict=False) if is_numeric]


def _is_comment(row: Row, numeric: list[bool]) -> bool:
    """A first column of labels may hold #1 or #ff0000."""
    marked = bool(row) and _COMMENT.match(row[0]) is not None
    return marked and (numeric[0] or len(row) != len(numeric) or row[0][1:2] in ("", " "))


def _lacks_words(row: Row, numeric: list[bool]) -> bool:
    values = _values(row, numeric)
    spelled = all(cells.is_numeral(cell) or cells.is_missing(cell) for cell in values)
    return any(row) and spelled and not _is_comment(row, numeric) and {*values} - {""} != {"-"}


def _first_data_row(rows: list[Row], numeric: list[bool]) -> int:
    """The first flawless row, or an earlier one that is data with a fault, to be reported."""

    def count_numbers(row: Row) -> int:
        if _is_comment(row, numeric):
            return 0
        return sum(map(bool, map(cells.is_numeral, _values(row, numeric))))

    counts = (count_numbers(row) if len(row) == len(numeric) else 0 for row in rows)
    start = next((i for i, count in enumerate(counts) if count == sum(numeric)), len(rows))
    for i in reversed(range(start)):
        row, values = rows[i], _values(rows[i], numeric)
        if not any(row) or _is_comment(row, numeric):
            continue
        missing = sum(bool(cell.strip("-") and cells.is_missing(cell)) for cell in values)
        if 2 * (count_numbers(row) + missing) < max(1, sum(map(bool, values))):
            break
        # A short line of whole numbers states the table's size, or is R's header.
        if len(row) != len(numeric) and all(
            cells.is_whole(c) or not cells.is_numeral(c) for c in row
        ):
            break
        start = i
    return min(start, len(rows) - 1)


def _names(row: Row, voters: list[Row]) -> list[str] | None:
    """The row as column names, if it is as wide as they are."""
    width = len(voters[0])
    if row and _COMMENT.match(row[0]) and (row[0].strip("#%/") or len(row) > width):
        first = row[0].lstrip("#%/ ")
        row = [first, *row[1:]] if first.strip("!") else row[1:]
        if len(row) > width:  # as in: # Columns: Time (ps) u v
            row = re.findall(r"\S+(?: [(\[].*?[)\]])?", " ".join(row).rpartition(":")[2])
        return row if len(row) == width else None
    if len(row) > width and not any(row[width:]):
        return row[:width]
    if len(row) == width - 1 and not any(voter[-1] for voter in voters):
        return [*row, ""]
    if len(row) == width - 1 > 1 and _starts_with_row_names(voters):
        return ["", *row]  # R's write.table gives the row names no heading
    return row if len(row) == width else None


def _starts_with_row_names(rows: list[Row]) -> bool:
    first = [row[0] for row in rows]
    if len({*first}) < len(first) or not all(map(cells.is_whole, first)):
        return not any(map(cells.is_numeral, first))
    return _increases(first) or not all(cells.is_whole(row[1]) for row in rows)


def _best_heading(above: list[Row], voters: list[Row], numeric: list[bool]) -> int | None:
    """Of the rows above the data, the one with most names; titles, groups and units have fewer."""
    scores = {}
    for i, row in enumerate(above):
        names = _names(row, voters)
        # An index has no name, so it does not count against the row.
        if names and 2 * sum(map(bool, _values(names, numeric))) > sum(numeric) - (
            numeric[0] and not names[0] and any(names)
        ):
            if all(map(cells.is_numeral, names)) and not _COMMENT.match(row[0]):
                continue
            units = all(map(_UNIT.fullmatch, _values(names, numeric)))
            scores[i] = (not _COMMENT.match(row[0]), len(row), not units, len({*names} - {""}), i)
    return max(scores, key=scores.__getitem__, default=None)


def _is_numeric_heading(row: Row, body: list[Row], numeric: list[bool]) -> bool:
    """Whether a first row of numbers names the columns: pandas' 0, 1, 2, years, wavelengths."""
    if not body or len(row) != len(numeric):
        return False
    if not cells.is_numeral(row[0]) and _is_mirrored(row, body):
        return True
    if not numeric[0] and _CORNER.fullmatch(row[0]) and all(row[0] != other[0] for other in body):
        return True
    if not row[0] and all(cells.is_whole(other[0]) or not numeric[0] for other in body):
        return all(row[1:]) and all(other[0] for other in body)
    mask = [bool(known and cells.is_numeral(c)) for c, known in zip(row, numeric, strict=True)]
    first, *others = (_values(each, mask) for each in [row, *body])
    if len(first) < 2 or (first[0] == others[0][1] == "0" and first[1] == others[0][0]):
        return False  # the corner of a distance matrix
    if all(map(cells.is_whole, first)) and len({*first}) == len(first):
        below = [cell for other in others for cell in other]
        counts = first == [str(k) for k in range(len(first))]
        if 4 * sum(map(bool, map(cells.is_whole, below))) < len(below):
            return counts or len(first) >= (3 if _increases(first) else 5)
        if counts and len(first) >= 3 and not _increases(others[0]):
            return True
        # Identifiers, such as genes' numbers, have more digits than any count below them.
        longer = [
            len(name) > max(map(len, rest)) for name, *rest in zip(first, *others, strict=True)
        ]
        if len(first) >= 5 and len(others) >= 5 and sum(longer) > 0.7 * len(first):
            return True
    return len(first) >= 10 and _increases(first) and not any(map(_increases, others))


def _increases(row: Row) -> bool:
    try:
        return all(a < b for a, b in pairwise(float(cell.replace(",", ".")) for cell in row))
    except ValueError:
        return False
