"""The current result as a figure, a table, a graph or a line of Python."""

import base64
import io
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any, NamedTuple

import ipywidgets as ipw

from cmpi_widget.figures.tables import table_csv
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit.panels import Card, Panel, StatusBar, button, toolbar
from cmpi_widget.widgets.kit.runner import DRAWING, Runner

PICTURED = "selected sample colour_map bar_style scene tint"  # the traits that the figure shows


class Format(NamedTuple):
    """A kind of file. `make(model, labels)` is given the label columns that the user ticked."""

    button: str
    media_type: str
    tooltip: str
    make: Callable[[Model, Sequence[str]], bytes]


def figure(model: Model) -> Any:
    """The finished result as the views show it, or None."""
    from cmpi_widget.figures.summary import plot_result

    with DRAWING:
        result = model.result
        view = {name: getattr(model, name) for name in PICTURED.split()}
        if model.shown is not result:  # these are numbers within a partial result
            view |= {"selected": None, "sample": None}
    return None if result is None else plot_result(result.record, result.places, **view)


def _picture(kind: str, model: Model, _: Sequence[str]) -> bytes:
    from cmpi_widget.figures.canvas import figure_bytes

    return figure_bytes(figure(model), kind, dpi=200)


def _table(model: Model, _: Sequence[str]) -> bytes:
    return table_csv(model.result.features.rename_axis("feature")).encode()


def _graph(model: Model, _: Sequence[str]) -> bytes:
    from networkx import write_graphml

    write_graphml(model.result.graph.to_networkx(), file := io.BytesIO())
    return file.getvalue()


# By suffix. A name with words before its suffix, such as "angles.csv", is a further file.
FORMATS = {
    "png": Format("Figure as PNG", "image/png", "At 200 dots an inch", partial(_picture, "png")),
    "svg": Format("SVG", "image/svg+xml", "The figure, to edit", partial(_picture, "svg")),
    "pdf": Format("PDF", "application/pdf", "The figure, for a paper", partial(_picture, "pdf")),
    "csv": Format("Table as CSV", "text/csv", "Every feature", _table),
    "graphml": Format("Graph as GraphML", "application/xml", "For Gephi or Cytoscape", _graph),
}


def contents(model: Model, kind: str, labels: Sequence[str] = ()) -> bytes:
    """The finished result as a file in one of `FORMATS`."""
    if kind not in FORMATS:
        suffixes = ", ".join(name for name in FORMATS if "." not in name)
        raise ValueError(f"Cannot export {kind!r}. Use one of: {suffixes}.")
    if model.result is None:
        raise ValueError("There is no finished result to export yet.")
    return FORMATS[kind].make(model, labels)


class ExportPanel(Panel):
    """Each button makes its file in the background, then offers it as a link."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self._link, self._code = ipw.HTML(), ipw.HTML()
        self.buttons = {
            kind: button(words, partial(self._prepare, kind), tooltip)
            for kind, (words, _, tooltip, _) in FORMATS.items()
        }
        buttons = toolbar(*self.buttons.values(), self._link)
        files = Card("Files", buttons, StatusBar(self.runner))
        files.say('To keep the whole result, use explorer.result.save("run.cmpi").')
        line = Card("Python", self._code)
        line.say("Gives this result again, after import cmpi_widget as cw. Click to select it.")
        super().__init__(files, line)
        self.watch(model, f"result {PICTURED}", self._draw)
        self.on_close(self.runner.cancel)

    def _draw(self) -> None:
        self.runner.reset()
        self._link.value = ""
        self._code.value = f"<code>{escape(self._model.code) or '…'}</code>"
        for each in self.buttons.values():
            each.disabled = self._model.result is None

    def _prepare(self, kind: str) -> None:
        def offer(file: bytes) -> None:
            address = f"data:{FORMATS[kind].media_type};base64,{base64.b64encode(file).decode()}"
            self._link.value = (
                f'<a download="cmpi.{kind}" href="{address}">Download cmpi.{kind}</a> '
                f"({len(file) / 1e3:,.0f} kB)"
            )

        self._link.value = ""
        self.runner.submit(lambda _: contents(self._model, kind), offer, "Preparing the file")
