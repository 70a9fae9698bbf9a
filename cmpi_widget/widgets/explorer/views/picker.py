"""The choice of data: a built-in cloud, one of the notebook's arrays, or a file."""

import os
from functools import partial
from html import escape
from typing import Any, NamedTuple

import ipywidgets as ipw

from cmpi_widget import datasets
from cmpi_widget.files.networks import is_graph
from cmpi_widget.files.read import SUFFIXES
from cmpi_widget.results.result import Result
from cmpi_widget.widgets.explorer.code import notebook_variables
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.source import Source
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Control, Panel, button, show, styled, toolbar
from cmpi_widget.widgets.kit.runner import DRAWING


class Example(NamedTuple):
    function: str  # of `datasets`
    about: str
    degree: int = 1
    keywords: tuple[tuple[str, Any], ...] = ()
    picture: tuple[int, ...] = ()  # the shape of a row, if it is one


EXAMPLES = {
    "Photograph patches": Example(
        "image_patches",
        "Patches of 3×3 pixels with high contrast. Most show an edge, whose direction goes round "
        "one loop.",
        picture=(3, 3),
    ),
    "The paper's torus of ellipses": Example(
        "ellipse_torus",
        "A torus has two loops: here the ellipse's place and its tilt. But moving it changes the "
        "picture far more than tilting, so the count is not 2. Samples of 150, as in the paper, "
        "see the loop of places. Large ones see a loop of tilts at each of the 22 places.",
        picture=(64, 64),
    ),
    "Noisy circle in 50 dimensions": Example(
        "circle",
        "One loop in two columns, with noise in all fifty.",
        keywords=(("dim", 50), ("noise", 0.25)),
    ),
    "Figure eight": Example("figure_eight", "Two loops that touch."),
    "Flat torus": Example("flat_torus", "Two loops of the same size, which share one spot."),
    "Sphere": Example("sphere", "One void and no loop, so Find is set to voids.", degree=2),
    "Three clusters": Example("clusters", "No loop, so Find is set to clusters.", degree=0),
}
_MOST_FILES, _SHORTEST_SIGNAL = 200, 20
_QUOTES = "\"'“”‘’"


class DataPicker(Panel):
    def __init__(self, model: Model) -> None:
        self._model = model
        # An example or a saved result brings its own degree, which the next data must not keep.
        self._degree, self._lent = model.options.degree, False
        self._held: Any = None  # the value of the chosen variable when it was opened
        example = light.Dropdown(description="Example", tooltip="A cloud whose shape is known")
        variable = light.Dropdown(
            description="Variable", tooltip="An array, table, signal or graph of this notebook"
        )
        path = ipw.Combobox(
            description="File",
            placeholder="path, then Enter",
            tooltip="A table, an array file or a saved .cmpi result",
            continuous_update=False,
        )
        path.on_msg(self._enter)
        self.example = Control(example, self._open_example)
        self.variable = Control(variable, self._open_variable)
        self.file = Control(path, self._open_file)
        self._choices = self.example, self.variable, self.file
        self.example.set(None, options=tuple(EXAMPLES))
        self._about = light.HTML(_dom_classes=["cmpi-note"])
        show(self._about, False)
        refresh = button("Refresh", self.refresh, "Look again at the variables and files")
        menus = (styled(choice.widget, "cmpi-wide") for choice in self._choices)
        super().__init__(toolbar(*menus, refresh), self._about)
        self._list_choices()

    def refresh(self) -> None:
        """List the variables and files anew, and open the chosen one again if it has changed."""
        self._list_choices()
        name = self.variable.widget.value
        if name is not None and notebook_variables().get(name) is not self._held:
            self._open_variable(name)
        else:
            self._read_again()

    def stand_by(self, path: str) -> None:
        """Stay hidden, unless the file that the Explorer was given cannot be opened at all."""

        def follow() -> None:
            source, failed = self._model.source, self._model.runner.status.state == "failed"
            if failed and source is not None and source.preview is None and not source.n_rows:
                show(self, True)

        self.file.set(path)
        show(self, False)
        self.watch(self._model.runner, "status", follow)

    def _list_choices(self) -> None:
        arrays = {
            f"{name} ({size})": name
            for name, value in notebook_variables().items()
            if (size := _size(value))
        }
        chosen = self.variable.widget.value
        self.variable.set(chosen if chosen in arrays.values() else None, options=arrays)
        names = (name for name in os.listdir() if name.lower().endswith((*SUFFIXES, ".cmpi")))
        self.file.widget.options = sorted(names)[:_MOST_FILES]

    def _enter(self, _: object, message: dict, __: object) -> None:
        """Enter on a path that has not been edited changes no value, so it is caught here."""
        if message.get("event") == "submit" and self.file.widget.value:
            with DRAWING:
                self._read_again()

    def _read_again(self) -> None:
        model = self._model
        failed = model.runner.status.state == "failed" and model.result is None
        if model.source is not None and (failed or model.source.outdated):
            model.reread()

    def _open(self, choice: Control, data: Any, example: Example | None = None) -> None:
        model = self._model
        for other in self._choices:
            if other is not choice:
                other.set("" if other is self.file else None)
        self._about.value = escape(example.about) if example else ""
        show(self._about, example is not None)
        if not (self._lent or (model.source is not None and model.source.result is not None)):
            self._degree = model.options.degree
        self._lent = example is not None
        if isinstance(data, Result) or (isinstance(data, Source) and data.is_saved_result):
            model.open(data)
        else:
            model.open(data, degree=example.degree if example else self._degree)

    def _open_example(self, title: str) -> None:
        example = EXAMPLES[title]
        make = partial(getattr(datasets, example.function), **dict(example.keywords))
        keywords = ", ".join(f"{name}={value}" for name, value in example.keywords)
        load = (lambda: make().reshape(-1, *example.picture)) if example.picture else make
        source = Source(load, f"cw.datasets.{example.function}({keywords})")
        self._open(self.example, source, example)

    def _open_variable(self, name: str) -> None:
        def gone() -> None:
            raise ValueError(f"The variable {name} no longer exists. Press Refresh.")

        self._held = notebook_variables().get(name)
        self._open(self.variable, Source(gone) if self._held is None else self._held)

    def _open_file(self, typed: str) -> None:
        path = typed.strip()
        # File managers put quotes round a path that is copied.
        if not os.path.exists(path):
            path = path.strip(_QUOTES)
        if path:
            self._open(self.file, Source.of(path))


def _size(value: Any) -> str:
    """How large a variable is, or "" if it is no data. Other objects are not touched."""
    if isinstance(value, Result):
        return "a result"
    if is_graph(type(value)):
        return f"{len(value)} vertices"
    shape = getattr(value, "shape", ()) if hasattr(type(value), "shape") else ()
    if not isinstance(shape, tuple) or (len(shape) == 1 and not _is_signal(value)):
        return ""
    return "×".join(map(str, shape))


def _is_signal(value: Any) -> bool:
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    return kind in ("i", "u", "f") and value.shape[0] >= _SHORTEST_SIGNAL
