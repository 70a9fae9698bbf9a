"""In many columns an edge has its exact length, and the same one wherever it is computed."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.files.intake import as_space
from cmpi_widget.geometry import known, patches, preparation
from cmpi_widget.geometry.sparse_products import products


def counts(fill):
    return lambda X: csr_array(X * (np.random.default_rng(0).random(X.shape) < fill))


FORMS = {
    "plain": lambda X: X,
    "far away": lambda X: X + 1e8,
    "near-equal": lambda X: np.vstack([X[:45], X[:45] + 1e-9 * X[45:]]),
    "huge": lambda X: X * 2.0**600,
    "single": lambda X: np.asfortranarray(X, np.float32),
    "bytes": lambda X: (np.abs(X) * 40).astype(np.uint8),
    "yes or no": lambda X: X > 0,
    "well filled": counts(0.4),
    "partly filled": counts(0.15),
    "nearly empty": counts(0.02),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_one_exact_length_in_the_shared_table_and_in_any_block(form, metric, monkeypatch):
    rng = np.random.default_rng(1)
    X = FORMS[form](rng.normal(size=(90, 611)))
    monkeypatch.setattr(patches, "_SLAB_VALUES", 1)
    monkeypatch.setattr(patches, "_STEP_SECONDS", 0)
    shared = as_space(X, metric=metric)
    for size, threads in ((7, 1), (30, 3), (20, 1)):
        list(shared.measure(np.sort(rng.choice(90, size, False)), threads))
    found = shared.distances(np.arange(90))

    monkeypatch.setattr(known, "_MOST_ROWS", 0)
    a, b = rng.permutation(90)[:37], rng.permutation(90)[:50]
    assert np.array_equal(as_space(X, metric=metric).between(a, b), found[np.ix_(a, b)])
    scale = 2.0**600 if form == "huge" else 1
    expected = squareform(pdist(np.asarray(cw.Cloud(X), float) / scale, metric))
    if metric == "euclidean":
        np.testing.assert_allclose(found / scale, expected, rtol=1e-12)
    else:
        np.testing.assert_allclose(found, expected, atol=1e-14)


def test_the_result_does_not_depend_on_the_table_or_the_threads(monkeypatch):
    X, options = cw.datasets.circle(700, dim=300, noise=0.1), {"sample_size": 60, "n_samples": 12}
    expected = cw.cmpi(X, n_jobs=1, **options)
    space = as_space(X)
    list(space.measure(np.arange(700), threads=3))
    monkeypatch.setattr(known, "_MOST_ROWS", 0)
    assert np.array_equal(space.distances(np.arange(700)), as_space(X).distances(np.arange(700)))
    assert cw.cmpi(X, n_jobs=1, **options).features.equals(expected.features)
    assert expected.betti == 1


@pytest.mark.parametrize("form", ["far away", "single", "bytes", "yes or no", "huge"])
def test_standardised_slabs_agree_with_standardised_rows(form, monkeypatch):
    rng = np.random.default_rng(2)
    X = FORMS[form](rng.normal(size=(70, 700)) * rng.uniform(0.2, 1, 700))
    monkeypatch.setattr(patches, "_SLAB_VALUES", 1)
    monkeypatch.setattr(preparation, "_BLOCK_ENTRIES", 9000)
    found = as_space(X, prepare="standardise").distances(np.arange(70))
    monkeypatch.setattr(known, "_MOST_ROWS", 0)
    assert np.array_equal(as_space(X, prepare="standardise").distances(np.arange(70)), found)
    plain = np.asarray(X, float) / (2.0**600 if form == "huge" else 1)
    np.testing.assert_allclose(
        found, squareform(pdist(plain, "seuclidean")) * (70 / 69) ** 0.5, 1e-7
    )


@pytest.mark.parametrize(("down", "across", "fill"), [(1, 1, 1), (5, 33, 0.3), (40, 16, 0.01)])
def test_sparse_products_are_those_of_the_dense_rows(down, across, fill):
    rng = np.random.default_rng(3)
    a, b = (rng.integers(-9, 9, (n, 70)) * (rng.random((n, 70)) < fill) for n in (down, across))
    assert np.array_equal(products(csr_array(a), csr_array(b).tocsc()), a @ b.T)
