"""Comparing shapes up to scale: log diagrams and the shift-invariant bottleneck distance.

Flipping shrinks an embedding, and scaling a cloud slides its log diagram along the diagonal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cmpi_widget.checks import check_bars, whole_number
from cmpi_widget.homology.optional import require_gudhi

_FLOOR = 0.05  # of the largest finite death: births at zero have no logarithm
_PRECISION = 1e-9  # of the bisection, relative to the longest bar


@dataclass(frozen=True)
class ShiftedDistance:
    """A distance between diagrams at their best shift. `float` gives the distance.

    Attributes
    ----------
    distance : float
    shift : float
        Adding this to both ends of the first diagram's bars attains the distance.
    error_bound : float
        How far the bars left out could move the distance.
    """

    distance: float
    shift: float
    error_bound: float

    def __float__(self) -> float:
        return self.distance


def log_diagrams(barcodes: Sequence[Any]) -> list[np.ndarray]:
    """The logarithms of one cloud's bars.

    Infinite bars are dropped, and ends are first raised to a twentieth of the largest death.

    Parameters
    ----------
    barcodes : sequence of arrays of shape (k, 2)
        One for each degree.

    Returns
    -------
    list of ndarray
    """
    finite = [_finite_bars(bars) for bars in barcodes]
    floor = _FLOOR * max((bars.max(initial=0) for bars in finite), default=0) or 1
    return [_finite_bars(np.log(np.maximum(bars, floor))) for bars in finite]


def log_bottleneck(bars_a: Any, bars_b: Any, *, keep: int | None = 50) -> ShiftedDistance:
    """The distance between two barcodes that ignores the scale of their clouds.

    Parameters
    ----------
    bars_a, bars_b : array-like of shape (k, 2)
    keep : int or None
        Only this many of the longest finite bars of each are used.

    Returns
    -------
    ShiftedDistance
    """
    (a,), (b,) = log_diagrams([bars_a]), log_diagrams([bars_b])
    return shift_invariant_distance(a, b, keep=keep)


def shift_invariant_distance(a: Any, b: Any, *, keep: int | None = 50) -> ShiftedDistance:
    """The least bottleneck distance between a + (s, s) and b, over all shifts s.

    Parameters
    ----------
    a, b : array-like of shape (k, 2)
        Usually from `log_diagrams`.
    keep : int or None
        Only this many of the longest finite bars of each are used.

    Returns
    -------
    ShiftedDistance
    """
    require_gudhi("The bottleneck distance")
    keep = None if keep is None else whole_number("keep", keep, 1)
    (a, lost_a), (b, lost_b) = (_longest(_finite_bars(bars), keep) for bars in (a, b))
    # The cost is not convex in s, so bisect on the distance, which sending every bar to the
    # diagonal bounds.
    low, high, shift = 0.0, max(_half_lengths(bars).max(initial=0) for bars in (a, b)), 0.0
    precision = _PRECISION * high
    while high - low > precision:
        middle = (low + high) / 2
        if (found := _shift_within(a, b, middle)) is None:
            low = middle
        else:
            high, shift = middle, found
    return ShiftedDistance(float(high), shift, float(lost_a + lost_b))


def _shift_within(a: np.ndarray, b: np.ndarray, r: float) -> float | None:
    """A shift that brings the diagrams within r, if there is one.

    The lowest such shift puts some matched pair, with a bar too long for the diagonal, r apart.
    """
    from gudhi import bottleneck_distance

    gaps = b - a[:, None]
    long = (_half_lengths(a)[:, None] > r) | (_half_lengths(b) > r)
    matchable = long & (np.abs(gaps[..., 0] - gaps[..., 1]) <= 2 * r)
    slack = 1e-12 * max(np.abs(a).max(initial=0), np.abs(b).max(initial=0))
    ruled_out_below = -np.inf
    for shift in np.unique(gaps[matchable].max(axis=1) - r).tolist():
        if shift >= ruled_out_below:
            excess = bottleneck_distance(a + shift, b) - r - slack
            if excess <= 0:
                return shift
            ruled_out_below = shift + excess  # the cost falls no faster than the shift grows
    return None


def _half_lengths(bars: np.ndarray) -> np.ndarray:
    return (bars[:, 1] - bars[:, 0]) / 2


def _longest(bars: np.ndarray, keep: int | None) -> tuple[np.ndarray, float]:
    """The longest bars, and half the length of the longest one left out."""
    bars = bars[np.argsort(-_half_lengths(bars), kind="stable")]
    kept = bars[:keep]
    return kept, _half_lengths(bars[len(kept) :]).max(initial=0)


def _finite_bars(bars: Any) -> np.ndarray:
    bars = check_bars(bars)
    return bars[np.isfinite(bars).all(axis=1) & (bars[:, 0] < bars[:, 1])]
