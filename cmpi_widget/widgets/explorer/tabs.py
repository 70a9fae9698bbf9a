"""The tabs under the pictures."""

from collections.abc import Callable
from html import escape
from importlib import import_module
from typing import NamedTuple

import ipywidgets as ipw

from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Control, Panel, show, styled


class Tab(NamedTuple):
    """`view` is "module.Class" in views/. It is built as `Class(model)` when first opened."""

    view: str
    purpose: str
    offered: Callable[[Model], bool] = lambda model: True  # asked when data or result change


TABS = {
    "Signal": Tab(
        "signal.SignalPanel",
        "The time series, coloured by its place on the loop, and how long each lap took.",
        lambda model: model.signal is not None,
    ),
    "Features": Tab(
        "features.FeaturesPanel",
        "Every loop, void or cluster that recurs between samples. Click one to find it above.",
    ),
    "Along the loop": Tab(
        "along.AlongPanel",
        "Which columns and labels change round the selected loop, and where each one peaks.",
        lambda model: model.has_loops,
    ),
    "Prevalence": Tab(
        "prevalence.PrevalencePanel",
        "How far the leading features stand above the rest, and how that depends on sample size.",
    ),
    "Test": Tab(
        "testing.TestingPanel",
        "P-values and confidence intervals, with a sentence for a methods section.",
    ),
    "Groups": Tab(
        "groups.GroupsPanel",
        "Look at each cell type, subject or condition by itself. Click a group to open it above.",
        lambda model: model.source is not None and model.source.labels is not None,
    ),
    "Compare": Tab(
        "compare.ComparePanel",
        "Put this image beside that of other data or options, or of the method that uses all rows.",
    ),
    "Paper's rule": Tab(
        "film.FilmPanel",
        "See the image at sample sizes from 25 up, and the size at which the paper would stop.",
    ),
    "Track": Tab(
        "track.TrackPanel",
        "Cut the rows into frames by time, depth or stage, and follow each feature through them.",
        lambda model: model.signal is None and not (model.cloud and model.cloud.network),
    ),
    "Export": Tab("export.ExportPanel", "Take this result away, as files or as a line of Python."),
}


class Tabs(Panel):
    """`bar.value` is the open tab's title, and `panels` holds those that have been opened."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.panels: dict[str, Panel] = {}
        self.bar = styled(ipw.ToggleButtons(options=list(TABS)), "cmpi-tabs")
        self._choice = Control(self.bar, lambda _: self._open())
        self._purpose, self._pages = styled(light.HTML(), "cmpi-note"), Panel()
        super().__init__(self.bar, self._purpose, self._pages)
        self.watch(model, "cloud result", self._offer)

    def _offer(self) -> None:
        titles = tuple(title for title, tab in TABS.items() if tab.offered(self._model))
        # A new first tab, as for a signal, opens by itself.
        stays = self.bar.value in titles and titles[0] in self.bar.options
        self._choice.set(self.bar.value if stays else titles[0], options=titles)
        self._open()

    def _open(self) -> None:
        title = self.bar.value
        if title not in self.panels:
            module, name = TABS[title].view.split(".")
            view = getattr(import_module(f"{__package__}.views.{module}"), name)
            self.panels[title] = view(self._model)
            self._pages.children = tuple(self.panels.values())
        self._purpose.value = escape(TABS[title].purpose)
        for other, panel in self.panels.items():
            show(panel, other == title)
