import numpy as np
import pandas as pd
import pytest

from cmpi_widget.figures.style import FAINT
from cmpi_widget.figures.tint import label_tint, shades

DAYS = pd.date_range("2020-12-25", periods=30)


@pytest.mark.parametrize(
    ("values", "ends"),
    [
        (np.arange(1990, 2024), ("1990", "2023")),
        (np.linspace(299.8, 300.2, 50), ("299.8", "300.2")),
        (DAYS, ("2020-12-25", "2021-01-23")),
        (DAYS.strftime("%d/%m/%Y"), ("25/12/2020", "23/01/2021")),
    ],
)
def test_measurements_and_dates_get_a_ramp_with_true_ends(values, ends):
    tint = label_tint(pd.Series(values)[::-1])
    assert (tint.ramp.low, tint.ramp.high) == ends
    assert (tint.colours[-1], tint.colours[0]) == tuple(shades([0, 1], tint.ramp.colour_map))


@pytest.mark.parametrize("kind", [int, float, str])
def test_twelve_ids_get_twelve_colours_in_order_and_gaps_an_entry(kind):
    ids = [kind(number) for number in np.random.default_rng(0).permutation(12)]
    tint = label_tint(pd.Series([*ids, None]))
    key = dict(tint.swatches)
    assert list(key) == [*map(str, range(12)), "missing"] and len(set(key.values())) == 13
    assert tint.colours.tolist() == [*(key[str(int(each))] for each in ids), FAINT]


def test_rare_labels_share_a_colour_that_is_not_that_of_gaps():
    tint = label_tint(pd.Series([f"type {k}" for k in range(30) for _ in range(k + 1)] + [None]))
    assert [name for name, _ in tint.swatches[-3:]] == ["type 29", "10 others", "missing"]
    assert tint.colours[0] != tint.colours[-1]


@pytest.mark.parametrize(
    "values",
    [
        [[1], [2], [1]],
        [None, None, None],
        [1, "a", 2.5],
        [True, False, True],
        pd.cut([1, 2, 3], 2),
        pd.array([1, None, 3]),
        ["03/03/2020", "02/01/2020", "01/02/2020"],
    ],
)
def test_labels_of_any_type_get_a_key(values):
    tint = label_tint(pd.Series(values))
    assert len(tint.colours) == 3 and set(tint.colours) == {colour for _, colour in tint.swatches}


def test_a_key_lists_categories_in_their_own_order():
    tint = label_tint(pd.Series(pd.Categorical(["M", "G1", "S"], ["G1", "S", "M"])))
    key = dict(tint.swatches)
    assert list(key) == ["G1", "S", "M"] and tint.colours.tolist() == [
        key["M"],
        key["G1"],
        key["S"],
    ]
