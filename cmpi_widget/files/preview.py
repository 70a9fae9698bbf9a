"""What the reader makes of a file, shown so that the user can correct it, even if it is refused."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.files import text
from cmpi_widget.files.choices import Choices, positions
from cmpi_widget.files.read import read_with
from cmpi_widget.formatting import label_text
from cmpi_widget.geometry.cloud import Cloud

_ROWS = 8


@dataclass
class Preview:
    cloud: Cloud | None = None
    error: str | None = None
    rows: list[list[str]] = field(default_factory=list)  # cells, or lines if there is no table
    names: list[Any] = field(default_factory=list)  # a name or position for each column
    roles: list[str] = field(default_factory=list)  # "coordinate", "label" or "ignored"
    choices: dict[str, Any] = field(default_factory=dict)  # only those that the format has
    keys: dict[str, tuple[int, ...]] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()


def preview(source: Any, **options: Any) -> Preview:
    """Read as `read` does, but report a refusal and do not raise it."""
    choices = Choices(**options)
    shown = Preview(keys=choices.keys)
    try:
        shown.cloud = read_with(source, choices)
        shown.doubts = shown.cloud.doubts
    except (ValueError, TypeError, OSError) as error:
        shown.error = str(error)
    shown.choices, table = choices.made(), choices.table
    if table is not None and not choices.transpose:
        count = len(table.columns)
        unique = table.names and len({*table.names}) == count
        shown.names = [(unique and table.names[j]) or j for j in range(count)]
        cells = (_texts(column[:_ROWS]) for column in table.columns)
        shown.rows = list(map(list, zip(*cells, strict=True)))
        if table.coordinates is not None:
            kept, ignored = set(table.coordinates), positions(choices.ignore, table.names, count)
            shown.roles = [
                "coordinate" if j in kept else "ignored" if j in ignored else "label"
                for j in range(count)
            ]
    elif (cloud := choices.untouched) is not None:
        block = cloud.points[:_ROWS]
        block = np.reshape(block.toarray() if cloud.is_sparse else block, (-1, cloud.shape[1]))
        shown.rows, shown.names = (
            block.astype(str).tolist(),
            list(cloud.columns or range(cloud.shape[1])),
        )
        with suppress(ValueError):
            kept, labels = map(set, choices.split(cloud))
            shown.roles = [
                "coordinate" if j in kept else "label" if j in labels else "ignored"
                for j in range(cloud.shape[1])
            ]
    elif "encoding" in shown.choices and isinstance(source, str | os.PathLike):
        with suppress(Exception):  # the error has been reported
            lines = text.head_lines(text.load_text(Path(source).expanduser(), choices.encoding))
            shown.rows = [[line[:400].decode(errors="replace").rstrip()] for line in lines[:_ROWS]]
    return shown


def _texts(cells: Any) -> list[str]:
    """Whole numbers were parsed as floats, and are shown as the file has them."""
    return [label_text(cell) if isinstance(cell, float) else str(cell) for cell in cells]
