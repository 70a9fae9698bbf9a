"""The checks of counts, positive numbers, row numbers and barcodes that everyone shares."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def require_positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """`value` as a float, provided it is finite and above zero."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not math.isfinite(number) or number < 0 or (number == 0 and not or_zero):
        bound = "zero or more" if or_zero else "above zero"
        raise ValueError(f"{name} must be finite and {bound}, not {value}.")
    return number


def whole_number(name: str, value: Any, least: int, most: float = math.inf, why: str = "") -> int:
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
    message = f"{name} must be a whole number {span}{why}; got {value!r}."
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise (ValueError if isinstance(value, str | Real | None) else TypeError)(message)
    if not least <= int(value) <= most:
        raise ValueError(message)
    return int(value)


def check_rows(name: str, rows: Any, n_rows: float = math.inf) -> np.ndarray:
    """Row numbers as a new int64 array."""
    array = np.asarray(rows)
    if array.ndim != 1 or not array.size:
        raise ValueError(
            f"{name} must be a non-empty list of row numbers; got shape {array.shape}."
        )
    if array.dtype.kind not in "iu":
        raise TypeError(
            f"{name} must hold whole row numbers, not {array.dtype}. For a mask, use "
            "np.flatnonzero(mask)."
        )
    if array.min() < 0 or array.max() >= n_rows:
        bad = array.min() if array.min() < 0 else array.max()
        last = "" if n_rows == math.inf else f" to {n_rows - 1}"
        raise ValueError(f"{name} holds row {bad}, but rows are numbered from 0{last}.")
    return array.astype(np.int64)


def name_list(names: list[Any], most: int = 12) -> str:
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def check_bars(bars: Any) -> np.ndarray:
    """A barcode as a (k, 2) float array."""
    wanted = "bars must be a (k, 2) array of births and deaths in one degree, as from cw.barcode"
    try:
        array = np.asarray(bars, float)
    except TypeError, ValueError:
        raise TypeError(f"{wanted}; got {type(bars).__name__}.") from None
    if array.shape == (0,):
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"{wanted}; got shape {array.shape}.")
    if (bad := np.flatnonzero(~(np.isfinite(array[:, 0]) & (array[:, 0] <= array[:, 1])))).size:
        raise ValueError(
            f"Bar {bad[0]} is {array[bad[0]].tolist()}, but a birth must be finite and no later "
            "than its death. For superlevel sets, pass -bars."
        )
    return array


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value
