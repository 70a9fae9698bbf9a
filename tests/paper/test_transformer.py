import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import cmpi_widget as cw

OPTIONS = {"sample_size": 40, "n_samples": 6}


def clouds(seeds):
    shapes = cw.datasets.circle, cw.datasets.clusters
    return [shapes[seed % 2](100 + seed, seed=seed) for seed in seeds]


def test_a_pipeline_classifies_new_clouds_after_clone_and_pickle():
    pipeline = clone(make_pipeline(cw.CMPITransformer(**OPTIONS), KNeighborsClassifier(1)))
    pipeline.set_params(cmpitransformer__resolution=8).fit(clouds(range(6)), np.arange(6) % 2)
    restored = pickle.loads(pickle.dumps(pipeline))
    assert restored.score(clouds(range(10, 18)), np.arange(8) % 2) == 1


def test_vectors_are_the_cmpis_on_a_common_grid():
    given, transformer = clouds(range(3)), cw.CMPITransformer(**OPTIONS)
    images = cw.compare([cw.cmpi(X, **OPTIONS) for X in given], resolution=20).images
    vectors = transformer.fit_transform(given)
    np.testing.assert_array_equal(vectors, [image.values.ravel() for image in images.values()])
    np.testing.assert_array_equal(transformer.transform(given[1:2]), vectors[1:2])
    assert transformer.set_output(transform="pandas").transform(given).shape == (3, 400)


def test_unnormalised_vectors_hold_the_prevalence():
    X, grid = cw.datasets.circle(200), {"sigma": 0.05, "extent": (-1, 3, -1, 3)}
    vectors = cw.CMPITransformer(normalize=False, **OPTIONS, **grid).fit_transform([X])
    assert vectors.sum() == pytest.approx(cw.cmpi(X, **OPTIONS).features["prevalence"].sum())


def test_a_cloud_beyond_the_grid_is_zero():
    X = cw.datasets.circle(200)
    assert not cw.CMPITransformer(**OPTIONS).fit([X]).transform([1000 * X]).any()


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        cw.CMPITransformer().transform(clouds([0]))
    with pytest.raises(TypeError, match="list of clouds"):
        cw.CMPITransformer().fit(cw.datasets.circle(50))
    with pytest.raises(ValueError, match="degree"):
        cw.CMPITransformer(degree=3).fit(clouds([0]))
