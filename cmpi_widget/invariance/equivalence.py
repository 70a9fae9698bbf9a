"""Checks of β-equivalence that need only the densities.

Distributions share their thermodynamic Betti curves when f(X), for X drawn from f, has one law:
that is, when their excess mass P(f(X) ≥ u) is the same at every level u.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.checks import require_positive, whole_number
from cmpi_widget.invariance.distributions import density, draw

_REACH = 3.5  # of the double-exponential substitutions: 1e-22 from an end, or 2e11 spreads away
_STENCIL = {-2: 1 / 12, -1: -8 / 12, 1: 8 / 12, 2: -1 / 12}  # a fourth-order derivative


class ExcessMassGap(NamedTuple):
    gap: float  # the largest difference in excess mass over all levels
    p_value: float  # of the Kolmogorov–Smirnov test that there is none


@dataclass(frozen=True, eq=False)
class ScoreCheck:
    """The integrals I_k = ∫ f^(k+1) ∂_θ log f dx, from `score_check`.

    Attributes
    ----------
    theta : ndarray
    integrals : ndarray
        A row per θ and a column per k = 1, 2, …
    errors : ndarray
        Estimated, from the quadrature and the differencing.
    """

    theta: np.ndarray
    integrals: np.ndarray
    errors: np.ndarray

    @property
    def refuted(self) -> bool:
        """Whether some integral is clearly not zero, so that the excess mass depends on θ."""
        return bool((np.abs(self.integrals) > 10 * self.errors).any())

    @property
    def answer(self) -> str:
        """The outcome, as a sentence."""
        if self.refuted:
            return "The excess mass depends on θ: a score integral is not zero."
        return "Consistent with β-equivalence: no score integral checked differs from zero."


def excess_mass(distribution: Any, levels: Any, *, n: int = 100_000, seed: int = 0) -> np.ndarray:
    """The share of a distribution that lies where its density f is at least u.

    Parameters
    ----------
    distribution : object with `rvs` and `pdf`
    levels : array-like
        The values of u.
    n : int
        Draws. The standard error is at most 0.5/√n.
    seed : int

    Returns
    -------
    ndarray
        P(f(X) ≥ u) at each level.
    """
    heights = np.sort(_heights(distribution, n, np.random.default_rng(seed)))
    return 1 - heights.searchsorted(levels) / n


def compare_excess_mass(a: Any, b: Any, *, n: int = 100_000, seed: int = 0) -> ExcessMassGap:
    """Test whether two distributions have the same excess mass.

    Parameters
    ----------
    a, b : objects with `rvs` and `pdf`
    n : int
        Draws of each.
    seed : int

    Returns
    -------
    (gap, p_value)
        The largest difference over all levels, and its Kolmogorov–Smirnov test.
    """
    from scipy.stats import ks_2samp

    rng = np.random.default_rng(seed)
    # Single precision, since a flat density's height must not differ by its rounding.
    test = ks_2samp(*(np.log(_heights(each, n, rng)).astype(np.float32) + 1 for each in (a, b)))
    return ExcessMassGap(float(test.statistic), float(test.pvalue))


def score_check(
    family: Callable[[float], Any], theta: Any, *, orders: int = 4, step: float | None = None
) -> ScoreCheck:
    """Look for a sign that a family's excess mass depends on θ.

    I_k is found as ∂_θ ∫ f^(k+1) dx / (k+1), which holds where the support moves too.

    Parameters
    ----------
    family : callable
        `family(θ)` gives a distribution in one or two dimensions with `rvs` and `pdf`, and
        `support` if that is a bounded box.
    theta : float or array-like
    orders : int
        How many integrals to find.
    step : float, optional
        Of the differences; by default abs(θ)/1000, or 1/1000 at zero.

    Returns
    -------
    ScoreCheck
    """
    thetas = np.asarray(theta, dtype=np.float64).ravel()
    if not (thetas.size and np.isfinite(thetas).all()):
        raise ValueError("theta must be one or more finite numbers.")
    powers = np.arange(2, whole_number("orders", orders, 1) + 2)
    integrals, errors = np.empty((2, len(thetas), orders))
    for row, centre in enumerate(thetas.tolist()):
        h = (abs(centre) or 1) / 1000 if step is None else require_positive("step", step)
        found = [_power_integrals(family(centre + shift * h), powers) for shift in _STENCIL]
        values, slack = np.transpose(found, (1, 0, 2))
        weights = np.array([*_STENCIL.values()]) / h
        slope, coarse = weights @ values, (values[2] - values[1]) / (2 * h)
        integrals[row] = slope / powers
        errors[row] = (np.abs(weights) @ slack + np.abs(slope - coarse)) / powers
    return ScoreCheck(thetas, integrals, errors)


def _heights(distribution: Any, n: int, rng: np.random.Generator) -> np.ndarray:
    return density(distribution, draw(distribution, whole_number("n", n, 1), rng))


def _power_integrals(distribution: Any, powers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """∫ f^p dx for each power p, and the error of each."""
    from scipy.integrate import cubature

    points = draw(distribution, 1000, np.random.default_rng(0))
    dimension = points.shape[1]
    if dimension > 2:
        raise ValueError(
            f"The score check integrates in one or two dimensions, not {dimension}. "
            "Use compare_excess_mass."
        )
    box = distribution.support() if hasattr(distribution, "support") else (-np.inf, np.inf)
    low, high = (np.broadcast_to(end, dimension) for end in box)
    exponents = np.append(1, powers)

    def integrand(u: np.ndarray) -> np.ndarray:
        x, stretch = np.stack(
            [_substitute(u[:, i], low[i], high[i], points[:, i]) for i in range(dimension)], axis=-1
        )
        return density(distribution, x)[:, None] ** exponents * stretch.prod(axis=1)[:, None]

    corner = np.full(dimension, _REACH)
    tolerance, subdivisions = (1e-12, 400) if dimension == 1 else (1e-8, 150)
    with np.errstate(all="ignore"):
        found = cubature(integrand, -corner, corner, rtol=tolerance, max_subdivisions=subdivisions)
        at_ends = integrand(np.diag(corner)).max(axis=0) + integrand(-np.diag(corner)).max(axis=0)
    # The mass, known to be 1, exposes a peak or an edge that the quadrature missed.
    error = found.error + at_ends + (abs(found.estimate[0] - 1) + tolerance) * found.estimate
    if not (error < 1e-5 * found.estimate).all():
        raise ValueError(
            f"Powers of the density defy integration (its mass came to {found.estimate[0]:g}). If "
            "it is unbounded they may diverge: lower `orders`, or use compare_excess_mass."
        )
    return found.estimate[1:], error[1:]


def _substitute(u: np.ndarray, low: float, high: float, sample: np.ndarray) -> np.ndarray:
    """x(u) and dx/du, mapping the line on to (low, high) at the sample's own place and scale.

    Double-exponential maps tame heavy tails and singular ends alike.
    """
    v, dv = np.pi / 2 * np.sinh(u), np.pi / 2 * np.cosh(u)
    if np.isfinite(low) and np.isfinite(high):
        width = high - low
        return np.stack([low + width / (1 + np.exp(-2 * v)), width / 2 / np.cosh(v) ** 2 * dv])
    lower, median, upper = np.quantile(sample, [0.25, 0.5, 0.75])
    if np.isfinite(low) or np.isfinite(high):
        end = low if np.isfinite(low) else high
        offset = (median - end) * np.exp(2 * v)
        return np.stack([end + offset, np.abs(offset) * 2 * dv])
    return np.stack([median + (upper - lower) * np.sinh(v), (upper - lower) * np.cosh(v) * dv])
