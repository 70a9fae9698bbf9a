"""The current result as a figure, a table, a graph or a line of Python."""

import base64
import io
from functools import partial
from html import escape
from typing import Any

import ipywidgets as ipw

from cmpi_widget.figures.tables import table_csv
from cmpi_widget.widgets.explorer.code import reproducing_line
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit.panels import Card, Panel, StatusBar, button, toolbar
from cmpi_widget.widgets.kit.runner import DRAWING, Runner

# Each format's button, media type and tooltip.
FORMATS = {
    "png": ("Figure as PNG", "image/png", "The four panels, at 200 dots an inch"),
    "svg": ("SVG", "image/svg+xml", "The figure, for a vector editor"),
    "pdf": ("PDF", "application/pdf", "The figure, for a paper"),
    "csv": ("Table as CSV", "text/csv", "Every feature, by falling prevalence"),
    "graphml": ("Graph as GraphML", "application/xml", "For Gephi, Cytoscape or networkx"),
}


def figure(model: Model) -> Any:
    """The finished result with the current selection, projection and colour map, or None."""
    from cmpi_widget.figures.summary import plot_result

    with DRAWING:
        result, colour_map, scene = model.result, model.colour_map, model.scene
        selected = model.selected if model.shown is result else None
    if result is None:
        return None
    return plot_result(
        result.record, result.places, selected=selected, colour_map=colour_map, scene=scene
    )


def contents(model: Model, kind: str) -> bytes:
    """The finished result as a file in one of `FORMATS`."""
    if kind not in FORMATS:
        raise ValueError(f"Cannot export {kind!r}. Use one of: {', '.join(FORMATS)}.")
    if model.result is None:
        raise ValueError("There is no finished result to export yet.")
    if kind == "csv":
        return table_csv(model.result.features.rename_axis("feature")).encode()
    if kind == "graphml":
        from networkx import write_graphml

        write_graphml(model.result.graph.to_networkx(), file := io.BytesIO())
        return file.getvalue()
    from cmpi_widget.figures.canvas import figure_bytes

    return figure_bytes(figure(model), kind, dpi=200)


def code(model: Model) -> str:
    """The line of Python that gives the finished result, or "" if there is none."""
    if model.result is None or model.source is None:
        return ""
    return reproducing_line(model.source.code, model.result_options, model.result.options)


class ExportPanel(Panel):
    """Each button makes its file in the background, then offers it as a link."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self._link, self._code = ipw.HTML(), ipw.HTML()
        self.buttons = {
            kind: button(words, partial(self._prepare, kind), tooltip)
            for kind, (words, _, tooltip) in FORMATS.items()
        }
        buttons = toolbar(*self.buttons.values(), self._link)
        files = Card("Files", buttons, StatusBar(self.runner))
        files.say('To keep the whole result, use explorer.result.save("run.cmpi").')
        line = Card("Python", self._code)
        line.say("Gives this result again, after import cmpi_widget as cw. Click to select it.")
        super().__init__(files, line)
        self.watch(model, "result selected colour_map scene", self._draw)
        self.on_close(self.runner.cancel)

    def _draw(self) -> None:
        self.runner.cancel()
        self._link.value = ""
        self._code.value = f"<code>{escape(code(self._model)) or '…'}</code>"
        for each in self.buttons.values():
            each.disabled = self._model.result is None

    def _prepare(self, kind: str) -> None:
        def offer(file: bytes) -> None:
            address = f"data:{FORMATS[kind][1]};base64,{base64.b64encode(file).decode()}"
            self._link.value = (
                f'<a download="cmpi.{kind}" href="{address}">Download cmpi.{kind}</a> '
                f"({len(file) / 1e3:,.0f} kB)"
            )

        self._link.value = ""
        self.runner.submit(lambda _: contents(self._model, kind), offer, "Preparing the file")
