import math

import numpy as np
import pytest
from scipy import stats

from cmpi_widget.invariance import compare_excess_mass, excess_mass, families, score_check

EQUIVALENT = [
    families.shifted_gaussian,
    families.rotated_gaussian,
    families.stretched_gaussian,
    families.two_sided,
    families.twisted_square,
]
DIFFERENT = [families.scaled_gaussian, families.uniform_square]


def test_the_normal_scale_family_is_refuted():
    check = score_check(lambda theta: stats.norm(0, theta), 1)
    assert check.integrals[0, :2] == pytest.approx([-0.141047, -0.061259], abs=1e-6)
    assert check.refuted


@pytest.mark.parametrize(("family", "theta"), [(stats.norm, 0), (families.two_sided, 3)])
def test_equivalent_families_have_no_score(family, theta):
    check = score_check(family, theta)
    assert np.abs(check.integrals[0, :3]).max() < 1e-8
    assert check.answer.startswith("Consistent")


@pytest.mark.parametrize("family", EQUIVALENT + DIFFERENT)
def test_both_checks_sort_the_example_families(family):
    assert score_check(family, 2.0).refuted == (family in DIFFERENT)
    comparison = compare_excess_mass(family(1.5), family(2.5), n=5000)
    assert (comparison.p_value < 0.01) == (family in DIFFERENT)


def test_a_moving_support_counts():
    check = score_check(lambda theta: stats.uniform(0, theta), [1, 2], orders=2)
    exact = [[-k / (k + 1) / theta ** (k + 1) for k in (1, 2)] for theta in (1, 2)]
    np.testing.assert_allclose(check.integrals, exact, rtol=1e-8)


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_place_and_scale_do_not_fool_the_quadrature(scale):
    assert score_check(lambda theta: stats.norm(1000 * scale, theta), scale).refuted
    assert not score_check(lambda theta: stats.cauchy(theta, scale), 1000 * scale).refuted


def test_divergent_integrals_are_refused():
    with pytest.raises(ValueError, match="diverge"):
        score_check(lambda theta: stats.gamma(0.5, scale=theta), 1)


def test_excess_mass_of_a_planar_gaussian_is_linear():
    levels = np.array([0, 0.05, 0.1, 0.2])
    found = excess_mass(families.rotated_gaussian(1), levels)
    assert found == pytest.approx(np.maximum(1 - 2 * math.pi * levels, 0), abs=0.006)


def test_flat_densities_of_one_height_agree_despite_rounding():
    assert compare_excess_mass(stats.uniform(0, 0.1 + 0.2), stats.uniform(5, 0.3), n=100).gap == 0


def test_families_draw_from_their_own_densities():
    rng = np.random.default_rng(0)
    for distribution, cells in [
        (families.twisted_square(0.6), [np.linspace(0.1, 0.9, 9)] * 2),
        (families.two_sided(4, stats.halfnorm), [np.linspace(-1, 0.5, 31)]),
    ]:
        points = distribution.rvs(400_000, rng).reshape(400_000, -1)
        volume = math.prod(edges[1] - edges[0] for edges in cells)
        observed = np.histogramdd(points, cells)[0] / len(points) / volume
        middles = np.meshgrid(*((edges[1:] + edges[:-1]) / 2 for edges in cells), indexing="ij")
        expected = distribution.pdf(np.stack(middles, axis=-1).squeeze())
        np.testing.assert_allclose(observed, expected, atol=0.04, rtol=0.05)
