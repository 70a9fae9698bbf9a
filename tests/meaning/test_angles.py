import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from benchmarks.time_angles import agreement, clouds, even_agreement, hard_clouds
from benchmarks.time_angles import principal_angles as principal
from cmpi_widget.meaning.angles import along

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
@pytest.mark.filterwarnings("ignore:.*closed only across empty space")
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


@pytest.mark.parametrize(
    ("X", "true"),
    [pytest.param(X, t, id=name) for name, X, t in hard_clouds(2500, np.random.default_rng(0))],
)
def test_angles_follow_length_and_the_spread_follows_the_error(X, true):
    found = run(X, sample_size=200, n_samples=8).angles(0)
    assert even_agreement(found["angle"], true) > max(0.97, even_agreement(principal(X), true))
    turned = (np.exp(1j * (found["angle"].to_numpy() + sign * true)) for sign in (1, -1))
    errors = max(turned, key=lambda each: abs(each.mean()))
    errors = np.abs(np.angle(errors / errors.mean())) / found["spread"]
    assert (errors < 2).mean() > 0.8 and (errors > 0.3).mean() > 0.5


def test_a_branch_takes_no_share_of_the_turn():
    rng = np.random.default_rng(0)
    loop = cw.datasets.circle(800, dim=3)
    branch = rng.normal(0, 0.1, (1200, 3)) + np.outer(rng.uniform(1, 4, 1200), [1, 0, 0])
    found = run(np.vstack([loop, branch]), sample_size=200, n_samples=8).angles(0)
    assert agreement(found["angle"][:800], bearing(loop)) > 0.98
    assert found["spread"][800:].median() > 3 * found["spread"][:800].median()


@pytest.mark.parametrize("power", [1, 2])
def test_distances_round_a_loop_need_no_coordinates(power):
    true = np.random.default_rng(0).vonmises(0, 1, 400)
    apart = np.abs(true - true[:, None])
    result = run(np.minimum(apart, 2 * np.pi - apart) ** power, metric="precomputed")
    assert even_agreement(result.angles(0)["angle"], true) > 0.99


def test_rows_far_from_a_rare_loop_have_no_angle():
    small = cw.datasets.circle(300, noise=0.03, seed=1) / 10
    X = np.vstack([small + np.array([1.5, 0]), cw.datasets.circle(30_000, noise=0.03)])
    result = run(X, rare=True)
    angles = result.angles(1, scale="rows")["angle"]
    assert angles[300:].isna().all()
    assert np.allclose(np.diff(np.sort(angles[:300])), 2 * np.pi / 300)
    assert np.allclose(result.drivers(1)["amplitude"], 0.1, atol=0.01)


@pytest.fixture(scope="module")
def quarters():
    """A shuffled frame with a label for each quarter of the turn, its result and its angles."""
    true = np.random.default_rng(0).vonmises(1, 0.7, 600) % (2 * np.pi)
    frame = pd.DataFrame({"x": np.cos(true), "y": np.sin(true)})
    frame["stage"] = np.array([*"abcd"])[(true // (np.pi / 2)).astype(int)]
    frame["plate"] = np.resize(["d", "e"], 600)
    frame = frame.sample(frac=1, random_state=0)
    return frame, run(frame), pd.Series(true)


def test_angles_carry_the_index(quarters):
    frame, result, true = quarters
    assert agreement(result.angles(0)["angle"].reindex(true.index), true.to_numpy()) > 0.999
    some = frame.iloc[5:9].assign(note=[None, 1, "x", 2])
    pd.testing.assert_frame_equal(result.angles(0, some), result.angles(0).iloc[5:9])
    with pytest.raises(ValueError, match="lack the analysed column y, and have Y"):
        result.angles(0, frame.rename(columns={"y": "Y"}))


@pytest.mark.parametrize(("towards", "sign"), [("c", 1), ("a", -1)])
def test_start_and_towards_fix_the_zero_and_direction(quarters, towards, sign):
    frame, result, true = quarters
    own = frame["stage"] == "b"
    zero = np.angle(np.exp(1j * true[frame.index[own]]).mean())
    for start in ("b", {"stage": "b"}, own.to_numpy(), own.sort_index(), frame.index[own]):
        angles = result.angles(0, start=start, towards=towards)["angle"]
        assert np.cos(angles - sign * (true - zero)).min() > 0.995


def test_equal_shares_of_rows_take_equal_angles(quarters):
    frame, result, _ = quarters
    by_length, by_rows = (result.angles(0, scale=scale) for scale in ("length", "rows"))
    assert np.allclose(by_rows["angle"], (by_length["angle"].rank() - 0.5) * 2 * np.pi / 600)
    assert np.allclose(result.angles(0, frame[:7], scale="rows")["angle"], by_rows["angle"][:7])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scale": "time"}, "'length', 'rows'"),
        ({"towards": "a"}, "needs start"),
        ({"start": "f"}, "not among"),
        ({"start": "d"}, "several labels"),
        ({"start": {"stag": "a"}}, "labels are: .*stage"),
        ({"start": {"stage": "f"}}, "no row"),
        ({"start": 3}, "row numbers or values of the data's index"),
        ({"start": [True]}, "mask"),
        ({"start": np.resize([True, False], 600), "scale": "rows"}, "all round"),
        ({"start": "a", "towards": "a"}, "no direction"),
    ],
)
def test_unclear_places_are_refused(quarters, options, words):
    with pytest.raises(ValueError, match=words):
        quarters[1].angles(0, **options)


def test_many_noisy_columns_cost_no_accuracy_and_no_spread():
    rng = np.random.default_rng(0)
    X = cw.datasets.circle(400, dim=1000, noise=0)
    found = run(X + rng.normal(0, 0.07, X.shape), sample_size=150, n_samples=6).angles(0)
    assert agreement(found["angle"], bearing(X)) > 0.996  # the noise allows 0.9976
    assert found["spread"].median() == pytest.approx(0.07, rel=0.2)


@pytest.mark.slow
def test_a_doughnuts_tube_keeps_its_angle_when_its_means_nearly_collapse():
    rng = np.random.default_rng(3)
    a, b = rng.uniform(0, 2 * np.pi, (2, 20_000))
    X = np.c_[np.cos(a) * (2 + np.cos(b)), np.sin(a) * (2 + np.cos(b)), np.sin(b)]
    result = cw.cmpi(X + rng.normal(0, 0.05, X.shape), sample_size=200, n_samples=20, n_jobs=1)
    found = [result.angles(k)["angle"].to_numpy() for k in range(2)]
    assert max(abs(np.exp(1j * (own + s * b)).mean()) for own in found for s in (1, -1)) > 0.95


@pytest.mark.parametrize(("metric", "few"), [("euclidean", True), ("cityblock", False)])
def test_few_landmarks_are_used_only_where_they_give_the_same_angles(metric, few, monkeypatch):
    X = cw.datasets.circle(4500, dim=20, noise=0.08)
    result = run(X, metric=metric, n_samples=6)
    found, new = result.angles(0), result.angles(0, 2 * X[:50])
    assert (len(along(result.record, 0).loop.landmarks) <= 80) == few
    monkeypatch.setattr("cmpi_widget.meaning.loop._SAME_TURN", 0)
    slow = run(X, metric=metric, n_samples=6)
    for ours, theirs in ((found, slow.angles(0)), (new, slow.angles(0, 2 * X[:50]))):
        assert abs(np.exp(1j * ours["angle"]) - np.exp(1j * theirs["angle"])).max() < 0.01
        assert np.allclose(ours["spread"], theirs["spread"], rtol=0.05)
