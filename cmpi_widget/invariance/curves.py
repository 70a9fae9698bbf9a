"""Betti numbers of the union of balls around random points, as the balls grow."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.checks import whole_number
from cmpi_widget.homology.cech import cech_barcodes, cech_seconds, require_tractable
from cmpi_widget.invariance.distributions import as_points, draw

if TYPE_CHECKING:
    from threading import Event

    import pandas as pd

# The power of log n that multiplies t in n·r^d, sending it to 0, to t or to infinity.
REGIMES = {"sparse": -1, "thermodynamic": 0, "dense": 1}
_WORTH_A_POOL = 2.0  # seconds of work


@dataclass(frozen=True, eq=False, repr=False)
class BettiCurves:
    """The Betti numbers of several independent clouds of `n` points.

    Attributes
    ----------
    t, radius : ndarray of shape (m,)
        The scales, and the balls' radius at each.
    counts : ndarray of shape (replicates, m, d)
        β_0 to β_(d-1).
    n : int
    regime : str
    """

    t: np.ndarray
    radius: np.ndarray
    counts: np.ndarray
    n: int
    regime: str

    def __repr__(self) -> str:
        return f"<BettiCurves of {len(self.counts)} clouds of {self.n:,} points, {self.regime}>"

    @property
    def mean(self) -> np.ndarray:
        """(m, d) Betti numbers divided by n."""
        return self.counts.mean(axis=0) / self.n

    @property
    def standard_error(self) -> np.ndarray:
        """(m, d) standard errors of `mean`."""
        return self.counts.std(axis=0, ddof=1) / self.n / math.sqrt(len(self.counts))

    def p_value(self, other: BettiCurves) -> float:
        """Permutation test that two independent sets of curves follow one law, at this n.

        The statistic is the largest standardised gap over every t and degree. Give the two sets
        different seeds: shared ones make the test too cautious.

        Parameters
        ----------
        other : BettiCurves

        Returns
        -------
        float
        """
        from scipy.stats import permutation_test

        alike = self.n == other.n and self.counts.shape[1:] == other.counts.shape[1:]
        if not (alike and np.allclose(self.radius, other.radius, atol=0)):
            raise ValueError("Compare curves of the same n, t, regime and dimension.")
        pooled = np.concatenate([self.counts, other.counts])
        pooled = pooled.reshape(len(pooled), -1)
        spread = pooled.std(axis=0)
        scaled = pooled / np.where(spread > 0, spread, 1)

        def largest_gap(first: np.ndarray, second: np.ndarray) -> float:
            return np.abs(scaled[first].mean(axis=0) - scaled[second].mean(axis=0)).max()

        groups = np.split(np.arange(len(pooled)), [len(self.counts)])
        test = permutation_test(groups, largest_gap, alternative="greater", n_resamples=1999, rng=0)
        return float(test.pvalue)

    def to_frame(self) -> pd.DataFrame:
        """A row per t and degree."""
        import pandas as pd

        step, degree = np.indices(self.mean.shape).reshape(2, -1)
        where = {"t": self.t[step], "radius": self.radius[step], "degree": degree}
        values = {"mean": self.mean.ravel(), "standard_error": self.standard_error.ravel()}
        return pd.DataFrame(where | values)

    def plot(self, ax: Any = None, *, label: str = "") -> Any:
        """Draw each degree's curve, within two standard errors, on matplotlib axes.

        Parameters
        ----------
        ax : Axes, optional
            By default, pyplot's current axes.
        label : str
            For the legend.

        Returns
        -------
        Axes
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        colour = None  # the next in the axes' cycle, for every degree
        for degree, style in zip(
            range(self.mean.shape[1]), cycle(("-", "--", ":", "-.")), strict=False
        ):
            mean, margin = self.mean[:, degree], 2 * self.standard_error[:, degree]
            (line,) = ax.plot(self.t, mean, style, color=colour, label=f"β{degree} {label}".strip())
            colour = line.get_color()
            ax.fill_between(self.t, mean - margin, mean + margin, color=colour, alpha=0.25)
        ax.set(xscale="log" if self.t.min() > 0 else "linear", xlabel="t", ylabel="β / n")
        ax.legend()
        return ax


def betti_numbers(X: Any, radius: Any) -> np.ndarray:
    """Count the components and holes of the union of closed balls around X's rows.

    Parameters
    ----------
    X : array-like of shape (n, d)
        In at most six dimensions.
    radius : float or array-like

    Returns
    -------
    ndarray of shape radius.shape + (d,)
        β_0 to β_(d-1).
    """
    radius = _scales("radius", radius)
    barcodes = cech_barcodes(as_points(X), limit=radius.max())
    alive = []
    for bars in barcodes:
        births, deaths = np.sort(bars.T)
        alive.append(births.searchsorted(radius, "right") - deaths.searchsorted(radius, "right"))
    return np.stack(alive, axis=-1)


def thermodynamic_betti(X: Any, t: Any) -> np.ndarray:
    """One cloud's Betti numbers divided by n, at the ball radius (t/n)^(1/d).

    Parameters
    ----------
    X : array-like of shape (n, d)
        In at most six dimensions.
    t : float or array-like

    Returns
    -------
    ndarray of shape (d,) or (len(t), d)
    """
    points = as_points(X)
    radius = _radius(_scales("t", t), len(points), points.shape[1], "thermodynamic")
    return betti_numbers(points, radius) / len(points)


def betti_curves(
    distribution: Any,
    t: Any = None,
    *,
    n: int = 2000,
    replicates: int = 10,
    regime: str = "thermodynamic",
    seed: int | None = 0,
    n_jobs: int = -1,
    executor: Any = None,
    cancel: Event | None = None,
) -> BettiCurves:
    """The Betti numbers of random clouds from a distribution, as the balls grow.

    Parameters
    ----------
    distribution : scipy.stats distribution or callable
        A function is called as `sampler(n, rng)`, and returns (n, d) points.
    t : array-like, optional
        By default 41 values from 0.01 to 100.
    n, replicates : int
        The points in a cloud, and the number of clouds.
    regime : {"sparse", "thermodynamic", "dense"}
        The ball radius r satisfies n·r^d = t / log n, t or t·log n.
    seed : int or None
    n_jobs, executor
        As in `cmpi`.
    cancel : threading.Event, optional
        Setting it stops the call.

    Returns
    -------
    BettiCurves

    Notes
    -----
    After Vishwanath, Fukumizu, Kuriki and Sriperumbudur, "Statistical Invariance of Betti Numbers"
    (arXiv:2001.00220).
    """
    t = _scales("t", np.geomspace(0.01, 100, 41) if t is None else t).ravel()
    n, replicates = whole_number("n", n, 2), whole_number("replicates", replicates, 2)
    if regime not in REGIMES:
        raise ValueError(f"regime must be one of {', '.join(REGIMES)}, not {regime!r}.")
    probe, *generators = np.random.default_rng(seed).spawn(1 + replicates)
    dimension = draw(distribution, min(n, 100), probe).shape[1]
    require_tractable(n, dimension)
    radius = _radius(t, n, dimension, regime)

    small = replicates * cech_seconds(n, dimension) < _WORTH_A_POOL
    if small and n_jobs == -1 and executor is None and not workers.is_warm(n_jobs):
        n_jobs = 1
    # Drawing here is cheap beside the triangulation, and the sampler need not be picklable.
    tasks = ((draw(distribution, n, rng), radius) for rng in generators)
    done = dict(
        workers.stream(betti_numbers, tasks, n_jobs=n_jobs, executor=executor, cancel=cancel)
    )
    return BettiCurves(t, radius, np.stack([done[i] for i in range(replicates)]), n, regime)


def _radius(t: np.ndarray, n: int, dimension: int, regime: str) -> np.ndarray:
    return (t * math.log(n) ** REGIMES[regime] / n) ** (1 / dimension)


def _scales(name: str, values: Any) -> np.ndarray:
    values = np.asarray(values, dtype=np.float64)
    if not (values.size and np.isfinite(values).all() and values.min() >= 0):
        raise ValueError(f"{name} must be one or more finite numbers, none of them negative.")
    return values
