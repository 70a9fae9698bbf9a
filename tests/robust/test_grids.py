"""Grid diagrams, and the influence and confidence bands made from them."""

from functools import partial

import numpy as np
import pytest

from cmpi_widget import datasets, robust
from tests.references import in_order
from tests.robust.clouds import PLANE, circle_and_box, lengths

gudhi = pytest.importorskip("gudhi")


@pytest.mark.parametrize("shape", [(2, 2), (2, 9), (3, 3), (12, 17)])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_planar_bars_are_those_of_the_cubical_complex(shape, degree):
    rng = np.random.default_rng(0)
    for values in [
        np.zeros(shape),
        *rng.normal(size=(5, *shape)),
        *rng.integers(4, size=(9, *shape)),
    ]:
        reference = gudhi.CubicalComplex(vertices=values)
        reference.compute_persistence()
        bars = robust.Grid((), values.astype(float), is_density=False).barcode(degree)
        expected = reference.persistence_intervals_in_dimension(degree)
        np.testing.assert_array_equal(in_order(bars), in_order(expected))


@pytest.mark.parametrize("columns", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "build", [robust.robust_kde, robust.mom_distance, partial(robust.mom_kernel_distance, blocks=2)]
)
def test_a_grid_holds_the_values_at_its_nodes(build, columns):
    function = build(np.random.default_rng(0).normal(size=(600, columns)))
    grid = robust.sample_grid(function, resolution=[30, 5, 4, 3][:columns])
    nodes = np.stack(np.meshgrid(*grid.axes, indexing="ij"), axis=-1).reshape(-1, columns)
    np.testing.assert_allclose(grid.values.ravel(), function(nodes), rtol=1e-9, atol=1e-40)


def test_distances_sweep_up_and_densities_down():
    X = datasets.circle(500, noise=0)
    np.testing.assert_allclose(robust.grid_barcode(robust.distance(X))[0], [0, 1], atol=0.05)
    assert robust.grid_barcode(robust.distance(X), degree=0)[0, 1] == np.inf
    grid = robust.sample_grid(robust.kde(X, 0.2))
    assert grid.barcode(0)[0].tolist() == [grid.values.max(), 0]
    assert grid.barcode(1)[0, 0] > 0.2 > 0.001 > grid.barcode(1)[0, 1]


def test_a_sphere_has_a_void():
    density = robust.robust_kde(datasets.sphere(600), 0.25)
    voids = lengths(robust.grid_barcode(density, degree=2))
    assert voids[0] > 10 * voids[1]


def test_bottleneck_measures_bars_that_run_downwards():
    assert robust.bottleneck([[3, 1]], [[3.5, 1]]) == 0.5
    assert robust.bottleneck([[3, 1]], []) == robust.bottleneck([[1, 3]], []) == 1
    with pytest.raises(ValueError, match="same way"):
        robust.bottleneck([[3, 1]], [[1, 3]])


def test_robust_diagram_stays_near_the_clean_one_under_clutter():
    errors, kept = [], []
    for seed in range(30):
        X = circle_and_box(300, 150, seed)
        clean, clean_robust, plain, resistant = (
            robust.grid_barcode(build(cloud, 0.2), **PLANE)
            for cloud in (X[:300], X)
            for build in (robust.kde, robust.robust_kde)
        )
        errors.append([robust.bottleneck(clean, bars) for bars in (plain, resistant)])
        kept.append(lengths(clean_robust)[0] / lengths(clean)[0])
    plain_error, robust_error = np.mean(errors, axis=0)
    assert robust_error <= 0.015 and plain_error >= 0.04
    assert min(kept) >= 0.9


@pytest.mark.parametrize("n, noise", [(100, 0), (300, 0.05), (300, 0.15)])
def test_defaults_keep_the_loop_of_a_clean_circle(n, noise):
    for seed in range(5):
        X = datasets.circle(n, noise=noise, seed=seed)
        for barcode in (robust.grid_barcode, robust.nerve_barcode):
            plain, resistant = (lengths(barcode(f(X))) for f in (robust.kde, robust.robust_kde))
            assert resistant[0] > 0.8 * plain[0] > 0
        assert lengths(robust.grid_barcode(robust.robust_kde(X)))[0] > 0


def test_five_copies_of_a_far_point_move_only_the_plain_diagram():
    X, wide = circle_and_box(300, 0, 0), {"bounds": (-6, 6), "resolution": 121}
    plain, resistant = (
        robust.influence(build(X, 0.2), [5, 0], copies=5, **wide) * 5 / 305
        for build in (robust.kde, robust.robust_kde)
    )
    assert plain == pytest.approx(0.0326, abs=0.0005)
    assert resistant < 0.001
    assert not robust.robust_kde(np.vstack([X, [[5, 0]] * 5]), 0.2).weights[300:].any()


def test_influence_of_distances_on_a_default_grid():
    X = circle_and_box(200, 0, 0)
    plain, resistant = (
        robust.influence(function, [0, 0], copies=2, degree=1) * 2 / 202
        for function in (robust.distance(X), robust.mom_distance(X, outliers=10))
    )
    assert plain > 0.35 and resistant < 0.02


@pytest.mark.parametrize("metric", ["kernel", "euclidean"])
def test_median_of_means_delays_the_birth_of_outliers(metric):
    X = circle_and_box(200, 0, 0)
    table = robust.birth_influence(X, [4, 0], [0, 15, 30], blocks=101, metric=metric)
    assert (table.loc[0, ["plain_advance", "mom_advance"]] == 0).all()
    assert (table.mom_advance < table.plain_advance / 2)[1:].all()
    build = robust.kernel_distance if metric == "kernel" else robust.distance
    assert table.plain_birth[0] == pytest.approx(2 * build(X)([4, 0])[0])


@pytest.mark.parametrize("seed", range(5))
def test_the_band_leaves_one_robust_loop(seed):
    band = robust.confidence_band(robust.robust_kde(circle_and_box(1000, 500, seed), 0.2), **PLANE)
    assert len(band.significant(1)) == 1
    assert band.eta == pytest.approx(0.08, abs=0.02)


def test_the_band_leaves_no_loop_in_uniform_noise():
    band = robust.confidence_band(robust.kde(circle_and_box(1, 1000, 0), 0.2), **PLANE)
    assert len(band.grid.barcode(1)) > 3 and not len(band.significant(1))


@pytest.mark.parametrize(
    "build",
    [
        partial(robust.kde, sigma=0.25),
        partial(robust.robust_kde, sigma=0.25),
        robust.distance_to_measure,
        partial(robust.mom_distance, blocks=21),
        partial(robust.mom_kernel_distance, blocks=21, sigma=0.25),
    ],
)
def test_bands_keep_a_clean_loop_and_nothing_of_a_square_or_a_blob(build):
    def counts(X):
        band = robust.confidence_band(build(X), n_resamples=20, bounds=(-2, 2), resolution=36)
        return [len(band.significant(degree)) for degree in (0, 1, 2)]

    rng = np.random.default_rng(0)
    assert counts(datasets.circle(600, noise=0.05)) == [1, 1, 0]
    for _ in range(2):
        assert counts(rng.uniform(-1.4, 1.4, (300, 2))) == [1, 0, 0]
        assert counts(rng.normal(0, 0.6, (300, 2))) == [1, 0, 0]


@pytest.mark.slow
def test_the_band_covers_the_smoothed_population():
    from scipy.special import i0e, ndtr

    axis = np.linspace(-2, 2, 81)
    radius, variance = np.hypot(axis[:, None], axis), 0.2**2 + 0.05**2
    ring = np.exp(-((radius - 1) ** 2) / (2 * variance)) * i0e(radius / variance)
    side = (ndtr((2 - axis) / 0.2) - ndtr((-2 - axis) / 0.2)) / 4
    truth = 2 / 3 * ring / (2 * np.pi * variance) + np.outer(side, side) / 3
    covered = []
    for seed in range(100):
        on_circle = np.random.default_rng([1, seed]).binomial(1500, 2 / 3)
        X = circle_and_box(on_circle, 1500 - on_circle, seed)
        band = robust.confidence_band(robust.kde(X, 0.2), seed=seed, **PLANE)
        covered.append(np.abs(band.grid.values - truth).max() <= band.eta)
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("build", [robust.distance_to_measure, robust.mom_distance])
def test_distances_have_bands_too(build):
    function = build(circle_and_box(400, 20, 0), 0.1 if build is robust.distance_to_measure else 41)
    band = robust.confidence_band(function, n_resamples=20, bounds=(-1.3, 1.3), resolution=25)
    assert band.eta > 0 and len(band.significant(1)) == 1


@pytest.mark.parametrize(
    "columns, options, words",
    [
        (50, {}, "too large.*weighted_barcode"),
        (3, {"resolution": 200}, "too large.*Lower the resolution"),
        (2, {"resolution": 10**12}, "too large"),
        (2, {"bounds": (-1e4, 1e4)}, "too large.*Raise sigma"),
        (2, {"bounds": (1, 0)}, "bounds must be"),
        (2, {"resolution": 1}, "resolution must be"),
        (2, {"resolution": [5, 5, 5]}, "resolution must be"),
        (2, {"degree": -1}, "degree must be"),
    ],
)
def test_bad_grids_are_refused(columns, options, words):
    density = robust.kde(np.random.default_rng(0).normal(size=(60, columns)))
    with pytest.raises(ValueError, match=words):
        robust.grid_barcode(density, **options)


def test_a_cloud_is_not_a_filter():
    with pytest.raises(TypeError, match="robust_kde"):
        robust.grid_barcode(np.eye(2))
