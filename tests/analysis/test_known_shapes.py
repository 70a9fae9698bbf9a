"""Whole analyses of shapes whose answer is known, in every degree."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter

import cmpi_widget as cw
from tests.references import is_cycle


@pytest.mark.parametrize(("shape", "size"), [("sphere", 60), ("flat_torus", 150)])
def test_a_surface_has_one_dominant_void(shape, size):
    X = getattr(cw.datasets, shape)(400)
    result = cw.cmpi(X, degree=2, sample_size=size, n_samples=8)
    first, second, *_ = [*result.features["prevalence"], 0]
    assert first > 0.3 and first > 3 * second
    cycle = result.cycle(0)
    assert is_cycle(cycle)
    # The rows that enclose the void lie on both sides of it along every axis.
    points = X[np.unique(cycle)]
    assert (points.min(axis=0) < -0.5).all() and (points.max(axis=0) > 0.5).all()


@pytest.mark.parametrize("function", ["cmpi", "prevalence"])
@pytest.mark.parametrize(
    "centres",
    [[(0, 0), (1, 0), (0, 3)], [(0, 0), (1, 0), (2, 0)], [(0, 0), (1, 0), (0.5, 0.75**0.5)]],
    ids=["uneven", "line", "triangle"],
)
def test_three_clusters_give_two_dominant_features(centres, function):
    rng = np.random.default_rng(0)
    X = rng.normal(np.array(centres)[rng.integers(3, size=600)], 0.05)
    result = getattr(cw, function)(X, degree=0, sample_size=60, n_samples=20)
    _, second, third = result.features["prevalence"][:3]
    assert second > 0.7 and second > 2 * third


@pytest.mark.parametrize("function", ["cmpi", "prevalence"])
def test_the_torus_of_ellipses_has_the_papers_two_spots(function):
    image = getattr(cw, function)(cw.datasets.ellipse_torus(), sample_size=150, sigma=0.1).image
    values, (left, right, bottom, top) = image.values, image.extent
    # Images that do not overlap are all about √2 apart, which leaves a faint third glow there.
    tops = np.argwhere((values == maximum_filter(values, 9)) & (values > 0.15 * values.max()))
    spots = (tops[:, ::-1] + 0.5) / len(values) * (right - left, top - bottom) + (left, bottom)
    np.testing.assert_allclose(spots, [(0.6, 0.08), (1.03, 0.37)], atol=0.05)
