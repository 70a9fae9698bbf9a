"""One way to draw from, and evaluate, whatever users pass as a distribution."""

from typing import Any

import numpy as np

from cmpi_widget.files.intake import as_cloud


def as_points(X: Any) -> np.ndarray:
    """Checked (n, d) coordinates. A flat array is n points on a line."""
    if isinstance(X, np.ndarray | list | tuple) and np.ndim(X) == 1:
        X = np.reshape(X, (-1, 1))
    return np.asarray(as_cloud(X), dtype=np.float64)


def draw(distribution: Any, n: int, rng: np.random.Generator) -> np.ndarray:
    """(n, d) points from a scipy.stats distribution or a function `sampler(n, rng)`."""
    if hasattr(distribution, "rvs"):
        drawn = distribution.rvs(size=n, random_state=rng)
    elif hasattr(distribution, "sample") and hasattr(distribution, "icdf"):
        drawn = distribution.sample(n, rng=rng)
    elif callable(distribution):
        drawn = distribution(n, rng)
    else:
        raise TypeError(
            "Expected a scipy.stats distribution or a function sampler(n, rng), not "
            f"{type(distribution).__name__}. For one cloud of points use thermodynamic_betti."
        )
    points = as_points(drawn)
    if len(points) != n:
        raise ValueError(
            f"Asked for {n} points, the sampler gave shape {points.shape}. Return a row per point."
        )
    return points


def density(distribution: Any, points: np.ndarray) -> np.ndarray:
    """The density at each of the (n, d) points."""
    if not hasattr(distribution, "pdf"):
        raise TypeError(
            f"This needs a density, and {type(distribution).__name__} has no pdf method. Pass a "
            "continuous scipy.stats distribution, or any object with rvs and pdf."
        )
    values = distribution.pdf(points[:, 0] if points.shape[1] == 1 else points)
    return np.reshape(values, len(points))
