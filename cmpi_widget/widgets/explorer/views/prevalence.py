"""Prevalence by rank, and as the sample size grows."""

import numpy as np

from cmpi_widget.figures.style import FAINT, feature_colours
from cmpi_widget.figures.summary import RANKED
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit.panels import Card, Panel, row
from cmpi_widget.widgets.kit.plots import INK, Plot


class RankingView(Card):
    """A stem for each leading feature. Click one to select it.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.plot = Plot("feature", "prevalence")
        self.plot.limits(-0.8, RANKED - 0.2, 0, 1.04)
        self._stems, self._ring = self.plot.layer(3), self.plot.layer(15)
        self._heads = self.plot.layer(11)
        hint = "Real features stand well above the rest."
        super().__init__("Prevalence by rank", self.plot, hint=hint)
        self.plot.on_click(self._pick)
        self.watch(model, "shown selected", self._draw)

    def _draw(self) -> None:
        model = self._model
        heads, opacity = np.empty((0, 2)), np.empty(0)
        if model.feature_count:
            leaders = model.shown.features.head(RANKED)
            heads = np.column_stack([np.arange(len(leaders)), leaders["prevalence"]])
            opacity = np.where(leaders["significant"], 1, 0.45)
        colours = feature_colours(heads[:, 0])
        self._stems.segments(np.stack([heads * (1, 0), heads], axis=1), colours, opacity)
        self._heads.dots(heads, colours, opacity)
        self._ring.dots(heads[heads[:, 0] == model.selected], INK)
        self.say("Real features are solid." if len(heads) else "")

    def _pick(self, x: float, _: float) -> None:
        self._model.selected = round(x) if 0 <= round(x) < self._model.feature_count else None


class SweepView(Card):
    """Each feature's prevalence at the sample sizes tried. Click a dot to select its feature.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._points, self._features = np.empty((0, 2)), np.empty(0, int)
        self.plot = Plot("sample size", "prevalence")
        self._chosen = self.plot.layer(1, line_style="dashed")
        self._lines, self._ring = self.plot.layer(2), self.plot.layer(11)
        self._dots = self.plot.layer(7)
        hint = "A real feature grows more prevalent as the samples grow."
        super().__init__("Prevalence as samples grow", self.plot, hint=hint)
        self.plot.on_click(self._pick)
        self.watch(model, "shown selected", self._draw)

    def _draw(self) -> None:
        result = self._model.shown
        self._points, self._features = np.empty((0, 2)), np.empty(0, int)
        if result is None or result.sweep.empty:
            self._chosen.clear()
            self.say('Set the sample size to "auto" or "paper" to try several.')
        else:
            sweep = result.sweep[result.sweep["feature"] < RANKED]
            sweep = sweep.sort_values(["feature", "sample_size"], ascending=[False, True])
            self._points = sweep[["sample_size", "prevalence"]].to_numpy(float)
            self._features = sweep["feature"].to_numpy()
            self.plot.limits(0, 1.06 * result.sweep["sample_size"].max(), 0, 1.04)
            self._chosen.segments([(result.sample_size, 0), (result.sample_size, 1)], FAINT)
            self.say(f"The dashed line marks the size chosen, {result.sample_size}.")
        features = np.unique(self._features)[::-1]
        lines = [self._points[self._features == feature] for feature in features]
        self._lines.curves(lines, feature_colours(features), 0.7)
        self._dots.dots(self._points, feature_colours(self._features))
        self._ring.dots(self._points[self._features == self._model.selected], INK)

    def _pick(self, x: float, y: float) -> None:
        hit = self.plot.nearest(self._points, x, y)
        self._model.selected = None if hit is None else self._features[hit]


class PrevalencePanel(Panel):
    """The Prevalence tab."""

    def __init__(self, model: Model) -> None:
        super().__init__(row(RankingView(model), SweepView(model)))
