"""Checks on the settings that the robust methods share."""

from typing import Any

from cmpi_widget.checks import require_positive


def fraction(name: str, value: Any) -> float:
    if require_positive(name, value) > 1:
        raise ValueError(f"{name} must be a share, at most 1; got {value!r}.")
    return float(value)


def bandwidth(sigma: Any) -> float:
    if not 1e-150 < require_positive("sigma", sigma) < 1e150:
        raise ValueError(f"sigma={sigma:.3g} has no square in floating point. Rescale the data.")
    return float(sigma)
