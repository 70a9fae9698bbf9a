import numpy as np
import pandas as pd
import pytest

from cmpi_widget.files.label_order import in_order

DAYS = pd.date_range("2019-11-20", periods=9, freq="17D")
FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%d-%b-%y", "%m/%d/%Y %H:%M"]


@pytest.mark.parametrize(
    "ordered",
    [
        *(list(DAYS.strftime(spelling)) for spelling in FORMATS),
        list(DAYS),
        list(DAYS.date),
        list(DAYS.tz_localize("Europe/Oslo").astype(str)),
        ["Nov 2019", "Dec 2019", "Jan 2020"],
        ["05 May 2020", "01 Jun 2020", "03 Apr 2021"],
        ["1", "2", "11"],
        ["-2.5", "-1", "10"],
        ["day 2", "day 9", "day 10"],
        ["T-1", "T-2", "T-10"],
        ["E8.25", "E8.5", "E10"],
    ],
)
@pytest.mark.parametrize("dtype", [None, "category"])
def test_labels_are_put_in_the_order_that_they_mean(ordered, dtype):
    places = np.random.default_rng(0).permutation(np.tile(np.arange(len(ordered)), 3))
    codes, distinct = in_order(pd.Series([*(ordered[i] for i in places), None], dtype=dtype))
    assert list(distinct) == ordered and codes.tolist() == [*places, -1]


@pytest.mark.parametrize("labels", [["late", "early"], ["b", 1], ["p2 day 1", "p1 day 2"]])
def test_other_labels_keep_their_order_of_appearance(labels):
    assert list(in_order(labels)[1]) == labels


def test_dates_that_can_be_read_two_ways_need_the_rows_in_order():
    assert in_order(["02/01/2020", "01/02/2020", "03/03/2020"])[0].tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="day or the month first"):
        in_order(["03/03/2020", "02/01/2020", "01/02/2020"])


def test_categories_keep_their_own_order_but_a_sequence_passes_over_the_alphabet():
    rows = ["mid", "late", "early", "mid"]
    chosen = pd.Categorical(rows, ["early", "unused", "mid", "late"])
    for sequence in (True, False):
        codes, distinct = in_order(chosen, sequence=sequence)
        assert codes.tolist() == [1, 2, 0, 1] and list(distinct) == ["early", "mid", "late"]
    assert list(in_order(pd.Categorical(rows), sequence=False)[1]) == ["early", "late", "mid"]
    assert list(in_order(pd.Categorical(rows))[1]) == ["mid", "late", "early"]
