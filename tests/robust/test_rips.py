"""Weighted Rips barcodes, and the filters as `weights=` in `cmpi`."""

import numpy as np
import pytest
from ripser import ripser
from scipy.optimize import brentq
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from cmpi_widget import datasets, robust
from tests.references import in_order
from tests.robust.clouds import circle_and_box, lengths


@pytest.mark.parametrize("p, radius", [(1, 3), (2, 5**0.5), (np.inf, 2)])
def test_an_edge_between_weights_one_and_two(p, radius):
    bars = robust.weighted_barcode([[0.0], [3.0]], [1, 2], p, degree=0)
    np.testing.assert_allclose(bars, [[2, np.inf], [4, 2 * radius]][: 1 + (radius > 2)])


def touching_radius(f, g, distance, p):
    """When two growing balls meet, found from their radii alone."""
    start = max(f, g)
    if p == np.inf:
        return max(start, distance / 2)

    def gap(t):
        return distance - sum(max(t**p - w**p, 0) ** (1 / p) for w in (f, g))

    return start if gap(start) <= 0 else brentq(gap, start, start + distance)


@pytest.mark.parametrize("p", [1, 2, np.inf])
@pytest.mark.parametrize("metric", ["euclidean", "kernel"])
def test_bars_are_ripsers_on_the_times_when_balls_touch(p, metric):
    X = datasets.sphere(40, noise=0.1)
    weights = np.random.default_rng(0).uniform(0, 0.3, 40)
    distances, sigma = cdist(X, X), 1.0 if metric == "kernel" else None
    if sigma:
        distances = np.sqrt(2 - 2 * np.exp(-(distances**2) / 2))
    edges = 2 * np.vectorize(touching_radius)(weights[:, None], weights, distances, p)
    for degree, expected in enumerate(ripser(edges, 2, distance_matrix=True)["dgms"]):
        bars = robust.weighted_barcode(X, weights, p, degree, metric=metric, sigma=sigma)
        assert len(bars)
        np.testing.assert_allclose(in_order(bars), in_order(expected), atol=1e-6)


@pytest.mark.parametrize("degree", [0, 1])
def test_dtm_bars_are_gudhis(degree):
    module = pytest.importorskip("gudhi.dtm_rips_complex")
    X = datasets.circle(100, noise=0.05)
    tree = module.DTMRipsComplex(points=X, k=10).create_simplex_tree(max_dimension=degree + 1)
    tree.compute_persistence(homology_coeff_field=2)
    bars = robust.weighted_barcode(X, robust.distance_to_measure(X, neighbours=10), degree=degree)
    assert robust.bottleneck(bars, tree.persistence_intervals_in_dimension(degree)) < 1e-6


def test_median_of_means_keeps_a_loop_with_outliers_at_its_centre():
    plain, by_distance = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = np.vstack([datasets.circle(200, noise=0.02, seed=rng), rng.normal(0, 0.02, (10, 2))])
        plain.append(lengths(cw.barcode(X))[0])
        by_distance.append(lengths(robust.weighted_barcode(X, robust.mom_distance(X, 21)))[0])
        kernel = lengths(robust.weighted_barcode(X, robust.mom_kernel_distance(X, 21, sigma=0.5)))
        assert kernel[0] >= 2 * 0.25 and kernel[1] <= 2 * 0.05
    assert np.mean(by_distance) >= 2 * 0.52 and np.mean(plain) <= 2 * 0.42


def test_weights_may_be_an_array_a_filter_or_a_builder():
    X = circle_and_box(60, 20, 0)
    function = robust.mom_distance(X)
    for weights in (function(X), robust.mom_distance):
        np.testing.assert_array_equal(
            robust.weighted_barcode(X, weights), robust.weighted_barcode(X, function)
        )
    matrix = cdist(X, X)
    bars = robust.weighted_barcode(matrix, function(X), metric="precomputed")
    np.testing.assert_allclose(bars, robust.weighted_barcode(X, function))
    np.testing.assert_array_equal(matrix, cdist(X, X))
    unweighted = robust.weighted_barcode(X, np.zeros(80))
    np.testing.assert_array_equal(in_order(unweighted), in_order(cw.barcode(X)))


@pytest.mark.parametrize("build", robust.WEIGHTINGS.values())
def test_default_weights_keep_both_loops_of_a_clean_figure_eight(build):
    bars = lengths(robust.weighted_barcode(datasets.figure_eight(300), build))
    assert bars[1] > 4 * bars[2]


@pytest.mark.parametrize("seed", range(4))
def test_default_blocks_keep_loops_that_hold_a_tenth_of_the_rows(seed):
    X = datasets.circle(1000, noise=0.03, seed=seed) + np.outer(np.arange(1000) % 10, (2.5, 0))
    bars, in_fives = (
        lengths(robust.weighted_barcode(X, robust.mom_distance(X, blocks)))
        for blocks in (None, 200)
    )
    assert bars[9] > 3 * bars[10] and bars[9] > 1.5 * in_fives[9]


@pytest.mark.parametrize("build", robust.WEIGHTINGS.values())
def test_cmpi_samples_carry_the_weights_of_the_whole_cloud(build):
    X = circle_and_box(300, 250, 0)
    result = cw.cmpi(X, weights=build, sample_size=80, n_samples=8, n_jobs=1)
    rows = np.unique(result.samples[0])
    expected = robust.weighted_barcode(X[rows], build(X))
    np.testing.assert_allclose(in_order(result.barcodes[0]), in_order(expected))
    first, second = np.append(result.features.prevalence, 0)[:2]
    assert first > 2 * second


@pytest.mark.parametrize("analyse", [robust.weighted_barcode, cw.cmpi])
def test_a_density_is_refused_as_weights(analyse):
    X = datasets.circle(50)
    for weights in (robust.robust_kde, robust.kde(X)):
        with pytest.raises(ValueError, match="density"):
            analyse(X, weights=weights)


@pytest.mark.parametrize(
    "options, words",
    [
        ({"p": 3}, "p must be"),
        ({"weights": np.ones(49)}, "50 rows"),
        ({"weights": -np.ones(50)}, "not negative"),
        ({"sigma": 1.0}, "kernel"),
        ({"metric": "kernel", "sigma": -1}, "sigma must be"),
        ({"degree": 3}, "degree"),
    ],
)
def test_bad_settings_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        robust.weighted_barcode(datasets.circle(50), **{"weights": np.ones(50), **options})
