"""Sums of the kernel k(x, y) = exp(−‖x − y‖² / 2σ²): at points and on grids."""

from collections.abc import Sequence

import numpy as np

from cmpi_widget.robust.neighbours import TREE_COLUMNS, squared_tiles
from cmpi_widget.robust.search import nearby_groups

_NEGLIGIBLE = 9.0  # in σ; the kernel there is 3e-18 of its peak
_GRID_REACH = 16.0  # in σ; 3e-56 of the peak, so that products over four axes stay normal


def gaussian(squares: np.ndarray, sigma: float, reach: float = 36.0) -> np.ndarray:
    """The kernel of squared distances, in place; 0 beyond `reach` σ, since subnormals are slow."""
    squares *= -0.5 / sigma**2
    floor = -0.5 * reach**2
    if squares.min(initial=0) >= floor:
        return np.exp(squares, out=squares)
    near = squares >= floor
    np.exp(np.maximum(squares, floor, out=squares), out=squares)
    squares *= near
    return squares


def _groups(points: np.ndarray, most: int) -> list[np.ndarray]:
    order, starts = nearby_groups(points, most)
    return np.split(order, starts[1:-1])


def sums_at(points: np.ndarray, block: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """Σ weight · k(point, row) over the rows of `block`, to rounding."""
    sums = np.zeros(len(points))
    if block.shape[1] > TREE_COLUMNS:
        for span, tile in squared_tiles(points, block):
            sums[span] = gaussian(tile, sigma) @ weights
        return sums
    # A compact group of points skips the rows that are much farther from its box than others.
    columns = np.ascontiguousarray(block.T)
    for group in _groups(points, 128):
        low, high = points[group].min(axis=0)[:, None], points[group].max(axis=0)[:, None]
        outside = np.maximum(low - columns, columns - high)
        least = (np.maximum(outside, 0) ** 2).sum(axis=0)
        most = ((outside + (high - low)) ** 2).sum(axis=0)
        near = least <= most.min() + (_NEGLIGIBLE * sigma) ** 2
        for part, tile in squared_tiles(points[group], block[near]):
            sums[group[part]] = gaussian(tile, sigma) @ weights[near]
    return sums


def add_on_grid(
    grids: np.ndarray,
    axes: Sequence[np.ndarray],
    block: np.ndarray,
    weights: np.ndarray,
    sigma: float,
) -> None:
    """Add the same sums at every node to each of `grids`, with a row of `weights` for each.

    The kernel is a product over axes, so this is a matrix product and no approximation.
    """
    # Nearby rows, taken together, reach only a window of a grid that is many σ wide.
    reach = _GRID_REACH * sigma
    for group in _groups(block, 512 if len(axes) < 3 else 128):
        points, own = block[group], weights[:, group]
        low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
        window = [slice(*axis.searchsorted([low[i], high[i]])) for i, axis in enumerate(axes)]
        factors = [
            gaussian((points[:, i, None] - axis[window[i]]) ** 2, sigma, _GRID_REACH)
            for i, axis in enumerate(axes)
        ]
        if all(factor.size for factor in factors):
            for grid, row in zip(grids, own, strict=True):
                grid[tuple(window)] += outer_sum(factors, row)


def outer_sum(factors: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Σ over rows i of weights[i] · factors[0][i] ⊗ factors[1][i] ⊗ …"""
    leading = weights[:, None]
    for factor in factors[:-1]:
        leading = (leading[:, :, None] * factor[:, None, :]).reshape(len(weights), -1)
    return (leading.T @ factors[-1]).reshape([factor.shape[1] for factor in factors])
