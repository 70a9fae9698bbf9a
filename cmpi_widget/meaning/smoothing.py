"""Smooth periodic curves through binned values, each as supple as its own noise allows."""

from typing import NamedTuple

import numpy as np

_STIFFNESSES = 10 ** np.arange(-2.5, 6, 0.5)
# A degree of freedom must explain this many times the noise's variance: about as in Schwarz's rule.
_PRICE = 8.0


class Fit(NamedTuple):
    coefficients: np.ndarray  # (knots, columns), of `splines`
    explained: np.ndarray  # by how much each column's sum of squares falls
    freedom: np.ndarray  # the degrees of freedom that each column used


def splines(turns: np.ndarray, knots: int) -> np.ndarray:
    """(len(turns), knots) values of the periodic cubic B-splines."""
    offset = np.abs((turns[:, None] * knots - np.arange(knots) + knots / 2) % knots - knots / 2)
    return (np.maximum(2 - offset, 0) ** 3 - 4 * np.maximum(1 - offset, 0) ** 3) / 6


class Smoother:
    """Penalised splines for bins that lie at `turns` and hold `masses` of rows.

    The penalty is on departures from a sinusoid, so a circle's gaps are crossed by arcs.
    """

    def __init__(self, turns: np.ndarray, masses: np.ndarray, knots: int) -> None:
        from scipy.linalg import eigh

        self.basis = splines(turns, knots)
        same, step = np.eye(knots), 2 * np.pi / knots
        bend = (np.roll(same, 1, 0) + np.roll(same, -1, 0) - 2 * same) / step**2
        beyond_sinusoid = bend + same * (2 - 2 * np.cos(step)) / step**2
        penalty = (beyond_sinusoid @ beyond_sinusoid + 0.01 * bend @ bend) / knots
        gram = (self.basis.T * masses) @ self.basis
        # In these modes both the fit and the penalty are diagonal (Demmler and Reinsch).
        shares, self._modes = eigh(gram, gram + penalty)
        self._shares = shares.clip(1e-12, 1)

    def rough(self, sums: np.ndarray) -> Fit:
        """A supple fit, from which to judge the noise. `sums` are of centred values, by bin."""
        return self._at(self._scores(sums), np.full(sums.shape[1], 0.1))

    def best(self, sums: np.ndarray, variances: np.ndarray) -> Fit:
        """Each column at the stiffness that suits noise of that variance."""
        scores, shares = self._scores(sums), self._shares
        kept = shares / (shares + _STIFFNESSES[:, None] * (1 - shares))
        explained = (kept * (2 - kept) / shares) @ scores**2
        gains = explained - _PRICE * kept.sum(axis=1)[:, None] * variances
        return self._at(scores, _STIFFNESSES[gains.argmax(axis=0)])

    def _scores(self, sums: np.ndarray) -> np.ndarray:
        return (self.basis @ self._modes).T @ sums

    def _at(self, scores: np.ndarray, stiffnesses: np.ndarray) -> Fit:
        shares = self._shares[:, None]
        kept = shares / (shares + stiffnesses * (1 - shares))
        used = kept * (2 - kept)
        coefficients = self._modes @ (scores * kept / shares)
        return Fit(coefficients, (used * scores**2 / shares).sum(axis=0), used.sum(axis=0))
