"""Classic shapes, sampled uniformly."""

import numpy as np

from cmpi_widget.checks import whole_number

Seed = int | np.random.Generator | None


def circle(n: int = 1000, *, dim: int = 2, noise: float = 0.1, seed: Seed = 0) -> np.ndarray:
    """The unit circle: one loop.

    Parameters
    ----------
    n : int
        How many points there are.
    dim : int
        How many columns there are. The shape lies in the first two.
    noise : float
        The standard deviation of the Gaussian noise in every column.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (n, dim)
    """
    rng = _generator(n, seed)
    return _embed(_unit_circle(n, rng), dim, noise, rng)


def noisy_circle(*, seed: Seed = 0) -> np.ndarray:
    """200 points about a circle in the plane, as in Figure 4 of the CMPI paper.

    The paper's text gives no radius or noise level; here they are 1 and 0.2.

    Parameters
    ----------
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (200, 2)
    """
    return circle(200, noise=0.2, seed=seed)


def sphere(n: int = 1000, *, dim: int = 3, noise: float = 0.05, seed: Seed = 0) -> np.ndarray:
    """The unit sphere: no loop, one void.

    Parameters
    ----------
    n : int
        How many points there are.
    dim : int
        How many columns there are. The shape lies in the first three.
    noise : float
        The standard deviation of the Gaussian noise in every column.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (n, dim)
    """
    rng = _generator(n, seed)
    points = rng.standard_normal((n, 3))
    return _embed(points / np.linalg.norm(points, axis=1, keepdims=True), dim, noise, rng)


def flat_torus(n: int = 2000, *, dim: int = 4, noise: float = 0.05, seed: Seed = 0) -> np.ndarray:
    """The product of two unit circles: two loops of equal size, one void.

    Parameters
    ----------
    n : int
        How many points there are.
    dim : int
        How many columns there are. The shape lies in the first four.
    noise : float
        The standard deviation of the Gaussian noise in every column.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (n, dim)
    """
    rng = _generator(n, seed)
    return _embed(np.hstack([_unit_circle(n, rng), _unit_circle(n, rng)]), dim, noise, rng)


def doughnut(n: int = 2000, *, dim: int = 3, noise: float = 0.05, seed: Seed = 0) -> np.ndarray:
    """A tube of radius 1 about a circle of radius 2: two loops, one void.

    Parameters
    ----------
    n : int
        How many points there are.
    dim : int
        How many columns there are. The shape lies in the first three.
    noise : float
        The standard deviation of the Gaussian noise in every column.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (n, dim)
    """
    rng = _generator(n, seed)
    # The area within tube angle t is proportional to 2t + sin t; invert that.
    grid = np.linspace(0, 2 * np.pi, 1025)
    tube = np.interp(rng.uniform(0, 4 * np.pi, n), 2 * grid + np.sin(grid), grid)
    ring = _unit_circle(n, rng) * (2 + np.cos(tube))[:, None]
    return _embed(np.column_stack([ring, np.sin(tube)]), dim, noise, rng)


def figure_eight(n: int = 1000, *, dim: int = 2, noise: float = 0.05, seed: Seed = 0) -> np.ndarray:
    """Two unit circles that touch at the origin: two loops. Rows alternate between them.

    Parameters
    ----------
    n : int
        How many points there are.
    dim : int
        How many columns there are. The shape lies in the first two.
    noise : float
        The standard deviation of the Gaussian noise in every column.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (n, dim)
    """
    rng = _generator(n, seed)
    points = _unit_circle(n, rng)
    points[:, 0] += (-1) ** np.arange(n)
    return _embed(points, dim, noise, rng)


def clusters(
    n: int = 1000, *, k: int = 3, dim: int = 2, noise: float = 0.1, seed: Seed = 0
) -> np.ndarray:
    """Gaussian clusters at the corners of a k-gon with sides of 1. Row i is in cluster i % k.

    Parameters
    ----------
    n : int
        How many points there are.
    k : int
        How many clusters there are.
    dim : int
        How many columns there are. The shape lies in the first two.
    noise : float
        The standard deviation of the Gaussian noise in every column.
    seed : int or numpy.random.Generator

    Returns
    -------
    ndarray of shape (n, dim)
    """
    rng = _generator(n, seed)
    whole_number("k", k, 1)
    headings = 2 * np.pi * np.arange(k) / k
    corners = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    return _embed((corners - corners.mean(axis=0))[np.arange(n) % k], dim, noise, rng)


def add_noise(points: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """Add Gaussian noise of standard deviation `noise` to every entry."""
    if not 0 <= noise < np.inf:
        raise ValueError("noise must be a finite number, 0 or more.")
    return points + rng.normal(0, noise, points.shape)


def _generator(n: int, seed: Seed) -> np.random.Generator:
    whole_number("n", n, 1)
    return np.random.default_rng(seed)


def _unit_circle(n: int, rng: np.random.Generator) -> np.ndarray:
    angles = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _embed(points: np.ndarray, dim: int, noise: float, rng: np.random.Generator) -> np.ndarray:
    whole_number("dim", dim, points.shape[1])
    return add_noise(np.pad(points, [(0, 0), (0, dim - points.shape[1])]), noise, rng)
