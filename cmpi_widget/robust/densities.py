"""The Gaussian kernel density estimate and its robust version (Vishwanath et al., 2020)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cmpi_widget.checks import one_of
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.robust import reweighting
from cmpi_widget.robust.arguments import bandwidth
from cmpi_widget.robust.filter import Axes, Filter, builder, padded_box
from cmpi_widget.robust.gaussians import add_on_grid, sums_at
from cmpi_widget.robust.gram import gram_matrix
from cmpi_widget.robust.neighbours import STATE_ENTRIES, default_sigma, spans
from cmpi_widget.robust.reweighting import Loss

Knots = str | Sequence[float]


@dataclass(frozen=True, eq=False, repr=False)
class Density(Filter):
    """A weighted sum of Gaussians of standard deviation `sigma`, one on each row."""

    sigma: float
    weights: np.ndarray  # one per row, summing to 1
    loss: Loss | None = None  # None for the plain estimate
    knot_rule: Knots = "density"

    is_density: ClassVar[bool] = True

    @property
    def knots(self) -> tuple[float, ...]:
        return self.loss.knots if self.loss else ()

    def describe(self) -> str:
        name = f"Robust KDE, {self.loss.name.title()} loss" if self.loss else "KDE"
        return f"{name}, sigma={self.sigma:.3g}"

    @property
    def detail(self) -> float:
        return self.sigma

    def bounds(self) -> np.ndarray:
        return padded_box((block for block, _ in self._support(self.weights[None])), self.sigma)

    def _values(self, points: np.ndarray) -> np.ndarray:
        height, values = self._height(), np.zeros(len(points))
        for block, weights in self._support(self.weights[None]):
            values += sums_at(points, block, weights[0], self.sigma)
        return height * values

    def on_grid(self, axes: Axes) -> np.ndarray:
        return self._grids(axes, self.weights[None])[0]

    def bootstrap(self, axes: Axes, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        n = len(self.cloud)
        gram = gram_matrix(self.cloud, self.sigma) if self.loss else None
        largest = max(8 * n, int(np.prod([len(axis) for axis in axes])))
        for span in spans(count, STATE_ENTRIES // largest):
            draws = rng.integers(n, size=(span.stop - span.start, n))
            weights = shares = np.array([np.bincount(rows, minlength=n) for rows in draws]).T / n
            if self.loss:
                start = reweighting.pilot(gram, shares)
                weights = reweighting.reweight(gram, shares, start, self.loss)
            yield from self._grids(axes, weights.T)

    def with_points(self, points: np.ndarray) -> Density:
        cloud = self._cloud_with(points)
        if self.loss is None:
            return kde(cloud, self.sigma)
        return robust_kde(cloud, self.sigma, loss=self.loss.name, knots=self.knot_rule)

    def _grids(self, axes: Axes, weights: np.ndarray) -> np.ndarray:
        height, grids = self._height(), np.zeros((len(weights), *map(len, axes)))
        for block, block_weights in self._support(weights):
            add_on_grid(grids, axes, block, block_weights, self.sigma)
        return height * grids

    def _support(self, weights: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of the rows that have weight in any of the (m, n) `weights`, and those weights."""
        for start, block in self.cloud.chunks():
            own = weights[:, start : start + len(block)]
            if (kept := own.any(axis=0)).any():
                yield block[kept], np.ascontiguousarray(own[:, kept])

    def _height(self) -> float:
        """The peak of one Gaussian."""
        columns = self.cloud.shape[1]
        log_height = -columns * np.log(np.sqrt(2 * np.pi) * self.sigma)
        if abs(log_height) > 600:
            raise ValueError(
                f"A density in {columns:,} columns with sigma={self.sigma:.3g} is near "
                f"1e{log_height / np.log(10):.0f}, beyond floating point. Project onto fewer "
                "columns, rescale the data, or use mom_distance."
            )
        return float(np.exp(log_height))


def _bandwidth(cloud: Cloud, sigma: float | None) -> float:
    return bandwidth(default_sigma(cloud) if sigma is None else sigma)


@builder(is_density=True)
def kde(X: Any, sigma: float | None = None) -> Density:
    """The Gaussian kernel density estimate.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.
    sigma : float, optional
        The bandwidth; by default the median distance to the fifth neighbour.

    Returns
    -------
    Filter
        A density.
    """
    cloud = as_cloud(X)
    return Density(cloud, _bandwidth(cloud, sigma), np.full(len(cloud), 1 / len(cloud)))


@builder(is_density=True)
def robust_kde(
    X: Any, sigma: float | None = None, *, loss: str = "hampel", knots: Knots = "density"
) -> Density:
    """A density estimate that gives rows in sparse places less weight, or none.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.
    sigma : float, optional
        The bandwidth; by default the median distance to the fifth neighbour.
    loss : {"hampel", "huber", "absolute"}
        Only the first can take a weight to zero.
    knots : {"density", "quantiles"} or three residuals a ≤ b ≤ c
        By "density", weights fade between a quarter and a tenth of the median density. "quantiles"
        takes the residuals' 50%, 90% and 95% points; it always removes rows, and so can erase a
        loop of clean data.

    Returns
    -------
    Filter
        A density, with the rows' `weights`.

    Notes
    -----
    After Vishwanath, Fukumizu, Kuriki and Sriperumbudur, "Robust Persistence Diagrams using
    Reproducing Kernels" (2020).
    """
    one_of("loss", loss, reweighting.LOSSES)
    if isinstance(knots, str):
        one_of("knots", knots, reweighting.KNOT_RULES)
    elif np.shape(knots) != (3,) or not 0 < knots[0] <= knots[1] <= knots[2] < np.inf:
        raise ValueError(f"knots must be three numbers 0 < a ≤ b ≤ c, or a rule; got {knots!r}.")
    cloud = as_cloud(X)
    sigma = _bandwidth(cloud, sigma)
    gram, shares = gram_matrix(cloud, sigma), np.full((len(cloud), 1), 1 / len(cloud))
    weights, fitted = reweighting.pilot(gram, shares), Loss(loss)
    if loss != "absolute":
        chosen = reweighting.choose_knots(gram, weights, knots) if isinstance(knots, str) else knots
        fitted = Loss(loss, tuple(map(float, chosen)))
        weights = reweighting.reweight(gram, shares, weights, fitted)
    return Density(cloud, sigma, weights[:, 0], fitted, knots)
