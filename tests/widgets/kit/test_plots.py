import io

import numpy as np
import pytest
from PIL import Image

from cmpi_widget.figures.style import FAINT
from cmpi_widget.widgets.kit.panels import close_all
from cmpi_widget.widgets.kit.plots import ASPECT, DiagramPlot, Plot, raster_png, shades


@pytest.fixture
def plot():
    made = Plot()
    yield made
    close_all(made)


@pytest.mark.parametrize("count", [0, 1, 2, 64, 65, 700])
def test_a_layer_draws_each_dot_once_in_its_own_style(plot, count):
    rng = np.random.default_rng(count)
    points = rng.random((count, 2))
    colours, opacity = rng.choice(["red", "blue", "green"], count), rng.choice([0.5, 1], count)
    layer = plot.layer(3)
    layer.dots(points, colours, opacity)
    mark = layer.mark
    paths = zip(np.atleast_2d(mark.x), np.atleast_2d(mark.y), strict=True)
    drawn = [
        (x, y, mark.colors[k], mark.opacities[k])
        for k, (xs, ys) in enumerate(paths)
        for x, y in zip(xs[1::2], ys[1::2], strict=True)
        if np.isfinite(y)
    ]
    assert sorted(drawn) == sorted(zip(*points.T, colours, opacity, strict=True))
    assert np.isnan(mark.y[..., ::2]).all()


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_limits_ticks_and_picking_follow_the_scale(plot, scale):
    points = np.array([[0, 0], [1, 3], [2, 1.0]]) * scale
    plot.fit(points, equal=True)
    x0, x1, y0, y1 = plot.extent
    assert (x1 - x0) / (y1 - y0) == pytest.approx(ASPECT)
    assert plot.axes[1].tick_values / scale == pytest.approx([0, 1, 2, 3])
    assert plot.nearest(points, 1.05 * scale, 2.95 * scale) == 1
    assert plot.nearest(points, scale, 1.5 * scale) is None


@pytest.mark.parametrize("points", [[], [[5, 5]], [[0, 0], [0, 0]], [[np.nan, 1], [2, np.inf]]])
def test_degenerate_points_get_proper_limits(plot, points):
    plot.fit(points, equal=True)
    x0, x1, y0, y1 = plot.extent
    assert x0 < x1 and y0 < y1


def test_a_raster_has_row_zero_at_the_bottom():
    png = raster_png(np.array([[1.0, 0], [0, 0]]), "gray")
    assert np.array(Image.open(io.BytesIO(png)).convert("L")).tolist() == [[0, 0], [255, 0]]


def test_shades_span_the_map_and_leave_nan_grey():
    assert shades([2, np.nan, 7], "gray").tolist() == ["#000000", FAINT, "#ffffff"]


def test_an_infinite_bar_sits_on_the_border():
    diagram = DiagramPlot()
    diagram.show([[0, 1], [0.5, np.inf]])
    assert np.nanmax(diagram.points.mark.y) == diagram.y.max < np.inf
    close_all(diagram)
