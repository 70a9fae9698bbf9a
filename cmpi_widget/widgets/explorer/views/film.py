"""The paper's choice of the sample size, as a film strip."""

from html import escape
from typing import Any

import ipywidgets as ipw

from cmpi_widget.figures.strips import frame_title
from cmpi_widget.figures.style import PEAKS
from cmpi_widget.paper.selection import Selection, selection_steps
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.image_strip import ImageStrip
from cmpi_widget.widgets.kit.panels import Panel, StatusBar, button, styled, toolbar
from cmpi_widget.widgets.kit.plots import legend
from cmpi_widget.widgets.kit.runner import Runner

_INTRODUCTION = (
    "The paper raises the sample size by 25 until (1) the most prevalent feature loses "
    "persistence, or (2) the most persistent loses prevalence and is not the most prevalent."
)


class FilmPanel(Panel):
    """Click a frame to use its sample size. `selection` holds the sweep on display, or None."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self.selection: Selection | None = None
        self.method = ipw.Dropdown(
            options={"CMPI": "cmpi", "reference image": "reference"},
            description="Image to watch",
            tooltip="The reference image needs the bars of all rows, so it is for small clouds",
        )
        self.every = ipw.Checkbox(
            description="All sizes", indent=False, tooltip="Go on after a criterion has fired"
        )
        self.start = button("Run the sweep", self.run, "Sizes from 25 to 225, with these options")
        self._reason = ipw.HTML()
        self._note = styled(ipw.HTML(), "cmpi-note")
        self.strip = ImageStrip(model, self._use)
        super().__init__(
            toolbar(self.method, self.every, self.start),
            StatusBar(self.runner),
            self._reason,
            self._note,
            self.strip,
            classes="cmpi-sweep",
        )
        self.on_close(self.runner.cancel)
        self._asked: dict[str, Any] = {}
        self.watch(model, "cloud", self._reset)
        self.watch(model, "options", self._drop_if_stale)

    def run(self) -> None:
        model = self._model
        request = model.cloud, model.options, self.method.value, None, not self.every.value
        self.runner.stream(
            lambda cancel: selection_steps(*request, cancel), lambda found, _: self._draw(found)
        )

    def _drop_if_stale(self) -> None:
        asked = self._model.options.plain() | {"sample_size": None, "samples": None}
        if asked != self._asked:
            self._asked = asked
            self._reset()

    def _reset(self) -> None:
        self.runner.cancel()
        self.start.disabled, self.selection = self._model.cloud is None, None
        self._reason.value, self._note.value = "", _INTRODUCTION
        self.strip.show({})

    def _draw(self, selection: Selection) -> None:
        self.selection = selection
        self._reason.value = f"<b>{escape(selection.reason)}</b>"
        self._note.value = f"{legend(PEAKS)} Click an image to use its sample size."
        self.strip.show({frame_title(selection, s): one for s, one in selection.images.items()})
        for card, (_, height, _, _, row_sum) in zip(
            self.strip.cards, selection.table.fillna(0).itertuples(), strict=False
        ):
            card.say(f"(1) persistence {height:.4g} · (2) row sum {row_sum:.3g}")

    def _use(self, place: int) -> None:
        if self.selection is not None:
            self._model.update(sample_size=list(self.selection.images)[place])
