"""The features as a ranked table, each with a bar for its prevalence."""

import ipywidgets as ipw
import pandas as pd

from cmpi_widget.figures.style import feature_colours
from cmpi_widget.formatting import number_texts
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Control, box

_MOST_ROWS = 50
_HEADINGS = {
    "#": "The feature's number",
    "kind": "Real; bridged, if it closes across a gap; an excursion of a path; or noise",
    "score": "How far it stands out from the noise",
    "prevalence": "Mean affinity of its bars over all pairs of samples, from 0 to 1",
    "birth": "The edge length at which it appears",
    "pers.": "Persistence: death less birth",
    "n": "Support: how many samples have it",
}


class TableView(Card):
    """The leading features. Click a row, or use the arrow keys, to select its feature.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._table = light.HTML()
        self._rows = Control(ipw.RadioButtons(), lambda k: model.set_trait("selected", k))
        hint = "Groups of matched bars, the real ones first. Click a row."
        table = box("cmpi-table", self._table, self._rows.widget)
        super().__init__("Features", table, hint=hint, classes="cmpi-features")
        self.watch(model, "shown result", self._draw)
        self.watch(model, "shown selected", self._draw_selection)

    def _draw(self) -> None:
        result, count = self._model.shown, self._model.feature_count
        if not count:
            self._table.value = ""
            self.say("" if result is None else "No features found.")
            return
        head = "".join(f'<th title="{hint}">{name}</th>' for name, hint in _HEADINGS.items())
        body = _rows(result.features.head(_MOST_ROWS), judged=result is self._model.result)
        self._table.value = f"<table><tr>{head}</tr>{body}</table>"
        listed = f"{_MOST_ROWS} of {count:,}" if count > _MOST_ROWS else str(count)
        eldest = ", besides the cluster that never dies" * (result.degree == 0)
        real = f"; {result.features['significant'].sum()} real{eldest}"
        self.say(f"{listed} listed{real * (result is self._model.result)}")

    def _draw_selection(self) -> None:
        selected, count = self._model.selected, min(self._model.feature_count, _MOST_ROWS)
        # Unless a button's label is its position, the page rebuilds it, and it loses the focus.
        self._rows.set(selected if selected in range(count) else None, options=tuple(range(count)))


def _rows(features: pd.DataFrame, judged: bool) -> str:
    """A partial result has not been judged, so its kinds and scores stay blank."""
    births, persistences = (number_texts(features[name]) for name in ("birth", "persistence"))
    rows = []
    for number, feature in enumerate(features.itertuples()):
        bar = f'<i style="width:{feature.prevalence:.0%};background:{feature_colours(number)}"></i>'
        cells = (
            number,
            feature.kind if judged else "…",
            "" if pd.isna(feature.score) else f"{feature.score:.2f}",
            f'<div class="cmpi-meter">{feature.prevalence:.3f}<span>{bar}</span></div>',
            births[number],
            persistences[number],
            feature.support,
        )
        kind = ' class="cmpi-significant"' * feature.significant
        rows.append(f"<tr{kind}>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>")
    return "".join(rows)
