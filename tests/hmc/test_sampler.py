import math
import threading

import numba
import numpy as np
import pytest
from scipy import stats

from cmpi_widget import cmpi, hmc, workers
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.hmc import sampler

FIXED = {"duration": 12, "step_size": 0.3, "friction": 0.8, "warmup": 0}


def run(target, **options):
    options = {"chains": 1, "n_jobs": 1, "progress": False} | options
    return hmc.sample(target.log_density, target.gradient, target.start, **options)


def test_friction_crosses_between_modes_and_ordinary_hmc_does_not(mixture):
    chain = run(mixture, draws=10_000, **FIXED)
    assert chain.mode_weights(mixture.centres)[0] == pytest.approx(0.7, abs=0.08)
    assert chain.switches(mixture.centres)[0] >= 700
    ordinary = run(mixture, draws=10_000, **FIXED | {"friction": 0})
    assert ordinary.switches(lambda points: points.sum(axis=1) < 0)[0] <= 2
    assert ordinary.acceptance.mean() > 0.95


def test_dual_averaging_meets_its_target(mixture):
    chain = run(mixture, draws=5000, duration=40)
    assert 0.60 <= chain.acceptance.mean() <= 0.75
    assert chain.mode_weights(mixture.centres)[0] == pytest.approx(0.7, abs=0.06)
    assert chain.friction / chain.step_size == pytest.approx(0.8 / 0.5)


def test_defaults_find_the_weights_in_ten_dimensions():
    target = hmc.targets.gaussian_mixture(np.outer([2, -2], np.ones(10)), [0.7, 0.3])
    chains = run(target, draws=2000)
    assert chains.mode_weights(target.centres) == pytest.approx([0.7, 0.3], abs=0.06)
    offsets = chains.draws - target.centres[chains.modes(target.centres)]
    assert offsets.var() == pytest.approx(1, abs=0.06)


def test_defaults_suit_a_naive_python_density_in_awkward_units():
    """Far from its modes this density underflows, and its functions raise."""
    scale = np.array([1e-3, 1e3])

    def parts(q):
        x, y = (q / scale).tolist()
        right, left = (math.exp(-((x - c) ** 2 + y * y) / 2) for c in (5, -5))
        return x, y, 0.7 * right, 0.3 * left

    def gradient(q):
        x, y, right, left = parts(q)
        return [5 * (right - left) / (right + left) - x, -y] / scale

    chains = hmc.sample(
        lambda q: math.log(sum(parts(q)[2:])), gradient, [5e-3, 0], chains=1, progress=False
    )
    assert np.mean(chains.draws[..., 0] > 0) == pytest.approx(0.7, abs=0.12)
    assert chains.draws[..., 1].std() == pytest.approx(1e3, rel=0.15)


def test_a_dense_mass_leaves_the_law_alone():
    covariance = np.array([[4, 1.9], [1.9, 1]])
    precision = np.linalg.inv(covariance)
    functions = (lambda q: -q @ precision @ q / 2, lambda q: -precision @ q)
    options = {"duration": 1.8, "step_size": 0.3, "warmup": 0, "chains": 1, "draws": 4000}
    chains = hmc.sample(*functions, [0, 0], mass=precision, **options)
    np.testing.assert_allclose(np.cov(chains.as_points().T), covariance, rtol=0.15)


def test_a_compiled_density_may_be_skewed_bounded_and_raise():
    @numba.njit
    def log_density(q):
        return 2 * math.log(q[0]) - q[0]

    @numba.njit
    def gradient(q):
        if q[0] <= 0:
            raise ValueError("outside the support")
        return 2 / q - 1

    chains = hmc.sample(log_density, gradient, 1, chains=2, n_jobs=2, progress=False)
    assert stats.kstest(chains.draws[:, ::4].ravel(), stats.gamma(3).cdf).pvalue > 0.01


def test_draws_depend_on_the_seed_alone(mixture, monkeypatch):
    options = {"chains": 3, "draws": 50, "warmup": 50}
    first = run(mixture, **options).draws
    assert first.shape == (3, 50, 2)
    assert not np.array_equal(first[0], first[1])
    assert not np.array_equal(first, run(mixture, seed=1, **options).draws)
    monkeypatch.setattr(sampler, "_TURN_SECONDS", 0)
    np.testing.assert_array_equal(first, run(mixture, n_jobs=2, **options).draws)


def test_plain_and_compiled_functions_give_the_same_chain(mixture):
    options = FIXED | {"duration": 3, "draws": 30, "chains": 1}
    plain = hmc.sample(mixture.log_density.py_func, mixture.gradient, mixture.start, **options)
    np.testing.assert_allclose(plain.draws, run(mixture, **options).draws, atol=1e-8)


@pytest.mark.slow
def test_lambdas_run_on_the_pool():
    def draws(n_jobs):
        functions = (lambda q: -(q**2) / 2, lambda q: -q)
        return hmc.sample(*functions, 0, draws=20, n_jobs=n_jobs, **FIXED).draws

    np.testing.assert_array_equal(draws(2), draws(1))


def test_draws_are_points_to_the_rest_of_the_package(mixture):
    chains = run(mixture, chains=2, draws=30, **FIXED)
    for given in (chains, chains.draws, 1 * chains.draws):
        np.testing.assert_array_equal(as_cloud(given), np.concatenate(list(chains.draws)))
    assert isinstance(chains.draws.mean(), float)


def test_cmpi_counts_the_rings_that_each_sampler_found():
    rings = hmc.targets.rings()
    ordinary = {"friction": 0, "step_size": 0.03, "duration": 5, "warmup": 0}
    for options, found in (({}, 2), (ordinary, 1)):
        draws = run(rings, chains=2, **options).draws
        assert cmpi(draws, sample_size=100, n_samples=15, n_jobs=1).betti == found


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_reads_the_chains(mixture):
    arviz = pytest.importorskip("arviz")
    data = run(mixture, chains=4, draws=2000, **FIXED).to_arviz()
    assert data.posterior["x"].shape == (4, 2000, 2)
    assert arviz.rhat(data)["x"].max() < 1.05


def test_stuck_chains_warn_and_cancel_stops(mixture):
    with pytest.warns(RuntimeWarning, match="accepted only"):
        run(mixture, draws=20, duration=500, step_size=50, warmup=0)
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(workers.Cancelled):
        run(mixture, cancel=cancel)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"gradient": lambda q: q}, "sign"),
        ({"gradient": lambda q: -2 * q}, "factors"),
        ({"gradient": lambda q: -q[0]}, "shape"),
        ({"gradient": lambda q: np.negative(q, out=q), "start": [1, 1]}, "changes its argument"),
        ({"gradient": None}, "functions"),
        ({"log_density": lambda q: -np.inf}, "finite"),
        ({"start": [np.nan, 0]}, "finite"),
        ({"start": np.zeros((3, 2))}, "each chain"),
        ({"mass": [[1, 2], [2, 1]]}, "positive definite"),
        ({"mass": [1, 1, 1]}, "shape"),
        ({"draws": 0}, "draws"),
        ({"draws": 10**12}, "memory"),
        ({"friction": -1}, "friction"),
        ({"target_acceptance": 1}, "below 1"),
    ],
)
def test_bad_input(change, words):
    sound = {"log_density": lambda q: -q @ q / 2, "gradient": lambda q: -q, "start": [0, 0]}
    with pytest.raises((ValueError, TypeError), match=words):
        hmc.sample(**sound | change)
