import ipywidgets as ipw
import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget import datasets, robust

pytest.importorskip("gudhi")


@pytest.fixture
def build():
    made = []

    def build(X, **options):
        made.append(cw.widgets.RobustExplorer(X, n_jobs=1, **options))
        return made[-1]

    yield build
    for widget in made:
        widget.close()


def finished(widget):
    assert widget.runner.wait(120) and widget.runner.status.state == "done", widget.runner.status
    return widget.model.comparison


def test_it_shows_the_librarys_diagrams_and_bands(build):
    X = datasets.circle(400, noise=0.05)
    widget = build(X, outlier_share=0.2, sigma=0.3)
    shown, density = finished(widget), robust.robust_kde(robust.add_clutter(X, 0.2), 0.3)
    band = robust.confidence_band(density, bounds=widget.model.scene.bounds, resolution=(80, 60))
    np.testing.assert_allclose(shown.robust.bars[1], band.grid.barcode(1))
    np.testing.assert_allclose(shown.weights, density.weights * len(shown.points))
    assert shown.robust.eta == pytest.approx(band.eta)
    assert len(band.significant(1)) == 1 and "1 loop beyond" in widget.robust.caption.value
    widget.controls["degree"].value = 0
    assert "1 cluster" in widget.plain.caption.value and widget.model.comparison is shown


def test_the_controls_and_the_model_follow_each_other(build):
    widget = build(datasets.circle(40))
    assert widget.controls["blocks"].disabled
    widget.controls["method"].value = "median-of-means distance"
    widget.controls["outlier_share"].value = 0.5
    widget.model.blocks = 9
    shown = finished(widget)
    assert len(shown.points) == 80
    assert (shown.plain.function.blocks, shown.robust.function.blocks) == (1, 9)
    assert widget.controls["blocks"].value == 9 and widget.controls["sigma"].disabled


def test_a_large_wide_cloud_is_reduced_and_the_caption_says_so(build):
    widget = build(datasets.circle(5000, dim=20) * 1e-4)
    assert finished(widget).points.shape == (1000, 2)
    assert "1,000 random rows" in widget.cloud.caption.value
    assert "principal components" in widget.cloud.caption.value


def test_closing_leaves_no_widget_behind(build):
    before = set(ipw.widgets.widget._instances)
    widget = build(datasets.circle(30))
    finished(widget)
    widget.close()
    assert set(ipw.widgets.widget._instances) <= before


@pytest.mark.parametrize(
    "options", [{"method": "x"}, {"outlier_share": 0.99}, {"sigma": 1e-9}, {"blocks": 31}]
)
def test_bad_settings_are_refused(build, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        build(datasets.circle(30), **options)


def test_more_clutter_only_adds_points():
    X = datasets.circle(100)
    less, more = robust.add_clutter(X, 0.2), robust.add_clutter(X, 0.5)
    assert (len(less), len(more)) == (125, 200)
    np.testing.assert_array_equal(more[:125], less)
