"""The choice of data: a built-in cloud, one of the notebook's arrays, or a file."""

import os
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import ipywidgets as ipw

import cmpi_widget
from cmpi_widget import datasets
from cmpi_widget.files.read import SUFFIXES, SeveralArrays, read
from cmpi_widget.widgets.explorer.code import notebook_variables
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.source import Source
from cmpi_widget.widgets.kit.panels import Control, Panel, button, show, styled, toolbar
from cmpi_widget.widgets.kit.runner import DRAWING

# Each example's function, its keywords, the shape of a row if it is a picture, and its degree.
EXAMPLES: dict[str, tuple[str, dict[str, Any], tuple[int, ...], int]] = {
    "Photograph patches": ("image_patches", {}, (3, 3), 1),
    "The paper's torus of ellipses": ("ellipse_torus", {}, (64, 64), 1),
    "Noisy circle in 50 dimensions": ("circle", {"dim": 50, "noise": 0.25}, (), 1),
    "Figure eight": ("figure_eight", {}, (), 1),
    "Flat torus": ("flat_torus", {}, (), 1),
    "Sphere": ("sphere", {}, (), 2),
    "Three clusters": ("clusters", {}, (), 0),
}
_MOST_FILES = 200


class DataPicker(Panel):
    def __init__(self, model: Model) -> None:
        self._model = model
        menus = {
            "Example": ("A built-in cloud whose shape is known", self._open_example),
            "Variable": (
                "An array or table of this notebook, a row per point",
                self._open_variable,
            ),
            "Array in the file": ("The file holds several arrays or sheets", self._open_key),
        }
        self.example, self.variable, self.key = (
            Control(ipw.Dropdown(description=label, tooltip=tooltip), act)
            for label, (tooltip, act) in menus.items()
        )
        path = ipw.Combobox(
            description="File",
            placeholder="path, then Enter",
            tooltip="A table, an array file or a saved .cmpi result",
            continuous_update=False,
        )
        self.file = Control(path, self._open_file)
        self._choices = self.example, self.variable, self.file, self.key
        self.example.set(None, options=tuple(EXAMPLES))
        refresh = button("Refresh", self.refresh, "Look again for variables and files")
        super().__init__(toolbar(*(styled(c.widget, "cmpi-wide") for c in self._choices), refresh))
        show(self.key.widget, False)
        self.refresh()

    def refresh(self) -> None:
        arrays = {
            f"{name} ({'×'.join(map(str, shape))})": name
            for name, value in notebook_variables().items()
            if len(shape := _shape(value)) >= 2
        }
        chosen = self.variable.widget.value
        self.variable.set(chosen if chosen in arrays.values() else None, options=arrays)
        names = (name for name in os.listdir() if name.lower().endswith((*SUFFIXES, ".cmpi")))
        self.file.widget.options = sorted(islice(names, _MOST_FILES))

    def _open(self, choice: Control, source: Source, **options: Any) -> None:
        for other in self._choices:
            if other is not choice and (choice, other) != (self.key, self.file):
                other.set("" if other is self.file else None)
        show(self.key.widget, choice is self.key)
        self._model.open(source, **options)

    def _open_example(self, title: str) -> None:
        name, keywords, picture, degree = EXAMPLES[title]
        make = partial(getattr(datasets, name), **keywords)
        code = f"cw.datasets.{name}({', '.join(f'{k}={v}' for k, v in keywords.items())})"
        load = (lambda: make().reshape(-1, *picture)) if picture else make
        self._open(self.example, Source(load, code), degree=degree)

    def _open_variable(self, name: str) -> None:
        def load() -> Any:
            if name not in (variables := notebook_variables()):
                raise ValueError(f"The variable {name} no longer exists. Press Refresh.")
            return variables[name]

        self._open(self.variable, Source(load, name))

    def _open_file(self, path: str) -> None:
        if path.strip():
            self._open(self.file, self.file_source(path.strip()))

    def _open_key(self, key: str) -> None:
        path = self.file.widget.value.strip()
        code = f"cw.read({path!r}, key={key!r})"
        self._open(self.key, Source(partial(read, path, key=key), code))

    def file_source(self, path: str) -> Source:
        """A file's data. If it holds several arrays, this picker appears and offers them."""
        file = Path(path).expanduser().absolute()
        if path.lower().endswith(".cmpi"):
            return Source(lambda: cmpi_widget.load(file), path=file)

        def load() -> Any:
            try:
                return read(path)
            except SeveralArrays as several:
                with DRAWING:
                    self.file.set(path)
                    self.key.set(None, options=tuple(several.keys))
                    show(self.key.widget, True)
                    show(self, True)
                raise ValueError("The file holds several arrays. Choose one above.") from several

        return Source(load, repr(path), path=file)


def _shape(value: Any) -> tuple[int, ...]:
    """The shape of an array or table, without touching objects whose type has none."""
    shape = getattr(value, "shape", ()) if hasattr(type(value), "shape") else ()
    return shape if isinstance(shape, tuple) else ()
