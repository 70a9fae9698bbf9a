"""Images that share a grid, side by side."""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any

from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit.image_plot import ImagePlot
from cmpi_widget.widgets.kit.panels import Card, Panel, row, show


class ImageStrip(Panel):
    """A card for each image, in the model's colours. A click calls `pick` with the card's place."""

    def __init__(self, model: Model, pick: Callable[[int], object] = lambda place: None) -> None:
        self._model, self._pick, self._row = model, pick, row()
        self.images: Mapping[str, Any] = {}
        self.plots: list[ImagePlot] = []
        super().__init__(self._row, classes="cmpi-strip")
        self.watch(model, "colour_map", lambda: self.show(self.images))

    @property
    def cards(self) -> tuple[Card, ...]:
        return self._row.children

    def show(self, images: Mapping[str, Any]) -> None:
        """Draw images under their titles. Cards are kept for reuse, since they are slow to make."""
        self.images = images
        for place in range(len(self.plots), len(images)):
            self.plots.append(plot := ImagePlot())
            plot.on_click(lambda x, y, place=place: self._pick(place))  # type: ignore[misc]
            self._row.children += (Card("", plot),)
        for place, card in enumerate(self.cards):
            show(card, place < len(images))
        for card, plot, (title, image) in zip(self.cards, self.plots, images.items(), strict=False):
            card.header.children[0].value = escape(title)
            plot.show(image, self._model.colour_map)
