import numpy as np
import pandas as pd
import pytest

import cmpi_widget as cw

QUICK = {"sample_size": 50, "n_samples": 10, "n_jobs": 1}


def on_circle(turns, noise=0.03):
    points = np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    return points + np.random.default_rng(0).normal(0, noise, points.shape)


def test_laps_of_unequal_lengths():
    lengths = [40, 90, 60, 120, 50, 70]
    turns = np.interp(np.arange(450), np.cumsum([0, *lengths, 80]), np.arange(8))
    frame = pd.DataFrame(on_circle(turns), index=np.arange(450) / 10)
    laps = cw.cmpi(frame, **QUICK).laps(0)
    np.testing.assert_allclose(laps["length"], lengths, atol=2)
    np.testing.assert_allclose(laps[["start", "duration"]], laps[["row", "length"]] / 10)


def test_dithering_is_no_lap_and_a_lap_may_run_backwards():
    corners = [0, 1.1, 0.9, 1.1, 0.9, 4.3, 1.8]
    turns = np.interp(np.arange(1200), np.arange(7) * 200, corners)
    direction = cw.cmpi(on_circle(turns), **QUICK).laps(0)["direction"]
    assert (direction * direction[0]).tolist() == [1, 1, 1, 1, -1, -1]


@pytest.mark.parametrize("crowding", [1, 4])
def test_shuffled_rows_have_no_laps(crowding):
    turns = np.random.default_rng(0).random(1000) ** crowding
    with pytest.raises(ValueError, match="time order"):
        cw.cmpi(on_circle(turns), **QUICK | {"sample_size": 150}).laps(0)


def test_a_signals_angle_is_its_phase_and_its_laps_run_from_crest_to_crest():
    dates, months = pd.date_range("2000-01-01", periods=126, freq="MS"), np.arange(126)
    phase = 2 * np.pi * (months - 3) / 12
    values = np.cos(phase) + months / 30 + np.random.default_rng(0).normal(0, 0.05, 126)
    result = cw.cmpi(pd.Series(values, dates, name="heat"), **QUICK)
    angles, laps = result.angles(0)["angle"], result.laps(0)
    assert angles.index.equals(dates)
    assert abs(np.angle(np.exp(1j * (angles - phase)))).max() < 0.1
    assert laps["start"].tolist() == dates[3:-3:12].tolist() and (laps["length"] == 12).all()
    assert result.laps(0, start=[dates[6]])["start"].dt.month.eq(7).all()
    assert result.profile(0, "heat", bins=4)["heat"].argmin() in (1, 2)
