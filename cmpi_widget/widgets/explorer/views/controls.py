"""The controls for the options of an analysis."""

from contextlib import suppress
from functools import partial
from html import escape
from typing import Any, NamedTuple

from cmpi_widget.core.options import OPTIONS, SAMPLINGS
from cmpi_widget.geometry.periodic import wrap_text
from cmpi_widget.geometry.preparation import PREPARATIONS
from cmpi_widget.homology.matching import AFFINITIES
from cmpi_widget.robust import WEIGHTINGS
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Control, Panel, show, styled, toolbar


class Field(NamedTuple):
    """An option's control: a menu of values by name, or else a text box."""

    label: str
    menu: dict[str, Any] | None = None
    folded: bool = False  # under "More options"


def _named(*values: str) -> dict[str, Any]:
    return {value.replace("_", " "): value for value in values}


_METRICS = ("euclidean", "cosine", "correlation", "cityblock", "chebyshev", "diffusion")
FIELDS = {
    "degree": Field("Find", {f"{noun}s": degree for degree, noun in enumerate(FEATURE_NOUNS)}),
    "prepare": Field(
        "Prepare columns", {"auto": "auto", "as given": None, **_named(*PREPARATIONS)}
    ),
    "metric": Field("Metric", _named(*_METRICS, "effective_resistance", "shortest_path")),
    "pca": Field("PCA"),
    "sample_size": Field("Sample size"),
    "n_samples": Field("Samples"),
    "wrap": Field("Full turn of angles", folded=True),
    "sampling": Field("Sampling", _named(*SAMPLINGS), folded=True),
    "rare": Field("Seek rare loops", {"auto": "auto", "yes": True, "no": False}, folded=True),
    "weights": Field("Outlier weights", {"none": None, **WEIGHTINGS}, folded=True),
    "affinity": Field("Affinity", _named(*AFFINITIES), folded=True),
    "seed": Field("Seed", folded=True),
}
_WIDTHS = {"prepare": "cmpi-wide", "pca": "cmpi-slim", "n_samples": "cmpi-slim"}


class Controls(Panel):
    """The options of the result on screen, or of the one being computed.

    A change recomputes in the background. An option that was left to the search shows what the
    search chose.

    Parameters
    ----------
    model : Model

    Attributes
    ----------
    fields : dict
        Each option's widget, by the option's name.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._controls: dict[str, Control] = {}
        self._menus = {name: {**field.menu} for name, field in FIELDS.items() if field.menu}
        for name, (label, menu, _) in FIELDS.items():
            if menu:
                widget = light.Dropdown(description=label, tooltip=_help(name))
                self._controls[name] = Control(widget, partial(self._choose, name))
            else:
                self._controls[name] = typed_option(model, name, label)
        self.fields = {name: control.widget for name, control in self._controls.items()}
        for name, width in _WIDTHS.items():
            styled(self.fields[name], width)
        self.more = light.ToggleButton(tooltip="Options that few analyses need")
        usual = (self.fields[name] for name, field in FIELDS.items() if not field.folded)
        self._folded = toolbar(*(self.fields[name] for name in FIELDS if FIELDS[name].folded))
        self._remark = light.HTML()
        super().__init__(toolbar(*usual, self.more), self._folded, self._remark)
        self.watch(model, "options applied refusal", self._draw)
        self.watch(model, "refusal unapplied", self._draw_remark)
        self.watch(model, "cloud result", self._hide_without_data)
        self.watch(self.more, "value", self._fold)

    def _choose(self, name: str, label: str) -> None:
        self._model.propose(**{name: self._menus[name][label]})

    def _hide_without_data(self) -> None:
        show(self, self._model.cloud is not None or self._model.result is None)

    def _draw(self) -> None:
        options, chosen = self._model.options, self._model.chosen
        for name, control in self._controls.items():
            value = getattr(options, name)
            if name in self._menus:
                label = self._label(name, value)
                said = (
                    {label: f"{label}: {self._label(name, chosen[name])}"} if name in chosen else {}
                )
                entries = tuple((said.get(each, each), each) for each in self._menus[name])
                control.set(label, options=entries)
            elif name == "wrap":
                control.set(wrap_text(value), placeholder="360, or phi=2pi")
            elif name == "sample_size" and options.samples is not None:
                control.set("", placeholder="as given")
            else:
                left_open = value is None or value == "auto"
                default = OPTIONS[name].default or "auto"
                hint = f"{default}: {chosen[name]}" if left_open and name in chosen else default
                control.set("" if left_open else str(value), placeholder=str(hint))
        self._fold()

    def _fold(self) -> None:
        """Folded options that are in force are counted, so that none acts unseen."""
        applied, folded = self._model.applied, (name for name in FIELDS if FIELDS[name].folded)
        count = sum(applied.plain()[name] != OPTIONS[name].default for name in folded)
        more = f"More options ({count} set)" if count else "More options"
        self.more.description = "Fewer options" if self.more.value else more
        show(self._folded, self.more.value)

    def _draw_remark(self) -> None:
        model, words, kind = self._model, "", "cmpi-remark"
        if model.refusal is not None:
            words, kind = f"{model.refusal} Nothing was changed.", "cmpi-failed"
        elif model.unapplied:
            listed = ", ".join(self._in_words(*change) for change in model.unapplied.items())
            words = f"Not applied: {listed}. The controls describe the pictures above."
        self._remark.value = f'<div class="{kind}" role="alert">{escape(words)}</div>' * bool(words)
        show(self._remark, bool(words))

    def _in_words(self, name: str, value: Any) -> str:
        if name in self._menus:
            value = self._label(name, value)
        elif name == "wrap":
            value = wrap_text(value) or "none"
        elif not isinstance(value, str | int | float):
            value = "auto" if value is None else "yours"
        return f"{FIELDS[name].label if name in FIELDS else name} = {value}"

    def _label(self, name: str, value: Any) -> str:
        """The menu's entry for a value, which is added if it came from Python."""
        menu = self._menus[name]
        for label, known in menu.items():
            if known is value or (isinstance(value, str | int) and known == value):
                return label
        label = value if isinstance(value, str) else f"your {getattr(value, '__name__', name)}"
        menu[label] = value
        return label


def typed_option(model: Model, name: str, label: str) -> Control:
    """A text box for an option that is a number or a word. It applies on Enter or on leaving."""
    text = light.Text(description=label, tooltip=_help(name), continuous_update=False)
    return Control(text, lambda typed: model.propose(**{name: _parsed(typed, name)}))


def _help(name: str) -> str:
    return OPTIONS[name].metadata["help"]


def _parsed(typed: str, name: str) -> Any:
    if name == "wrap":
        return typed.strip() or None
    for number in (int, float):
        with suppress(ValueError):
            return number(typed)
    word, default = typed.strip().lower(), OPTIONS[name].default
    return default if not word or (word == "auto" and default is None) else word
