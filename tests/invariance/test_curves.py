import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage, stats
from scipy.spatial import KDTree

from cmpi_widget.figures.canvas import new_figure
from cmpi_widget.invariance import betti_curves, betti_numbers, families, thermodynamic_betti

gudhi = pytest.importorskip("gudhi")


@pytest.mark.parametrize("a", [1.25, 2, 5])
def test_two_sided_exponentials_share_their_components(a):
    curves = betti_curves(families.two_sided(a), 1, n=20_000, replicates=50, n_jobs=1)
    assert curves.mean[0, 0] == pytest.approx((1 - math.exp(-2)) / 2, abs=0.003)


@pytest.mark.parametrize(
    ("distribution", "t", "expected"),
    [
        (stats.multivariate_normal([0, 0]), 4, (0.198, 0.063)),
        (families.stretched_gaussian(2), 4, (0.198, 0.063)),
        (families.scaled_gaussian(2), 4, (0.611, 0.005)),
        (families.twisted_square(0), 0.25, (0.090, 0.067)),
        (families.twisted_square(math.pi / 4), 0.25, (0.090, 0.067)),
        (families.uniform_square(1), 0.25, (0.137, 0.032)),
    ],
)
def test_planar_limits(distribution, t, expected):
    curves = betti_curves(distribution, t, n=20_000, replicates=5, n_jobs=1)
    assert curves.mean[0] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_betti_numbers_are_those_of_the_alpha_complex(dimension):
    points = np.random.default_rng(dimension).random((150, dimension))
    radii = np.linspace(0, 0.6, 50) ** 2
    tree = gudhi.AlphaComplex(points=points).create_simplex_tree()
    tree.compute_persistence(homology_coeff_field=2)
    for degree, found in enumerate(betti_numbers(points, radii).T):
        birth, death = tree.persistence_intervals_in_dimension(degree).T
        assert found.tolist() == [np.sum((birth <= r**2) & (r**2 < death)) for r in radii]
        assert found.any()


def test_betti_numbers_are_those_of_painted_discs():
    points, radius = np.random.default_rng(1).random((40, 2)), 0.11
    pixels = np.stack(np.mgrid[-0.2:1.2:700j, -0.2:1.2:700j], axis=-1)
    painted = KDTree(points).query(pixels)[0] <= radius
    holes = ndimage.label(~painted, np.ones((3, 3)))[1] - 1
    assert holes > 0
    assert betti_numbers(points, radius).tolist() == [ndimage.label(painted)[1], holes]


def test_ties_duplicates_and_flat_clouds():
    grid = np.indices((4, 4)).reshape(2, -1).T
    found = betti_numbers(np.vstack([grid, grid]) + 1e8, [0.49, 0.5, 0.71])
    assert found.tolist() == [[16, 0], [1, 9], [1, 0]]
    assert betti_numbers([[0, 0], [1, 1], [2, 2]], 0.8).tolist() == [1, 0]
    assert betti_numbers([[3, 3]] * 4, 0).tolist() == [1, 0]
    assert betti_numbers([0, 1, 1, 3], [0.4, 0.5, 1]).tolist() == [[3], [2], [1]]


def test_one_cloud_is_measured_at_the_thermodynamic_radius():
    points = np.random.default_rng(0).normal(size=(500, 3))
    expected = betti_numbers(points, (20 / 500) ** (1 / 3)) / 500
    np.testing.assert_array_equal(thermodynamic_betti(points, 20), expected)
    np.testing.assert_array_equal(thermodynamic_betti(points, [20, 1])[0], expected)


@pytest.mark.parametrize(("regime", "power"), [("sparse", -1), ("thermodynamic", 0), ("dense", 1)])
def test_regimes_follow_the_law_of_uniform_gaps(regime, power):
    n = 1000
    curves = betti_curves(stats.uniform(), 0.3, n=n, replicates=40, regime=regime, n_jobs=1)
    expected = (1 + (n - 1) * (1 - 0.6 * math.log(n) ** power / n) ** n) / n
    assert abs(curves.mean[0, 0] - expected) < 4 * curves.standard_error[0, 0] < 0.012


def test_curves_tell_apart_only_what_differs():
    def curves(distribution, seed):
        return betti_curves(distribution, n=500, seed=seed, n_jobs=1)

    round_one = curves(families.scaled_gaussian(1), 0)
    assert round_one.p_value(curves(families.shifted_gaussian(3), 1)) > 0.05
    assert round_one.p_value(curves(families.scaled_gaussian(1.3), 2)) < 0.01
    with pytest.raises(ValueError, match="same n"):
        round_one.p_value(betti_curves(stats.norm, n=500, n_jobs=1))
    assert len(round_one.to_frame()) == 2 * len(round_one.t)
    assert len(round_one.plot(new_figure(3, 3).subplots()).lines) == 2


def test_any_sampler_gives_the_same_counts_on_any_executor():
    def sampler(n, rng):
        return rng.normal(size=(n, 2))

    here = betti_curves(sampler, n=200, n_jobs=1)
    with ThreadPoolExecutor(2) as threads:
        np.testing.assert_array_equal(
            here.counts, betti_curves(sampler, n=200, executor=threads).counts
        )
    assert betti_curves(stats.Normal(), n=50, n_jobs=1).counts.shape == (10, 41, 1)


@pytest.mark.parametrize(
    ("distribution", "options", "words"),
    [
        (stats.norm, {"t": -1}, "negative"),
        (stats.norm, {"regime": "warm"}, "regime"),
        (stats.norm, {"replicates": 1}, "replicates"),
        (stats.multivariate_normal(np.zeros(9)), {}, "too large"),
        (lambda n, rng: rng.random((2, n)), {}, "row per point"),
        (lambda n, rng: np.full((n, 2), np.nan), {}, "NaN"),
        (np.zeros((5, 2)), {}, "thermodynamic_betti"),
    ],
)
def test_bad_input(distribution, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        betti_curves(distribution, n_jobs=1, **options)
