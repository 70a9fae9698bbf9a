"""Čech barcodes of points in a few dimensions, through their Delaunay triangulation."""

import numpy as np

from cmpi_widget.homology.optional import require_gudhi
from cmpi_widget.workers import call_interruptibly

# The most points, by dimension, whose triangulation takes a few gigabytes. Each further dimension
# multiplies the simplices per point by five to eight.
_MOST_POINTS = {2: 5_000_000, 3: 1_000_000, 4: 100_000, 5: 15_000, 6: 2_000}


def cech_seconds(n: int, dimension: int) -> float:
    """Roughly how long the barcodes of n points take."""
    return 1e-5 * n * 6.0 ** (dimension - 2)


def require_tractable(n: int, dimension: int) -> None:
    if dimension > 1 and n > _MOST_POINTS.get(dimension, 0):
        limits = ", ".join(f"{most:,} in {d}" for d, most in _MOST_POINTS.items())
        raise ValueError(
            f"The Čech complex of {n:,} points in {dimension} dimensions is too large. Use fewer "
            f"points or dimensions: the limits are {limits} dimensions."
        )
    if dimension > 1:
        require_gudhi("A Čech complex")


def cech_barcodes(points: np.ndarray, limit: float = np.inf) -> list[np.ndarray]:
    """The (k, 2) bars of each degree below the dimension of the (n, d) points, as ball **radii**.

    Bars still alive at the radius `limit` may end at infinity, and later ones may be left out.
    """
    n, dimension = points.shape
    require_tractable(n, dimension)
    if dimension == 1:
        deaths = np.append(np.diff(np.unique(points)) / 2, np.inf)
        return [np.column_stack([np.zeros_like(deaths), deaths])]
    return call_interruptibly(cech_seconds(n, dimension), _delaunay_barcodes, points, limit)


def _delaunay_barcodes(points: np.ndarray, limit: float) -> list[np.ndarray]:
    from gudhi import DelaunayCechComplex

    # It has the barcodes of the alpha complex (Bauer and Edelsbrunner) and is quicker to build.
    tree = DelaunayCechComplex(points=points).create_simplex_tree(output_squared_values=False)
    tree.prune_above_filtration(limit)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    dimension = points.shape[1]
    return [tree.persistence_intervals_in_dimension(k).reshape(-1, 2) for k in range(dimension)]
