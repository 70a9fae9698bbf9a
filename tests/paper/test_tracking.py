from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from tests.references import in_order


def ring(radius, centre, seed):
    turn = np.linspace(0, 2 * np.pi, 30, endpoint=False)
    points = radius * np.column_stack([np.cos(turn), np.sin(turn)]) + centre
    return points + np.random.default_rng(seed).normal(0, 0.02, points.shape)


@pytest.fixture(scope="module")
def frames():
    """The left ring shrinks and the right one grows, so their ranks cross."""
    radii = np.linspace(0.6, 1.2, 6)
    return [
        np.vstack([ring(1.8 - r, (-2, 0), i), ring(r, (2, 0), 10 + i)]) for i, r in enumerate(radii)
    ]


def test_tracks_follow_place_and_not_size(frames):
    tracks = cw.track(frames)
    assert tracks.features["n_frames"][:2].tolist() == [6, 6]
    for number in range(2):
        sides = {side for i in range(6) for side in tracks.cycle(number, i).ravel() // 30}
        growth = np.diff(tracks.bars.query(f"track == {number}")["persistence"])
        assert len(sides) == 1 and ((growth > 0) == sides.pop()).all()


def test_a_loop_that_jumps_away_starts_a_new_track():
    tracks = cw.track([ring(1, (x, 0), x) for x in (0, 0, 9, 9, 9)])
    assert tracks.features[["first_frame", "last_frame"]][:2].values.tolist() == [[2, 4], [0, 1]]
    with pytest.raises(ValueError, match="from 0 to 1"):
        tracks.cycle(1, 3)


@pytest.mark.parametrize("degree", [1, 2])
def test_links_are_the_matches_of_neighbours(degree):
    clouds = [cw.datasets.sphere(50, noise=0.1, seed=seed) for seed in range(3)]
    bars = cw.track(clouds, degree=degree, affinity="C").bars
    for i in (1, 2):
        both = np.vstack(clouds[i - 1 : i + 1])
        matches = cw.match(both, range(50), range(50, 100), degree=degree, affinity="C")
        own = bars[bars["frame"] == i]
        expected = in_order(cw.barcode(clouds[i], degree=degree))
        np.testing.assert_array_equal(in_order(own[["birth", "death"]].values), expected)
        linked = own.dropna().sort_values("affinity", ascending=False)
        assert len(linked)
        np.testing.assert_allclose(linked["affinity"], matches["affinity"])
        np.testing.assert_array_equal(bars["birth"][linked.index - 1], matches["birth_a"])


@pytest.mark.parametrize("degree", [0, 1])
def test_every_bar_lasts_through_identical_frames(degree):
    X = np.random.default_rng(0).random((40, 2))
    features = cw.track(np.array([X, X[::-1], X]), degree=degree).features
    assert len(features) > 2 and (features["n_frames"] == 3).all()
    np.testing.assert_allclose(features["affinity"], 1)


def test_a_track_of_degree_0_stays_with_its_cluster():
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(60), (8, 1)), axis=1)
    clouds = [cw.datasets.clusters(60, noise=0.03, seed=i)[orders[i]] for i in range(8)]
    tracks = cw.track(clouds, degree=0)
    for number in range(2):
        assert len({orders[i][tracks.cycle(number, i)[0, 0]] % 3 for i in range(8)}) == 1


def test_every_way_of_giving_frames_agrees(frames):
    X, time = np.vstack(frames), np.repeat(np.arange(6), 60)
    table = pd.DataFrame({"x": X[:, 0], "t": 100.0 * time, "y": X[:, 1]})
    days = [f"day {t + 8}" for t in time]
    with ThreadPoolExecutor(2) as executor:
        others = [
            cw.track(frames, executor=executor),
            cw.track(dict(zip("abcdef", map(csr_array, frames), strict=True))),
            cw.track(X, by=time),
            cw.track(X, by=np.arange(360), n_frames=6),
            cw.track(cdist(X, X), by=time, metric="precomputed"),
            cw.track(table.to_numpy(), by=1),
            cw.track(table, by="t"),
            cw.track(table.drop(columns="t").assign(day=days), by="day"),
        ]
    for other in others:
        pd.testing.assert_frame_equal(other.bars, cw.track(frames).bars)
    assert others[-1].names == [f"day {t}" for t in range(8, 14)]
    assert set(time[others[-2].cycle(0, 4).ravel()]) == {4}


def test_large_frames_need_a_sample_size():
    clouds = [cw.datasets.circle(20_000, noise=0.03, seed=seed) for seed in range(2)]
    with pytest.raises(ValueError, match="sample_size"):
        cw.track(clouds)
    tracks = cw.track(clouds, sample_size=80)
    assert tracks.features["affinity"][0] > 0.5
    ends = clouds[1][tracks.cycle(0, 1)]
    assert np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).max() == pytest.approx(
        tracks.bars["birth"][1]
    )


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_frames_may_be_too_small_for_a_bar(degree):
    tracks = cw.track([[[0.0, 1]], [[2.0, 3]]], degree=degree)
    assert tracks.features.empty and "0 tracks" in repr(tracks)


@pytest.mark.parametrize(
    ("clouds", "options", "message"),
    [
        (np.ones((9, 2)), {}, "by="),
        ([np.ones((9, 2))], {}, "two frames"),
        ([np.ones((9, 2)), np.ones((9, 3))], {}, "same columns"),
        ([np.ones((9, 2)), np.full((9, 2), np.nan)], {}, "Cloud 1"),
        (np.ones((9, 2)), {"by": "time"}, "no column 'time'"),
        (np.ones((9, 2)), {"by": np.arange(9)}, "n_frames"),
        (np.ones((9, 2)), {"by": [0, 1]}, "each of 9 rows"),
        (np.ones((3, 2)), {"by": [0, np.nan, 1]}, "Row 1"),
    ],
)
def test_bad_input_is_named(clouds, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cw.track(clouds, **options)
