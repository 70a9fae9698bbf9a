import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from benchmarks.time_angles import agreement, clouds

CIRCLE = cw.datasets.circle(600, dim=3)


def run(X, **options):
    return cw.cmpi(X, **{"sample_size": 80, "n_samples": 12, "n_jobs": 1, **options})


def bearing(points):
    return np.arctan2(points[:, 1], points[:, 0])


def winding(angles, cycle):
    steps = np.diff(np.asarray(angles)[cycle]).ravel()
    return round(np.angle(np.exp(1j * steps)).sum() / (2 * np.pi))


@pytest.mark.parametrize(
    ("X", "true"),
    [pytest.param(X, true, id=name) for name, X, true in clouds(3000, np.random.default_rng(0))],
)
def test_each_loop_has_its_own_angle(X, true):
    result = run(X, sample_size=150 * len(true), n_samples=16)
    found = [result.angles(k)["angle"] for k in range(len(true))]
    for angle in true:
        assert max(agreement(angles, angle) for angles in found) > 0.94
    for k, angles in enumerate(found):
        assert angles.between(0, 2 * np.pi, inclusive="left").all()
        assert winding(angles, result.cycle(k)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_figure_eight_is_flat_on_its_other_loop(seed):
    X = cw.datasets.figure_eight(seed=seed)
    result = run(X, sample_size=150)
    for k in range(2):
        side = np.sign(X[result.cycle(k), 0].mean())
        own, angles = X[:, 0] * side > 0, result.angles(k)["angle"].to_numpy()
        assert agreement(angles[own], bearing(X[own] - [side, 0])) > 0.9
        assert agreement(angles[~own], 0) > 0.9


@pytest.mark.parametrize(("n", "gap"), [(500, 1.0), (500, 1.5), (20, 0.0)])
def test_a_gap_takes_only_its_share_of_the_turn(n, gap):
    true = np.random.default_rng(0).uniform(gap, 2 * np.pi, n)
    result = run(np.column_stack([np.cos(true), np.sin(true)]))
    assert agreement(result.angles(0)["angle"], true) > 0.97


def test_new_rows_agree_with_old_and_spread_marks_the_centre():
    result = run(CIRCLE)
    own = result.angles(0)
    assert np.allclose(result.angles(0, CIRCLE[::-5]), own[::-5])
    centre, far = result.angles(0, [[0, 0, 0], [1e6, 0, 0]]).itertuples()
    assert centre.spread > 5 * own["spread"].median() > 0
    assert np.cos(far.angle - result.angles(0, [[1, 0, 0]])["angle"][0]) > 0.9


def test_new_rows_are_matched_by_column_name():
    frame = pd.DataFrame(CIRCLE, columns=["x", "y", "z"])
    result = run(frame)
    assert np.allclose(result.angles(0, frame[["z", "x", "y"]]), result.angles(0))


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "cityblock"},
        {"metric": "cosine"},
        {"metric": "diffusion"},
        {"metric": "effective_resistance"},
        {"pca": 2},
        {"weights": np.abs(np.linalg.norm(CIRCLE, axis=1) - 1) + 0.2},
    ],
    ids=lambda options: str(options.get("metric", *[*options][:1])),
)
def test_every_kind_of_run(options):
    result = run(CIRCLE, **options)
    own = result.angles(0)
    assert agreement(own["angle"], bearing(CIRCLE)) > 0.95
    assert np.allclose(result.angles(0, CIRCLE[:9]), own[:9])


def test_the_form_and_units_of_the_data_change_nothing():
    plain = run(CIRCLE).angles(0)
    for X in (sparse.csr_array(np.pad(CIRCLE, [(0, 0), (0, 300)])), CIRCLE * 1e-200, CIRCLE + 1e6):
        assert np.allclose(run(X).angles(0), plain, atol=1e-5)
    result = run(cdist(CIRCLE, CIRCLE), metric="precomputed")
    assert np.allclose(result.angles(0), plain)
    assert np.allclose(result.angles(0, cdist(CIRCLE[:9], CIRCLE)), plain[:9])


def test_a_large_cloud_is_streamed():
    X = cw.datasets.circle(100_000)
    result = run(X, n_samples=6)
    result.angles(0, X[:1])
    tracemalloc.start()
    angles = result.angles(0)["angle"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert agreement(angles, bearing(X)) > 0.99
    assert peak < 40e6  # all distances to the samples would take 380 MB


def test_faint_loops_get_angles_too():
    result = run(np.random.default_rng(0).random((300, 3)))
    for k in np.linspace(0, len(result.features) - 1, 8, dtype=int):
        with pytest.warns(UserWarning, match=f"Feature {k} is not a real loop") as caught:
            angles = result.angles(k)
        assert np.isfinite(angles["angle"]).all()
        assert angles.attrs["kind"] == "noise"
        assert caught[0].filename == __file__


def test_bad_requests():
    result = run(CIRCLE)
    with pytest.raises(ValueError, match="feature's number"):
        result.angles(10**6)
    with pytest.raises(ValueError, match="2 columns"):
        result.angles(0, np.ones((4, 2)))
    with pytest.raises(ValueError, match="NaN"):
        result.angles(0, [[0, np.nan, 0]])
    with pytest.raises(ValueError, match="degree=1"):
        run(CIRCLE, degree=0).angles(0)
