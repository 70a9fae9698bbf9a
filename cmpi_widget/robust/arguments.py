"""Checks on the settings that the robust methods share."""

from collections.abc import Collection
from typing import Any

from cmpi_widget.inputs.scalars import require_positive


def fraction(name: str, value: Any) -> float:
    if require_positive(name, value) > 1:
        raise ValueError(f"{name} must be a share, at most 1; got {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def bandwidth(sigma: Any) -> float:
    if not 1e-150 < require_positive("sigma", sigma) < 1e150:
        raise ValueError(f"sigma={sigma:.3g} has no square in floating point. Rescale the data.")
    return float(sigma)
