"""A time series in the forms that people hold it in."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import cmpi_widget as cw
from cmpi_widget.cli import main
from cmpi_widget.files.intake import as_data
from cmpi_widget.files.series import is_series

# 120 values would fill a triangle of distances, too.
VALUES = 50 + 9 * np.sin(np.pi * np.arange(120) / 6) + np.random.default_rng(0).normal(size=120)
MONTHS = pd.date_range("1990-01-01", periods=120, freq="MS")
SERIES = pd.Series(VALUES, MONTHS, name="temp")
PLAIN = cw.delays(VALUES).points

# The time's columns, and how the period is then given.
TIMES = {
    "iso": ({"date": MONTHS.strftime("%Y-%m-%d")}, "(365 days)"),
    "day first": ({"when": MONTHS.strftime("%d/%m/%Y")}, "(365 days)"),
    "month first": ({"when": MONTHS.strftime("%m/%d/%Y")}, "(365 days)"),
    "months": ({"Month": MONTHS.strftime("%Y-%m")}, "(365 days)"),
    "month names": ({"Month": MONTHS.strftime("%b %Y")}, "(365 days)"),
    "parts": ({"year": MONTHS.year, "month": MONTHS.month}, "(365 days)"),
    "decimal years": ({"year": (1990 + np.arange(120) / 12).round(2)}, "(1 in 'year')"),
    "seconds": ({"time (s)": np.arange(120) * 0.25}, "(3 in 'time (s)')"),
    "counter": ({"year": np.arange(1821, 1941)}, "12 rows,"),
}


@pytest.mark.parametrize("kind", TIMES)
def test_a_file_with_times_gives_the_values_cloud(kind, tmp_path):
    columns, period = TIMES[kind]
    pd.DataFrame({**columns, "temp": VALUES}).to_csv(tmp_path / "a.csv", index=False)
    assert is_series(cw.read(tmp_path / "a.csv"))
    windows = cw.delays(tmp_path / "a.csv")
    np.testing.assert_allclose(windows.points, PLAIN)
    assert period in windows.notes[-1] and windows.row_names.is_monotonic_increasing


def test_other_forms(tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    np.savez(tmp_path / "a.npz", temp=VALUES)
    np.savetxt(tmp_path / "a.txt", VALUES)
    SERIES.to_csv(tmp_path / "a.csv")
    for form in (list(VALUES), VALUES[:, None], SERIES, SERIES.to_period(), *tmp_path.iterdir()):
        np.testing.assert_allclose(cw.delays(form).points, PLAIN)
    assert cw.delays(SERIES).row_names.equals(MONTHS)


def test_working_days_and_a_change_of_clocks_are_even():
    days = pd.bdate_range("2020-01-01", periods=120)
    hours = pd.date_range("2021-03-26", periods=120, freq="h", tz="Europe/Paris")
    for index in (days, hours, MONTHS[::-1]):
        np.testing.assert_allclose(cw.delays(SERIES.set_axis(index)).points, PLAIN)


@pytest.mark.parametrize(
    ("series", "words"),
    [
        (SERIES.drop(MONTHS[40]), "from 1993-04-01.* to 1993-06-01.* is 1.97 times"),
        (SERIES.drop(MONTHS[40]).reset_index(), "evenly spaced"),
        (pd.Series(VALUES).drop(40), "from 39 to 41 is 2 times"),
        (SERIES.iloc[[*range(50), *range(49, 120)]], "does not go forward"),
        (pd.DataFrame({"t": np.arange(120) ** 1.5, "y": VALUES}), "in 't' the step"),
        (SERIES.mask(MONTHS == "1995-01-01"), "missing"),
        (pd.DataFrame({"time": np.arange(120) % 40 / 2, "y": VALUES}), "does not go forward"),
        (SERIES.set_axis(MONTHS[:40].repeat(3)), "does not go forward"),
        (VALUES[:9], "at least 16 values"),
        (np.ones(50), "constant"),
        (pdist(np.random.default_rng(0).random((30, 2))), "pdist"),
    ],
)
def test_refusals(series, words):
    with pytest.raises(ValueError, match=words):
        cw.cmpi(series)


def test_a_drifting_series_is_not_taken_for_distances():
    for steps in np.random.default_rng(0).normal(size=(100, 300)):
        assert is_series(as_data(100 * np.exp(0.03 * steps.cumsum())))


def test_measurements_with_the_name_of_a_time_stay_coordinates():
    assert not is_series(as_data(pd.DataFrame({"hours": VALUES[::-1], "temp": VALUES})))


def test_the_command_gives_the_period_and_the_laps_by_date(tmp_path, capsys):
    SERIES.rename_axis("date").to_csv(tmp_path / "a.csv")
    quick = ["-s", "40", "-n", "10", "-j", "1"]
    assert main(["run", str(tmp_path / "a.csv"), "--laps", str(tmp_path / "b.csv"), *quick]) == 0
    assert "Its period is 12 rows (365 days)." in capsys.readouterr().out
    starts = pd.read_csv(tmp_path / "b.csv", parse_dates=["start"])["start"]
    assert starts.tolist() == MONTHS[3::12][:-1].tolist()
