"""Numbers and users' labels as text. None of it is escaped for HTML."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import datetime, time
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

MISSING = "missing"
_ROUNDING = 1e-12  # relative differences below this are rounding errors, and earn no digits
_PLAIN = range(-4, 9)  # the powers of ten that are written without an exponent


def number_text(value: float, digits: int = 3) -> str:
    """A measured number to `digits` significant digits, but never rounded left of the point."""
    return number_texts([value], digits)[0]


def number_texts(values: Iterable[float], digits: int = 3) -> list[str]:
    """Numbers that are read together, as in a column or a key, with digits that tell them apart.

    They get `digits` significant digits, or as many as show their range to two.
    """
    numbers = [float(value) for value in values]
    finite = [number for number in numbers if math.isfinite(number)]
    largest = max(map(abs, finite), default=0.0)
    spread = max(finite, default=0.0) - min(finite, default=0.0)
    if _ROUNDING * largest < spread < math.inf:
        digits = max(digits, _power(largest) - _power(spread) + 2)
    while digits > 1 and all(_is_exact(number, digits - 1) for number in finite):
        digits -= 1
    return [_rounded(number, digits) for number in numbers]


def label_text(value: Any) -> str:
    """One of the user's labels as it was given: 2020.875, 2012, 2021-03-04, "missing"."""
    import pandas as pd

    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float | np.floating):
        # A gap in a column of whole numbers turns them into floats.
        return str(value).removesuffix(".0")
    return str(value)


def label_texts(values: Any) -> list[str]:
    """`label_text` of each value of an array, index or column, at the precision of its type."""
    return [label_text(value) for value in getattr(values, "array", values)]


def measured_table(frame: pd.DataFrame, digits: int = 3) -> pd.DataFrame:
    """A table of our own figures as text, with `number_texts` down each column of floats."""

    def texts(column: pd.Series) -> list[str]:
        if column.dtype.kind == "f":
            return number_texts(column.astype(float), digits)
        return label_texts(column)

    return frame.apply(texts) if len(frame) else frame


def labels_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A table of the user's labels as text, each as it was given."""
    return frame.apply(label_texts) if len(frame) else frame


def _power(number: float) -> int:
    return math.floor(math.log10(abs(number)))


def _is_exact(number: float, digits: int) -> bool:
    return math.isclose(float(f"{number:.{digits - 1}e}"), number, rel_tol=_ROUNDING)


def _rounded(number: float, digits: int) -> str:
    if number == 0:
        return "0"
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else str(number)
    scientific = f"{number:.{digits - 1}e}"
    power = int(scientific.partition("e")[2])
    return f"{number:.{max(digits - 1 - power, 0)}f}" if power in _PLAIN else scientific
