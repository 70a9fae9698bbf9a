"""The CMPI beside the reference method's images, or beside other CMPIs, on one grid."""

from html import escape

from cmpi_widget.figures.tables import table_html
from cmpi_widget.formatting import measured_table, number_text
from cmpi_widget.paper.comparison import Comparison
from cmpi_widget.paper.reference import Reference
from cmpi_widget.widgets.explorer.lineup import Lineup
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views.difference import DifferencePanel
from cmpi_widget.widgets.explorer.views.image_strip import ImageStrip
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import (
    Card,
    Control,
    Panel,
    StatusBar,
    box,
    button,
    show,
    styled,
    toolbar,
)

_LISTED = ["prevalence", "birth", "death", "support"]


class ComparePanel(Panel):
    """The Compare tab."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.lineup = lineup = Lineup(model)
        self.runner = lineup.runner
        self.buttons = {
            "reference": button(
                "Add the reference method",
                lineup.add_reference,
                "The persistence image and the prevalence image of all rows. For small clouds only",
            ),
            "keep": button(
                "Keep this CMPI", lineup.keep, "Then change the options or the data, to compare"
            ),
            "clear": button("Clear", lineup.clear, "Remove the other images"),
        }
        other = light.Text(
            description="Add the CMPI of other data",
            placeholder="variable or file, then Enter",
            tooltip="Data gets the same options and sample size. A result is shown as it is",
            continuous_update=False,
        )
        self.other = Control(styled(other, "cmpi-wide"), self._add_data)
        self.strip = ImageStrip(model)
        self._remarks, self._distances, self._scores = light.HTML(), light.HTML(), light.HTML()
        self._distance_card = Card("L1 distances", styled(self._distances, "cmpi-scroll"))
        self._score_card = Card("Bars of all rows, by prevalence", self._scores)
        self._score_card.say("Support is the number of samples that match the bar.")
        self.difference = DifferencePanel(model, lineup)
        status = StatusBar(self.runner)
        super().__init__(
            toolbar(self.buttons["reference"], self.buttons["keep"], other, self.buttons["clear"]),
            status,
            self._remarks,
            self.strip,
            box("cmpi-flow", self._distance_card, self._score_card),
            self.difference,
            classes="cmpi-compare",
        )
        self.on_close(self.runner.cancel)
        self.watch(model, "result", self._follow_result)
        self.watch(self.runner, "status", lambda: show(status, self.runner.status.state != "done"))
        self.watch(lineup, "comparison", self._draw)
        self.watch(lineup, "comparison remarks waiting", self._draw_remarks)

    @property
    def comparison(self) -> Comparison | None:
        """The images on display."""
        return self.lineup.comparison

    @property
    def reference(self) -> Reference | None:
        """The reference method's result, if it is among them."""
        return self.lineup.reference

    def _add_data(self, name: str) -> None:
        if name.strip():
            self.other.set("")
            self.lineup.add_data(name.strip())

    def _follow_result(self) -> None:
        missing = self._model.result is None
        self.buttons["reference"].disabled = missing or self._model.cloud is None
        self.buttons["keep"].disabled = self.other.widget.disabled = missing
        self.lineup.follow_result()

    def _draw(self) -> None:
        comparison, reference = self.comparison, self.reference
        self.strip.show({} if comparison is None else comparison.images)
        show(self._distance_card, comparison is not None)
        show(self._score_card, reference is not None)
        if comparison is not None:
            texts = comparison.distances.map("{:.2f}".format).replace("nan", "–")
            # The rows have the whole titles, so the columns need only their beginnings.
            self._distances.value = table_html(texts.rename(columns=lambda t: t.split(", ")[0]))
            sigma = number_text(next(iter(comparison.images.values())).sigma)
            self._distance_card.say(f"0 if equal, 2 if disjoint. All images have σ = {sigma}.")
        if reference is not None:
            self._scores.value = table_html(measured_table(reference.features[_LISTED].head()))

    def _draw_remarks(self) -> None:
        lineup = self.lineup
        remarks = [*lineup.remarks, *(() if self.comparison is None else self.comparison.notes)]
        if later := [request.name for request in lineup.waiting[1:]]:
            remarks.append(f"Waiting their turn: {', '.join(later)}.")
        self._remarks.value = f'<div class="cmpi-remark">{"<br>".join(map(escape, remarks))}</div>'
        show(self._remarks, bool(remarks))
