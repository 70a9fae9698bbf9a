"""What a start, a mass and a density must satisfy before any time is spent on them."""

from typing import Any

import numpy as np

from cmpi_widget.hmc.dynamics import Function, guarded, is_compiled


def starting_points(start: Any, chains: int) -> np.ndarray:
    """(chains, d) from one point or a point per chain."""
    points = np.array(start, dtype=np.float64, ndmin=2)
    if points.ndim > 2 or len(points) not in (1, chains) or not points.size:
        raise ValueError(
            f"start has shape {np.shape(start)}. Give one point of shape (d,), or one for each "
            f"chain, of shape ({chains}, d)."
        )
    if not np.isfinite(points).all():
        raise ValueError("start must hold finite numbers.")
    return np.broadcast_to(points, (chains, points.shape[1])).copy()


def mass_matrix(mass: Any, dimension: int) -> np.ndarray:
    """(d,) if diagonal, else (d, d)."""
    mass = np.asarray(1.0 if mass is None else mass, dtype=np.float64)
    if mass.ndim == 0:
        mass = np.full(dimension, mass)
    if mass.shape not in ((dimension,), (dimension, dimension)):
        raise ValueError(
            f"mass has shape {mass.shape}: give ({dimension},) or ({dimension}, {dimension})."
        )
    sound = np.isfinite(mass).all() and np.allclose(mass, mass.T, atol=1e-9 * np.abs(mass).max())
    if not (sound and (mass if mass.ndim == 1 else np.linalg.eigvalsh(mass)).min() > 0):
        raise ValueError("mass must be positive definite, such as a mode's inverse covariance.")
    return (mass + mass.T) / 2


def require_density(log_density: Function, gradient: Function, point: np.ndarray) -> None:
    if not (callable(log_density) and callable(gradient)):
        raise TypeError("log_density and gradient must be functions of a point of shape (d,).")
    lent = point.copy()
    height, slope = np.asarray(log_density(lent)), np.asarray(gradient(lent))
    if not np.array_equal(lent, point):
        raise ValueError("log_density or gradient changes its argument. Work on a copy.")
    if is_compiled(log_density, gradient):
        fits = height.shape == () and slope.shape == point.shape
    else:
        fits = height.size == 1 and slope.size == point.size
    if not fits or height.dtype.kind not in "iuf" or slope.dtype.kind not in "iuf":
        raise ValueError(
            f"log_density must return one number and gradient an array of shape {point.shape}, "
            f"but they returned {height.dtype} of shape {height.shape} and {slope.dtype} of shape "
            f"{slope.shape}."
        )
    if not (np.isfinite(height).all() and np.isfinite(slope).all()):
        raise ValueError(
            f"At the start the log density is {height} and its gradient {slope}. "
            "Start where both are finite."
        )
    if _gradient_is_wrong(guarded(log_density), guarded(gradient), point):
        raise ValueError(
            "gradient disagrees with the differences of log_density near the start. It must be the "
            "gradient of the log density itself: check its sign and its factors."
        )


def _gradient_is_wrong(log_density: Function, gradient: Function, point: np.ndarray) -> bool:
    """Whether the trapezoid rule fails over short moves of every length that rounding permits.

    The moves begin beside the start, which may be a kink.
    """
    rng, verdicts = np.random.default_rng(0), []
    with np.errstate(all="ignore"):
        for length in np.geomspace(1e-8, 1, 5):
            move = length * rng.standard_normal(len(point))
            near, far = point + move, point + 2 * move
            height = log_density(near)
            rise = log_density(far) - height
            expected = np.sum((gradient(near) + gradient(far)) / 2 * move)
            size = max(abs(rise), abs(expected))
            if np.isfinite(rise + expected) and size > 1e-6 * max(1, abs(height)):
                verdicts.append(abs(rise - expected) > 0.25 * size)
    return len(verdicts) > 1 and all(verdicts)
