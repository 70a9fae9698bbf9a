"""The sampler widget: repelling-attracting and ordinary HMC on one density in the plane."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS, PERSISTENT, PREVALENT
from cmpi_widget.hmc import targets
from cmpi_widget.hmc.contest import PROPOSALS, Contest, Entrant, compare, settings
from cmpi_widget.widgets.companions.resume import Resume
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Control, Dashboard, StatusBar, button, row, toolbar
from cmpi_widget.widgets.kit.plots import HAZE, INK, Plot, legend
from cmpi_widget.widgets.kit.runner import Runner

_CORNERS = [(6, 4), (-6, 4), (-6, -4), (6, -4)]
# Each is compiled once, when it is first chosen.
_EXAMPLES: dict[str, Callable[[], targets.Target]] = {
    "Two Gaussians": cache(partial(targets.gaussian_mixture, weights=(0.7, 0.3))),
    "Four Gaussians": cache(partial(targets.gaussian_mixture, _CORNERS, scale=0.7)),
    "Two rings": cache(targets.rings),
}
_NAMES = ("Repelling-attracting", "Ordinary HMC")
_SLIDERS = {
    "friction": ("Friction γ", 0, 1.5, "How fast energy is added and then drained"),
    "step_size": ("Step size h", 0.01, 1.5, "Of the leapfrog, in units of a mode's width"),
    "duration": ("Duration T", 1, 120, "Of a trajectory, in units of a mode's width"),
}


class SamplerExplorer(Dashboard):
    """Both samplers' draws, paths and traces. The settings start tuned, and sliders change them.

    Parameters
    ----------
    log_density, gradient, start : optional
        A density in two dimensions, as in `hmc.sample`. By default the examples are offered.
    centres : array-like of shape (k, 2), optional
        Of its modes, so that switches are counted.
    draws, seed : int

    Notes
    -----
    `comparison` holds what is drawn.
    """

    def __init__(
        self,
        log_density: Any = None,
        gradient: Any = None,
        start: Any = None,
        *,
        centres: Any = (),
        draws: int = 1000,
        seed: int = 0,
    ) -> None:
        self._targets = _EXAMPLES
        if log_density is not None:
            if np.shape(start) != (2,) or np.shape(centres)[1:] not in ((), (2,)):
                raise ValueError("The widget draws the plane: start is (2,) and centres (k, 2).")
            known = np.reshape(centres, (-1, 2))
            own = targets.Target(log_density, gradient, np.asarray(start), known, weights=None)
            self._targets = {"Your density": lambda: own}
        self._draws, self._seed = draws, seed
        self.comparison: Contest | None = None
        self.target = light.Dropdown(options=list(self._targets), description="Target")
        self.sliders = {
            name: ipw.FloatSlider(
                min=low,
                max=high,
                step=0.01,
                description=words,
                tooltip=tip,
                continuous_update=False,
            )
            for name, (words, low, high, tip) in _SLIDERS.items()
        }
        self._controls = {
            name: Control(slider, lambda _: self._rerun()) for name, slider in self.sliders.items()
        }
        self._views = [_RunView(name) for name in _NAMES]
        runner = Runner()
        super().__init__(
            toolbar(
                self.target,
                *self.sliders.values(),
                button("Tune", self._tune, "Choose the settings by dual averaging"),
                button("New draws", self._reseed, "The same settings, another seed"),
            ),
            StatusBar(runner),
            Resume(runner, self._rerun),
            *(row(*view.cards) for view in self._views),
            runner=runner,
            still=lambda: self.comparison and _figure(self.comparison),
        )
        self.watch(self.target, "value", self._tune)

    def _tune(self) -> None:
        self._mass = None
        self._submit("Tuning and sampling")

    def _reseed(self) -> None:
        self._seed += 1
        self._rerun()

    def _rerun(self) -> None:
        if self._mass is None:
            self._tune()
        else:
            chosen = {name: slider.value for name, slider in self.sliders.items()}
            self._submit("Sampling", mass=self._mass, warmup=0, **chosen)

    def _submit(self, stage: str, **options: Any) -> None:
        target, options = self._targets[self.target.value], options | {"seed": self._seed}
        self.runner.submit(
            lambda cancel: compare(target(), draws=self._draws, cancel=cancel, **options),
            self._draw,
            stage,
        )

    def _draw(self, shown: Contest) -> None:
        self.comparison, used = shown, settings(shown.repelling.chain)
        self._mass = used["mass"]
        for name, control in self._controls.items():
            slider, value = control.widget, float(used[name])
            control.set(value, min=min(slider.min, value), max=max(slider.max, value))
        for view, run in zip(self._views, (shown.repelling, shown.ordinary), strict=True):
            view.draw(shown, run)


class _RunView:
    def __init__(self, name: str) -> None:
        self._plots = draws, path, trace = Plot("x", "y"), Plot("x", "y"), Plot("draw", "x")
        self._dots, self._trace = draws.layer(3), trace.layer(2.5)
        self._modes, self._path, self._ends = path.layer(2), path.layer(1.3), path.layer(8)
        hint = f"Of {PROPOSALS} proposals from the last draw, the one expected to move farthest"
        self.cards = Card(name, draws), Card("One proposal", path, hint=hint), Card("Trace", trace)

    def draw(self, shown: Contest, run: Entrant) -> None:
        (draws, path, trace), points = self._plots, run.chain.as_points()
        draws.raster(shown.density, shown.extent.tolist(), HAZE, low=0, high=1)
        self._dots.dots(points, FEATURE_COLOURS[1], 0.6)
        self.cards[0].say(f"{run.chain.acceptance.mean():.0%} accepted")

        # A hot path goes hundreds of widths out, where the modes would shrink to a dot.
        corners = shown.extent.reshape(2, 2).T
        reach = corners + np.outer([-1, 1], np.ptp(corners, axis=0))
        path.fit(np.vstack([run.path.clip(*reach), corners]), equal=True, margin=0.02)
        self._modes.dots(shown.repelling.chain.as_points(), FAINT, 0.5)
        halves = _halves(run)
        self._path.curves(list(halves.values()), list(halves))
        self._ends.dots(run.path[[0, -1]], [INK, FEATURE_COLOURS[2]])
        phases = {"repelling": PERSISTENT, "attracting": PREVALENT} if len(halves) > 1 else {}
        self.cards[1].caption.value = legend({"start": INK, **phases, "end": FEATURE_COLOURS[2]})

        trace.limits(0, len(points), *shown.extent[:2])
        self._trace.dots(
            np.column_stack([np.arange(len(points)), points[:, 0]]), FEATURE_COLOURS[1]
        )
        self.cards[2].say(_mixing(shown.target, run))


def _halves(run: Entrant) -> dict[str, np.ndarray]:
    """The path by colour: heating, then cooling."""
    if not run.chain.friction[0]:
        return {FEATURE_COLOURS[0]: run.path}
    middle = len(run.path) // 2
    return {PERSISTENT: run.path[: middle + 1], PREVALENT: run.path[middle:]}


def _mixing(target: targets.Target, run: Entrant) -> str:
    if not len(target.centres):
        return ""
    shares = " : ".join(f"{share:.2f}" for share in run.chain.mode_weights(target.centres))
    words = f"{run.chain.switches(target.centres)[0]} mode switches · weights {shares}"
    if target.weights is None:
        return words
    return f"{words} (truly {' : '.join(f'{weight:.2f}' for weight in target.weights)})"


def _figure(shown: Contest) -> Any:
    from cmpi_widget.figures.canvas import new_figure

    figure, runs = new_figure(10, 4), (shown.repelling, shown.ordinary)
    for axes, name, run in zip(figure.subplots(1, 2), _NAMES, runs, strict=True):
        axes.imshow(shown.density, "Greys", vmin=0, vmax=2, extent=shown.extent, origin="lower")
        for colour, half in _halves(run).items():
            axes.plot(*half.T, color=colour, linewidth=0.6)
        axes.scatter(*run.chain.as_points().T, s=4, color=FEATURE_COLOURS[1], zorder=3)
        axes.axis(shown.extent)
        axes.set_title(f"{name}\n{_mixing(shown.target, run)}", fontsize=9)
    return figure
