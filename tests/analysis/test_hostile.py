"""Degenerate clouds end in the right bars and a well-formed result."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from tests.references import gudhi_barcode, in_order, is_cycle

CLOUDS = {
    "all equal": lambda rng, n: np.full((n, 3), rng.normal()),
    "all zero": lambda rng, n: np.zeros((n, 2)),
    "two places": lambda rng, n: rng.integers(2, size=(n, 1)) * np.ones(3),
    "collinear": lambda rng, n: rng.normal(size=(n, 1)) * [1, 2, 4],
    "one column": lambda rng, n: rng.normal(size=(n, 1)),
    "grid": lambda rng, n: rng.integers(4, size=(n, 3)),
    "binary": lambda rng, n: rng.integers(2, size=(n, 7)).astype(bool),
    "simplex": lambda rng, n: np.eye(n, n + 1),
    "far outlier": lambda rng, n: np.vstack([rng.normal(size=(n - 1, 3)), [[1e60] * 3]]),
    "mixed scales": lambda rng, n: rng.normal(size=(n, 3)) * 10.0 ** rng.integers(-40, 40, (n, 1)),
}


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("name", CLOUDS)
def test_hostile_clouds(name, degree):
    for seed, (n, scale) in enumerate([(6, 1), (25, 2.0**-700), (40, 2.0**700)]):
        plain = CLOUDS[name](np.random.default_rng(seed), n)
        cloud = plain if scale == 1 else plain * scale
        if degree and name == "one column":  # alone, it would be a time series
            cloud = np.pad(cloud, ((0, 0), (0, 1)))
        result = cw.cmpi(cloud, degree=degree, sample_size=20, n_samples=5, resolution=20, n_jobs=1)
        for rows, bars in zip(result.samples, result.barcodes, strict=True):
            expected = gudhi_barcode(squareform(pdist(plain[np.unique(rows)])), degree)
            expected = expected[expected[:, 1] > (1 + 1e-13) * expected[:, 0]]
            np.testing.assert_allclose(in_order(bars) / scale, expected, rtol=1e-12)
        assert result.features.prevalence.between(0, 1 + 1e-12).all()
        assert result.image.values.sum() == pytest.approx(min(len(result.features), 1))
        assert np.isfinite(result.layout.positions).all()
        if degree:
            assert all(map(is_cycle, result.places.cycles(result.features.index)))


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("name", ["all equal", "two places", "collinear", "simplex"])
def test_the_automatic_search_ends_on_hostile_clouds(name, degree):
    cloud = CLOUDS[name](np.random.default_rng(0), 70)
    found = cw.cmpi(cloud, degree=degree, n_samples=8, n_jobs=1).betti
    assert found == (0 if degree else 1 + (name == "two places"))


def test_distances_beyond_floating_point_are_refused():
    with pytest.raises(ValueError, match="Rescale"):
        cw.barcode(np.array([[-1.5e308, 1], [1.5e308, 0], [0, 1], [1, 1]]))


@pytest.mark.parametrize(
    ("scale", "outlier"), [(1, 1e200), (1, -1e250), (1e-200, 1), (1e-90, 1e90)]
)
@pytest.mark.parametrize("form", [np.asarray, lambda X: csr_array(np.pad(X, ((0, 0), (0, 300))))])
def test_one_huge_row_leaves_the_other_bars(scale, outlier, form):
    circle = cw.datasets.circle(60, noise=0.1)
    spoiled = form(np.vstack([circle * scale, [[outlier, 0]]]))
    np.testing.assert_allclose(cw.barcode(spoiled) / scale, cw.barcode(circle), rtol=1e-9)
    assert cw.cmpi(spoiled, sample_size=30, n_samples=20, n_jobs=1).betti == 1


def test_rows_too_far_apart_for_floating_point_are_refused():
    with pytest.raises(ValueError, match="marks a missing value"):
        cw.barcode(np.vstack([cw.datasets.circle(60) * 1e-50, [[1e280, 0]]]))


def test_a_covariance_that_cannot_exist_is_refused_before_it_is_built():
    with pytest.raises(ValueError, match="more rows than columns"):
        cw.cmpi(np.ones((20, 200_000), np.float32), metric="mahalanobis")
