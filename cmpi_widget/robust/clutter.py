"""A plain filter beside its robust version, on a plane cloud to which clutter is added."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.checks import one_of
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.robust.bands import confidence_band
from cmpi_widget.robust.densities import Density, kde, robust_kde
from cmpi_widget.robust.filter import Filter
from cmpi_widget.robust.grids import Grid, bottleneck, sample_grid
from cmpi_widget.robust.median_of_means import mom_distance, mom_kernel_distance
from cmpi_widget.robust.neighbours import random_rows

_MOST_ROWS = 1000
RESOLUTION = (80, 60)
RESAMPLES = 100
KINDS = ("uniform", "clump", "ring")
_CLUMP, _RING = 0.03, 1.1  # their radii, as shares of the cloud's width


def add_clutter(X: Any, share: float, *, kind: str = "uniform", seed: Any = 0) -> np.ndarray:
    """X, followed by outliers. A larger share only adds to those of a smaller one.

    Parameters
    ----------
    X : array-like
        A row per point.
    share : float
        Of all the rows, at least 0 and below 1.
    kind : {"uniform", "clump", "ring"}
        They fill a box half as wide again as X's, form a tight clump in its middle, or lie on a
        ring (in more columns, a sphere) a little over twice as wide as X.
    seed : int or Generator

    Returns
    -------
    ndarray
    """
    if not 0 <= share < 1:
        raise ValueError(f"share must be at least 0 and below 1; got {share!r}.")
    points, rng = np.asarray(as_cloud(X), dtype=float), np.random.default_rng(seed)
    shape = (round(len(points) * share / (1 - share)), points.shape[1])
    if one_of("kind", kind, KINDS) == "uniform":
        low, high = points.min(axis=0), points.max(axis=0)
        return np.vstack([points, low + (high - low) * rng.uniform(-0.25, 1.25, shape)])
    (middle, sides), offsets = _bulk(points), rng.normal(size=shape)
    if kind == "ring":
        offsets *= _RING / np.linalg.norm(offsets, axis=1, keepdims=True)
    else:
        offsets *= _CLUMP
    return np.vstack([points, middle + sides.max() * offsets])


def _bulk(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle and the sides of a box that a few far rows cannot stretch."""
    low, high = np.quantile(points, [0.02, 0.98], axis=0)
    return (low + high) / 2, high - low


class Method(NamedTuple):
    """Two builders, each called with the cloud and those of `sigma` and `blocks` it is set by."""

    settings: tuple[str, ...]
    plain: Callable[..., Filter]
    robust: Callable[..., Filter]
    bandwidth: float = 1 / 5  # the default sigma, as a share of the cloud's radius


METHODS = {
    "robust KDE": Method(("sigma",), kde, robust_kde),
    "median-of-means distance": Method(("blocks",), mom_distance, mom_distance),
    "median-of-means kernel distance": Method(
        ("sigma", "blocks"), mom_kernel_distance, mom_kernel_distance, bandwidth=1 / 3
    ),
}


@dataclass(frozen=True, eq=False)
class Backdrop:
    """The plane points that a comparison starts from, and the (2, 2) box round them."""

    points: np.ndarray
    bounds: np.ndarray
    note: str  # how the points were made from the user's cloud, if they are not simply it

    @classmethod
    def of(cls, X: Any, seed: int) -> Backdrop:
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
        middle, sides = _bulk(points)
        half = 0.85 * np.max(sides / RESOLUTION) * np.array(RESOLUTION)
        if not half.all():
            raise ValueError("The rows are all, or nearly all, the same point: nothing to compare.")
        return cls(points, np.column_stack([middle - half, middle + half]), " ".join(notes))

    def bounds_with(self, kind: str) -> np.ndarray:
        """The box that a grid covers when the outliers are of this kind."""
        if kind != "ring":
            return self.bounds
        middle, sides = _bulk(self.points)
        half = 1.3 * _RING * sides.max() * np.array(RESOLUTION) / min(RESOLUTION)
        return np.column_stack([middle - half, middle + half])

    @property
    def spacing(self) -> float:
        return float(np.ptp(self.bounds[0])) / (RESOLUTION[0] - 1)


@dataclass(frozen=True, eq=False)
class Side:
    """One filter's view of the cloud. Each pair is for degrees 0 and 1."""

    function: Filter
    grid: Grid
    bars: tuple[np.ndarray, ...]
    moved: tuple[float, ...]  # the bottleneck distance from its diagram without the outliers
    widths: tuple[float, ...] | None = None  # of its band, once that is known


@dataclass(frozen=True, eq=False)
class DiagramPair:
    points: np.ndarray
    added: int  # how many of those, the last, are outliers
    bounds: np.ndarray
    weights: np.ndarray  # of each point: a density's, over the mean, or else the filter's value
    plain: Side
    robust: Side


def compare(
    scene: Backdrop, method: str, *, kind: str, share: float, sigma: float, blocks: int, seed: int
) -> DiagramPair:
    """Both filters and their diagrams, without the bands, which take far longer."""
    points, chosen = add_clutter(scene.points, share, kind=kind, seed=seed), METHODS[method]
    outliers, bounds = points[len(scene.points) :], scene.bounds_with(kind)

    def side(build: Callable[..., Filter], **offered: float) -> Side:
        clean = build(scene.points, **{name: offered[name] for name in chosen.settings})
        function = clean.with_points(outliers)
        before, grid = (
            sample_grid(each, bounds=bounds, resolution=RESOLUTION) for each in (clean, function)
        )
        bars = grid.barcode(0), grid.barcode(1)
        moved = tuple(bottleneck(before.barcode(degree), bars[degree]) for degree in (0, 1))
        return Side(function, grid, bars, moved)

    plain = side(chosen.plain, sigma=sigma, blocks=1)
    robust = side(chosen.robust, sigma=sigma, blocks=blocks)
    fitted = robust.function
    weights = fitted.weights * len(points) if isinstance(fitted, Density) else fitted(points)
    return DiagramPair(points, len(outliers), bounds, weights, plain, robust)


def band_widths(function: Filter, bounds: np.ndarray, seed: int) -> tuple[float, ...]:
    """Of a comparison's 95% band, as a task for a worker."""
    grid: dict[str, Any] = {"bounds": bounds, "resolution": RESOLUTION}
    return confidence_band(function, n_resamples=RESAMPLES, seed=seed, **grid).widths
