"""The groups of a label: their answers side by side, and a click that opens one."""

from collections.abc import Iterator
from html import escape
from threading import Event
from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget.core.options import Options
from cmpi_widget.files.groups import groups_of
from cmpi_widget.files.label_order import distinct_labels
from cmpi_widget.formatting import label_text
from cmpi_widget.results.scan import FEWEST_ROWS, Scan, scan_steps
from cmpi_widget.widgets.explorer.changes import LOOKS, differences
from cmpi_widget.widgets.explorer.code import placeholder
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.part import PartSource, open_part, whole_of
from cmpi_widget.widgets.explorer.source import Source
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import (
    Control,
    Panel,
    StatusBar,
    box,
    button,
    show,
    styled,
    toolbar,
)
from cmpi_widget.widgets.kit.runner import Runner

_MOST_GROUPS = 200


class GroupsPanel(Panel):
    """The groups are those of all the rows, also while a part is open.

    Parameters
    ----------
    model : Model

    Attributes
    ----------
    scan : Scan or None
        What "Analyse each group" found.
    """

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self.scan: Scan | None = None
        self._whole: Source | None = None
        self._rows: dict[Any, np.ndarray] = {}
        self._asked = model.options
        self._last: tuple[Options, Scan] | None = None  # it returns if a change is cancelled
        self.by = light.Dropdown(description="Groups by", tooltip="A label with a few values")
        self._by = Control(self.by, lambda _: self._list_groups())
        self.start = button("Analyse each group", self.run, "Each is prepared on its own rows")
        self._table, self._note = light.HTML(), styled(light.HTML(), "cmpi-note")
        self.chooser = ipw.RadioButtons()
        self._chooser = Control(self.chooser, self._open)
        self._body = Panel(
            toolbar(styled(self.by, "cmpi-wide"), self.start),
            StatusBar(self.runner),
            box("cmpi-table cmpi-groups", self._table, self.chooser),
        )
        super().__init__(self._body, self._note)
        self.on_close(self.runner.cancel)
        self.watch(model, "cloud options", self._follow)

    def run(self) -> None:
        """Analyse every group, with the options in the controls."""
        (whole, options), by = whole_of(self._model), self.by.value
        assert whole is not None and whole.analysis is not None
        cloud = whole.analysis.cloud

        def job(cancel: Event) -> Iterator[Any]:
            steps = scan_steps(cloud, whole.labels[by], options, cancel)
            return whole.guarded("Analysing groups", steps)

        def publish(scan: Scan, _: bool) -> None:
            self._last = options, scan
            self._draw(scan)

        self.runner.stream(job, publish)

    def _follow(self) -> None:
        whole, options = whole_of(self._model)
        whole = whole if whole is not None and whole.analysis and whole.n_rows else None
        if whole is not self._whole or whole is None:
            self._whole, names = whole, _group_labels(whole)
            self._by.set(next(iter(names), None), options=names)
            self._list_groups()
        elif differences(self._asked, options, LOOKS):
            self.runner.reset()
            last = self._last
            self._draw(last[1] if last and not differences(last[0], options, LOOKS) else None)
        self._asked = options
        self._mark()

    def _list_groups(self) -> None:
        whole, by, self._rows, self._last = self._whole, self.by.value, {}, None
        if whole is not None and whole.analysis and by is not None:
            self._rows = groups_of(whole.analysis.cloud, whole.labels[by]).rows
        self.runner.reset()
        show(self._body, bool(self._rows))
        self._draw(None)
        self._mark()

    def _draw(self, scan: Scan | None) -> None:
        self.scan, lines = scan, []
        answers = [""] * len(self._rows) if scan is None else scan.table["answer"].tolist()
        for (name, rows), answer in zip(self._rows.items(), answers, strict=True):
            words = escape(answer or "Too few rows to analyse." * (len(rows) < FEWEST_ROWS))
            found = scan is not None and name in scan and scan[name].record.verdict.significant
            kind = ' class="cmpi-significant"' * bool(found)
            cells = escape(label_text(name)), f"{len(rows):,}", words
            lines.append(f"<tr{kind}>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>")
        head = "<tr><th>group</th><th>rows</th><th>answer</th></tr>"
        self._table.value = f"<table>{head}{''.join(lines)}</table>"

    def _mark(self) -> None:
        source, names = self._model.source, [self._name(group) for group in self._rows]
        name = source.name if isinstance(source, PartSource) else None
        self._chooser.set(
            names.index(name) if name in names else None, options=tuple(range(len(names)))
        )
        lacking = f"This needs a label with 2 to {_MOST_GROUPS} values, such as a cell type."
        self._note.value = "" if self._rows else lacking

    def _name(self, group: Any) -> str:
        return f"{self.by.value} {label_text(group)}"

    def _open(self, number: int) -> None:
        group, rows = list(self._rows.items())[number]
        assert self._whole is not None and self._whole.analysis is not None
        # The exported line can name only a label that the data itself holds.
        own = self._whole.analysis.cloud.labels
        by, given = self.by.value, self._whole.labels[self.by.value]
        named = own is not None and by in own and own[by].reset_index(drop=True).equals(given)
        plain = named and isinstance(group, str | int | float)
        try:
            choice = repr({by: group}) if plain else placeholder("rows")
            open_part(self._model, rows, self._name(group), choice)
        except ValueError as error:
            self._mark()
            self._note.value = escape(str(error))


def _group_labels(source: Source | None) -> tuple[str, ...]:
    if source is None or source.labels is None:
        return ()
    counts = {name: len(distinct_labels(values)[1]) for name, values in source.labels.items()}
    return tuple(
        name
        for name, count in counts.items()
        if 2 <= count <= min(_MOST_GROUPS, source.labels[name].count() / 2)
    )
