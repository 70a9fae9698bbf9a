"""The cross-matched prevalence image, with its row sums and the features' spots."""

import numpy as np

from cmpi_widget.figures.spots import SpotMarks
from cmpi_widget.figures.style import COLOUR_MAPS, PEAKS
from cmpi_widget.formatting import number_text
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.controls import typed_option
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.image_plot import ImagePlot
from cmpi_widget.widgets.kit.panels import Card, Control
from cmpi_widget.widgets.kit.plots import colour_bar, legend, next_after

_REACH = 0.1  # of a click, in heights of the plot


class ImageView(Card):
    """The prevalence image. Click a spot to select its feature, and again for the next one there.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.plot = ImagePlot()
        self._outlines = self.plot.layer(1, line_style="dotted")
        self._shadow, self._ring = self.plot.layer(3.5), self.plot.layer(1.5)
        self._write = self.plot.text_layer(align="middle")
        self._sigma = typed_option(model, "sigma", "σ")
        self._colours = Control(
            light.Dropdown(options=COLOUR_MAPS, tooltip="Colour map"),
            lambda name: model.set_trait("colour_map", name),
        )
        hint = "Each feature is a spot, as bright as it is prevalent. Click one."
        tools = self._sigma.widget, self._colours.widget
        super().__init__("Prevalence image", self.plot, *tools, hint=hint, classes="cmpi-image")
        self.plot.on_click(self._pick)
        self.watch(model, "options refusal", lambda: self._sigma.set(str(model.options.sigma)))
        self.watch(model, "shown colour_map", self._draw)
        self.watch(model, "shown selected colour_map", self._draw_selection)

    def _draw(self) -> None:
        result, colour_map = self._model.shown, self._model.colour_map
        self._colours.set(colour_map, options=tuple(dict.fromkeys([*COLOUR_MAPS, colour_map])))
        if self._model.feature_count:
            self.plot.show(result.image, colour_map)
            bar = colour_bar(colour_map, "0", number_text(result.image.values.max(), 2))
            self.caption.value = bar + legend(PEAKS)
        else:
            self.plot.show(None)
            self.say("" if result is None else "No features found: no bars match between samples.")

    def _draw_selection(self) -> None:
        model, result = self._model, self._model.shown
        marks = SpotMarks(np.empty((0, 2)), [], np.empty((0, 2)), [], [])
        if model.feature_count:
            marks = SpotMarks.of(result.record, result.image, model.selected, model.colour_map)
        rings = [marks.ring] if len(marks.ring) else []
        self._outlines.curves(marks.outlines, marks.inks, 0.7)
        # White on black shows on every colour map.
        self._shadow.curves(rings, "black", 0.6)
        self._ring.curves(rings, "white")
        self._write(marks.places, marks.texts, marks.inks)

    def _pick(self, x: float, y: float) -> None:
        """Select the feature that gives most light at the click, or the next real one there."""
        model, result = self._model, self._model.shown
        if not model.feature_count:
            return
        spots, prevalences = result.record.spots()
        apart = self.plot.separations(spots, x, y)
        blur = max(result.image.sigma / (self.plot.y.max - self.plot.y.min), _REACH / 4)
        light = np.log(prevalences) - (apart / blur) ** 2 / 2
        best = int(light.argmax())
        if apart[best] > max(_REACH, 3 * blur):
            model.selected = None
            return
        notable = (result.features["kind"] != "noise").to_numpy()
        sharing = notable & (self.plot.separations(spots, *spots[best]) <= 2 * blur)
        sharing[best] = True
        rivals = np.flatnonzero(sharing)
        model.selected = next_after(model.selected, rivals[np.argsort(-light[rivals])].tolist())
