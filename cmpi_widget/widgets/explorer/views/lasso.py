"""A lasso round part of the cloud, and the bar that leads back to all the rows."""

from collections.abc import Sequence
from functools import partial
from html import escape

import bqplot as bq
import numpy as np
from bqplot.interacts import LassoSelector

from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.part import PartSource, open_part, open_whole, rows_like
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Control, Panel, StatusBar, box, button, show, styled
from cmpi_widget.widgets.kit.plots import INK, Plot
from cmpi_widget.widgets.kit.runner import DRAWING, Runner


class Parts(Panel):
    """Says which part is open. While `switch` is down, a drag on the plot opens what it encloses.

    Parameters
    ----------
    model : Model
    plot : Plot
        The plot of the model's scene.
    """

    def __init__(self, model: Model, plot: Plot) -> None:
        self._model, self._plot, self.runner = model, plot, Runner()
        self._targets: bq.Scatter | None = None
        tooltip = "Drag round part of the cloud to analyse it by itself"
        self.switch = styled(light.ToggleButton(description="Lasso", tooltip=tooltip), "cmpi-lasso")
        self._switch = Control(self.switch, self._arm)
        self._words = styled(light.HTML(), "cmpi-note")
        back = button("Back to all rows", partial(open_whole, model), "Leave this part")
        self._bar, self._status = box("cmpi-bar", self._words, back), StatusBar(self.runner)
        super().__init__(self._bar, self._status)
        self.on_close(self.runner.cancel)
        self.on_close(partial(self._arm, False))
        self.watch(model, "cloud scene", self._restart)
        self.watch(model, "result", self._offer)
        self.watch(self.runner, "status", self._show_status)

    def enclose(self, chosen: Sequence[int]) -> None:
        """Open these positions in the scene, with the rows near them that are not on show."""
        model = self._model
        scene, source = model.scene, model.source
        outer = source.rows if isinstance(source, PartSource) else None

        def publish(rows: np.ndarray) -> None:
            open_part(model, rows if outer is None else outer[rows], "the lasso")

        self._restart()
        find = partial(rows_like, model, scene, np.asarray(chosen, int))
        self.runner.submit(lambda _: find(), publish, "Finding the rows in the lasso…")

    def _restart(self) -> None:
        source = self._model.source
        self.runner.reset()
        self._switch.set(False)
        self._arm(False)
        self._offer()
        show(self._bar, isinstance(source, PartSource))
        if isinstance(source, PartSource):
            self._words.value = escape(
                f"Only {source.name}: {len(source.rows):,} of {source.whole.n_rows:,} rows. "
                "Row numbers count within this part."
            )

    def _offer(self) -> None:
        model = self._model
        show(self.switch, not (model.scene is None or model.cloud is None or model.signal))

    def _show_status(self) -> None:
        show(self._status, self.runner.status.state in ("running", "failed"))

    def _arm(self, on: bool) -> None:
        """bqplot's lasso chooses among the points of a scatter, which is slow, so it is brief."""
        plot = self._plot
        if (targets := self._targets) is not None:
            lasso, plot.interaction, self._targets = plot.interaction, None, None
            plot.marks = [mark for mark in plot.marks if mark is not targets]
            for widget in (lasso, targets):
                widget.close()
        if on:
            x, y = self._model.scene.points.T
            scales = {"x": plot.x, "y": plot.y}
            self._targets = targets = bq.Scatter(x=x, y=y, scales=scales, opacities=[0])
            targets.observe(self._enclosed, "selected")
            plot.marks = [*plot.marks, targets]
            plot.interaction = LassoSelector(
                marks=[targets], x_scale=plot.x, y_scale=plot.y, color=INK
            )

    def _enclosed(self, change: dict) -> None:
        with DRAWING:
            if change["owner"] is self._targets and np.size(change["new"]) > 1:
                self.enclose(change["new"])
