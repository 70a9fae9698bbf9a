"""Bootstrap confidence bands for grid diagrams (Fasy et al., 2014)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.robust.arguments import fraction
from cmpi_widget.robust.filter import Filter
from cmpi_widget.robust.grids import Grid, persistence, sample_grid


@dataclass(frozen=True, eq=False)
class Band:
    """A filter's sampling error, from `confidence_band`.

    Attributes
    ----------
    eta : float
        With confidence `level`, the filter is this close to its population's all over the grid.
    level : float
    grid : Grid
    widths : tuple of float
        For each degree, the length above which a bar is significant.
    """

    eta: float
    level: float
    grid: Grid
    widths: tuple[float, ...]

    def significant(self, degree: int = 1) -> np.ndarray:
        """The bars longer than their degree's width, which sampling error cannot have made.

        Parameters
        ----------
        degree : int
            0 for clusters, 1 for loops, 2 for voids.

        Returns
        -------
        ndarray of shape (k, 2)
        """
        bars = self.grid.barcode(degree)
        return bars[persistence(bars) > self.widths[degree]] if len(bars) else bars


def confidence_band(
    function: Filter,
    *,
    level: float = 0.95,
    n_resamples: int = 100,
    bounds: Any = None,
    resolution: Any = None,
    seed: int = 0,
) -> Band:
    """Find which bars of a grid diagram are longer than sampling error can explain.

    The filter is refitted to resampled rows, with bandwidth and knots held. The band is about the
    smoothed population that the rows came from, outliers included.

    Parameters
    ----------
    function : Filter
        Such as `robust_kde(X)`.
    level : float
        The confidence.
    n_resamples : int
    bounds, resolution
        As in `sample_grid`.
    seed : int

    Returns
    -------
    Band
    """
    level, count = (
        fraction("level", level),
        whole_number("n_resamples", n_resamples, least=2),
    )
    grid = sample_grid(function, bounds=bounds, resolution=resolution)
    top, ends = _ceiling(grid), _BarEnds(grid)
    fitted, changes, losses = np.minimum(grid.values, top), [], []
    for refit in function.bootstrap(grid.axes, count, np.random.default_rng(seed)):
        changes.append(np.abs(np.minimum(refit, top) - fitted).max())
        losses.append(ends.losses(_rescaled(refit, grid.values) if grid.is_density else refit))
    widths = tuple(
        max(_width(persistence(bars), np.array(lost), level), _crease(grid))
        for bars, lost in zip(ends.barcodes, zip(*losses, strict=True), strict=True)
    )
    return Band(float(np.quantile(changes, level)), level, grid, widths)


class _BarEnds:
    """Finds how much of each bar an error in the filter can account for.

    Say a bar of sublevel sets lasts from b to d. If the true filter is at most u wherever ours is
    at most b, and at least l wherever ours is at least d, then it has a bar from u to l. So only
    errors in those two places count, each in one direction.
    """

    def __init__(self, grid: Grid) -> None:
        self._sign = -1 if grid.is_density else 1
        self._order = np.argsort(self._sign * grid.values, axis=None)
        self._values = self._sign * grid.values.ravel()[self._order]
        self.barcodes = [self._sign * grid.barcode(degree) for degree in range(grid.values.ndim)]

    def losses(self, refit: np.ndarray) -> list[np.ndarray]:
        """For each bar of each degree, were our filter as far from the truth as this from ours."""
        errors = self._values - self._sign * refit.ravel()[self._order]
        rise = np.maximum.accumulate(np.maximum(errors, 0))
        lowest = np.append(np.minimum.accumulate((self._values + errors)[::-1])[::-1], np.inf)
        losses = []
        for births, deaths in map(np.transpose, self.barcodes):
            # A component is born at a few nodes, which their error may have singled out. So the
            # error of a birth is sought among all the nodes up to the middle of the bar.
            middles = np.where(np.isinf(deaths), births, (births + deaths) / 2)
            late = rise[self._values.searchsorted(middles, "right") - 1]
            died = lowest[self._values.searchsorted(deaths)]
            early = np.subtract(deaths, died, where=died < deaths, out=np.zeros(len(died)))
            losses.append(late + early)
        return losses


def _width(lengths: np.ndarray, losses: np.ndarray, level: float) -> float:
    """The length above which bars, taken together, outlast their (refits, bars) losses."""
    if not len(lengths):
        return 0.0
    needed = np.quantile(np.maximum.accumulate(losses, axis=1), level, axis=0)
    kept = int(np.sum(lengths > needed))  # the lengths fall and the needs rise
    return float(max(needed[max(kept - 1, 0)], lengths[kept:].max(initial=0)))


def _rescaled(refit: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The refit with the mean and spread of `values`, which makes and removes no feature.

    Where a robust density is undecided about the clutter, refits differ mostly in those two.
    """
    spread = refit.std()
    return values.mean() + (refit - refit.mean()) * (values.std() / spread if spread else 1)


def _crease(grid: Grid) -> float:
    """How long a bar the grid itself can make, where its nodes step across a distance's ridge."""
    if grid.is_density:
        return 0.0
    bends = (np.diff(grid.values, 2, axis) for axis in range(grid.values.ndim))
    return float(max(np.abs(bend).max(initial=0) for bend in bends)) / 2


def _ceiling(grid: Grid) -> float:
    """The level at which a distance can be cut off without changing any bar.

    A distance varies most far from the data, where nothing happens. Counting those places would
    make η grow with the grid's bounds.
    """
    if grid.is_density:
        return np.inf
    deaths = np.concatenate([grid.barcode(degree)[:, 1] for degree in range(grid.values.ndim)])
    return max(deaths[np.isfinite(deaths)], default=np.inf)
