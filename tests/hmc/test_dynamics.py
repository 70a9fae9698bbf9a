import numpy as np
import pytest
from scipy import special, stats
from scipy.optimize import approx_fprime

from cmpi_widget import hmc


@pytest.mark.parametrize("step_size", [0.1, 0.001])
def test_energy_is_not_conserved_however_small_the_step(step_size):
    found = hmc.trajectory(
        lambda q: -q @ q / 2, lambda q: -q, 1, 0, duration=2, step_size=step_size, friction=0.5
    )
    assert found.energy_change == pytest.approx(-0.218, abs=0.001)


@pytest.mark.parametrize("mass", [None, [2, 0.5], [[2, 0.7], [0.7, 1]]])
def test_the_proposal_is_an_involution_that_keeps_volume(mixture, mass):
    def propose(state):
        options = {"duration": 2, "step_size": 0.1, "friction": 0.5, "mass": mass}
        found = hmc.trajectory(
            mixture.log_density, mixture.gradient, *np.split(state, 2), **options
        )
        return np.append(found.path[-1], found.momentum)

    state = np.array([4.3, 4.3, 0.5, -1])
    assert np.abs(propose(state) - state).max() > 0.1
    assert np.abs(propose(propose(state)) - state).max() < 1e-10
    jacobian = [
        (propose(state + nudge) - propose(state - nudge)) / 2e-5 for nudge in 1e-5 * np.eye(4)
    ]
    assert np.linalg.det(jacobian) == pytest.approx(1, abs=1e-6)


def test_merged_kicks_equal_the_steps_as_written(mixture):
    h, friction, mass = 0.3, 0.8, np.array([[2, 0.7], [0.7, 1]])
    q, p = np.array([4.3, 3.0]), np.array([0.5, -1])
    options = {"duration": 12, "step_size": h, "friction": friction, "mass": mass}
    found = hmc.trajectory(mixture.log_density, mixture.gradient, q, p, **options)
    for position, sign in zip(found.path[1:], [1] * 20 + [-1] * 20, strict=True):
        beta = np.exp(sign * friction * h / 2)
        p = beta * p + h / 2 * mixture.gradient(q)
        q = q + h * np.linalg.solve(mass, p)
        p = beta * (p + h / 2 * mixture.gradient(q))
        np.testing.assert_allclose(position, q, atol=1e-8)
    np.testing.assert_allclose(found.momentum, -p, atol=1e-8)


def test_targets_are_the_densities_they_claim(mixture):
    rings = hmc.targets.rings(width=0.5)
    for point in np.random.default_rng(0).normal(0, 3, (20, 2)):
        parts = stats.norm.logpdf(point, mixture.centres).sum(axis=1) + np.log(2 * np.pi)
        assert mixture.log_density(point) == pytest.approx(special.logsumexp(parts, b=[0.7, 0.3]))
        for target in (mixture, rings):
            slope = approx_fprime(point, target.log_density)
            np.testing.assert_allclose(target.gradient(point), slope, atol=1e-4)
