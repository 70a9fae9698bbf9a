"""The features as a ranked table, each with a bar for its prevalence."""

from typing import Any

import ipywidgets as ipw

from cmpi_widget.figures.style import feature_colours
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit.panels import Card, Control, box

_MOST_ROWS = 50
_HEADINGS = {
    "#": "The feature's number",
    "prevalence": "Mean affinity of its bars over all pairs of samples, from 0 to 1",
    "birth": "The edge length at which it appears",
    "pers.": "Persistence: death less birth",
    "n": "Support: how many samples have it",
}


class TableView(Card):
    """Click a row, or use the arrow keys, to select its feature."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._table = ipw.HTML()
        self._rows = Control(ipw.RadioButtons(), lambda k: model.set_trait("selected", k))
        hint = "Groups of matched bars, by falling prevalence. Click a row."
        super().__init__("Features", box("cmpi-table", self._table, self._rows.widget), hint=hint)
        self.watch(model, "shown", self._draw)
        self.watch(model, "shown selected", self._draw_selection)

    def _draw(self) -> None:
        result, count = self._model.shown, self._model.feature_count
        if not count:
            self._table.value = ""
            self.say("" if result is None else "No features found.")
            return
        head = "".join(f'<th title="{hint}">{name}</th>' for name, hint in _HEADINGS.items())
        leaders = result.features.head(_MOST_ROWS).itertuples()
        body = "".join(_row(number, feature) for number, feature in enumerate(leaders))
        self._table.value = f"<table><tr>{head}</tr>{body}</table>"
        listed = f"{_MOST_ROWS} of {count:,}" if count > _MOST_ROWS else str(count)
        eldest = ", besides the cluster that never dies" * (result.degree == 0)
        self.say(f"{listed} listed; {result.features['significant'].sum()} significant (✓){eldest}")

    def _draw_selection(self) -> None:
        selected, count = self._model.selected, min(self._model.feature_count, _MOST_ROWS)
        choices = tuple((f"Feature {number}", number) for number in range(count))
        self._rows.set(selected if selected in range(count) else None, options=choices)


def _row(number: int, feature: Any) -> str:
    bar = f'<i style="width:{feature.prevalence:.0%};background:{feature_colours(number)}"></i>'
    cells = (
        f"{number}{' ✓' * feature.significant}",
        f'<div class="cmpi-meter">{feature.prevalence:.3f}<span>{bar}</span></div>',
        f"{feature.birth:.3g}",
        f"{feature.persistence:.2g}",
        feature.support,
    )
    kind = ' class="cmpi-significant"' * feature.significant
    return f"<tr{kind}>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
