"""The cross-matched prevalence image, with its row sums and the features' spots."""

from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget.figures.style import COLOUR_MAPS, featured
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.controls import typed_option
from cmpi_widget.widgets.kit.image_plot import PEAKS, ImagePlot
from cmpi_widget.widgets.kit.panels import Card, Control
from cmpi_widget.widgets.kit.plots import ASPECT, colour_bar, legend

_REACH = 0.1  # of a click, in heights of the plot
_SMALLEST_RING = 0.04


class ImageView(Card):
    """Click a bright spot to select its feature."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.plot = ImagePlot()
        self._shadow, self._ring = self.plot.layer(3.5), self.plot.layer(1.5)
        self._write = self.plot.text_layer(align="middle")
        self._sigma = typed_option(model, "sigma", "σ")
        self._colours = Control(
            ipw.Dropdown(options=COLOUR_MAPS, tooltip="Colour map"),
            lambda name: model.set_trait("colour_map", name),
        )
        hint = "Each feature is a spot, as bright as it is prevalent. Click one."
        tools = self._sigma.widget, self._colours.widget
        super().__init__("Prevalence image", self.plot, *tools, hint=hint, classes="cmpi-image")
        self.plot.on_click(self._pick)
        self.watch(model, "options refusal", lambda: self._sigma.set(str(model.options.sigma)))
        self.watch(model, "shown colour_map", self._draw)
        self.watch(model, "shown selected", self._draw_selection)

    def _draw(self) -> None:
        result, colour_map = self._model.shown, self._model.colour_map
        self._colours.set(colour_map, options=tuple(dict.fromkeys([*COLOUR_MAPS, colour_map])))
        if self._model.feature_count:
            self.plot.show(result.image, colour_map)
            bar = colour_bar(colour_map, "0", f"{result.image.values.max():.2g}")
            self.caption.value = bar + legend(PEAKS)
        else:
            self.plot.show(None)
            self.say("" if result is None else "No features found: no bars match between samples.")

    def _draw_selection(self) -> None:
        result, selected = self._model.shown, self._model.selected
        features = [] if result is None else featured(result.record, selected)
        spots = _spots(result)[features] if features else np.empty((0, 2))
        x0, x1, y0, y1 = self.plot.extent
        radii = _SMALLEST_RING * np.array([(x1 - x0) / ASPECT, y1 - y0])
        radii = np.maximum(radii, 2 * result.image.sigma) if features else radii
        turn = np.linspace(0, 2 * np.pi, 49)
        ring = np.column_stack([np.cos(turn), np.sin(turn)]) * radii
        rings = [] if selected is None else [spots[0] + ring]
        # White on black shows on every colour map.
        self._shadow.curves(rings, "black", 0.6)
        self._ring.curves(rings, "white")
        corners = np.minimum(spots + radii, (x1, y1 - 0.04 * (y1 - y0)))
        self._write(corners, [str(k) for k in features], "white")

    def _pick(self, x: float, y: float) -> None:
        """Select the feature that gives most light at the click."""
        result = self._model.shown
        if result is None or result.features.empty:
            return
        apart = self.plot.separations(_spots(result), x, y)
        blur = max(result.image.sigma / (self.plot.y.max - self.plot.y.min), _REACH / 4)
        light = np.log(result.features["prevalence"].to_numpy()) - (apart / blur) ** 2 / 2
        best = int(light.argmax())
        self._model.selected = best if apart[best] <= max(_REACH, 3 * blur) else None


def _spots(result: Any) -> np.ndarray:
    return result.features[["birth", "persistence"]].to_numpy()
