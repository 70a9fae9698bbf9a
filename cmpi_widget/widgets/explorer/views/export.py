"""The current result as a figure, a table, a graph or a line of Python."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import ipywidgets as ipw
from IPython import get_ipython

from cmpi_widget.figures.tables import table_csv
from cmpi_widget.meaning.overview import angles_table, drivers_table, laps_table
from cmpi_widget.meaning.places import Places
from cmpi_widget.results.result import Result
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import (
    Card,
    Panel,
    StatusBar,
    button,
    close_all,
    show,
    styled,
    toolbar,
)
from cmpi_widget.widgets.kit.runner import DRAWING, Runner

PICTURED = "selected sample colour_map bar_style scene tint"  # the traits that the figure shows
_ABOUT_LABELS = "The whole result keeps only the labels that you tick. They may identify rows."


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
        view["labels"] = model.labels
        if model.shown is not result:  # these are numbers within a partial result
            view |= {"selected": None, "sample": None}
    return None if result is None else plot_result(result.record, result.places, **view)


def _picture(kind: str, model: Model, _: Sequence[str]) -> bytes:
    from cmpi_widget.figures.canvas import figure_bytes

    return figure_bytes(figure(model), kind, dpi=200)


def _table(model: Model, _: Sequence[str]) -> bytes:
    return table_csv(model.result.features.rename_axis("feature")).encode()


def _angles(model: Model, _: Sequence[str]) -> bytes:
    return table_csv(angles_table(model.result.record)).encode()


def _laps(model: Model, _: Sequence[str]) -> bytes:
    return table_csv(laps_table(model.result.record)).encode()


def _drivers(model: Model, _: Sequence[str]) -> bytes:
    return table_csv(drivers_table(model.result.record, model.labels)).encode()


def _graph(model: Model, _: Sequence[str]) -> bytes:
    from networkx import write_graphml

    write_graphml(model.result.graph.to_networkx(), file := io.BytesIO())
    return file.getvalue()


def _whole_result(model: Model, labels: Sequence[str]) -> bytes:
    with DRAWING:
        result, known = model.result, None if model.source is None else model.source.labels
    if known is not None:  # with those that were passed to `explore`
        layout = replace(
            result.layout, labels=known.iloc[result.layout.rows].reset_index(drop=True)
        )
        cycles = result.places.cycles(range(result.record.n_features))
        result = Result(result.record, Places(result.record, cycles, layout))
    with TemporaryDirectory() as folder:
        result.save(path := Path(folder, "result.cmpi"), labels)
        return path.read_bytes()


def _label_names(model: Model) -> list[str]:
    labels = None if model.source is None else model.source.labels
    if model.result is None:
        return []
    labels = model.result.layout.labels if model.cloud is None and labels is None else labels
    return [] if labels is None else list(map(str, labels))


# By suffix. A name with words before its suffix, such as "angles.csv", is a further file.
FORMATS = {
    "png": Format("Figure as PNG", "image/png", "At 200 dots an inch", partial(_picture, "png")),
    "svg": Format("SVG", "image/svg+xml", "The figure, to edit", partial(_picture, "svg")),
    "pdf": Format("PDF", "application/pdf", "The figure, for a paper", partial(_picture, "pdf")),
    "csv": Format("Table as CSV", "text/csv", "Every feature", _table),
    "angles.csv": Format("Angles", "text/csv", "Every row's angle on each real loop", _angles),
    "drivers.csv": Format("Drivers", "text/csv", "What changes round each real loop", _drivers),
    "laps.csv": Format("Laps", "text/csv", "Each turn of rows in time order", _laps),
    "graphml": Format("Graph as GraphML", "application/xml", "For Gephi or Cytoscape", _graph),
    "cmpi": Format("Whole result", "application/zip", "For cw.load and cw.explore", _whole_result),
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
        self._link, self._code = light.HTML(), light.HTML()
        self.buttons = {
            kind: button(words, partial(self._prepare, kind), tooltip)
            for kind, (words, _, tooltip, _) in FORMATS.items()
        }
        buttons = toolbar(*self.buttons.values(), self._link)
        self.ticks: dict[str, ipw.Checkbox] = {}
        self._source: Any = None
        self._labels = toolbar()
        self._about_labels = styled(light.HTML(_ABOUT_LABELS), "cmpi-note")
        files = Panel(buttons, StatusBar(self.runner), self._about_labels, self._labels)
        self._line = Card("Python", self._code)
        super().__init__(card := Card("Files", files), self._line)
        show(card.caption, False)
        self._coding = Runner()
        self.watch(model, f"result {PICTURED}", self._withdraw)
        self.watch(model, "result", self._list_labels)
        self.watch(model, "result", self._write_code)
        self.on_close(self.runner.cancel)
        self.on_close(self._coding.cancel)
        if (shell := get_ipython()) is not None:  # any cell may change what the line's names mean
            shell.events.register("post_run_cell", self._check_code)
            self.on_close(lambda: shell.events.unregister("post_run_cell", self._check_code))

    def _withdraw(self, _: object = None) -> None:
        self.runner.reset()
        self._link.value = ""
        for each in self.buttons.values():
            each.disabled = self._model.result is None

    def _write_code(self) -> None:
        self._show_code("")
        self._check_code()

    def _check_code(self, _: object = None) -> None:
        self._coding.submit(lambda _: self._model.code, self._show_code)

    def _show_code(self, code: str) -> None:
        self._code.value = f"<code>{escape(code) or '…'}</code>"
        gap = " Fill in the <…> first: no variable holds just what was used." * ("<your " in code)
        self._line.say(f"Gives this result again, after import cmpi_widget as cw.{gap}")

    def _list_labels(self) -> None:
        """Ticks last for as long as the data does."""
        names = _label_names(self._model)
        if (self._model.source, names) != (self._source, list(self.ticks)):
            old, self._source = self._labels.children, self._model.source
            hint = "Keep this label of the sampled rows in the whole result"
            self.ticks = {
                name: ipw.Checkbox(description=name, indent=False, tooltip=hint) for name in names
            }
            self._labels.children = tuple(self.ticks.values())
            for tick in self._labels.children:
                tick.observe(self._withdraw, "value")
            for tick in old:
                close_all(tick)
        show(self._about_labels, bool(names))

    def _prepare(self, kind: str) -> None:
        name = kind if "." in kind else "result.cmpi" if kind == "cmpi" else f"cmpi.{kind}"
        labels = [label for label, tick in self.ticks.items() if tick.value]

        def offer(file: bytes) -> None:
            address = f"data:{FORMATS[kind].media_type};base64,{base64.b64encode(file).decode()}"
            self._link.value = (
                f'<a download="{name}" href="{address}">Download {name}</a> '
                f"({len(file) / 1e3:,.0f} kB)"
            )

        self._link.value = ""
        make = partial(contents, self._model, kind, labels)
        self.runner.submit(lambda _: make(), offer, "Preparing the file")
