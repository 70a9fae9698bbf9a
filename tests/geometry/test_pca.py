import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.pca import principal_components


def by_svd(X, k):
    left, sizes, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return left[:, :k] * sizes[:k]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("rows", "columns", "k"),
    [(200, 8, 3), (200, 8, 8), (30, 500, 4), (6, 40, 10), (700, 650, 2), (20, 1, 1)],
)
def test_agrees_with_the_svd_and_with_itself(form, rows, columns, k):
    rng = np.random.default_rng(rows + k)
    X = rng.poisson(0.5, (rows, columns)) * rng.uniform(1, 3, columns)
    projection = principal_components(as_cloud(form(X)), k)
    coordinates = projection.rows(np.arange(rows))
    assert np.allclose(pdist(coordinates), pdist(by_svd(X, k)), atol=1e-6)
    assert np.all(np.diff(coordinates.var(axis=0)) < 1e-9)
    assert np.array_equal(projection(X[[5, 2, 5]]), coordinates[[5, 2, 5]])
    assert np.array_equal(projection.rows([3]), coordinates[[3]])


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_only_the_units_change(scale, shift):
    X = np.random.default_rng(0).normal(size=(100, 5)) * [5, 4, 1, 1, 1]
    moved = principal_components(as_cloud(X * scale + shift), 2).rows(np.arange(100))
    assert np.allclose(pdist(moved / scale), pdist(by_svd(X, 2)), atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_equal_points(form):
    assert not principal_components(as_cloud(form(np.ones((8, 30)))), 2).rows([0, 1]).any()


def test_a_large_sparse_cloud_stays_sparse():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=150_000)
    noise = sparse.random_array((150_000, 20_000), density=1e-4, rng=rng)
    cloud = as_cloud(sparse.hstack([sparse.csr_array(signal[:, None]), noise]))
    tracemalloc.start()
    first = principal_components(cloud, 1).rows(np.arange(5000))[:, 0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.corrcoef(first, signal[:5000])[0, 1] > 0.999
    assert peak < 100e6


@pytest.mark.parametrize("k", [0, 4, 0.9, True, "2"])
def test_a_senseless_count(k):
    with pytest.raises(ValueError, match=r"pca must .* 3 columns"):
        principal_components(as_cloud(np.ones((9, 3))), k)


def test_a_rough_fit_finds_the_axes_that_stand_out(monkeypatch):
    monkeypatch.setattr("cmpi_widget.geometry.pca._PRECISE_ENTRIES", 0)
    rng = np.random.default_rng(0)
    X = rng.poisson(0.3 * np.exp(rng.normal(size=(900, 3)) @ rng.normal(0, 0.3, (3, 700))))
    found = principal_components(as_cloud(sparse.csr_array(X)), 20).rows(np.arange(900))
    exact = by_svd(X, 20)
    assert np.allclose(pdist(found[:, :3]), pdist(exact[:, :3]), atol=1e-4)
    assert found.var(axis=0).sum() > 0.99 * exact.var(axis=0).sum()
