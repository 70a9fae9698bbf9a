"""A persistence or prevalence image, with the paper's row sums beside it."""

from itertools import zip_longest
from typing import Any

import numpy as np

from cmpi_widget.figures.image import possible_births, row_heights
from cmpi_widget.figures.style import COLOUR_MAPS, FAINT, PEAKS
from cmpi_widget.widgets.kit.plots import SOFT, Plot

_GUTTER = 0.2


class ImagePlot(Plot):
    def __init__(self, *, axes: bool = True) -> None:
        super().__init__("birth", "persistence", axes=axes, gutter=_GUTTER)
        self._sums = self.layer(1, fill="inside", fill_colors=[FAINT], fill_opacities=[0.35])
        self._peaks = self.layer(2), self.layer(2, line_style="dotted")
        self._name_sums = self.text_layer(align="end", y_offset=29, font_weight="normal")

    def show(self, image: Any, colour_map: str = COLOUR_MAPS[0]) -> None:
        """Draw an image, and mark its `PEAKS` on the row sums. None clears the plot."""
        if image is None:
            self.raster(None)
            self._name_sums([], [], SOFT)
            for layer in (self._sums, *self._peaks):
                layer.clear()
            return
        self.raster(image.values, image.extent, colour_map, low=0)
        x0, x1, y0, y1 = image.extent
        if self.axes:
            self.axes[0].tick_values = possible_births(image, self.axes[0].tick_values)
        left, width = x1 + 0.01 * (x1 - x0), (_GUTTER - 0.02) * (x1 - x0)
        sums = left + width * image.row_sums / (image.row_sums.max() or 1)
        outline = np.column_stack([sums, row_heights(image)])
        self._sums.curves([np.vstack([(left, y0), outline, (left, y1)])])
        self._name_sums([(left + width, y0)], ["row sums" if self.axes else ""], SOFT)
        for layer, colour, peak in zip_longest(self._peaks, PEAKS.values(), image.peaks() or ()):
            layer.segments([(left, peak[0]), (left + width, peak[0])] if peak else [], colour)
