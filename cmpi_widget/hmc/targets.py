"""Compiled example densities whose modes, and the weights of those, are known."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np

from cmpi_widget.checks import require_positive
from cmpi_widget.hmc.dynamics import Function
from cmpi_widget.kernels.compiled import kernel, step


class _Shells(NamedTuple):
    """A mixture of Gaussian ridges, each at a fixed distance from its centre (0 for a blob)."""

    centres: np.ndarray
    log_weights: np.ndarray
    radius: float
    width: float


@dataclass(frozen=True, eq=False)
class Target:
    """An example density, to pass to `sample`.

    Attributes
    ----------
    log_density, gradient : callable
        The first up to a constant.
    start : ndarray
        A point in the first mode.
    centres : ndarray of shape (k, d)
        A point belongs to the mode with the nearest centre.
    weights : ndarray of shape (k,) or None
    """

    log_density: Function
    gradient: Function
    start: np.ndarray
    centres: np.ndarray
    weights: np.ndarray | None


def gaussian_mixture(
    centres: Any = ((4, 4), (-4, -4)), weights: Any = None, *, scale: float = 1.0
) -> Target:
    """The mixture Σ weights[i]·N(centres[i], scale²·I).

    Parameters
    ----------
    centres : array-like of shape (k, d)
    weights : array-like of shape (k,), optional
        Equal by default.
    scale : float

    Returns
    -------
    Target
    """
    return _target(centres, weights, 0.0, require_positive("scale", scale))


def rings(
    centres: Any = ((-2, 0), (2, 0)),
    weights: Any = None,
    *,
    radius: float = 1.0,
    width: float = 0.1,
) -> Target:
    """Rings (spheres, beyond the plane) of one radius, with a Gaussian cross-section.

    Parameters
    ----------
    centres : array-like of shape (k, d)
    weights : array-like of shape (k,), optional
        Equal by default.
    radius, width : float
        Of each ring, and the standard deviation across it.

    Returns
    -------
    Target
    """
    radius, width = require_positive("radius", radius), require_positive("width", width)
    return _target(centres, weights, radius, width)


def _target(centres: Any, weights: Any, radius: float, width: float) -> Target:
    centres = np.array(centres, dtype=np.float64, order="C")
    if centres.ndim != 2 or not (centres.size and np.isfinite(centres).all()):
        raise ValueError("centres must be finite, with a row per mode and a column per coordinate.")
    weights = np.ones(len(centres)) if weights is None else np.array(weights, dtype=np.float64)
    if weights.shape != (len(centres),) or not (np.isfinite(weights) & (weights > 0)).all():
        raise ValueError(f"Give a positive weight for each of the {len(centres)} centres.")
    weights /= weights.sum()
    log_weights = np.log(weights)

    @numba.njit
    def log_density(point: np.ndarray) -> float:
        return _evaluate(point, _Shells(centres, log_weights, radius, width))[0]

    @numba.njit
    def gradient(point: np.ndarray) -> np.ndarray:
        return _evaluate(point, _Shells(centres, log_weights, radius, width))[1]

    start = centres[0] + radius * np.eye(centres.shape[1])[0]
    return Target(log_density, gradient, start, centres, weights)


@kernel
def _evaluate(point: np.ndarray, shells: _Shells) -> tuple[float, np.ndarray]:
    """The log density and its gradient. Sums are kept relative to the largest term so far."""
    slope = np.zeros(len(point))
    top, total = -np.inf, 0.0
    for mode, centre in enumerate(shells.centres):
        distance = _distance(point, centre)
        height = shells.log_weights[mode] - ((distance - shells.radius) / shells.width) ** 2 / 2
        ratio = math.exp(-abs(height - top))
        kept, share = (ratio, 1.0) if height > top else (1.0, ratio)
        top, total = max(top, height), kept * total + share
        pull = share * (1 - shells.radius / distance) if distance > 0 else 0.0
        for axis in range(len(point)):
            slope[axis] = kept * slope[axis] + pull * (centre[axis] - point[axis])
    factor = 1 / (total * shells.width**2)
    for axis in range(len(point)):
        slope[axis] *= factor
    return top + math.log(total), slope


@step
def _distance(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(a)):
        total += (a[axis] - b[axis]) ** 2
    return math.sqrt(total)
