import numpy as np
import pandas as pd
import pytest

from cmpi_widget.formatting import label_texts, labels_table, measured_table, number_texts


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([2012, 2023], "2012 2023"),
        ([299.8, 300.2], "299.8 300.2"),
        ([1.036, 0.01234], "1.04 0.0123"),
        ([1.0004], "1.00"),
        ([0.9996], "1.00"),
        ([0, 1], "0 1"),
        ([1.2013, 1.2191], "1.201 1.219"),
        ([0.3, 0.1 + 0.2], "0.3 0.3"),
        ([123456.7, -2e-9, np.nan, np.inf], "123457 -2.00e-09 NaN inf"),
        ([], ""),
    ],
)
def test_numbers_get_the_digits_that_tell_them_apart(values, texts):
    assert number_texts(values) == texts.split()


def test_any_two_numbers_read_back_close_to_themselves():
    rng = np.random.default_rng(0)
    for _ in range(300):
        low = rng.normal() * 10.0 ** rng.integers(-12, 12)
        pair = np.array([low, low + abs(low) * 10 ** rng.uniform(-10, 2)])
        assert np.abs(np.array(number_texts(pair), float) - pair).max() <= 0.051 * np.ptp(pair)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([2020.875, 2012, None], ["2020.875", "2012", "missing"]),
        (np.float32([0.1, 299.8]), ["0.1", "299.8"]),
        ([2**62 + 1], [str(2**62 + 1)]),
        (["007", "1.0", (1, 2)], ["007", "1.0", "(1, 2)"]),
        (
            [pd.Timestamp("2021-03-04"), pd.Timestamp("2021-03-04 05:06"), pd.NaT],
            ["2021-03-04", "2021-03-04 05:06:00", "missing"],
        ),
    ],
)
def test_labels_are_shown_as_given(values, texts):
    assert label_texts(pd.Series(values)) == texts


def test_tables_round_our_figures_and_not_the_users():
    frame = pd.DataFrame({"a": [1.03649, 0.25], "n": [12345, 2]}, index=[5, 3])
    assert measured_table(frame).loc[5].tolist() == ["1.04", "12345"]
    assert labels_table(frame).loc[5].tolist() == ["1.03649", "12345"]
    assert list(measured_table(frame[:0])) == ["a", "n"]
