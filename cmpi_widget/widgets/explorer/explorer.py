"""The Explorer: every view of one analysis, linked, and filled in from the background."""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget.results.result import Result
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.views import export
from cmpi_widget.widgets.explorer.views.cloud import CloudView
from cmpi_widget.widgets.explorer.views.controls import Controls
from cmpi_widget.widgets.explorer.views.headline import Headline
from cmpi_widget.widgets.explorer.views.image import ImageView
from cmpi_widget.widgets.kit.panels import (
    Dashboard,
    Panel,
    StatusBar,
    box,
    button,
    row,
    show,
    styled,
)
from cmpi_widget.widgets.kit.runner import DRAWING

# The tabs under the image and the cloud. Each is `Class(model)`, built when it is first opened.
TABS = {
    "Features": ("features", "FeaturesPanel"),
    "Prevalence": ("prevalence", "PrevalencePanel"),
    "Compare": ("compare", "ComparePanel"),
    "Paper's rule": ("film", "FilmPanel"),
    "Track": ("track", "TrackPanel"),
    "Export": ("export", "ExportPanel"),
}


class Explorer(Dashboard):
    """The widget that `explore` returns. Its state is in `model`, which every view shares."""

    def __init__(
        self, X: Any = None, *, labels: Any = None, embedding: Any = None, **options: Any
    ) -> None:
        self.model = model = Model(**options)
        self.controls = Controls(model)
        self.image, self.cloud = ImageView(model), CloudView(model)
        self.status = StatusBar(model.runner)
        self._resume = button("Run", model.run, "Go on with these options, from the pairs done")
        self.tabs = styled(ipw.ToggleButtons(options=list(TABS)), "cmpi-tabs")
        self.panels: dict[str, Panel] = {}
        self._pages = Panel()
        self._views = Panel(row(self.image, self.cloud), self.tabs, self._pages)
        super().__init__(
            Headline(model),
            self.controls,
            box("cmpi-bar", self.status, self._resume),
            self._views,
            runner=model.runner,
            still=lambda: export.figure(model),
        )
        self.watch(self.tabs, "value", self._open_tab)
        self.watch(model.runner, "status", self._offer_resume)
        self.watch(model, "selected colour_map scene", self._restyle_still)
        # So that `explorer.observe(callback, "selected")` works as on any widget.
        model.observe(self.notify_change, ["selected", "result"])
        self.on_close(lambda: model.unobserve(self.notify_change, ["selected", "result"]))
        self.on_close(model.stop)
        self._begin(X, labels, embedding)
        self.watch(model.runner, "status", lambda: show(self._views, model.source is not None))

    @property
    def result(self) -> Result | None:
        """The latest finished result."""
        return self.model.result

    @property
    def selected(self) -> int | None:
        """The selected feature's number."""
        return self.model.selected

    @selected.setter
    def selected(self, feature: int | None) -> None:
        with DRAWING:
            self.model.selected = feature

    @property
    def selected_rows(self) -> np.ndarray:
        """The rows of X on the selected feature's cycle; for a loop, in walking order.

        Setting them selects the feature whose cycle overlaps them most.
        """
        with DRAWING:
            return self.model.selected_rows

    @selected_rows.setter
    def selected_rows(self, rows: Any) -> None:
        with DRAWING:
            self.model.selected_rows = rows

    @property
    def error(self) -> str | None:
        """The error on display, if the last request failed."""
        status = self.runner.status
        return status.message if status.state == "failed" else None

    @property
    def code(self) -> str:
        """The line of Python that reproduces `result`."""
        return export.code(self.model)

    def update(self, **options: Any) -> None:
        """Change options of `cmpi`, as the controls do. Returns at once."""
        self.model.update(**options)

    def cancel(self) -> None:
        """Stop computing, and keep the last finished result."""
        self.runner.cancel()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the work is done or has failed. False if time ran out."""
        return self.model.wait(timeout) and super().wait(timeout)

    def export(self, path: str | os.PathLike) -> None:
        """Write the figure (.png, .svg, .pdf), the table (.csv) or the graph (.graphml)."""
        Path(path).write_bytes(export.contents(self.model, Path(path).suffix[1:].lower()))

    def _begin(self, X: Any, labels: Any, embedding: Any) -> None:
        if X is None or isinstance(X, str | os.PathLike):
            from cmpi_widget.widgets.explorer.views.picker import DataPicker

            self.picker = DataPicker(self.model)
            show(self.picker, X is None)
            self.children = (self.children[0], self.picker, *self.children[1:])
            if X is None:
                return
            X = replace(self.picker.file_source(os.fspath(X)), labels=labels, embedding=embedding)
        self.model.open(X, labels=labels, embedding=embedding)

    def _open_tab(self) -> None:
        title = self.tabs.value
        if title not in self.panels:
            module, name = TABS[title]
            self.panels[title] = getattr(import_module(f"{__package__}.views.{module}"), name)(
                self.model
            )
            self._pages.children = tuple(self.panels.values())
        for other, panel in self.panels.items():
            show(panel, other == title)

    def _offer_resume(self) -> None:
        show(self._resume, self.runner.status.state in ("cancelled", "failed"))

    def _restyle_still(self) -> None:
        if self.result is not None and not self.runner.busy:
            self._still.schedule(changed=True)
