from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.inference import nulls
from cmpi_widget.inference.resampling import sequential_p
from cmpi_widget.inference.testing import testing_steps as steps_of_a_test
from cmpi_widget.workers import Cancelled

RNG = np.random.default_rng(0)
RED = np.exp(lfilter([1], [1, -0.9], RNG.normal(size=(4000, 2)) @ [[1, 1], [0, 1]], axis=0) / 6)
QUICK = {"sample_size": 40, "n_samples": 8, "n_jobs": 1}


def memory(X):
    return np.corrcoef(X[1:, 0], X[:-1, 0])[0, 1]


@pytest.mark.parametrize(
    ("name", "values", "in_time", "together"),
    [
        ("shuffle", True, False, False),
        ("shift", True, True, False),
        ("gaussian", False, False, True),
        ("surrogate", True, True, True),
    ],
)
def test_each_null_keeps_what_it_says_and_no_more(name, values, in_time, together):
    copy = nulls.NULLS[name].make(RED.copy(), np.random.default_rng(1))
    assert abs(np.corrcoef(copy[:, 0], RED[:, 0])[0, 1]) < 0.3
    assert np.array_equal(np.sort(copy, axis=0), np.sort(RED, axis=0)) == values
    assert memory(copy) == pytest.approx(in_time * memory(RED), abs=0.06)
    assert np.corrcoef(copy.T)[0, 1] == pytest.approx(together * np.corrcoef(RED.T)[0, 1], abs=0.15)
    np.testing.assert_allclose(copy.std(axis=0), RED.std(axis=0), rtol=0.06)


def test_stopping_early_keeps_the_level():
    draws = np.random.default_rng(0).random((4000, 100))
    p = np.array([sequential_p(first, copies) for first, *copies in draws])
    for level in (0.01, 0.05, 0.25, 0.5):
        assert np.mean(p <= level) == pytest.approx(level, abs=3 * np.sqrt(level / 4000))


def test_a_loop_beats_every_copy_and_noise_stops_early_wherever_it_runs():
    ring = cw.cmpi(cw.datasets.circle(300, noise=0.05), **QUICK)
    assert ring.test("gaussian", resamples=19, n_jobs=1).p_values[0] == 0.05

    noise = cw.cmpi(np.random.default_rng(2).random((300, 2)), **QUICK)
    noise.test(lambda X, rng: rng.random(X.shape), n_jobs=1)
    alone = noise.record.test
    assert alone.p_value > 0.1 and len(alone.copies) < 99
    with ThreadPoolExecutor(3) as executor:
        noise.test(lambda X, rng: rng.random(X.shape), executor=executor).plot()
    assert noise.record.test == alone


def test_resampling_can_be_cancelled():
    record, cancel = cw.cmpi(cw.datasets.circle(300), **QUICK).record, Event()
    with pytest.raises(Cancelled):
        for step in steps_of_a_test(record, "shuffle", cancel=cancel, n_jobs=1):
            assert step.done <= 2
            if step.done == 2:
                cancel.set()


def test_nulls_that_cannot_apply_say_why():
    X = cw.datasets.circle(200)
    with pytest.raises(ValueError, match="'shuffle', 'shift'"):
        cw.cmpi(X, **QUICK).test("shuffled")
    with pytest.raises(ValueError, match="distance matrix has none"):
        cw.cmpi(squareform(pdist(X)), metric="precomputed", **QUICK).test("shuffle")
    with pytest.raises(ValueError, match="belong to these rows"):
        cw.cmpi(X, weights=np.full(200, 0.1), **QUICK).test("gaussian")
    with pytest.raises(ValueError, match="single series"):
        cw.cmpi(np.sin(np.arange(500) / 3.3), **QUICK).test("shift")
