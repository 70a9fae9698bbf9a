"""A result as one HTML file that needs no network, script or other file."""

import base64
from html import escape

import numpy as np
import pandas as pd

from cmpi_widget.core.record import Outcome, Record
from cmpi_widget.figures.along import drivers_html
from cmpi_widget.figures.style import featured
from cmpi_widget.figures.summary import RANKED, plot_result
from cmpi_widget.figures.tables import table_csv, table_html
from cmpi_widget.formatting import labels_table
from cmpi_widget.meaning.places import Places
from cmpi_widget.verdict.answer import answer, description

_MOST_CYCLES = 10
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: white;
  max-width: 60em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }}
h1 {{ font-size: 1.5em; }} h2 {{ font-size: 1.15em; margin-top: 2em; }}
img {{ width: 100%; }} summary {{ cursor: pointer; }}
table {{ display: block; overflow-x: auto; border-collapse: collapse;
  font-size: 0.9em; font-variant-numeric: tabular-nums; }}
th, td {{ padding: 0.15em 0.5em; text-align: right; white-space: pre;
  border-bottom: 1px solid #ddd; }}
</style>
<h1>{title}</h1>
<p><strong>{answer}</strong></p>
<p>{data}</p>
<img alt="The prevalence image, the cloud, the samples' diagrams and the ranking of features"
  src="{figure}">
<h2>Features</h2>
<p>Prevalence, from 0 to 1, is how often and how well a feature is matched between two samples.
Birth, death and persistence are lengths in the data's units. Support is the number of samples
that have the feature.</p>
{table}
<p><a download="features.csv" href="{csv}">All {count:,} features as CSV</a></p>
{test}
{drivers}
{cycles}
<h2>Options</h2>
<p>{options}</p>
</html>
"""


def report_html(record: Record, places: Places, title: str = "Cross-matched prevalence") -> str:
    from cmpi_widget.figures.canvas import figure_bytes

    figure = plot_result(record, places)
    figure.suptitle("")  # the page states the answer
    features = pd.DataFrame(record.feature_columns()).rename_axis("feature")
    options = (f"{name}={value!r}" for name, value in record.options.items() if value is not None)
    return _PAGE.format(
        title=escape(title),
        answer=escape(answer(record)),
        data="<br>".join(map(escape, description(record))),
        figure=_data_address("image/png", figure_bytes(figure, "png", dpi=150)),
        table=table_html(features.head(RANKED).rename_axis(index=None, columns="feature")),
        csv=_data_address("text/csv", table_csv(features).encode()),
        count=len(features),
        test="" if record.test is None else _test(record.test),
        drivers=drivers_html(record, featured(record, None)),
        cycles=_cycles(places, featured(record, None)[:_MOST_CYCLES]),
        options=escape(", ".join(options)),
    )


def _test(outcome: Outcome) -> str:
    from cmpi_widget.figures.canvas import figure_bytes
    from cmpi_widget.figures.inference import plot_outcome

    picture = _data_address("image/png", figure_bytes(plot_outcome(outcome), "png", dpi=150))
    return (
        f"<h2>Test</h2>\n<p>{escape(outcome.statement)}</p>\n"
        f'<img alt="The data against the null hypothesis" src="{picture}">'
    )


def _data_address(media_type: str, contents: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(contents).decode()}"


def _cycles(places: Places, features: list[int]) -> str:
    """Where each feature lies: the rows on its cycle, with their labels."""
    sections = []
    for feature in features:
        rows = list(dict.fromkeys(places.cycle(feature).ravel().tolist()))
        if (labels := places.layout.labels) is None:
            listing = f"<p>{', '.join(map(str, rows))}</p>"
        else:
            shown = labels.iloc[np.searchsorted(places.layout.rows, rows)]
            listing = table_html(labels_table(shown).set_axis(rows).rename_axis(columns="row"))
        summary = f"Feature {feature}: {len(rows)} rows, counted from 0"
        sections.append(f"<details><summary>{summary}</summary>{listing}</details>")
    return "\n".join(["<h2>Where they lie</h2>", *sections]) if sections else ""
