import matplotlib
import numpy as np
import pytest

import cmpi_widget as cw
from cmpi_widget.figures.style import simplex_edges
from cmpi_widget.figures.summary import plot_result

QUICK = {"sample_size": 60, "n_samples": 8, "resolution": 50, "n_jobs": 1}


def test_the_figure_shows_the_image_every_bar_and_the_cycle():
    result = cw.cmpi(cw.datasets.circle(200, noise=0.05), **QUICK)
    settings = dict(matplotlib.rcParams.copy())
    image, cloud, diagrams, ranking = plot_result(result.record, result.places, selected=0).axes[:4]
    np.testing.assert_array_equal(image.images[0].get_array(), result.image.values)
    assert image.images[0].origin == "lower"
    assert len(cloud.collections[0].get_segments()) == len(result.cycle(0))
    dots = sum(len(line.get_xdata()) for line in diagrams.lines if line.get_marker() == "o")
    assert dots == sum(map(len, result.barcodes))
    assert ranking.patches[0].get_height() == pytest.approx(result.features["prevalence"][0])
    assert dict(matplotlib.rcParams.copy()) == settings


def test_a_result_without_features_is_drawn():
    result = cw.cmpi(np.arange(40.0)[:, None], **QUICK)
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


def test_edges_of_simplices():
    assert simplex_edges(np.array([[3], [4]])).shape == (0, 2)
    triangles = np.array([[0, 1, 2], [2, 1, 3]])
    assert simplex_edges(triangles).tolist() == [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]
