"""Diagrams of a filter's level sets, from its values on a regular grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.homology.optional import require_gudhi
from cmpi_widget.robust.filter import Axes, Filter, require_filter
from cmpi_widget.workers import call_interruptibly

MAX_CELLS = 1 << 24  # of every dimension: 2048² or 128³ nodes
_USUAL_NODES = 1 << 14
_QUICK_CELLS = 1 << 21
_GRID_FREE = "or use the grid-free weighted_barcode or nerve_barcode"


@dataclass(frozen=True, eq=False)
class Grid:
    """A filter's values at the nodes of a grid, from `sample_grid`.

    Attributes
    ----------
    axes : list of ndarray
        The nodes along each column.
    values : ndarray
        `values[i, j]` is at `(axes[0][i], axes[1][j])`.
    is_density : bool
    """

    axes: Axes
    values: np.ndarray
    is_density: bool

    def barcode(self, degree: int = 1) -> np.ndarray:
        """(k, 2) births and deaths in the filter's own units, longest first.

        A density is swept downwards, so its births exceed its deaths, and the last component ends
        at 0. Other filters are swept upwards, and it never ends.

        Parameters
        ----------
        degree : int
            0 for clusters, 1 for loops, 2 for voids.

        Returns
        -------
        ndarray of shape (k, 2)
        """
        degree = whole_number("degree", degree, least=0)
        return self._barcodes[degree].copy() if degree < self.values.ndim else np.empty((0, 2))

    @cached_property
    def _barcodes(self) -> list[np.ndarray]:
        require_gudhi("A grid's diagram")
        seconds = 0 if self.values.ndim < 3 else 1e-6 * _cells(np.array(self.values.shape))
        rising = -self.values if self.is_density else self.values
        barcodes = call_interruptibly(seconds, _sublevel_bars, rising)
        if self.is_density:
            barcodes = [np.where(np.isinf(bars), 0, -bars) for bars in barcodes]
        return [longest_first(bars) for bars in barcodes]


def persistence(bars: np.ndarray) -> np.ndarray:
    return np.abs(bars[:, 1] - bars[:, 0])


def longest_first(bars: np.ndarray) -> np.ndarray:
    """The bars of positive length."""
    bars = bars[persistence(bars) > 0]
    return bars[np.argsort(-persistence(bars), kind="stable")]


def _sublevel_bars(values: np.ndarray) -> list[np.ndarray]:
    """In each degree, of the cubical complex whose vertices carry `values`."""
    from gudhi.sklearn.cubical_persistence import CubicalPersistence

    degrees = list(range(values.ndim))
    if values.ndim != 2:
        (barcodes,) = CubicalPersistence(degrees, "vertices", 2).fit_transform([values])
        return [bars.reshape(-1, 2) for bars in barcodes]
    # In the plane gudhi is far faster when squares carry the values. By duality, loops of the
    # sublevel sets are components of their complement, and the reverse, given a frame that stands
    # for the outside.
    outside = 2 * np.abs(values).max() + 1
    framed = np.pad(values, 1, constant_values=outside)
    (duals,) = CubicalPersistence(degrees).fit_transform([-framed])
    barcodes = [-bars.reshape(-1, 2)[:, ::-1] for bars in duals[::-1]]
    return [np.where(bars == outside, np.inf, bars)[np.isfinite(bars[:, 0])] for bars in barcodes]


def grid_axes(function: Filter, bounds: Any, resolution: Any) -> list[np.ndarray]:
    """The nodes along each column. Raises before any work if the grid would be too large."""
    require_filter(function)
    columns = function.cloud.shape[1]
    if columns > 4:
        raise ValueError(
            f"A grid in {columns:,} columns is too large: the limit is 4. Project the points onto "
            f"fewer, {_GRID_FREE}."
        )
    box = function.bounds() if bounds is None else _checked_box(bounds, columns)
    sides = box[:, 1] - box[:, 0]
    if resolution is None:
        counts = _default_counts(sides, function.detail)
        remedy = (
            f"That is what detail of size {function.detail:.3g} needs. Raise sigma, give bounds"
        )
    else:
        each = list(resolution) if np.ndim(resolution) else [resolution] * columns
        if len(each) != columns:
            raise ValueError(f"resolution must be one count, or one for each of {columns} columns.")
        counts = np.array(
            [whole_number("resolution", count, least=2) for count in each], dtype=float
        )
        remedy = "Lower the resolution"
    if _cells(counts) > MAX_CELLS:
        raise ValueError(
            f"A grid of {' × '.join(f'{count:,.0f}' for count in counts)} nodes is too large: "
            f"{_cells(counts):.3g} cells, and the limit is {MAX_CELLS:,}. {remedy}, {_GRID_FREE}."
        )
    return [
        np.linspace(low, high, int(count)) for (low, high), count in zip(box, counts, strict=True)
    ]


def _cells(counts: np.ndarray) -> float:
    return float(np.prod(2 * counts - 1))


def _default_counts(sides: np.ndarray, detail: float) -> np.ndarray:
    """Square cells, half as wide as `detail` where that is quick, and never wider than it."""
    unit = np.exp(np.log(sides).mean())
    usual = unit / _USUAL_NODES ** (1 / len(sides))
    quick = 2 * unit / _QUICK_CELLS ** (1 / len(sides))
    step = min(usual, detail, max(detail / 2, quick))
    return np.ceil(np.round(sides / step, 6)) + 1


def _checked_box(bounds: Any, columns: int) -> np.ndarray:
    box = np.asarray(bounds, dtype=float)
    fits = box.shape in ((2,), (columns, 2))
    if not (fits and np.isfinite(box).all() and (box[..., 0] < box[..., 1]).all()):
        raise ValueError(
            f"bounds must be (low, high) with low < high, or one such pair for each of the "
            f"{columns} columns; got {bounds!r}."
        )
    return np.broadcast_to(box, (columns, 2))


def sample_grid(function: Filter, *, bounds: Any = None, resolution: Any = None) -> Grid:
    """Evaluate a filter on a grid, in at most four columns.

    Parameters
    ----------
    function : Filter
        Such as `robust_kde(X)`.
    bounds : (low, high) or a pair per column, optional
        By default the data, padded by 3σ.
    resolution : int or one per column, optional
        The number of nodes; by default enough to show the filter's detail.

    Returns
    -------
    Grid
    """
    axes = grid_axes(function, bounds, resolution)
    return Grid(axes, function.on_grid(axes), function.is_density)


def grid_barcode(
    function: Filter, *, degree: int = 1, bounds: Any = None, resolution: Any = None
) -> np.ndarray:
    """The bars of a density's superlevel sets, or another filter's sublevel sets.

    Parameters
    ----------
    function : Filter
        Such as `robust_kde(X)`.
    degree : int
        0 for clusters, 1 for loops, 2 for voids.
    bounds, resolution
        As in `sample_grid`.

    Returns
    -------
    ndarray of shape (k, 2)
        Births and deaths in the filter's units, longest first. A density's births are the larger.
    """
    whole_number("degree", degree, least=0)
    return sample_grid(function, bounds=bounds, resolution=resolution).barcode(degree)


def bottleneck(bars_a: Any, bars_b: Any) -> float:
    """How far the bars of one barcode must move to become those of another.

    Parameters
    ----------
    bars_a, bars_b : array-like of shape (k, 2)
        Both swept upwards, or both downwards.

    Returns
    -------
    float
        The bottleneck distance.
    """
    require_gudhi("The bottleneck distance")
    pair = [np.asarray(bars, dtype=float).reshape(-1, 2) for bars in (bars_a, bars_b)]
    steps = np.concatenate([bars[:, 1] - bars[:, 0] for bars in pair])
    if np.isnan(steps).any() or steps.min(initial=0) < 0 < steps.max(initial=0):
        raise ValueError(
            "Bars must hold no NaN and all run the same way. Compare densities with densities, "
            "and distances with distances."
        )
    # gudhi ignores bars that run downwards.
    sign = -1 if (steps < 0).any() else 1
    seconds = 1e-6 * len(pair[0]) * len(pair[1])
    return float(call_interruptibly(seconds, _exact_bottleneck, sign * pair[0], sign * pair[1]))


def _exact_bottleneck(a: np.ndarray, b: np.ndarray) -> float:
    from gudhi import bottleneck_distance

    return bottleneck_distance(a, b, 0)
