import pickle

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from cmpi_widget.files.intake import as_cloud, as_space
from cmpi_widget.geometry.preparation import preparations_to_try

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(RNG.lognormal(0, 0.5, (120, 1)) * RNG.lognormal(-0.5, 1, 300))
ROWS = np.arange(120)


@pytest.fixture(params=["dense", "sparse", "disk"])
def form(request, tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        yield {
            "dense": np.asarray,
            "sparse": sparse.csr_array,
            "disk": lambda X: file.create_dataset("X", data=X),
        }[request.param]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_standardising_agrees_with_scikit_learn(form, metric):
    X = COUNTS * np.geomspace(1e-3, 1e3, 300)
    X[:, 7] = 0.1
    space, Z = as_space(form(X), prepare="standardise", metric=metric), StandardScaler().fit(X)
    expected = cdist(Z.transform(X[:4] / 2), Z.transform(X), metric)
    assert np.allclose(space.distances(ROWS), squareform(pdist(Z.transform(X), metric)))
    assert np.allclose(space.to_points(X[:4] / 2, ROWS), expected)


@pytest.mark.parametrize(("pca", "kept"), [(None, 20), (3, 3)])
def test_counts_are_scaled_logged_and_projected(form, pca, kept):
    totals = COUNTS.sum(axis=1, keepdims=True)
    logs = np.log1p(COUNTS / totals * np.median(totals))
    expected = squareform(pdist(PCA(kept, svd_solver="full").fit_transform(logs)))
    space = as_space(form(COUNTS), prepare="counts", pca=pca)
    assert np.allclose(space.distances(ROWS), expected, atol=1e-6)
    # Deeper sequencing of the same cells gives the same points.
    assert np.allclose(space.to_points(3.0 * COUNTS[:5], ROWS), expected[:5], atol=1e-6)


@pytest.mark.parametrize("prepare", ["standardise", "counts"])
def test_a_row_has_one_place_in_any_block_and_after_pickling(prepare):
    X = np.vstack([np.zeros(300), COUNTS])
    fitted = pickle.dumps(as_space(X, prepare=prepare))
    whole = pickle.loads(fitted).coordinates(ROWS)
    assert np.isfinite(whole).all()
    space = pickle.loads(fitted)
    for rows in ([9], [50, 3, 9, 3], [0, 119]):
        assert np.array_equal(space.coordinates(np.array(rows)), whole[rows])


def test_what_cannot_be_prepared_is_refused():
    with pytest.raises(ValueError, match=r"holds -1.*prepare=None"):
        as_space(COUNTS - 1, prepare="counts")
    with pytest.raises(ValueError, match="Drop prepare"):
        as_space(squareform(pdist(COUNTS)), prepare="standardise", metric="precomputed")


SPOTS = 200 * np.exp(-(((np.arange(300) - RNG.uniform(0, 300, (120, 1))) / 20) ** 2))


@pytest.mark.parametrize(
    ("X", "views"),
    [
        (COUNTS, ["counts"]),
        (sparse.csr_array(COUNTS), ["counts"]),
        (RNG.poisson(5, (120, 30)), [None, "counts"]),
        (RNG.integers(1, 6, (120, 300)), [None, "counts"]),  # ratings
        (RNG.poisson(SPOTS), [None, "counts"]),  # pixels
        (RNG.integers(2, size=(120, 300)), [None]),
        (RNG.normal(size=(120, 300)), [None]),
        (RNG.normal(size=(120, 3)) * [1, 1, 50], [None, "standardise"]),
        (RNG.normal(size=(120, 3)) * [1, 1, 1e-17], [None]),
        (RNG.normal(size=(120, 3)) * [1e200, 1e200, 1e205], [None, "standardise"]),
        (np.zeros((120, 300)), [None]),
    ],
)
def test_the_views_that_are_tried(X, views):
    assert preparations_to_try(as_cloud(X)) == views
