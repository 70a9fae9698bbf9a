"""The "Read as" panel: how a file was read, and a control for each choice that was made."""

from functools import partial
from html import escape
from typing import Any

from cmpi_widget.files.preview import Preview
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.source import Source
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import (
    Card,
    Control,
    Panel,
    box,
    button,
    show,
    styled,
    toolbar,
)

_ENCODINGS = {
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    "Western (Windows)": "cp1252",
    "Western (Mac)": "mac_roman",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Chinese": "gb18030",
    "Japanese": "cp932",
    "Korean": "cp949",
}
# One menu sets two options.
_KINDS = {
    "points": {"distances": False},
    "distances": {"distances": True},
    "a network": {"network": True},
}
# The options of `read` that are menus: each one's label, and its values by name.
MENUS: dict[str, tuple[str, dict[str, Any]]] = {
    "key": ("Array in the file", {}),
    "transpose": ("Transpose", {"no: rows are points": False, "yes: columns are points": True}),
    "header": ("Header", {"first row is names": True, "first row is data": False}),
    "decimal": ("Decimal mark", {"point: 1.5": ".", "comma: 1,5": ","}),
    "encoding": ("Encoding", _ENCODINGS),
    "missing": ("Missing cells", {"refuse": "refuse", "drop their rows": "drop"}),
    "distances": ("Points or distances", {kind: kind for kind in _KINDS}),
}
_BY_COLUMN = ("columns", "labels", "ignore")
# What a choice makes meaningless, because the columns are others afterwards.
_UNDOES = {
    "key": (*_BY_COLUMN, "transpose", "header", "distances", "network"),
    "distances": (*_BY_COLUMN, "distances", "network"),
    **dict.fromkeys(("transpose", "header", "encoding"), _BY_COLUMN),
}
_LISTS = {"label": "labels", "ignored": "ignore"}  # the option that gives a column each role
_PAGE = 10  # columns on screen at a time


class ReadAs(Panel):
    """Opens by itself when the data is refused or a choice was doubtful, and else by `toggle`.

    Attributes
    ----------
    toggle : ipywidgets.ToggleButton
        For the owner to place.
    form : Form or None
        Built when the panel is first opened.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._source: Source | None = None  # the latest whose preview has come
        self._preview: Preview | None = None
        self._offered = False
        self.form: Form | None = None
        self.toggle = light.ToggleButton(
            description="Read as", tooltip="See how the data was read, and correct it"
        )
        self.watch(model.runner, "status", self._follow)
        self.watch(self.toggle, "value", self._draw)

    def _follow(self) -> None:
        source, before = self._model.source, self._source
        preview = None if source is None else source.preview
        same_data = source is not None and before is not None and source.load is before.load
        if not same_data:
            self.toggle.value = False
        # The old preview stays while the same data is read again, so that the page keeps still.
        if preview is not self._preview and not (same_data and self._is_reading(preview)):
            self._source, self._preview, self._offered = source, preview, False
            self._draw()
        show(self.toggle, self._preview is not None)
        refused = self._model.runner.status.state == "failed" and self._model.shown is None
        # A file that is missing, or of a format that is not read, leaves nothing to choose.
        if source is None or preview is None or not _has_choices(source, preview):
            return
        if not self._offered and (preview.doubts or refused):
            self.toggle.value = self._offered = True

    def _is_reading(self, preview: Preview | None) -> bool:
        return preview is None and self._model.runner.status.state != "failed"

    def _draw(self) -> None:
        show(self, self.toggle.value and self._preview is not None)
        if self.toggle.value and self._source is not None and self._preview is not None:
            if self.form is None:
                self.form = Form(self._model)
                self.children = (self.form,)
            self.form.draw(self._source, self._preview)


class Form(Card):
    """A menu for each option that applies, over the first rows with a menu for each column."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._preview = Preview()
        self._load: object = None
        self._values: dict[str, dict[str, Any]] = {}
        self._own_roles: dict[Any, str] = {}  # the reader's, before the user changed any
        self.menus = {
            name: Control(
                light.Dropdown(description=label, tooltip=f"The {name} option of cw.read"),
                partial(self._choose, name),
            )
            for name, (label, _) in MENUS.items()
        }
        self.roles = [Control(light.Dropdown(), partial(self._cast, slot)) for slot in range(_PAGE)]
        self._cells = [light.HTML() for _ in self.roles]
        self._columns = [
            box("cmpi-column", role.widget, cells)
            for role, cells in zip(self.roles, self._cells, strict=True)
        ]
        self.page = Control(
            light.Dropdown(tooltip="The columns on view"), lambda _: self._draw_columns()
        )
        self.reset = button("Reset", partial(model.reread, {}), "Let the reader choose again")
        self._doubts = light.HTML()
        ends = light.Text(
            description="Ends and length",
            placeholder="from, to, km",
            tooltip="An edge list's columns, by name or position from 0. The length is optional",
            continuous_update=False,
        )
        self.ends = Control(ends, self._name_ends)
        controls = *self.menus.values(), self.ends
        menus = toolbar(*(styled(control.widget, "cmpi-wide") for control in controls))
        body = Panel(self._doubts, menus, box("cmpi-preview", *self._columns))
        super().__init__("Read as", body, self.page.widget, self.reset, classes="cmpi-read-as")

    def draw(self, source: Source, preview: Preview) -> None:
        same = source.load is self._load and preview.names == self._preview.names
        self._load, self._preview = source.load, preview
        if not any(name in source.reading for name in _BY_COLUMN):
            self._own_roles = dict(zip(preview.names, preview.roles, strict=False))
        elif not same:
            self._own_roles = {}
        doubt = '<div class="cmpi-doubt" role="alert">{}</div>'
        self._doubts.value = "".join(doubt.format(escape(words)) for words in preview.doubts)
        show(self._doubts, bool(preview.doubts))
        self.reset.disabled = not source.reading
        made = preview.choices | source.reading | {"distances": _kind(preview)}
        for name in MENUS:
            self._draw_menu(name, made.get(name))
        self.ends.set(", ".join(map(str, source.reading.get("columns") or ())))
        show(self.ends.widget, _kind(preview) == "a network")
        width = max(map(len, preview.rows), default=0)
        pages = {
            f"columns {first + 1}–{min(first + _PAGE, width)}": first
            for first in range(0, width, _PAGE)
        }
        kept = self.page.widget.value if same else None
        self.page.set(kept if kept in pages.values() else 0 if pages else None, options=pages)
        show(self.page.widget, len(pages) > 1)
        self._draw_columns()
        roles = " Coordinates place a point; labels only colour it." * _has_roles(preview)
        self.say(f"The first rows.{roles}" if width else "")

    def _draw_menu(self, name: str, value: Any) -> None:
        preview, values = self._preview, dict(MENUS[name][1])
        if name == "key":
            for key, shape in preview.keys.items():
                values[f"{key} ({'×'.join(map(str, shape))})" if shape else key] = key
            value = preview.choices.get("key", value)  # in full, if only its end was given
        if value is not None and value not in values.values():
            values[str(value)] = value
        self._values[name] = values
        chosen = next((words for words, each in values.items() if each == value), None)
        self.menus[name].set(chosen, options=tuple(values))
        show(self.menus[name].widget, len(values) > 1 and _applies(name, value, preview))

    def _draw_columns(self) -> None:
        preview, first = self._preview, self.page.widget.value or 0
        width = max(map(len, preview.rows), default=0)
        for slot, column in enumerate(range(first, first + _PAGE)):
            show(self._columns[slot], column < width)
            if column >= width:
                continue
            named = column < len(preview.names)
            name = preview.names[column] if named else ""
            title = name if isinstance(name, str) else f"column {column + 1}"
            role = self._role(column) if named and _has_roles(preview) else None
            options = ("coordinate", *_LISTS)
            self.roles[slot].set(role, options=options, tooltip=f"The role of {title}")
            show(self.roles[slot].widget, named and _has_roles(preview))
            cells = "".join(
                f"<tr><td>{escape(row[column]) if column < len(row) else ''}</td></tr>"
                for row in preview.rows
            )
            kind = (role or "label") if named else "raw"
            head = f"<tr><th>{escape(title)}</th></tr>" * named
            self._cells[slot].value = f'<table class="cmpi-{kind}">{head}{cells}</table>'

    @property
    def _reading(self) -> dict[str, Any]:
        return {} if self._model.source is None else dict(self._model.source.reading)

    def _role(self, column: int) -> str | None:
        """What the user has just asked for, or else what the reader found."""
        name, reading = self._preview.names[column], self._reading
        for role, option in _LISTS.items():
            if name in reading.get(option, ()):
                return role
        if name in (reading.get("columns") or ()):
            return "coordinate"
        return self._preview.roles[column] if self._preview.roles else None

    def _choose(self, name: str, words: str) -> None:
        undone = _UNDOES.get(name, ())
        reading = {option: value for option, value in self._reading.items() if option not in undone}
        value = self._values[name][words]
        self._model.reread(reading | (_KINDS[value] if name == "distances" else {name: value}))

    def _name_ends(self, typed: str) -> None:
        reading = {name: value for name, value in self._reading.items() if name != "columns"}
        names = [name.strip() for name in typed.split(",") if name.strip()]
        self._model.reread(reading | ({"columns": names} if names else {}))

    def _cast(self, slot: int, role: str) -> None:
        """Give a column a role, naming as few columns as will do."""
        names, column = self._preview.names, self.page.widget.value + slot
        roles = [role if j == column else self._role(j) for j in range(len(names))]
        reading = {name: value for name, value in self._reading.items() if name not in _BY_COLUMN}
        chosen: dict[str | None, list] = {}
        for name, each in zip(names, roles, strict=True):
            chosen.setdefault(each, []).append(name)
        coordinates, own = chosen.get("coordinate", []), self._own_roles
        if any(own.get(name) != "coordinate" for name in coordinates):
            reading["columns"] = coordinates  # and a table's other columns are then labels
        for each, option in _LISTS.items():
            if changed := [name for name in chosen.get(each, ()) if own.get(name) != each]:
                reading[option] = changed
        self._model.reread(reading)


def _has_choices(source: Source, preview: Preview) -> bool:
    return bool(preview.rows or preview.keys or source.reading or "encoding" in preview.choices)


def _kind(preview: Preview) -> str | None:
    """What the data was taken for, as far as the reader got."""
    cloud, choices = preview.cloud, preview.choices
    if choices.get("network"):
        return "a network"
    distances = choices.get("distances") if cloud is None else cloud.is_distance_matrix
    return None if distances is None else "distances" if distances else "points"


def _has_roles(preview: Preview) -> bool:
    """Of distances, only a refused table may still need a column set aside."""
    kind = _kind(preview)
    refused = preview.cloud is None
    return bool(preview.names) and kind != "a network" and (kind != "distances" or refused)


def _applies(name: str, value: Any, preview: Preview) -> bool:
    """Whether the format has this option. A refusal may come before the reader has decided it."""
    if name == "key" or value is not None:
        return name in ("key", "header", "encoding", "distances") or _kind(preview) != "a network"
    if name == "header" and _kind(preview) == "a network":
        return "encoding" in preview.choices
    if name in ("header", "decimal"):
        return preview.cloud is None and bool(preview.choices.keys() & {"encoding", "header"})
    return name != "encoding" and bool(preview.rows) and preview.cloud is None
