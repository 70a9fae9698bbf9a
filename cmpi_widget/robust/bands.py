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
    """With confidence `level`, the filter is within `eta` of its population's all over the grid."""

    eta: float
    level: float
    grid: Grid

    def significant(self, degree: int = 1) -> np.ndarray:
        """The bars longer than 2η, which sampling error of that size cannot have made."""
        bars = self.grid.barcode(degree)
        return bars[persistence(bars) > 2 * self.eta]


def confidence_band(
    function: Filter,
    *,
    level: float = 0.95,
    n_resamples: int = 100,
    bounds: Any = None,
    resolution: Any = None,
    seed: int = 0,
) -> Band:
    """Refit to resampled rows, with bandwidth and knots held, and see how far the filter moves.

    η is the `level` quantile of the largest change on the grid. The band is about the smoothed
    population that the rows came from, outliers included. A distance is first cut off at its
    diagram's last death.
    """
    level, count = (
        fraction("level", level),
        whole_number("n_resamples", n_resamples, least=2),
    )
    grid = sample_grid(function, bounds=bounds, resolution=resolution)
    refits = function.bootstrap(grid.axes, count, np.random.default_rng(seed))
    top = _ceiling(grid)
    fitted = np.minimum(grid.values, top)
    changes = [np.abs(np.minimum(values, top) - fitted).max() for values in refits]
    return Band(float(np.quantile(changes, level)), level, grid)


def _ceiling(grid: Grid) -> float:
    """The level at which a distance can be cut off without changing any bar.

    A distance varies most far from the data, where nothing happens. Counting those places would
    make η grow with the grid's bounds.
    """
    if grid.is_density:
        return np.inf
    deaths = np.concatenate([grid.barcode(degree)[:, 1] for degree in range(grid.values.ndim)])
    return max(deaths[np.isfinite(deaths)], default=np.inf)
