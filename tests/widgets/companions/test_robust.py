import re

import ipywidgets as ipw
import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget import datasets, robust
from cmpi_widget.robust import clutter
from cmpi_widget.widgets.kit.runner import DRAWING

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
    assert shown.robust.widths == pytest.approx(band.widths)
    assert len(band.significant(1)) == 1 and "1 loop beyond" in widget.robust.caption.value
    widget.controls["degree"].value = 0
    assert "1 cluster" in widget.plain.caption.value and widget.model.comparison is shown


def test_the_controls_and_the_model_follow_each_other(build):
    widget = build(datasets.circle(40))
    assert widget.controls["blocks"].disabled
    widget.controls["method"].value = "median-of-means distance"
    widget.controls["outlier_share"].value = 50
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
    "options",
    [
        {"method": "x"},
        {"outlier_kind": "x"},
        {"outlier_share": 0.99},
        {"sigma": 1e-9},
        {"blocks": 31},
    ],
)
def test_bad_settings_are_refused(build, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        build(datasets.circle(30), **options)


@pytest.mark.parametrize("kind", clutter.KINDS)
def test_more_clutter_only_adds_points(kind):
    X = datasets.circle(100, noise=0)
    less, more = (robust.add_clutter(X, share, kind=kind) for share in (0.2, 0.5))
    assert (len(less), len(more)) == (125, 200)
    np.testing.assert_array_equal(more[:125], less)
    low, high = {"uniform": (0, 2.2), "clump": (0, 0.3), "ring": (2.1, 2.3)}[kind]
    radii = np.linalg.norm(more[100:], axis=1)
    assert low < radii.min() and radii.max() < high


def test_sigma_follows_the_method_until_it_is_chosen(build):
    model = build(datasets.circle(40)).model
    narrow, model.method = model.sigma, "median-of-means kernel distance"
    assert model.sigma == pytest.approx(narrow * 5 / 3)
    model.sigma, model.method = 0.4, "robust KDE"
    assert model.sigma == 0.4


def test_cancel_says_so_and_can_be_resumed(build):
    widget = build(datasets.circle(40))
    finished(widget)
    with DRAWING:
        widget.model.outlier_share = 0.5
        widget.runner.cancel()
    assert widget.resume.layout.display is None and len(widget.model.comparison.points) == 40
    widget.resume.button.click()
    assert len(finished(widget).points) == 80 and widget.resume.layout.display == "none"
    assert "95% band" in widget.robust.caption.value


@pytest.fixture
def captions(build, monkeypatch):
    """The example's loop counts, plain and robust, and its headline, under some settings."""
    monkeypatch.setattr(clutter, "RESAMPLES", 30)
    widget = build(None, outlier_share=0)

    def read(method, kind, percent):
        with DRAWING:
            for name, value in (("method", method), ("outlier_kind", kind)):
                widget.controls[name].value = value
            widget.controls["outlier_share"].value = percent
        finished(widget)
        cards = widget.plain, widget.robust
        counts = [re.search(r"(\w+) loops? beyond", card.caption.value)[1] for card in cards]
        return *counts, widget.headline.value

    return read


@pytest.mark.slow
@pytest.mark.parametrize("method", clutter.METHODS)
def test_scattered_outliers_across_the_slider(captions, method):
    for percent in (0, 10, 20, 30, 40, 50, 60, 64, 66, 68, 70):
        plain, resistant, headline = captions(method, "uniform", percent)
        where = percent, plain, resistant, headline
        if method != "median-of-means distance" or percent == 0:
            assert plain == resistant == "1", where
        else:
            assert plain == "no" and resistant in (("1",) if percent <= 30 else ("1", "no")), where
        if "kernel" not in method and 0 < percent <= (60 if method == "robust KDE" else 30):
            assert headline.startswith("The robust filter holds better"), where


@pytest.mark.slow
def test_a_clump_and_a_far_ring_are_resisted_while_they_are_small(captions):
    for method in ("robust KDE", "median-of-means distance"):
        for kind, percent in (("clump", 2), ("ring", 10)):
            _, resistant, headline = captions(method, kind, percent)
            assert resistant == "1" and "robust filter holds better" in headline
        assert "fare alike" in captions(method, "clump", 30)[2]
        assert captions(method, "ring", 70)[1] == "2"
