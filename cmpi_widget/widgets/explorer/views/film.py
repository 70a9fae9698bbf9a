"""The paper's choice of the sample size, as a film strip."""

from dataclasses import replace
from html import escape
from typing import Any

import ipywidgets as ipw

from cmpi_widget.figures.strips import frame_title
from cmpi_widget.figures.style import PEAKS
from cmpi_widget.formatting import number_texts
from cmpi_widget.paper.selection import Selection, selection_steps
from cmpi_widget.widgets.explorer.changes import differences, with_choices
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.image_strip import ImageStrip
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Panel, StatusBar, button, styled, toolbar
from cmpi_widget.widgets.kit.plots import legend
from cmpi_widget.widgets.kit.runner import Runner

_INTRODUCTION = (
    "The paper stops when (1) the largest row sum, its “most prevalent” feature, loses "
    "persistence, or (2) the topmost peak, its “most persistent”, shrinks and is not the "
    "largest."
)
_KEY = {
    f"“most {word}”: the {name}": colour
    for word, (name, colour) in zip(("prevalent", "persistent"), PEAKS.items(), strict=True)
}
_VIEW = ("prepare", "pca", "sampling")  # what the sweep chooses, if it is left open


class FilmPanel(Panel):
    """Click a frame to use its sample size. `selection` holds the sweep on display, or None."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self.selection: Selection | None = None
        self.method = light.Dropdown(
            options={"CMPI": "cmpi", "reference image": "reference"},
            description="Image to watch",
            tooltip="The reference image needs the bars of all rows, so it is for small clouds",
        )
        self.every = ipw.Checkbox(
            description="All sizes", indent=False, tooltip="Go on after a criterion has fired"
        )
        self.start = button("Run the sweep", self.run, "Sizes from 25 to 225, with these options")
        self._reason = light.HTML()
        self._note = styled(light.HTML(), "cmpi-note")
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
        self._asked = model.applied
        self.watch(model, "cloud", self._reset)
        self.watch(model, "applied", self._drop_if_stale)
        self.watch(model.runner, "status", self._offer)
        for control in (self.method, self.every):
            self.watch(control, "value", self._reset)

    def run(self) -> None:
        """Start the sweep with the options of the result on screen."""
        model = self._model
        source, options = model.source, replace(model.applied, checkpoint=None)
        assert source is not None
        request = model.cloud, options, self.method.value, None, not self.every.value
        self._reset()
        self.runner.stream(
            lambda cancel: source.guarded("The sweep", selection_steps(*request, cancel)),
            lambda found, _: self._draw(found),
        )

    def _offer(self) -> None:
        self.start.disabled = self._model.cloud is None or self._model.runner.busy

    def _drop_if_stale(self) -> None:
        if differences(self._asked, self._model.applied, ("sample_size", "samples")):
            self._asked = self._model.applied
            self._reset()

    def _reset(self) -> None:
        self.runner.reset()
        self.selection = None
        self._reason.value, self._note.value = "", _INTRODUCTION
        self.strip.show({})

    def _draw(self, selection: Selection) -> None:
        self.selection = selection
        self._reason.value = f"<b>{escape(selection.reason)}</b>"
        own = differences(self._asked, with_choices(self._asked, self._view()))
        view = "".join(f" The sweep chose {name}={value!r}." for name, value in own.items())
        self._note.value = f"{legend(_KEY)} Click an image to use its sample size.{escape(view)}"
        self.strip.show({frame_title(selection, s): one for s, one in selection.images.items()})
        table = selection.table.fillna(0)
        watched = (
            number_texts(table[name]) for name in ("prevalent_persistence", "persistent_row_sum")
        )
        for card, height, row_sum in zip(self.strip.cards, *watched, strict=False):
            card.caption.value = f"(1) persistence {height}<br>(2) row sum {row_sum}"

    def _view(self) -> dict[str, Any]:
        assert self.selection is not None
        return {name: self.selection.result.options[name] for name in _VIEW}

    def _use(self, place: int) -> None:
        """A fixed size chooses nothing, so the sweep's other choices are fixed along with it."""
        if self.selection is not None:
            self._asked = with_choices(self._asked, self._view())
            view = {name: getattr(self._asked, name) for name in _VIEW}
            self._model.propose(**view, sample_size=list(self.selection.images)[place])
