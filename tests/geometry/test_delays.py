import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.integrate import odeint

import cmpi_widget as cw
from benchmarks.series import NOISES, RHYTHMS, noisy, tone

QUICK = {"sample_size": 120, "n_samples": 10, "n_jobs": 1}
ROWS = np.arange(2000)


@pytest.mark.parametrize("name", RHYTHMS)
def test_periods(name):
    make, periods = RHYTHMS[name]
    found = cw.delays(make(np.random.default_rng(1000))).signal.periods
    assert sorted(found) == pytest.approx(sorted(periods), rel=0.1)


@pytest.mark.parametrize("name", ["quarters", "outbreaks", "heartbeat", "harmonics", "two tones"])
@pytest.mark.slow
def test_a_loop_for_each_rhythm(name):
    make, periods = RHYTHMS[name]
    result = cw.cmpi(make(np.random.default_rng(1001)), **QUICK)
    assert result.betti == len(periods) and "period" in result.answer
    lengths = sorted(result.laps(k)["length"].mean() for k in range(result.betti))
    assert lengths == pytest.approx(sorted(periods), rel=0.1)


@pytest.mark.parametrize("name", ["white", "red", "walk"])
@pytest.mark.slow
def test_noise_has_no_rhythm_and_no_loop(name):
    rng = np.random.default_rng(1000)
    signals = [NOISES[name](rows, rng) for rows in (60, 200, 1000) for _ in range(10)]
    assert not any(cw.delays(signal).signal.periods for signal in signals)
    for window in ("auto", 3, 40, 250):
        assert cw.cmpi(cw.delays(signals[-1], window), **QUICK).betti == 0


@pytest.mark.parametrize(("seed", "rows"), [(5003, 3000), (5042, 1000), (5080, 100)])
def test_a_walks_long_arcs_close_no_loop(seed, rows):
    walk = NOISES["walk"](rows, np.random.default_rng(seed))
    assert cw.cmpi(walk, **QUICK | {"sample_size": min(160, rows // 2)}).betti == 0


def test_gaps_between_a_few_laps_are_no_further_loops():
    rng = np.random.default_rng(0)
    for _ in range(4):
        signal = noisy(tone(72, 12, rng), 0.3, rng)
        assert cw.cmpi(signal, **QUICK | {"sample_size": 640}).betti == 1


def test_a_single_pulse_is_no_loop():
    result = cw.cmpi(np.exp(-(((ROWS - 900) / 100) ** 2)), sampling="even", **QUICK)
    assert result.betti == 0 and result.features["kind"].eq("excursion").any()


@pytest.mark.slow
def test_chaos_without_a_rhythm_keeps_its_loops():
    def lorenz(point, _):
        x, y, z = point
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    signal = odeint(lorenz, [1, 1, 20], np.arange(8000) / 50)[500:, 0]
    assert cw.cmpi(signal, **QUICK | {"sample_size": 300}).betti == 2


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_units_and_a_wild_value_change_nothing(scale):
    rng = np.random.default_rng(0)
    signal = noisy(tone(600, 31, rng), 0.2, rng) + 40
    signal[100] = 9999
    assert cw.delays(scale * signal).signal.periods == pytest.approx([31], rel=0.01)


def test_a_rhythm_shared_by_some_channels():
    rng = np.random.default_rng(0)
    channels = np.column_stack([tone(2000, 45, rng), 1e4 * tone(2000, 45, rng), ROWS * 0.0, ROWS])
    windows = cw.delays(channels + rng.normal(size=channels.shape) * [1, 1e4, 1, 1])
    assert windows.signal.periods == pytest.approx([45], rel=0.01)
    assert cw.cmpi(windows, **QUICK).betti == 1


def test_chosen_windows_hold_the_values_and_copy_them_once():
    signal = np.random.default_rng(0).normal(size=(100_000, 2))
    cw.delays(signal[:100], window=4)  # so that no import is counted
    tracemalloc.start()
    windows = cw.delays(signal, window=24)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    scores = (signal - signal.mean(axis=0)) / signal.std(axis=0)
    assert windows.shape == (99_977, 24) and peak < 6 * signal.nbytes
    np.testing.assert_allclose(windows.take([7])[0], scores[7:31:2].T.ravel())
    with pytest.raises(ValueError, match="from 2 to 25,000, a quarter of the signal"):
        cw.delays(signal, window=30_000)


def test_the_result_is_that_of_the_windows_and_survives_saving(tmp_path):
    signal = RHYTHMS["passengers"][0](np.random.default_rng(0))
    result, given = cw.cmpi(signal, **QUICK), signal.copy()
    assert result.features.equals(cw.cmpi(cw.delays(signal), **QUICK).features)
    signal[:] = 0
    result.save(tmp_path / "a.cmpi")
    assert cw.load(tmp_path / "a.cmpi").answer == result.answer
    for again in (cw.load(tmp_path / "a.cmpi", data=given), pickle.loads(pickle.dumps(result))):
        assert again.laps(0).equals(result.laps(0))


def test_a_column_is_still_points_for_clusters():
    values = np.random.default_rng(0).normal(size=600) + 30 * (np.arange(600) % 3)
    assert cw.cmpi(values, degree=0, **QUICK).betti == 3
