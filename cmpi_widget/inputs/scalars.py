"""Checks of the single numbers that options hold."""

import math
from numbers import Real
from typing import Any


def require_positive(name: str, value: Any, *, or_zero: bool = False) -> float:
    """`value` as a float, provided it is finite and above zero."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not math.isfinite(number) or number < 0 or (number == 0 and not or_zero):
        bound = "zero or more" if or_zero else "above zero"
        raise ValueError(f"{name} must be finite and {bound}, not {value}.")
    return number
