"""Which columns become coordinates."""

import numpy as np
import pandas as pd
import pytest

from cmpi_widget import read

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 2))
KINDS = rng.integers(3, size=30)


def frame(**more):
    return pd.DataFrame({**more, "a": X[:, 0], "b": X[:, 1]})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("species", np.array(["cat", "dog", "3"])[KINDS % 2]),
        ("n", np.arange(30)),
        ("n", np.arange(1001.0, 1031.0)),
        ("n", rng.permutation(30)),
        ("kept", np.cumsum(rng.integers(1, 9, 30))),
        ("cell", rng.choice(10**6, 30, replace=False)),
        ("Time (s)", np.arange(30) / 7),
        ("Unnamed: 0", rng.normal(size=30)),
        ("cell_id", rng.integers(10**9, size=30)),
        ("PatientID", KINDS),
        ("Cluster", KINDS),
        ("k", pd.Categorical(KINDS)),
        ("k", KINDS.astype(str)),
        ("k", KINDS == 1),
        ("zip", [f"{k:05}" for k in rng.integers(9000, size=30)]),
        ("when", pd.date_range("2020", periods=30)),
        ("remark", ["odd"] + [None] * 29),
    ],
)
def test_labels_are_no_coordinates(name, values):
    cloud = read(frame(**{name: values}))
    np.testing.assert_array_equal(cloud, X)
    assert cloud.columns == ["a", "b"]
    assert list(cloud.labels) == [name]
    assert f"Labels: {name}" in cloud.describe()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.arange(30)),
        ("count", KINDS),
        ("lipid", KINDS),
        ("T", X[:, 1] + 9),
        ("class", X[:, 0] ** 2),
    ],
)
def test_measurements_are_coordinates(name, values):
    assert read(frame(**{name: values})).columns == [name, "a", "b"]


def test_whole_numbers_among_measurements_are_pointed_out():
    assert "'k' has only whole numbers" in read(frame(k=KINDS)).describe()


def test_an_index_is_a_label_whatever_it_holds():
    cloud = read(frame(t=X[:, 0] * 2).set_index("t"))
    np.testing.assert_array_equal(cloud, X)
    np.testing.assert_array_equal(cloud.labels["t"], X[:, 0] * 2)


@pytest.mark.parametrize("slip", ["1.o5", "", None, "n/a", "<0.01"])
def test_one_slip_does_not_make_a_column_of_labels(slip):
    spoilt = frame().astype(object)
    spoilt.loc[11, "b"] = slip
    with pytest.raises(ValueError, match=r"row 11 .*column 'b'"):
        read(spoilt)


def test_a_mostly_missing_column_is_no_label():
    with pytest.raises(ValueError, match=r"row 1 .*column 'c'"):
        read(frame(c=["0.5"] + ["NA"] * 29))


def test_the_user_overrules():
    data = frame(n=np.arange(30), gappy=[np.nan, *X[1:, 0]])
    assert read(data, columns=["b", "n"]).columns == ["b", "n"]
    assert list(read(data, columns=[2, -1]).labels) == ["n", "gappy"]
    assert read(data, labels="gappy").columns == ["a", "b"]
    with pytest.raises(ValueError, match=r"no column 'c'.*n, gappy, a, b"):
        read(data, columns="c")
    with pytest.raises(ValueError, match="'s' cannot be a coordinate"):
        read(frame(s=["p"] * 30), columns=["a", "s"])


def test_columns_of_a_plain_array():
    cloud = read(np.c_[X, KINDS], labels=-1)
    np.testing.assert_array_equal(cloud, X)
    np.testing.assert_array_equal(cloud.labels["column 2"], KINDS)


def test_a_table_of_words_has_no_coordinates():
    with pytest.raises(ValueError, match="No column holds coordinates"):
        read(pd.DataFrame({"word": ["a", "b"]}))


def test_a_frame_of_floats_is_not_copied():
    data = pd.DataFrame(X, columns=["a", "b"])
    assert np.shares_memory(read(data).points, data.to_numpy())
