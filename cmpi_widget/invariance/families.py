"""Example families: each takes a parameter θ and gives a distribution with `rvs` and `pdf`.

The first five are β-equivalent: θ moves the cloud and leaves its limiting Betti curves alone.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from cmpi_widget.checks import require_positive


def shifted_gaussian(theta: float) -> Any:
    """N((θ, 0), I). β-equivalent.

    Parameters
    ----------
    theta : float
        The shift.

    Returns
    -------
    distribution
    """
    return stats.multivariate_normal([theta, 0.0])


def rotated_gaussian(theta: float) -> Any:
    """N(0, diag(4, ¼)) turned by the angle θ. β-equivalent.

    Parameters
    ----------
    theta : float
        In radians.

    Returns
    -------
    distribution
    """
    turn = _rotation(theta)
    return stats.multivariate_normal(cov=turn @ np.diag([4.0, 0.25]) @ turn.T)


def stretched_gaussian(theta: float) -> Any:
    """N(0, diag(θ², 1/θ²)), whose determinant is fixed. β-equivalent.

    Parameters
    ----------
    theta : float
        Above 0.

    Returns
    -------
    distribution
    """
    variance = require_positive("theta", theta) ** 2
    return stats.multivariate_normal(cov=np.diag([variance, 1 / variance]))


def two_sided(theta: float, base: Any = stats.expon) -> Any:
    """g(θx) for x ≥ 0 and g(−bx) below, with 1/θ + 1/b = 1. β-equivalent.

    Parameters
    ----------
    theta : float
        Above 1.
    base : scipy.stats distribution on [0, ∞)
        Its density is g.

    Returns
    -------
    distribution
    """
    if require_positive("theta", theta) <= 1:
        raise ValueError(f"theta must be above 1, not {theta}: the right side holds 1/theta.")
    if base.support()[0] < 0:
        raise ValueError("base must be a distribution on [0, ∞), such as scipy.stats.halfnorm.")
    return _TwoSided(theta, theta / (theta - 1), base)


def twisted_square(theta: float) -> Any:
    """(cos θ·Φ⁻¹(x) + sin θ·Φ⁻¹(y))² on the unit square, Φ the normal CDF. β-equivalent.

    Parameters
    ----------
    theta : float
        In radians.

    Returns
    -------
    distribution
    """
    return _TwistedSquare(theta)


def scaled_gaussian(theta: float) -> Any:
    """N(0, θ²I) in the plane. Not β-equivalent.

    Parameters
    ----------
    theta : float
        Above 0.

    Returns
    -------
    distribution
    """
    return stats.multivariate_normal(cov=require_positive("theta", theta) ** 2 * np.eye(2))


def uniform_square(theta: float) -> Any:
    """Uniform on [0, θ]². Not β-equivalent.

    Parameters
    ----------
    theta : float
        Above 0.

    Returns
    -------
    distribution
    """
    return _UniformSquare(require_positive("theta", theta))


def _rotation(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


@dataclass(frozen=True)
class _TwoSided:
    right: float
    left: float
    base: Any

    def rvs(self, size: int, random_state: Any = None) -> np.ndarray:
        rng = np.random.default_rng(random_state)
        rate = np.where(rng.random(size) < 1 / self.right, self.right, -self.left)
        return self.base.rvs(size=size, random_state=rng) / rate

    def pdf(self, x: Any) -> np.ndarray:
        return self.base.pdf(x * np.where(np.less(x, 0), -self.left, self.right))

    def support(self) -> tuple[float, float]:
        reach = self.base.support()[1]
        return -reach / self.left, reach / self.right


@dataclass(frozen=True)
class _TwistedSquare:
    angle: float

    def rvs(self, size: int, random_state: Any = None) -> np.ndarray:
        rng = np.random.default_rng(random_state)
        along = np.sqrt(rng.chisquare(3, size)) * rng.choice([-1, 1], size)
        normal = np.column_stack([along, rng.standard_normal(size)])
        return special.ndtr(normal @ _rotation(self.angle).T)

    def pdf(self, x: Any) -> np.ndarray:
        inside = np.greater(x, 0) & np.less(x, 1)
        along = special.ndtri(np.where(inside, x, 0.5)) @ _rotation(self.angle)[:, 0]
        return along**2 * inside.all(axis=-1)

    def support(self) -> tuple[float, float]:
        return 0.0, 1.0


@dataclass(frozen=True)
class _UniformSquare:
    side: float

    def rvs(self, size: int, random_state: Any = None) -> np.ndarray:
        return np.random.default_rng(random_state).uniform(0, self.side, (size, 2))

    def pdf(self, x: Any) -> np.ndarray:
        return stats.uniform.pdf(x, scale=self.side).prod(axis=-1)

    def support(self) -> tuple[float, float]:
        return 0.0, self.side
