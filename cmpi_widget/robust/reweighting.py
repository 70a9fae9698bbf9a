"""Iteratively reweighted least squares for the robust KDE (Kim and Scott).

Weights are (n, m) arrays, a column per fit, so that a bootstrap shares its matrix products.
`shares` holds how often each row occurs in a fit, over n.
"""

from typing import Any, NamedTuple

import numpy as np

LOSSES = ("hampel", "huber", "absolute")
KNOT_RULES = ("density", "quantiles")
_FLOOR = 1e-12
_TOLERANCE = 1e-8
_MAX_ROUNDS = 500


class Loss(NamedTuple):
    """A loss on a row's distance from the estimate in the kernel's Hilbert space."""

    name: str
    knots: tuple[float, ...] = ()  # a ≤ b ≤ c; Huber uses only a

    def weight(self, residuals: np.ndarray) -> np.ndarray:
        """ρ′(r) / r."""
        if self.name == "absolute":
            return 1 / residuals
        a, b, c = self.knots
        huber = np.minimum(1, a / residuals)
        if self.name == "huber":
            return huber
        # Where residuals tie, as on a regular polygon, the knots do too: keep those rows.
        return huber * np.clip((c + _FLOOR - residuals) / (c + _FLOOR - b), 0, 1)


def _residuals(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`sums` is K @ weights."""
    return _root(1 - 2 * sums + np.einsum("ij,ij->j", weights, sums))


def _root(squares: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(squares, _FLOOR**2))


def reweight(gram: Any, shares: np.ndarray, start: np.ndarray, loss: Loss) -> np.ndarray:
    weights, moving = start.copy(), np.arange(start.shape[1])
    for _ in range(_MAX_ROUNDS):
        old = weights[:, moving]
        new = shares[:, moving] * loss.weight(_residuals(gram @ old, old))
        totals = new.sum(axis=0)
        if not totals.all():
            raise ValueError(
                "Every row's weight vanished: all residuals lie beyond the last knot. "
                'Raise the knots, or use knots="density".'
            )
        weights[:, moving] = new = new / totals
        moving = moving[np.abs(new - old).sum(axis=0) >= _TOLERANCE]
        if not moving.size:
            break
    return weights


def pilot(gram: Any, shares: np.ndarray) -> np.ndarray:
    """The fit of the absolute loss, which is convex and has no knots."""
    return reweight(gram, shares, shares, Loss("absolute"))


def choose_knots(gram: Any, pilot_weights: np.ndarray, rule: str) -> tuple[float, ...]:
    """The residuals at 1, 1/4 and 1/10 of the median density, or three quantiles of them all."""
    sums = gram @ pilot_weights
    if rule == "quantiles":
        return tuple(np.quantile(_residuals(sums, pilot_weights), [0.5, 0.9, 0.95]).tolist())
    levels = np.array([1, 0.25, 0.1]) * np.median(sums)
    return tuple(_root(1 + np.vdot(pilot_weights, sums) - 2 * levels).tolist())
