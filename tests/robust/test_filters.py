"""Each filter against its definition or an independent library."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.neighbors import KernelDensity

from cmpi_widget import robust
from cmpi_widget.geometry import cloud as cloud_module
from cmpi_widget.robust import gram, neighbours
from tests.robust.clouds import circle_and_box

BUILDERS = [
    robust.distance,
    robust.distance_to_measure,
    robust.kde,
    robust.robust_kde,
    robust.mom_distance,
    robust.mom_kernel_distance,
    robust.kernel_distance,
]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def kernel(a, b, sigma):
    return np.exp(-cdist(a, b, "sqeuclidean") / (2 * sigma**2))


@pytest.mark.parametrize("columns", [1, 2, 40])
@pytest.mark.parametrize("k", [1, 3, 200])
def test_distance_to_measure_is_the_rms_of_the_nearest(columns, k):
    X, points = normal(900, columns), normal(150, columns, seed=1)
    expected = np.sqrt(np.sort(cdist(points, X, "sqeuclidean"))[:, :k].mean(axis=1))
    np.testing.assert_allclose(robust.distance_to_measure(X, neighbours=k)(points), expected)
    np.testing.assert_allclose(robust.distance_to_measure(X, (k + 0.5) / 900)(points), expected)


@pytest.mark.parametrize("seed", range(12))
def test_distance_to_measure_with_ties_copies_and_far_points(seed):
    rng = np.random.default_rng(seed)
    n, columns = [3, 70, 500, 5000][seed % 4], 1 + seed % 3
    X = rng.integers(6, size=(n, columns)) * 0.1
    points = np.vstack([X[:80], rng.integers(-3, 9, (80, columns)) * 0.1, np.full(columns, 1e9)])
    squares = np.sort(cdist(points, X, "sqeuclidean"))
    for k in (1, 2, rng.integers(1, n), n):
        values = robust.distance_to_measure(X, neighbours=k)(points)
        np.testing.assert_allclose(values, np.sqrt(squares[:, :k].mean(axis=1)), rtol=1e-12)


@pytest.mark.parametrize("columns", [2, 40])
def test_distance_vanishes_on_the_cloud_even_far_from_the_origin(columns):
    X = normal(200, columns) + 1e8
    assert not robust.distance(X)(X).any()
    np.testing.assert_allclose(robust.distance(X[1:])(X[0]), cdist(X[:1], X[1:]).min())


@pytest.mark.parametrize("columns, sigma", [(1, 0.05), (2, 0.1), (3, 0.5), (20, 2.0)])
def test_kde_matches_scikit_learn_and_the_definition_in_the_tails(columns, sigma):
    X, points = normal(400, columns), 1.5 * normal(300, columns, seed=1)
    values = robust.kde(X, sigma)(points)
    exact = kernel(points, X, sigma).mean(axis=1) / (2 * np.pi * sigma**2) ** (columns / 2)
    np.testing.assert_allclose(values, exact, rtol=1e-9, atol=1e-250)
    peer = np.exp(KernelDensity(bandwidth=sigma).fit(X).score_samples(points))
    np.testing.assert_allclose(values, peer, atol=1e-9 * peer.max())


@pytest.mark.parametrize("columns, n, blocks", [(2, 90, 7), (2, 1100, 2), (30, 90, 8), (2, 9, 9)])
def test_median_of_means_follows_its_definition(columns, n, blocks):
    X, points, sigma = normal(n, columns), normal(120, columns, seed=1), columns**0.5 / 2
    by_distance = robust.mom_distance(X, blocks=blocks)
    parts = [X[by_distance.labels == block] for block in range(blocks)]
    assert np.ptp([len(part) for part in parts]) <= 1
    nearest = [cdist(points, part).min(axis=1) for part in parts]
    np.testing.assert_allclose(by_distance(points), np.median(nearest, axis=0))

    squares = [
        1 - 2 * kernel(points, part, sigma).mean(axis=1) + kernel(part, part, sigma).mean()
        for part in parts
    ]
    by_kernel = robust.mom_kernel_distance(X, blocks, sigma=sigma)
    np.testing.assert_allclose(by_kernel(points), np.median(np.sqrt(squares), axis=0), rtol=1e-6)


def test_a_flat_query_is_one_point_unless_the_cloud_has_one_column():
    assert robust.distance([[0.0, 0.0]])([3, 4]).tolist() == [5]
    assert robust.distance([[0.0]])([3, 4]).tolist() == [3, 4]


def test_block_counts():
    X = normal(101, 2)
    assert [robust.mom_distance(normal(n, 2)).blocks for n in (2, 20, 101, 2000)] == [1, 5, 11, 21]
    assert robust.mom_distance(X, outliers=7).blocks == 15
    assert "11 blocks" in repr(robust.mom_distance(X))


def test_fewer_outliers_than_half_the_blocks_leave_their_place_far_away():
    X = np.vstack([normal(100, 2), np.full((10, 2), 50.0)])
    for seed in range(10):
        assert robust.mom_distance(X, outliers=10, seed=seed)([50, 50]) > 60


def test_default_sigma_is_the_median_distance_to_the_fifth_neighbour():
    X = normal(300, 3)
    assert robust.kde(X).sigma == pytest.approx(np.median(np.sort(cdist(X, X))[:, 5]))
    assert robust.kde(np.repeat(X, 7, axis=0)).sigma == pytest.approx(robust.kde(X).sigma)


@pytest.mark.parametrize("build", BUILDERS)
@pytest.mark.parametrize("scale", [1e-6, 1e5])
def test_defaults_follow_the_scale_of_the_data(build, scale):
    X, points = circle_and_box(80, 20, 0), normal(30, 2)
    unit, scaled = build(X), build(scale * (X + 100))
    power = -2 if unit.is_density else 0 if unit.kernel_sigma else 1
    values = scaled(scale * (points + 100)) / scale**power
    np.testing.assert_allclose(values, unit(points), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("build", BUILDERS)
def test_streaming_from_disk_or_a_sparse_matrix_changes_nothing(build, tmp_path, monkeypatch):
    X, points = circle_and_box(150, 50, 0), normal(40, 2)
    expected = build(X)(points)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(build(X)))(points), expected)
    np.save(tmp_path / "cloud.npy", X)
    monkeypatch.setattr(cloud_module, "_CHUNK_BYTES", 16 * 3)
    monkeypatch.setattr(neighbours, "STATE_ENTRIES", 500)
    for stored in (np.load(tmp_path / "cloud.npy", mmap_mode="r"), csr_array(X)):
        np.testing.assert_allclose(build(stored)(points[:9]), expected[:9], atol=1e-12)


def test_defaults_estimate_a_large_cloud_from_part_of_it():
    X, points = normal(60_000, 2), normal(20, 2, seed=1)
    # A median of 200 blocks varies by about 5% with the split alone.
    cases = [(robust.mom_distance, 600, 0.2), (robust.distance_to_measure, 0.02, 0.1)]
    for build, exact, slack in cases:
        assert len(build(X).cloud) == 20_000 and len(build(X, exact).cloud) == 60_000
        ratios = build(X)(points) / build(X, exact)(points)
        assert np.abs(ratios - 1).max() < slack and abs(ratios.mean() - 1) < 0.03


@pytest.mark.parametrize("columns", [1, 2, 3, 12])
def test_every_form_of_the_gram_matrix_gives_the_same_products(columns):
    X, weights = normal(600, columns), np.random.default_rng(1).random((600, 2))
    X[:3] += 1e6
    expected = kernel(X, X, 0.4) @ weights
    forms = [gram._dense_gram(X, 0.4), gram._sparse_gram(X, 0.4)]
    if columns <= 3:
        forms.append(gram.LatticeGram(X, 0.4).build())
    for form in forms:
        np.testing.assert_allclose(form @ weights, expected, rtol=1e-6)


@pytest.mark.parametrize("loss", ["hampel", "huber", "absolute"])
def test_robust_weights_are_a_fixed_point_of_the_loss(loss):
    X = circle_and_box(200, 100, 0)
    density, K = robust.robust_kde(X, 0.2, loss=loss), kernel(X, X, 0.2)
    w = density.weights
    r = np.sqrt(1 - 2 * K @ w + w @ K @ w)
    phi = 1 / r
    if loss != "absolute":
        a, b, c = density.knots
        phi = np.minimum(1, a / r) * (np.clip((c - r) / (c - b), 0, 1) if loss == "hampel" else 1)
    np.testing.assert_allclose(w, phi / phi.sum(), atol=1e-8)
    assert w[200:].mean() < w[:200].mean()


def test_quantile_knots_always_remove_rows_and_density_knots_do_not():
    X = circle_and_box(300, 0, 0)
    assert (robust.robust_kde(X, 0.2, knots="quantiles").weights == 0).mean() >= 0.05
    assert robust.robust_kde(X, 0.2).weights.min() > 0.5 / 300


@pytest.mark.parametrize("knots", ["density", "quantiles"])
@pytest.mark.parametrize("X", [np.zeros((1, 2)), np.ones((9, 2)), np.array([[0, 0], [0, 1.0]])])
def test_rows_that_are_all_alike_share_the_weight(X, knots):
    np.testing.assert_allclose(robust.robust_kde(X, 1.0, knots=knots).weights, 1 / len(X))


def test_robust_kde_of_fifty_thousand_points_holds_no_square_matrix():
    X = circle_and_box(35_000, 15_000, 0)
    tracemalloc.start()
    weights = robust.robust_kde(X, 0.2).weights
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    radii = np.linalg.norm(X, axis=1)
    assert weights[np.abs(radii - 1) < 0.1].min() > 100 * weights[radii > 1.8].mean()


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda X: robust.kde(X, 0), "sigma must be"),
        (lambda X: robust.kde(X, np.nan), "sigma must be"),
        (lambda X: robust.kde(X, 1e-200), "Rescale"),
        (lambda X: robust.kde(0 * X), "same point"),
        (lambda X: robust.kde(X)(np.ones((2, 3))), "3 columns"),
        (lambda X: robust.kde(X)([np.nan, 0]), "NaN"),
        (lambda X: robust.kde(normal(20, 900))(np.zeros(900)), "beyond floating point"),
        (lambda X: robust.robust_kde(X, loss="tukey"), "loss must be"),
        (lambda X: robust.robust_kde(X, knots=(3, 2, 1)), "knots must be"),
        (lambda X: robust.robust_kde(X, knots=(0.1, 0.2, 0.3)), "weight vanished"),
        (lambda X: robust.robust_kde(normal(20_000, 10), 3.0), "GiB"),
        (lambda X: robust.distance_to_measure(X, 1.5), "mass must be"),
        (lambda X: robust.distance_to_measure(X, 0.1, neighbours=3), "not both"),
        (lambda X: robust.mom_distance(X, blocks=51), "from 1 to 50"),
        (lambda X: robust.mom_distance(X, blocks=2.5), "whole number"),
        (lambda X: robust.mom_distance(X, outliers=25), "under half"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(normal(50, 2))
