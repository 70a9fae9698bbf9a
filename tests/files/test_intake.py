"""Gaps, clouds made by hand, files that change, and every kind of input at every entry point."""

import json
import os
import pickle

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from cmpi_widget.cli import main
from cmpi_widget.files import containers
from cmpi_widget.files.intake import as_cloud

X = cw.datasets.circle(40, noise=0.02, seed=0)
GAPPY = X.copy()
GAPPY[::7, 1] = np.nan
KEPT = np.flatnonzero(np.arange(40) % 7)
NAMES = pd.Index([f"cell{k}" for k in range(40)])


def saved(path, data):
    if path.suffix == ".npy":
        np.save(path, data)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file["points"] = data
    elif path.suffix == ".h5ad":
        anndata.AnnData(sparse.csr_matrix(data), obsm={"X_pca": data}).write_h5ad(path)
    else:
        np.savetxt(path, data, delimiter=",")
    return path


@pytest.fixture
def all_files_large(monkeypatch):
    monkeypatch.setattr(containers, "LOAD_BYTES", 0)


@pytest.mark.parametrize(
    "make", [np.array, np.ma.masked_invalid, sparse.csr_array, pd.DataFrame, ".csv", ".npy", ".h5"]
)
def test_rows_with_gaps_are_dropped_on_request(make, tmp_path, all_files_large):
    data = saved(tmp_path / f"x{make}", GAPPY) if isinstance(make, str) else make(GAPPY)
    with pytest.raises(ValueError, match='missing="drop"'):
        cw.read(data).take(range(40))
    cloud = cw.read(data, missing="drop")
    np.testing.assert_array_equal(cloud.take([5, 0, 5]), X[KEPT][[5, 0, 5]])
    assert list(cloud.row_names) == list(KEPT)
    assert "Left out 6 of 40 rows" in cloud.describe()


def test_dropping_keeps_an_anndatas_arrays_in_step():
    obs = pd.DataFrame({"half": pd.cut(X[:, 0], 2)}, NAMES)
    cloud = cw.read(anndata.AnnData(GAPPY, obs, obsm={"X_pca": 2 * GAPPY}), missing="drop")
    other = cloud.arrays["obsm/X_pca"]()
    np.testing.assert_array_equal(other, 2 * X[KEPT])
    np.testing.assert_array_equal(other.arrays["X"](), X[KEPT])
    assert list(other.row_names) == list(cloud.row_names) == list(NAMES[KEPT])
    assert list(cloud.labels["half"]) == list(obs["half"].iloc[KEPT])


@pytest.mark.parametrize("cell", ["1.o5", "inf"])
def test_a_slip_is_no_gap(cell):
    frame = pd.DataFrame(GAPPY).astype(object)
    frame.iloc[3, 0] = cell
    with pytest.raises(ValueError, match="row 3 "):
        cw.read(frame, missing="drop")


@pytest.mark.parametrize(
    ("points", "more", "message"),
    [
        (GAPPY, {}, "NaN"),
        (GAPPY.tolist(), {}, "NaN"),
        (pd.DataFrame(GAPPY), {}, "NaN"),
        (sparse.csc_array(GAPPY), {}, "NaN"),
        (X + 1j, {}, "complex"),
        (X[:0], {}, "empty"),
        ([[1, 2], [3]], {}, "different lengths"),
        (X, {"columns": ["a"]}, "columns have length 1"),
        (X, {"labels": pd.DataFrame({"a": [1]})}, "labels have length 1"),
        (X, {"precomputed": True}, "square"),
        (-squareform(pdist(X)), {"precomputed": True}, "negative"),
    ],
)
def test_a_cloud_made_by_hand_is_checked(points, more, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cw.cmpi(cw.Cloud(points, **more), n_jobs=1)


@pytest.mark.parametrize("suffix", [".npy", ".h5", ".h5ad"])
def test_a_small_file_is_needed_no_more(suffix, tmp_path):
    cloud = cw.read(path := saved(tmp_path / f"x{suffix}", X))
    saved(path, X[:5])
    np.testing.assert_array_equal(cloud, X)


@pytest.mark.parametrize("suffix", [".npy", ".h5", ".h5ad"])
@pytest.mark.parametrize("later", [X[:5], X[::-1]], ids=["shorter", "as long"])
def test_a_large_file_that_changes_is_not_read(suffix, later, tmp_path, all_files_large):
    cloud = cw.read(path := saved(tmp_path / f"x{suffix}", X))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(cloud)).take([39]), X[[39]])
    os.utime(saved(path, later), ns=(0, 0))  # a clock may not tick between two writes
    for use in (np.asarray, cw.cmpi, lambda c: c.take([39]), *cloud.arrays.values()):
        with pytest.raises(ValueError, match="has changed since it was read"):
            use() if use in cloud.arrays.values() else use(cloud)


@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize("view", [lambda m: m, lambda m: np.asarray(m)[::2]])
def test_a_users_own_mapping_of_a_file_that_shrinks(mode, view, tmp_path):
    mapped = view(np.load(path := saved(tmp_path / "x.npy", np.tile(X, (99, 1))), mode))
    cloud = as_cloud(mapped)
    saved(path, X[:5])
    for use in (lambda: cloud.take([1900]), lambda: cw.cmpi(mapped)):
        with pytest.raises(ValueError, match="has changed"):
            use()


@pytest.mark.parametrize("options", [{"key": "none"}, {"columns": "none"}, {"distances": True}])
@pytest.mark.parametrize("suffix", [".h5", ".h5ad"])
def test_no_file_stays_open_after_an_error(suffix, options, tmp_path, all_files_large):
    with pytest.raises((ValueError, TypeError)) as error:
        cw.read(path := saved(tmp_path / f"x{suffix}", X), **options)
    h5py.File(path, "w").close()
    assert error.traceback


def lower_triangle(path):
    path.write_text("\n".join(",".join(map(str, row[:k])) for k, row in enumerate(D)))
    return path


D = squareform(pdist(X))
FRAME = pd.DataFrame(X, NAMES, ["u", "v"]).assign(kind="cat")
POINTS = {
    "lists": lambda folder: X.tolist(),
    "dict": lambda folder: {"u": X[:, 0], "v": X[:, 1]},
    "frame": lambda folder: FRAME,
    "polars": lambda folder: pytest.importorskip("polars").from_pandas(FRAME),
    "sparse": lambda folder: sparse.csc_array(X),
    "images": lambda folder: X.reshape(40, 1, 2),
    "AnnData": lambda folder: anndata.AnnData(X),
    "memmap": lambda folder: np.load(saved(folder / "x.npy", X), "r"),
    "cloud of a frame": lambda folder: cw.Cloud(FRAME),
    "csv": lambda folder: saved(folder / "x.csv", X),
    "h5ad": lambda folder: saved(folder / "x.h5ad", X),
    "triangle": lambda folder: lower_triangle(folder / "x.csv"),
    "cloud of a triangle": lambda folder: cw.read(lower_triangle(folder / "x.csv")),
}
DISTANCES = {
    "matrix": lambda folder: D,
    "labelled matrix": lambda folder: pd.DataFrame(D, NAMES, NAMES),
    "pdist": lambda folder: pdist(X),
    "pdist as a list": lambda folder: pdist(X).tolist(),
    "pdist in npy": lambda folder: saved(folder / "x.npy", pdist(X)),
    "pdist in HDF5": lambda folder: saved(folder / "x.h5", pdist(X)),
    "pdist in text": lambda folder: saved(folder / "x.txt", pdist(X)),
    "matrix in text": lambda folder: saved(folder / "x.csv", D),
}
QUICK = {"n_samples": 4, "n_jobs": 1, "prepare": None}
ENTRIES = {
    "cmpi": lambda data, **more: cw.cmpi(data, sample_size=30, **QUICK, **more).features["death"],
    "prevalence": lambda data, **more: cw.prevalence(
        data, sample_size=30, **QUICK, **more
    ).features["death"],
    "select": lambda data, **more: (
        cw.select_sample_size(data, sizes=[30], **QUICK, **more).results[30].features["death"]
    ),
    "barcode": cw.barcode,
    "track": lambda data, **more: cw.track(data, by=np.arange(40) % 2, n_jobs=1, **more).bars[
        "death"
    ],
}


@pytest.mark.parametrize("kind", [*POINTS, *DISTANCES])
def test_every_kind_of_input_at_every_entry_point(kind, tmp_path, expected):
    data = (POINTS | DISTANCES)[kind](tmp_path)
    more = {"metric": "precomputed"} if kind in DISTANCES else {}
    for name, entry in ENTRIES.items():
        np.testing.assert_allclose(entry(data, **more), expected[name], 1e-6, err_msg=name)


@pytest.fixture(scope="module")
def expected():
    return {name: entry(X) for name, entry in ENTRIES.items()}


@pytest.mark.parametrize(
    ("name", "data", "flags"),
    [
        ("x.txt", pdist(X), ["--metric", "precomputed"]),
        ("x.npy", pdist(X), ["--distances"]),
        ("x.csv", np.vstack([X, [np.nan, 1]]), ["--missing", "drop"]),
        ("x.csv", np.c_[X, 9 * X[::-1, 0]], ["--ignore", "2"]),
    ],
)
def test_the_command_reads_as_read_does(name, data, flags, tmp_path, capsys, expected):
    quick = ["-s", "30", "-n", "4", "-j", "1", "--json"]
    assert main(["run", str(saved(tmp_path / name, data)), *flags, *quick]) == 0
    features = json.loads(capsys.readouterr().out)["features"]
    assert features[0]["death"] == pytest.approx(expected["cmpi"][0])


def test_the_command_names_its_own_flag_for_gaps(tmp_path, capsys):
    assert main(["run", str(saved(tmp_path / "x.csv", GAPPY))]) == 1
    assert "--missing drop" in capsys.readouterr().err
