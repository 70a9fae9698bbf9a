import base64
import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd

import cmpi_widget as cw
from cmpi_widget.figures.report import report_html

MARKUP = "<img src=x onerror=alert(1)>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_is_whole_and_labels_stay_text():
    frame = pd.DataFrame(cw.datasets.circle(300), columns=["x", MARKUP])
    frame[f"{MARKUP}name"] = [f"{MARKUP}{row}" for row in range(300)]
    result = cw.cmpi(frame, sample_size=60, n_samples=12, n_jobs=1)
    page = Page(report_html(result.record, result.places, MARKUP))

    assert {MARKUP, result.answer, f"Coordinates: x, {MARKUP}.", f"{MARKUP}name"} <= {*page.texts}
    assert {f"{MARKUP}{row}" for row in result.cycle(0).ravel()} <= {*page.texts}
    image, table = (found[key] for _, found in page.tags for key in ("src", "href") if key in found)
    assert image.startswith("data:image/png")
    features = pd.read_csv(io.BytesIO(base64.b64decode(table.partition(",")[2])))
    np.testing.assert_allclose(features["prevalence"], result.features["prevalence"])


def test_a_result_with_no_features_has_a_report():
    line = np.linspace(0, 1, 100)[:, None]
    result = cw.cmpi(line, sample_size=20, n_samples=4, n_jobs=1)
    assert result.answer in Page(report_html(result.record, result.places)).texts


def test_every_label_appears_as_it_was_given():
    rows = np.arange(300)
    labels = {f"note {k}": [f"{k}-{row}" for row in rows] for k in range(9)}
    labels |= {"patient": 10230.0 + rows, "year": 2020.875 + rows}
    frame = pd.DataFrame(cw.datasets.circle(300), columns=["x", "y"]).assign(**labels)
    result = cw.cmpi(cw.read(frame, columns=["x", "y"]), sample_size=60, n_samples=12, n_jobs=1)
    texts = set(Page(report_html(result.record, result.places)).texts)
    for row in result.cycle(0).ravel():
        assert {f"8-{row}", f"{10230 + row}", f"{2020 + row}.875"} <= texts
