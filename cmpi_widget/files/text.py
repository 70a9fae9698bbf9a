"""Delimited text. We find the outline in the first lines; Arrow parses."""

import bz2
import codecs
import csv
import gzip
import lzma
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from cmpi_widget.files import cells
from cmpi_widget.files.choices import Choices
from cmpi_widget.files.distances import read_triangle
from cmpi_widget.files.formats import declared_table
from cmpi_widget.files.outline import COMMENT, Outline, Row, find_outline, usual_rows
from cmpi_widget.files.roles import is_label_name
from cmpi_widget.files.tables import Table, drop_summary_rows
from cmpi_widget.geometry.cloud import Cloud

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_COMMENT = re.compile(rb"\s*" + COMMENT.encode())
_GLUED = re.compile(r"[-+.,\deEdD]*\d[,; \t|]+[-+.,\deEdD; \t|]*\d")
TRIANGLES = (".lower_distance_matrix", ".upper_distance_matrix")
_HEAD_ROWS, _HEAD_BYTES, _FEWEST_HEAD_ROWS = 250, 1 << 16, 24


def _unzip(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
    if len(names) != 1:
        raise ValueError(f"The archive holds {len(names)} files. Unpack it and read one of them.")
    return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _unzip,
    ".zst": partial(pa.input_stream, compression="zstd"),
}


def load_text(path: Path, encoding: str | None) -> bytes:
    """The file's bytes, to be taken as UTF-8."""
    opener = OPENERS.get(path.suffix.lower())
    with opener(path) if opener else open(path, "rb") as file:
        data = file.read()
    text = str(data, encoding, "replace").encode() if encoding else data
    if text[:4096].count(0) > 2:
        raise ValueError(
            "This is not UTF-8 text, nor a format known by its suffix. If it is Excel's Unicode "
            'Text, set the encoding option to "utf-16".'
        )
    return text.removeprefix(codecs.BOM_UTF8)


def head_lines(data: bytes) -> list[bytes]:
    """Enough lines to get past titles and comments, with their line ends."""
    lines, rows, size = [], 0, 0
    for match in _LINE.finditer(data):
        lines.append(line := match[0])
        if line.strip() and not _COMMENT.match(line):
            rows, size = rows + 1, size + len(line)
        if rows >= _HEAD_ROWS or (size > _HEAD_BYTES and rows >= _FEWEST_HEAD_ROWS):
            break
    return lines


def _records(lines: Any, delimiter: str) -> Iterator[tuple[int, Row]]:
    """Each row of cells, with the number of lines before it."""
    texts = (line.decode(errors="replace") for line in lines)
    if delimiter == " ":
        texts = (" ".join(text.split()) for text in texts)
    # An odd quote in a comment must not swallow the lines after it.
    texts = (text.replace('"', "") if text[:2] in ("# ", "% ") else text for text in texts)
    reader, before = csv.reader(texts, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in reader:
            yield before, list(map(str.strip, row))
            before = reader.line_num
    except csv.Error:
        raise _open_quote(f"row {before + 1}") from None


def _open_quote(place: str) -> ValueError:
    return ValueError(f"A quotation mark at {place} is never closed. Close it or remove it.")


def _find_delimiter(lines: list[bytes], candidates: str = "\t;|, ") -> str:
    """The first delimiter that yields numbers, and leaves none joined to another."""
    sample = [line[:4000] for line in [line for line in lines if line.strip()][-12:]]
    flawed = []
    for delimiter in candidates:
        holding = [line for line in sample if delimiter.encode() in line]
        if delimiter != " " and 2 * len(holding) < sum(not _COMMENT.match(x) for x in sample):
            continue
        rows = usual_rows([row for line in sample for _, row in _records([line], delimiter)])
        if rows and len(rows[0]) > 1:
            glued = [any(_GLUED.fullmatch(c) and not cells.is_numeral(c) for c in r) for r in rows]
            if 2 * sum(glued) <= len(rows):
                return delimiter
            flawed.append(delimiter)
    return flawed[0] if flawed else "\t"


def _commonest(lines: list[bytes]) -> str:
    """Where there are no numbers to go by, the delimiter is one that most lines hold."""
    lines = [x.partition(b"{")[0] for x in lines if x.strip() and not _COMMENT.match(x)][:99]
    return next((d for d in "\t;|, " if 2 * sum(d.encode() in x for x in lines) > len(lines)), "\t")


def _rows(data: bytes, delimiter: str) -> Iterator[Row]:
    lines = (match[0] for match in _LINE.finditer(data) if not _COMMENT.match(match[0]))
    return (row for _, row in _records(lines, delimiter) if any(row))


def read_cells(path: Path, encoding: str | None = None, most: int | None = None) -> list[Row]:
    """The rows of a text file as they are written, without blank rows and comments."""
    # Unicode has two spellings of ë, which look the same.
    data = unicodedata.normalize("NFC", load_text(path, encoding).decode(errors="replace")).encode()
    return list(islice(_rows(data, _commonest(head_lines(data))), most))


def read_text(path: Path, suffix: str, choices: Choices) -> Table | Cloud:
    encoding, choices.encoding = choices.encoding, choices.encoding or "utf-8"
    data = declared_table(load_text(path, encoding), suffix)
    side = suffix[1:6] if suffix in TRIANGLES else None
    data = data.translate(bytes.maketrans(b",;\t", b"   ")) if side else data
    lines = head_lines(data)
    rows = partial(_rows, data, " " if side else _commonest(lines))
    return read_triangle(rows, choices, side) or _read_table(data, lines, choices)


def _read_table(data: bytes, lines: list[bytes], choices: Choices) -> Table:
    decimal = choices.decimal
    bare_commas = decimal == "," and b'"' not in b"".join(lines[-3:])
    delimiter = _find_delimiter(lines, "\t;| ") if bare_commas else _find_delimiter(lines)
    offsets, rows = map(list, zip(*_records(lines or [b""], delimiter), strict=True))
    outline = find_outline(rows, choices.header)
    choices.header = outline.names is not None
    skipped = [*offsets, len(lines)][outline.start]
    sample = [row for row in rows[outline.start :] if len(row) == len(outline.numeric)]
    if decimal is None:
        if delimiter == "," and _could_be_one_column(outline, sample):
            raise ValueError(
                f"{','.join(sample[0])!r} could be two numbers, or one with a decimal comma. Set "
                'the decimal option to "." or ",".'
            )
        has_commas = delimiter != "," or any(b'"' in line for line in lines[skipped:])
        decimal = cells.decimal_mark(cell for row in sample for cell in row) if has_commas else "."
    choices.decimal = decimal

    body = data[sum(map(len, lines[:skipped])) :]
    if not re.search(rb"\S", body):
        raise ValueError("The table has no rows of data.")

    def tidy_lines() -> list[bytes]:
        return [_tidy(line, delimiter, outline) for line in body.splitlines()]

    def numbered_rows() -> Iterator[tuple[int, Row]]:
        rows = _records((line + b"\n" for line in tidy_lines()), delimiter)
        return ((skipped + before + 1, row) for before, row in rows if row)

    def place(row: int) -> str:
        return f"row {next(islice(numbered_rows(), row, None))[0]} of the file"

    table = Table(outline.names, [], outline.index, decimal, place, outline.notes)
    floats = [  # as numbers, the identifiers 1.1 and 1.10 would be one
        numeric
        and _are_plain([row[j] for row in sample[:6]], decimal)
        and not is_label_name(table.name(j))
        for j, numeric in enumerate(outline.numeric)
    ]
    parse = partial(_parse, delimiter=delimiter, decimal=decimal)
    # Most files need no tidying, which takes longer than parsing.
    table.columns = (any(floats) and b' "' not in body and parse(body, floats)) or []
    if not table.columns:
        # A stray byte can spoil a label, but never passes for a digit.
        tidy = b"\n".join([*tidy_lines(), b""]).decode(errors="replace").encode()
        table.columns = parse(tidy, floats) or parse(tidy, [False] * len(floats)) or []
        if not table.columns:
            raise _ragged(numbered_rows(), len(floats))
        if empty := len(re.findall(rb"(?m)^[,;\t|]+\r?$", body)):
            table.notes.append(f"Rows with only empty cells are left out: {empty:,}.")
    _refuse_swallowed_rows(table.columns, delimiter, place)
    drop_summary_rows(table)
    return table


def _could_be_one_column(outline: Outline, sample: list[Row]) -> bool:
    if outline.names or len(outline.numeric) != 2 or not sample:
        return False
    halves = all(cells.is_whole(left) and right.isdigit() for left, right in sample)
    return halves and (outline.start > 0 or any(cells.is_code(right) for _, right in sample))


def _are_plain(sample: list[str], decimal: str) -> bool:
    return all(map(cells.is_plain[decimal], sample)) and not any(map(cells.is_code, sample))


def _tidy(line: bytes, delimiter: str, outline: Outline) -> bytes:
    """The line with single delimiters; empty if it is blank or a comment."""
    mark = delimiter.encode()
    if delimiter == " ":
        line = b" ".join(line.split())
    elif ord('"') in line:
        line = line.replace(mark + b' "', mark + b'"')
    if _COMMENT.match(line) and (outline.numeric[0] or line.count(mark) < len(outline.numeric) - 1):
        return b""
    return line if line.lstrip(mark + b' \t"\x1a') else b""


def _parse(body: bytes, floats: list[bool], *, delimiter: str, decimal: str) -> list[Any] | None:
    types = {str(j): pa.float64() if floats[j] else pa.large_string() for j in range(len(floats))}
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            # A wide table needs large blocks, or each column is cut into thousands of pieces.
            arrow_csv.ReadOptions(column_names=[*types], block_size=_block_size(len(types))),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=ord('"') in body),
            arrow_csv.ConvertOptions(column_types=types, null_values=[], decimal_point=decimal),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow's own conversion to numpy would import pandas.
    return [
        np.from_dlpack(column.combine_chunks()) if is_float else cells.trimmed(column)
        for column, is_float in zip(table.columns, floats, strict=True)
    ]


def _block_size(width: int) -> int:
    return min(max(1 << 20, 4096 * width), 1 << 28)


def _ragged(rows: Iterator[tuple[int, Row]], width: int) -> ValueError:
    for number, row in rows:
        if len(row) != width:
            if any("\n" in cell for cell in row[-1:]):
                return _open_quote(f"row {number} of the file")
            return ValueError(
                f"Row {number} of the file, which starts {', '.join(row)[:40]!r}, has {len(row)} "
                f"columns where the others have {width}. Give it as many, even if empty."
            )
    return ValueError("The rows cannot be told apart. Check the file's quotation marks.")


def _refuse_swallowed_rows(columns: list[Any], delimiter: str, place: Callable[[int], str]) -> None:
    """A quote left open in the last column makes all later rows part of one label."""
    if not isinstance(columns[-1], np.ndarray):
        lines = columns[-1][-1].as_py().splitlines()
        if len(lines) > 1 and lines[-1].count(delimiter) >= len(columns) - 1:
            raise _open_quote(place(len(columns[-1]) - 1))
