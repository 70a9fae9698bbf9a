"""A time series, from a right click on its file to a click on one of its laps."""

import numpy as np
import pandas as pd
import pytest

from tests.browser.test_plugin import explore_by_menu, open_folder, wait_for_answer

pytestmark = pytest.mark.browser


def test_a_dated_series_opens_coloured_by_phase(lab):
    days = pd.date_range("2020-01-01", periods=1400, name="date")
    tide = np.cos(2 * np.pi * np.arange(1400) / 29.5) + np.random.default_rng(0).normal(
        0, 0.2, 1400
    )
    pd.Series(tide, days, name="tide").to_csv(open_folder(lab, "series") / "tide.csv")
    page = lab.visit("lab/workspaces/series/tree/series", height=1700)
    explore_by_menu(page, "tide.csv")
    wait_for_answer(page, "Its period is 29.5 rows (29.5 days)")
    page.get_by_text("Phase on loop 0").wait_for()

    signal, laps = (page.locator(".cmpi-card", has_text=t) for t in ("The signal", "whole laps"))
    signal.locator("svg text", has_text="2020.5").first.wait_for()
    plot = laps.locator(".cmpi-plot")
    plot.click(position={"x": 0.85 * plot.bounding_box()["width"], "y": 120}, force=True)
    signal.locator("svg text", has_text="2023.5").first.wait_for()
