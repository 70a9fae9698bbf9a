"""Checks on the settings that the robust methods share."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np


def positive(name: str, value: Any, most: float = np.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 < value <= most and np.isfinite(float(value))):
        limit = "" if most == np.inf else f" and at most {most:g}"
        raise ValueError(f"{name} must be a finite number above 0{limit}; got {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value
