"""The controls for the options of an analysis."""

from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

import ipywidgets as ipw

from cmpi_widget.core.options import OPTIONS
from cmpi_widget.homology.matching import AFFINITIES
from cmpi_widget.robust import WEIGHTINGS
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit.panels import Control, Panel, show, toolbar

_METRICS = ("euclidean", "cosine", "correlation", "cityblock", "chebyshev", "diffusion")
_MENUS: dict[str, dict[str, Any]] = {
    "degree": {f"{noun}s": degree for degree, noun in enumerate(FEATURE_NOUNS)},
    "metric": {name.replace("_", " "): name for name in (*_METRICS, "effective_resistance")},
    "weights": {"none": None, **WEIGHTINGS},
    "affinity": {name: name for name in AFFINITIES},
}
# Each option's label and width.
_OPTIONS = {
    "degree": ("Find", ""),
    "sample_size": ("Sample size", ""),
    "n_samples": ("Samples", "cmpi-slim"),
    "metric": ("Metric", "cmpi-wide"),
    "pca": ("PCA", "cmpi-slim"),
    "weights": ("Outlier weights", "cmpi-wide"),
    "affinity": ("Affinity", "cmpi-slim"),
    "seed": ("Seed", "cmpi-slim"),
}


class Controls(Panel):
    """A change recomputes in the background. `fields` maps each option to its widget."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._controls: dict[str, Control] = {}
        self._menus: dict[str, dict[str, Any]] = {name: {**menu} for name, menu in _MENUS.items()}
        layout = ipw.Layout()
        for name, (label, width) in _OPTIONS.items():
            traits = {"layout": layout, "_dom_classes": width.split()}
            if name in _MENUS:
                menu = ipw.Dropdown(
                    options=tuple(_MENUS[name]), description=label, tooltip=_help(name), **traits
                )
                self._controls[name] = Control(menu, partial(self._choose, name))
            else:
                self._controls[name] = typed_option(model, name, label, **traits)
        self.fields = {name: control.widget for name, control in self._controls.items()}
        self.fields["pca"].placeholder = "default"
        super().__init__(toolbar(*self.fields.values()))
        self.watch(model, "options", self._draw)
        self.watch(model, "cloud result", self._hide_without_data)

    def _choose(self, name: str, label: str) -> None:
        _apply(self._model, name, self._menus[name][label])

    def _hide_without_data(self) -> None:
        show(self, self._model.cloud is not None or self._model.result is None)

    def _draw(self) -> None:
        model = self._model
        for name, control in self._controls.items():
            value = getattr(model.options, name)
            if name == "sample_size" and model.options.samples is not None:
                value = "given"
            if name in self._menus:
                label = self._label(name, value)
                control.set(label, options=tuple(self._menus[name]))
            else:
                control.set("" if value is None else str(value))

    def _label(self, name: str, value: Any) -> str:
        """The menu's entry for a value, which is added if it came from Python."""
        menu = self._menus[name]
        for label, known in menu.items():
            if known is value or (isinstance(value, str | int) and known == value):
                return label
        label = value if isinstance(value, str) else f"your {getattr(value, '__name__', name)}"
        menu[label] = value
        return label


def typed_option(model: Model, name: str, label: str, **traits: Any) -> Control:
    """A text box for an option that is a number or a word. It applies on Enter or on leaving."""
    text = ipw.Text(description=label, tooltip=_help(name), continuous_update=False, **traits)
    return Control(text, lambda typed: _apply(model, name, _parsed(typed)))


def _help(name: str) -> str:
    return OPTIONS[name].metadata["help"]


def _apply(model: Model, name: str, value: Any) -> None:
    try:
        model.update(**{name: value})
    except (ValueError, TypeError) as error:
        model.runner.fail(error)
        model.options = copy(model.options)  # so that the control shows the valid value again


def _parsed(typed: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(typed)
    return typed.strip().lower() or None
