"""Images on the birth-persistence plane: weighted Gaussians, integrated over each pixel."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from cmpi_widget.core.record import Extent, Scored

Peak = tuple[float, float]  # a persistence, and the row sum there

_VISIBLE = 0.01  # spots fainter than this share of the brightest do not stretch the extent
_TAIL = 0.005  # but no more than this share of all the light is left beyond any border
_NEGLIGIBLE = 1e-12
_LEADING = 0.2  # spots at least this bright set the automatic sigma
_NODE_STEP, _NODE_REACH = 0.4, 8  # in sigmas; the quadrature error is then near 1e-13
_BLAS_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class Surface:
    """The surface sum(weights[i] * gaussian(spots[i], sigma)), on a square grid of pixels."""

    spots: np.ndarray  # (k, 2) birth and persistence
    weights: np.ndarray
    sigma: float
    extent: Extent
    resolution: int

    @classmethod
    def of(
        cls,
        spots: np.ndarray,
        weights: np.ndarray,
        sigma: float | str = "auto",
        resolution: int = 500,
        extent: Extent | None = None,
    ) -> Self:
        """The image whose sigma and extent, unless given, follow its spots."""
        width, around = frame(spots, weights, sigma)
        return cls(spots, weights, width, extent or around, resolution)

    @classmethod
    def showing(cls, record: Scored) -> Self:
        """A record's prevalence image (Definitions 3.1 and 3.5)."""
        sigma, extent = record.grid or (record.options["sigma"], None)
        return cls.of(*record.spots(), sigma, record.options["resolution"], extent)

    def __repr__(self) -> str:
        return f"<Image of {len(self.spots):,} spots, {self.resolution} pixels a side>"

    @cached_property
    def values(self) -> np.ndarray:
        """Rows are persistence, lowest first; columns are birth. Sums to 1, or is all zero."""
        return self._normalised(self.integrals())

    @cached_property
    def row_sums(self) -> np.ndarray:
        """The sums of the rows of `values`, found without them."""
        return self._normalised(self._integrals(1)[:, 0])

    def integrals(self) -> np.ndarray:
        """The surface's integral over each pixel, not normalised."""
        return self._integrals(self.resolution)

    def _normalised(self, mass: np.ndarray) -> np.ndarray:
        total = mass.sum()
        # An extent that misses every spot holds only rounding error, which must not be scaled up.
        mass /= total if total > _NEGLIGIBLE * self.weights.sum() else np.inf
        return mass

    def _integrals(self, width: int) -> np.ndarray:
        across, *columns = self._factors(self.spots[:, 0], *self.extent[:2], width)
        up, *rows = self._factors(self.spots[:, 1], *self.extent[2:], self.resolution)
        # The products are too small for threads, and must not depend on their number.
        with _BLAS_LOCK, _blas().limit(limits=1, user_api="blas"):
            return np.linalg.multi_dot(
                [*(r.T for r in rows), up.T * self.weights, across, *columns]
            )

    def _factors(
        self, centres: np.ndarray, low: float, high: float, pixels: int
    ) -> list[np.ndarray]:
        """Matrices whose product is each centre's Gaussian mass in each pixel of one axis.

        A Gaussian is the convolution of two narrower ones, so many spots are first spread over a
        few nodes, and only those are integrated over the pixels.
        """
        from scipy.special import ndtr

        centres, span = (centres - low) / self.sigma, (high - low) / self.sigma
        borders = np.linspace(0, span, pixels + 1)
        if (span + 2 * _NODE_REACH) / _NODE_STEP > min(len(centres), pixels):
            return [np.diff(ndtr(borders - centres[:, None]))]
        nodes = np.arange(-_NODE_REACH, span + _NODE_REACH, _NODE_STEP)
        # The floor keeps subnormal numbers, which are slow, out of the products.
        spread = np.exp(np.maximum(-((centres[:, None] - nodes) ** 2), -100))
        mass = np.diff(ndtr(np.maximum(np.sqrt(2) * (borders - nodes[:, None]), -14)))
        return [spread * (_NODE_STEP / np.sqrt(np.pi)), mass]

    def peaks(self) -> tuple[Peak, Peak] | None:
        """The row sums' most prevalent and most persistent feature (the paper's section 5).

        These are their largest and their highest local maximum, among those that can be seen.
        """
        sums = self.row_sums
        if not sums.any():
            return None
        around = np.concatenate([[0], sums, [0]])
        maxima = (sums > around[:-2]) & (sums >= around[2:]) & (sums >= _VISIBLE * sums.max())
        low, high = self.extent[2:]
        prevalent, persistent = (
            (float(low + (high - low) * (row + 0.5) / len(sums)), float(sums[row]))
            for row in (sums.argmax(), np.flatnonzero(maxima)[-1])
        )
        return prevalent, persistent


def frame(spots: np.ndarray, weights: np.ndarray, sigma: float | str) -> tuple[float, Extent]:
    """A sigma, if it is "auto", and an extent that show the spots. Both scale with the data."""
    if not weights.any():
        return (0.05 if isinstance(sigma, str) else sigma), (0.0, 1.0, 0.0, 1.0)
    births, persistences = spots[weights >= _VISIBLE * weights.max()].T
    if isinstance(sigma, str):
        tallest = spots[weights >= _LEADING * weights.max(), 1].max()
        sigma = float(max(tallest / 12, np.ptp(births) / 100, persistences.max() / 100))
    first, last = births.min() - 4 * sigma, births.max() + 4 * sigma
    top = persistences.max() + 4 * sigma
    if weights[(spots[:, 0] < first) | (spots[:, 0] > last) | (spots[:, 1] > top)].any():
        tails = [_TAIL, 1 - _TAIL]
        low, high = np.quantile(spots, tails, axis=0, weights=weights, method="inverted_cdf")
        first, last = min(first, low[0] - 2 * sigma), max(last, high[0] + 2 * sigma)
        top = max(top, high[1] + 2 * sigma)
    widening = max(top - (last - first), 0) / 2
    # No length is negative, but clusters, which are born at 0, need their margin.
    lowest = 0 if spots[:, 0].min() > 0 else first if spots[:, 0].min() == 0 else -np.inf
    first = max(first - widening, lowest)
    last = max(last + widening, first + top)
    return sigma, (float(first), float(last), 0.0, float(top))


def common_frame(images: Sequence[Surface], sigma: float | str) -> tuple[float, Extent]:
    """A sigma, which if "auto" is the images' largest, and an extent that shows them all."""
    lit = [image for image in images if image.weights.any()] or images
    width = max(image.sigma for image in lit) if isinstance(sigma, str) else sigma
    extents = np.array([frame(image.spots, image.weights, width)[1] for image in lit])
    (left, _, bottom, _), (_, right, _, top) = extents.min(0).tolist(), extents.max(0).tolist()
    return width, (left, right, bottom, top)


def on_one_grid[Kind: Surface](
    images: Sequence[Kind],
    sigma: float | str = "auto",
    resolution: int | None = None,
    extent: Extent | None = None,
) -> list[Kind]:
    """The images redrawn; by default with the largest sigma and resolution, to hold them all."""
    width, around = common_frame(images, sigma)
    pixels = resolution or max(image.resolution for image in images)
    return [replace(one, sigma=width, extent=extent or around, resolution=pixels) for one in images]


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
