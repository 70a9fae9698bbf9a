"""A result outlives whatever is done to the data that it came from."""

import pickle

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.options import Options

POINTS = cw.datasets.circle(400, dim=4, noise=0.1)
SMALL = {"sample_size": 40, "n_samples": 8, "n_jobs": 1}
FORMS = {
    "array": (POINTS.copy, {}),
    "columns": (lambda: np.asfortranarray(POINTS), {"metric": "cityblock"}),
    "sparse": (lambda: csr_array(np.pad(POINTS, ((0, 0), (0, 300)))), {}),
    "matrix": (lambda: squareform(pdist(POINTS)), {"metric": "precomputed"}),
    "small matrix": (lambda: squareform(pdist(POINTS[:60])), {"metric": "precomputed"}),
    "filter": (POINTS.copy, {"weights": cw.robust.distance_to_measure, "pca": 3}),
}


def spoil(X):
    values = X if isinstance(X, np.ndarray) else X.data
    values[:] = 3 * values[::-1]


def assert_same_places(result, expected):
    np.testing.assert_array_equal(result.layout.positions, expected.layout.positions)
    for k in expected.features.index:
        np.testing.assert_array_equal(result.cycle(k), expected.cycle(k))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("degree", [1, 2])
def test_changing_the_data_changes_no_result(form, degree, tmp_path):
    make, options = FORMS[form]
    result = cw.cmpi(X := make(), degree=degree, **SMALL, **options)
    spoil(X)
    result.save(tmp_path / "run.cmpi")
    expected = cw.cmpi(make(), degree=degree, **SMALL, **options)
    assert_same_places(cw.load(tmp_path / "run.cmpi"), expected)
    if degree == 1:
        with pytest.raises(ValueError, match="data has changed"):
            result.angles(0)


def test_one_changed_value_in_an_unsampled_row_is_noticed():
    result = cw.cmpi(X := POINTS.copy(), **SMALL)
    X[np.setdiff1d(np.arange(len(X)), result.layout.rows)[0], 3] *= -1
    with pytest.raises(ValueError, match="data has changed"):
        result.angles(0)


def test_kept_pairs_are_not_mixed_with_changed_data():
    analysis = Analysis(X := POINTS.copy())
    list(analysis.run(Options(**SMALL)))
    spoil(X)
    with pytest.raises(ValueError, match="data has changed"):
        list(analysis.run(Options(**SMALL | {"n_samples": 12})))


def test_the_other_methods_own_their_rows_too():
    def cycles(change):
        X, D = POINTS[:120].copy(), squareform(pdist(POINTS[:120]))
        found = [cw.prevalence(X, **SMALL), cw.prevalence(D, metric="precomputed", **SMALL)]
        tracks = cw.track(X, by=np.arange(120) % 2, n_jobs=1)
        change(X), change(D)
        return [*(one.cycle(0) for one in found), tracks.cycle(0, 1)]

    np.testing.assert_equal(cycles(spoil), cycles(len))


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("seuclidean", "mahalanobis", "diffusion", "cosine")),
        {"metric": "effective_resistance", "pca": 3},
        {"weights": cw.robust.distance_to_measure},
        {"weights": cw.robust.mom_kernel_distance},
    ],
    ids=lambda options: str(options)[:40],
)
def test_results_survive_pickle_and_a_file_with_their_angles(options, tmp_path):
    result = cw.cmpi(POINTS[:, :3], **SMALL, **options)
    result.save(tmp_path / "run.cmpi")
    for copy in (pickle.loads(pickle.dumps(result)), cw.load(tmp_path / "run.cmpi", POINTS[:, :3])):
        assert_same_places(copy, result)
        pd.testing.assert_frame_equal(copy.angles(0), result.angles(0), check_exact=True)


def test_a_result_outlives_its_open_file(tmp_path):
    with h5py.File(tmp_path / "X.h5", "w") as file:
        result = cw.cmpi(file.create_dataset("X", data=POINTS), **SMALL)
    assert_same_places(pickle.loads(pickle.dumps(result)), cw.cmpi(POINTS, **SMALL))


@pytest.mark.parametrize("degree", [1, 2])
def test_a_matrix_that_changes_during_a_run_reaches_no_kernel(degree):
    options = {"sample_size": 30, "n_samples": 40, "metric": "precomputed", "n_jobs": 1}
    D = squareform(pdist(cw.datasets.sphere(1500)))
    expected, changed = cw.cmpi(D, degree=degree, **options), False
    for step in Analysis(D).run(Options(degree=degree, **options)):
        if step.done and not changed:
            D *= 3
            changed = True
    np.testing.assert_array_equal(step.result().graph.affinity, expected.graph.affinity)
