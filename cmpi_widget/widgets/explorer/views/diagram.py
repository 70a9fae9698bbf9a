"""The samples' bars, overlaid or one sample at a time, as a diagram or a barcode."""

from typing import Any

import numpy as np

from cmpi_widget.figures.style import FAINT, feature_colours, sample_bars
from cmpi_widget.figures.summary import MOST_BARCODE_LINES
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Control
from cmpi_widget.widgets.kit.plots import INK, DiagramPlot, Layer

_MOST = {"Diagram": 3000, "Barcode": MOST_BARCODE_LINES}
_ALL = -1


class DiagramView(Card):
    """The samples' bars, as a diagram or a barcode. Click one to select its feature.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._bars, self._features = np.empty((0, 2)), np.empty(0, int)  # by falling length
        self.plot = DiagramPlot()
        # The grey layer holds every bar and so is not sent again as features form above it.
        self._grey, self._coloured = self.plot.points, self.plot.layer(0)
        self._outline, self._selection = self.plot.layer(0), self.plot.layer(0)
        self._style = Control(
            light.Dropdown(options=list(_MOST), tooltip="Draw each bar as a dot or as a line"),
            lambda style: model.set_trait("bar_style", style),
        )
        self._sample = Control(
            light.Dropdown(tooltip="Overlay all samples, or show one"),
            lambda sample: model.set_trait("sample", None if sample == _ALL else sample),
        )
        hint = "The persistence bars of the random samples, coloured by feature. Click one."
        super().__init__(
            "Samples",
            self.plot,
            self._style.widget,
            self._sample.widget,
            hint=hint,
            classes="cmpi-diagram",
        )
        self.plot.on_click(self._pick)
        self.watch(model, "shown sample bar_style", self._draw)
        self.watch(model, "selected", self._draw_selection)

    @property
    def _as_barcode(self) -> bool:
        return self._model.bar_style == "Barcode"

    def _draw(self) -> None:
        model, result = self._model, self._model.shown
        count = 0 if result is None else len(result.barcodes)
        choices = (("all", _ALL), *((f"no. {number}", number) for number in range(count)))
        self._sample.set(_ALL if model.sample is None else model.sample, options=choices)
        self._style.set(model.bar_style)
        if result is None:
            bars, samples, features = np.empty((0, 2)), np.empty(0, int), np.empty(0, int)
        else:
            bars, samples, features = sample_bars(result.record)
        wanted = np.flatnonzero((model.sample is None) | (samples == model.sample))
        longest = wanted[np.argsort(bars[wanted, 0] - bars[wanted, 1], kind="stable")]
        self._bars, self._features = bars[longest], features[longest]
        self._drawn = drawn = self._thinned()

        self._frame(bars)
        colours = feature_colours(self._features)
        leading = self._visible(colours != FAINT)
        leading = leading[np.argsort(-self._features[leading], kind="stable")]
        self._put(self._grey, drawn, FAINT, 0.4)
        self._put(self._coloured, leading, colours[leading], 0.85)
        self._draw_selection()
        source = f"{count} samples" if model.sample is None else f"sample {model.sample}"
        some = f"{len(drawn):,} of " if len(drawn) < len(wanted) else ""
        self.say("" if result is None else f"{some}{len(wanted):,} bars of {source}")

    def _thinned(self) -> np.ndarray:
        """The bars to draw: the longest and, in a diagram, an even share of the others."""
        count, most = len(self._bars), _MOST[self._model.bar_style]
        if count <= most or self._as_barcode:
            return np.arange(min(count, most))
        others = np.linspace(most // 3, count - 1, most - most // 3, dtype=int)
        return np.concatenate([np.arange(most // 3), others])

    def _visible(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen bars that have a place. In a diagram, even those thinned away have one."""
        return np.flatnonzero(chosen[: len(self._drawn)] if self._as_barcode else chosen)

    def _frame(self, bars: np.ndarray) -> None:
        """Fit the axes to all samples, so that they stay put from one sample to the next."""
        barcode, count = self._as_barcode, max(len(self._drawn), 1)
        if barcode:
            self.plot.frame_barcode(bars, count)
        else:
            self.plot.frame(bars)
        line = min(4, 170 / count)
        widths = (line, line, line + 2.5, line) if barcode else (3.5, 5, 9, 6.5)
        layers = self._grey, self._coloured, self._outline, self._selection
        for layer, width in zip(layers, widths, strict=True):
            layer.mark.stroke_width = width

    def _put(self, layer: Layer, which: np.ndarray, colours: Any, opacity: float = 1) -> None:
        if self._as_barcode:
            ranks = np.repeat(which[:, None], 2, axis=1)
            layer.segments(np.stack([self._bars[which], ranks], axis=2), colours, opacity)
        else:
            layer.dots(self._bars[which], colours, opacity)

    def _draw_selection(self) -> None:
        members = self._visible(self._features == self._model.selected)
        self._put(self._outline, members, INK)
        self._put(self._selection, members, feature_colours(self._features[members]))

    def _pick(self, x: float, y: float) -> None:
        matched = self._visible(self._features >= 0)
        points = self._bars[matched]
        if self._as_barcode:
            points = np.column_stack([np.clip(x, *points.T), matched])
        # Coloured bars lie on top, so they take a click that grey ones would win by a hair.
        leading = np.flatnonzero(feature_colours(self._features[matched]) != FAINT)
        top = self.plot.nearest(points[leading], x, y, reach=0.015)
        hit = self.plot.nearest(points, x, y) if top is None else leading[top]
        self._model.selected = None if hit is None else self._features[matched[hit]]
