"""A plain filter beside its robust version, on a plane cloud to which clutter is added."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.robust.bands import confidence_band
from cmpi_widget.robust.densities import Density, kde, robust_kde
from cmpi_widget.robust.filter import Filter
from cmpi_widget.robust.grids import Grid, sample_grid
from cmpi_widget.robust.median_of_means import mom_distance, mom_kernel_distance
from cmpi_widget.robust.neighbours import random_rows

_MOST_ROWS = 1000
RESOLUTION = (80, 60)


def add_clutter(X: Any, share: float, *, seed: Any = 0) -> np.ndarray:
    """X, followed by enough uniform outliers to be `share` of all the rows.

    They fill a box half as wide again as X's. A larger share only adds to those of a smaller one.
    """
    if not 0 <= share < 1:
        raise ValueError(f"share must be at least 0 and below 1; got {share!r}.")
    points = np.asarray(as_cloud(X), dtype=float)
    low, high = points.min(axis=0), points.max(axis=0)
    shape = (round(len(points) * share / (1 - share)), points.shape[1])
    return np.vstack(
        [points, low + (high - low) * np.random.default_rng(seed).uniform(-0.25, 1.25, shape)]
    )


class Method(NamedTuple):
    """Two builders, each called with the cloud and those of `sigma` and `blocks` it is set by."""

    settings: tuple[str, ...]
    plain: Callable[..., Filter]
    robust: Callable[..., Filter]


METHODS = {
    "robust KDE": Method(("sigma",), kde, robust_kde),
    "median-of-means distance": Method(("blocks",), mom_distance, mom_distance),
    "median-of-means kernel distance": Method(
        ("sigma", "blocks"), mom_kernel_distance, mom_kernel_distance
    ),
}


@dataclass(frozen=True, eq=False)
class Backdrop:
    """The plane points that a comparison starts from, and the (2, 2) box that its grids cover."""

    points: np.ndarray
    bounds: np.ndarray
    note: str  # how the points were made from the user's cloud, if they are not simply it

    @classmethod
    def of(cls, X: Any, seed: int) -> "Backdrop":
        cloud, notes = as_cloud(X), []
        if cloud.shape[1] < 2 or len(cloud) < 10:
            raise ValueError(f"This needs at least 10 rows and 2 columns; got shape {cloud.shape}.")
        points = random_rows(cloud, _MOST_ROWS, seed)
        if len(points) < len(cloud):
            notes.append(f"{len(points):,} random rows of {len(cloud):,}.")
        if cloud.shape[1] > 2:
            from cmpi_widget.geometry.pca import principal_components

            points = principal_components(Cloud(points), 2)(points)
            notes.append(f"The first two principal components of {cloud.shape[1]:,} columns.")
        # Quantiles, so that a far outlier of the user's own cannot shrink the rest to one cell.
        low, high = np.quantile(points, [0.02, 0.98], axis=0)
        half = 0.85 * np.max((high - low) / RESOLUTION) * np.array(RESOLUTION)
        if not half.all():
            raise ValueError("The rows are all, or nearly all, the same point: nothing to compare.")
        middle = (low + high) / 2
        return cls(points, np.column_stack([middle - half, middle + half]), " ".join(notes))

    @property
    def spacing(self) -> float:
        return float(np.ptp(self.bounds[0])) / (RESOLUTION[0] - 1)


@dataclass(frozen=True, eq=False)
class Side:
    """One filter's view of the cloud. `eta` is the half-width of its band, once that is known."""

    function: Filter
    grid: Grid
    bars: tuple[np.ndarray, np.ndarray]  # in degrees 0 and 1
    eta: float | None = None


@dataclass(frozen=True, eq=False)
class DiagramPair:
    points: np.ndarray
    weights: np.ndarray  # of each point: a density's, over the mean, or else the filter's value
    plain: Side
    robust: Side


def compare(
    scene: Backdrop, method: str, *, share: float, sigma: float, blocks: int, seed: int
) -> DiagramPair:
    """Both filters and their diagrams, without the bands, which take a hundred times as long."""
    points, chosen = add_clutter(scene.points, share, seed=seed), METHODS[method]

    def side(build: Callable[..., Filter], **offered: float) -> Side:
        function = build(points, **{name: offered[name] for name in chosen.settings})
        grid = sample_grid(function, bounds=scene.bounds, resolution=RESOLUTION)
        return Side(function, grid, (grid.barcode(0), grid.barcode(1)))

    plain = side(chosen.plain, sigma=sigma, blocks=1)
    robust = side(chosen.robust, sigma=sigma, blocks=blocks)
    fitted = robust.function
    weights = fitted.weights * len(points) if isinstance(fitted, Density) else fitted(points)
    return DiagramPair(points, weights, plain, robust)


def band_width(function: Filter, bounds: np.ndarray, seed: int) -> float:
    """η of a comparison's 95% band, as a task for a worker."""
    return confidence_band(function, bounds=bounds, resolution=RESOLUTION, seed=seed).eta
