import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

from benchmarks.spectral_reference import exact_distances
from cmpi_widget import datasets
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry import spectral
from cmpi_widget.geometry.pca import principal_components

each_metric = pytest.mark.parametrize("metric", spectral.METRICS)


def distances(X, metric, step=1):
    embedding = spectral.spectral_embedding(as_cloud(X), metric)
    return squareform(pdist(embedding.rows(np.arange(0, X.shape[0], step)), embedding.metric))


def relative_errors(ours, exact):
    pairs = np.triu_indices(len(ours), 1)
    return np.abs(ours[pairs] / exact[pairs] - 1)


@each_metric
@pytest.mark.parametrize(
    ("X", "neighbours"),
    [
        (datasets.circle(2000, dim=50, noise=0.3), 100),
        (np.random.default_rng(0).normal(size=(1000, 50)), 100),
        (datasets.doughnut(600), 60),
        (datasets.circle(80), 8),
    ],
    ids=["circle", "gaussian", "doughnut", "small"],
)
def test_agrees_with_the_formula(X, neighbours, metric):
    exact = exact_distances(X, metric, neighbours)[::5, ::5]
    assert np.median(relative_errors(distances(X, metric, step=5), exact)) < 0.02


@each_metric
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_other_rows_follow_the_graphs(monkeypatch, metric, form):
    monkeypatch.setattr(spectral, "GRAPH_ROWS", 300)
    X = datasets.circle(3000, dim=5, noise=0.05)
    embedding = spectral.spectral_embedding(as_cloud(form(X)), metric)
    coordinates = embedding.rows(np.arange(3000))
    assert np.array_equal(embedding(X[::-7]), coordinates[::-7])
    new = datasets.circle(100, dim=5, noise=0.05, seed=1)
    nearest = cdist(embedding(new), coordinates).argmin(axis=1)
    assert np.linalg.norm(X[nearest] - new, axis=1).max() < 0.5


@each_metric
def test_form_units_and_repeats_change_nothing(metric):
    X = datasets.circle(120, dim=4)
    plain = distances(X, metric)
    for same in (sparse.csr_array(X), X * 1e200, X * 1e-200, X + 1e8, np.vstack([X, X[:50]])):
        assert np.allclose(distances(same, metric)[:120, :120], plain, atol=1e-6 * plain.max())


def test_diffusion_on_a_disconnected_graph():
    X = datasets.clusters(600, k=3, noise=0.05)
    exact = exact_distances(X, "diffusion", 60)
    assert np.abs(distances(X, "diffusion") - exact).max() < 0.01 * exact.max()


def test_resistance_keeps_components_apart_and_each_ones_shape():
    ring, blob = datasets.circle(300), datasets.clusters(100, k=1) + 50
    found = distances(np.vstack([ring, blob]), "effective_resistance")
    exact = exact_distances(ring, "effective_resistance", 40)
    assert np.median(relative_errors(found[:300, :300], exact)) < 0.02
    assert found[:300, 300:].min() >= 2 * max(found[:300, :300].max(), found[300:, 300:].max())


@each_metric
@pytest.mark.parametrize("distinct", [1, 2, 3, 6, 7])
def test_a_few_distinct_points(metric, distinct):
    found = distances(np.tile(np.arange(distinct, dtype=float), 4)[:, None], metric)
    assert np.isfinite(found).all()
    assert found[0, distinct] == 0
    assert (found.max() > 0) == (distinct > 1)


@each_metric
def test_after_pca(metric):
    X = datasets.circle(150, dim=20)
    cloud = as_cloud(X)
    pca = principal_components(cloud, 2)
    embedding = spectral.spectral_embedding(cloud, metric, pca)
    assert np.allclose(squareform(pdist(embedding(X), embedding.metric)), distances(pca(X), metric))
