import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget.analysis import forecast as module
from cmpi_widget.analysis.forecast import forecast
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core import cost
from cmpi_widget.core.options import Options
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.workers import finish

CIRCLE = cw.datasets.circle(400)


def test_the_forecast_follows_the_trial_and_counts_a_search(monkeypatch):
    def seconds(pair, **options):
        monkeypatch.setattr(module, "_trial", lambda *_: (0, pair, 0))
        return forecast(Analysis(cw.datasets.circle(5000)), Options(n_jobs=1, **options)).seconds

    assert seconds(2.0, sample_size=100, n_samples=10) == pytest.approx(2 * 45, abs=0.1)
    assert seconds(1.0, sample_size=100, n_samples=20) == pytest.approx(190, abs=0.1)
    assert seconds(1.0, n_samples=20) > 2 * 190


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (CIRCLE, {"degree": 0}),
        (CIRCLE, {"degree": 2}),
        (CIRCLE[:6], {}),
        (np.zeros((30, 2)), {}),
        (CIRCLE, {"metric": "cityblock", "weights": np.full(400, 0.1)}),
        (CIRCLE, {"samples": [np.arange(30), np.arange(20, 60)]}),
        (np.sin(np.arange(300) / 3.3), {}),
        (cw.datasets.circle(200, dim=300, noise=0.01), {}),
    ],
)
def test_a_trial_suits_any_data_and_changes_no_result(X, options):
    sizes = {} if "samples" in options else {"sample_size": 40, "n_samples": 5}
    options, tried = Options(n_jobs=1, **sizes, **options), Analysis(X)
    assert 0 < module._from_trial(tried, options).seconds < np.inf
    after, alone = (finish(analysis.run(options), False) for analysis in (tried, Analysis(X)))
    np.testing.assert_equal(after.table, alone.table)


def test_what_the_run_will_refuse_gets_the_formula():
    analysis, options = Analysis(CIRCLE), Options(weights=np.ones(3))
    assert forecast(analysis, options) == cost.estimate(analysis.cloud, options)


def test_wide_rows_are_measured_once_however_many_pairs_there_are():
    wide, options = Cloud(np.zeros((500, 2000))), Options(sample_size=100, n_samples=200)
    assert cost.distances_needed(wide, options) == pytest.approx(500**2 / 2)
