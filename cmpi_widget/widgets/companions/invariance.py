"""The invariance widget: θ moves the cloud, and the Betti curves follow or stay."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from threading import Event
from typing import Any, NamedTuple

import ipywidgets as ipw
import numpy as np

from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS
from cmpi_widget.invariance import BettiCurves, betti_curves, compare_excess_mass, families
from cmpi_widget.invariance.curves import REGIMES
from cmpi_widget.invariance.distributions import draw
from cmpi_widget.widgets.companions.resume import Resume
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import (
    Card,
    Control,
    Dashboard,
    StatusBar,
    row,
    show,
    styled,
    toolbar,
)
from cmpi_widget.widgets.kit.plots import Plot, legend
from cmpi_widget.widgets.kit.runner import Runner
from cmpi_widget.workers import Progress

_LEVEL = 0.01  # of the test: a slider tries many values of θ
_CURRENT = FEATURE_COLOURS[1]


class _Family(NamedTuple):
    at: Callable[[float], Any]
    reference: float  # the θ that every other is compared with
    last: float


_EXAMPLES = {
    "Stretched Gaussian": _Family(families.stretched_gaussian, 1, 2),
    "Scaled Gaussian": _Family(families.scaled_gaussian, 1, 2),
    "Shifted Gaussian": _Family(families.shifted_gaussian, 0, 5),
    "Rotated Gaussian": _Family(families.rotated_gaussian, 0, np.pi),
    "Twisted square": _Family(families.twisted_square, 0, np.pi),
    "Uniform square": _Family(families.uniform_square, 1, 3),
    "Two-sided exponential": _Family(families.two_sided, 1.25, 5),
}


class CurvePair(NamedTuple):
    theta: float
    cloud: np.ndarray  # (n, 2)
    curves: BettiCurves
    reference_theta: float
    reference_cloud: np.ndarray
    reference: BettiCurves
    p_value: float
    same_excess_mass: bool | None  # None without a density


class InvarianceExplorer(Dashboard):
    """Move θ, and compare the cloud and its Betti curves with those at the first θ.

    Parameters
    ----------
    family : callable, optional
        `family(θ)` gives anything that `invariance.betti_curves` takes. By default the examples are
        offered.
    thetas : (float, float)
        The ends of the slider.
    n, replicates, seed, n_jobs, executor
        As in `invariance.betti_curves`.

    Notes
    -----
    `comparison` holds what is drawn.
    """

    def __init__(
        self,
        family: Callable[[float], Any] | None = None,
        thetas: tuple[float, float] = (1, 2),
        *,
        n: int = 2000,
        replicates: int = 10,
        seed: int = 0,
        n_jobs: int = -1,
        executor: Any = None,
    ) -> None:
        if np.shape(thetas) != (2,) or not -np.inf < thetas[0] < thetas[1] < np.inf:
            raise ValueError(f"thetas must be the slider's two ends, lowest first; got {thetas!r}.")
        self._families = _EXAMPLES if family is None else {"Your family": _Family(family, *thetas)}
        self._options = {"n": n, "replicates": replicates, "n_jobs": n_jobs, "executor": executor}
        self._seed, self._reference = seed, lru_cache(maxsize=None)(self._measure)
        self.comparison: CurvePair | None = None
        self.family = light.Dropdown(options=list(self._families), description="Family")
        self.theta = ipw.FloatSlider(description="θ", readout_format=".3g", continuous_update=False)
        self.regime = light.Dropdown(
            options=list(REGIMES),
            value="thermodynamic",
            description="Regime",
            tooltip="n·r^d is t / log n, t or t·log n",
        )
        self._slider = Control(self.theta, lambda _: self._recompute())
        self._regime = Control(self.regime, lambda _: self._recompute())
        self._answer = styled(light.HTML(), "cmpi-answer")
        self._limit = styled(light.HTML(), "cmpi-note")
        self._cloud = Plot("x", "y")
        self._dots = self._cloud.layer(3), self._cloud.layer(3)
        self._cloud_card = Card("Cloud", self._cloud)
        self._views = [_CurveView(0, "Components"), _CurveView(1, "Loops")]
        runner = Runner()
        super().__init__(
            toolbar(self.family, self.theta, self.regime),
            StatusBar(runner),
            Resume(runner, self._recompute),
            self._answer,
            self._limit,
            row(self._cloud_card, *(view.card for view in self._views)),
            runner=runner,
            still=lambda: self.comparison and _figure(self.comparison),
            words=lambda: self._answer.value,
        )
        self.watch(self.family, "value", self._choose_family)

    def _choose_family(self) -> None:
        _, first, last = self._families[self.family.value]
        with self.theta.hold_sync():
            # Each end is checked against the other as it is set, so widen before narrowing.
            self._slider.set(first, min=min(first, self.theta.min), max=max(last, self.theta.max))
            start = first + 0.6 * (last - first)
            self._slider.set(start, min=first, max=last, step=(last - first) / 100)
        self._recompute()

    def _recompute(self) -> None:
        family = self._families[self.family.value]
        theta, regime = self.theta.value, self.regime.value

        def job(cancel: Event) -> Iterator[Progress]:
            reference = self._reference(family.at, family.reference, regime, self._seed + 1)
            yield Progress("Counting components and loops")
            cloud, curves = self._measure(family.at, theta, regime, self._seed, cancel)
            a, b, same = family.at(theta), family.at(family.reference), None
            if hasattr(a, "pdf"):
                same = compare_excess_mass(a, b, n=20_000).p_value > _LEVEL / 10
            tests = curves.p_value(reference[1]), same
            found = CurvePair(theta, cloud, curves, family.reference, *reference, *tests)
            yield Progress("Drawing", finished=True, result=lambda: found)

        self.runner.stream(job, self._draw, "Counting components and loops")

    def _measure(
        self, family: Any, theta: float, regime: str, seed: int, cancel: Event | None = None
    ) -> tuple[np.ndarray, BettiCurves]:
        distribution, rng = family(theta), np.random.default_rng(seed)
        curves = betti_curves(
            distribution, regime=regime, seed=seed, cancel=cancel, **self._options
        )
        cloud = draw(distribution, min(curves.n, 2000), rng)
        # Points on a line are spread upwards, or they would hide one another.
        return np.column_stack([cloud, rng.random(len(cloud))])[:, :2], curves

    def _draw(self, shown: CurvePair, _: bool) -> None:
        self.comparison, self._answer.value = shown, _answer(shown)
        self._limit.value = _evidence(shown)
        dimension = shown.curves.mean.shape[1]
        self._cloud.label("x", "y" if dimension > 1 else "spread at random")
        self._cloud.fit(np.vstack([shown.cloud, shown.reference_cloud]), equal=dimension > 1)
        self._dots[0].dots(shown.reference_cloud, FAINT, 0.5)
        self._dots[1].dots(shown.cloud, _CURRENT, 0.6)
        self._cloud_card.caption.value = legend(_key(shown))
        for view in self._views:
            show(view.card, view.degree < dimension)
            if view.degree < dimension:
                view.draw(shown)


class _CurveView:
    def __init__(self, degree: int, noun: str) -> None:
        self.degree, self._plot = degree, Plot("log₁₀ t", "β / n")
        fill = {"fill": "inside", "fill_colors": [FAINT, _CURRENT], "fill_opacities": [0.3] * 2}
        self._bands = self._plot.layer(0, **fill)
        self._reference, self._current = self._plot.layer(5), self._plot.layer(1.8)
        self.card = Card(f"{noun} per point", self._plot)

    def draw(self, shown: CurvePair) -> None:
        lines, bands = [], []
        for curves in (shown.reference, shown.curves):
            line = np.column_stack([np.log10(curves.t), curves.mean[:, self.degree]])
            margin = np.outer(curves.standard_error[:, self.degree], (0, 2))
            lines.append(line)
            bands.append(np.vstack([line + margin, (line - margin)[::-1]]))
        self._plot.fit(np.vstack(bands), margin=0.03)
        self._bands.curves(bands)
        self._reference.curves(lines[:1], FAINT)
        self._current.curves(lines[1:], _CURRENT)
        self.card.say(f"Mean of {len(curves.counts)} clouds, within two standard errors")


def _key(shown: CurvePair) -> dict[str, str]:
    return {
        f"θ = {shown.theta:.3g}": _CURRENT,
        f"reference, θ = {shown.reference_theta:.3g}": FAINT,
    }


def _answer(shown: CurvePair) -> str:
    pair = f"θ = {shown.theta:.3g} from θ = {shown.reference_theta:.3g}"
    if shown.p_value >= _LEVEL:
        return f"The Betti curves do not tell {pair}."
    if shown.same_excess_mass:
        return f"The Betti curves tell {pair} at this n, but should meet as n grows."
    return f"The Betti curves tell {pair}."


def _evidence(shown: CurvePair) -> str:
    gap = np.abs(shown.curves.mean - shown.reference.mean).max()
    words = f"At n = {shown.curves.n:,} their largest gap is {gap:.2g} (p = {shown.p_value:.2g})."
    if shown.same_excess_mass is None:
        return words
    return f"{words} The excess masses {'agree' if shown.same_excess_mass else 'differ'}."


def _figure(shown: CurvePair) -> Any:
    from cmpi_widget.figures.canvas import new_figure

    figure = new_figure(10, 3.8)
    figure.suptitle(_answer(shown), fontsize=10)
    cloud, curves = figure.subplots(1, 2)
    current, reference = _key(shown)
    cloud.scatter(*shown.reference_cloud.T, s=3, color=FAINT, label=reference)
    cloud.scatter(*shown.cloud.T, s=3, color=_CURRENT, label=current)
    cloud.legend()
    shown.curves.plot(curves, label=current)
    shown.reference.plot(curves, label=reference)
    return figure
