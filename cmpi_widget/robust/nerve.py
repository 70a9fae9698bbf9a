"""The KDE filtration: a density's superlevel sets on the nerve of balls round the rows."""

import numpy as np
from scipy.sparse import coo_matrix

from cmpi_widget.checks import require_positive, whole_number
from cmpi_widget.core.options import check_degree
from cmpi_widget.robust.densities import Density
from cmpi_widget.robust.grids import longest_first
from cmpi_widget.robust.neighbours import close_pairs, count_pairs, neighbour_distance
from cmpi_widget.workers import call_interruptibly

# The reduction visits, for each simplex of the degree, the neighbours of its vertices.
MAX_VISITS = 2e9
MAX_EDGES = 1e7
MAX_ROWS = 100_000


def default_delta(density: Density) -> float:
    """0.75σ, unless that would break a sampled curve or join most rows, as in many dimensions.

    The widest gap among n random points on a curve is seldom over log n + 4 mean gaps, and a ball
    of that radius holds twice as many points.
    """
    n = len(density.cloud)
    fewest = int(2 * (np.log(n) + 4))
    low, high = (neighbour_distance(density.cloud, k) / 2 for k in (fewest, max(fewest, n // 8)))
    return float(np.clip(0.75 * density.sigma, low, high or np.inf))


def nerve_barcode(density: Density, *, degree: int = 1, delta: float | None = None) -> np.ndarray:
    """The bars of a density swept downwards, with no grid.

    Rows within 2 × `delta` are joined and cliques are filled; a simplex enters at the least density
    of its vertices.

    Parameters
    ----------
    density : Filter
        From `kde` or `robust_kde`.
    degree : int
        0 for clusters, 1 for loops, 2 for voids.
    delta : float, optional
        By default 0.75σ, unless that would break a sampled curve or join most rows.

    Returns
    -------
    ndarray of shape (k, 2)
        Births and deaths, longest first. Features that the whole complex keeps end at 0.
    """
    if not isinstance(density, Density):
        raise TypeError(
            f"nerve_barcode takes kde(X) or robust_kde(X); got {type(density).__name__}. "
            "For a distance filter use weighted_barcode."
        )
    degree, n = check_degree(degree), len(density.cloud)
    whole_number("The number of rows in a nerve", n, 1, MAX_ROWS)
    delta = default_delta(density) if delta is None else require_positive("delta", delta)
    per_row = count_pairs(density.cloud, 2 * delta) / n
    visits = n * per_row ** (degree + 1)
    if n * per_row / 2 > MAX_EDGES or visits > MAX_VISITS:
        raise ValueError(
            f"With delta={delta:.3g}, each of {n:,} rows has about {per_row:,.0f} neighbours: too "
            f"many for a nerve in degree {degree}. Lower delta or use fewer rows."
        )
    points = density.cloud.take(np.arange(n))
    # Ripser computes in single precision, which holds ranks exactly and densities only roughly.
    negated, ranks = np.unique(-density(points), return_inverse=True)
    vertices = np.repeat(np.arange(n), 2).reshape(n, 2)
    entries = np.vstack([vertices, close_pairs(points, 2 * delta)])
    matrix = coo_matrix((ranks[entries].max(axis=1).astype(float), tuple(entries.T)), shape=(n, n))
    bars = call_interruptibly(3e-8 * visits, _ripser_bars, matrix, degree)
    return longest_first(np.append(-negated, 0)[np.minimum(bars, len(negated)).astype(int)])


def _ripser_bars(matrix: coo_matrix, degree: int) -> np.ndarray:
    from ripser import ripser

    return ripser(matrix, maxdim=degree, distance_matrix=True)["dgms"][degree]
