"""The binary formats, and the choice among a file's arrays."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from cmpi_widget import read
from cmpi_widget.files import containers
from cmpi_widget.files.read import SeveralArrays

X = np.random.default_rng(0).normal(size=(30, 4))
KIND = np.array(["a", "é", "c"] * 10)
FRAME = pd.DataFrame(X, columns=list("pqrs")).assign(kind=KIND)
ROWS = [29, 4, 5, 4, 0]
SHARED = Path(__file__).parents[3] / "shared" / "data"


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def save_mat73(path, arrays):
    """MATLAB's HDF5: a 512-byte preface, and every array with its axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = np.reshape(array, (len(array), -1)).T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_zarr(path, arrays):
    group = pytest.importorskip("zarr").open_group(path, mode="w")
    for name, array in arrays.items():
        group[name] = array


def save_10x(path):
    genes_by_cells = sparse.csc_array(X.T)
    parts = {name: getattr(genes_by_cells, name) for name in ("data", "indices", "indptr", "shape")}
    save_hdf5(path, {f"matrix/{name}": part for name, part in parts.items()})


CONTAINERS = {
    "x.npz": lambda path, arrays: np.savez(path, **arrays),
    "x.mat": io.savemat,
    "v73.mat": save_mat73,
    "x.h5": save_hdf5,
    "x.zarr": save_zarr,
}
FILES = {
    "x.npy": lambda path: np.save(path, X),
    "records.npy": lambda path: np.save(path, np.rec.fromarrays([*X.T, KIND])),
    "x.xlsx": FRAME.to_excel,
    "offset.xlsx": lambda path: FRAME.to_excel(path, startrow=3, startcol=2, index=False),
    "text.xlsx": lambda path: FRAME.astype(str).to_excel(path, header=False, index=False),
    "x.parquet": FRAME.set_axis(X[:, 0] * 2).to_parquet,
    "x.feather": FRAME.to_feather,
    "x.mtx": lambda path: io.mmwrite(path, sparse.coo_array(X)),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csc_array(X)),
    "sparse.mat": lambda path: io.savemat(path, {"S": sparse.csc_array(X)}),
    "struct.mat": lambda path: io.savemat(path, {"run": {"X": X, "rate": 5, "by": "me"}}),
    "vectors.npz": lambda path: np.savez(path, **dict(zip("pqrs", X.T, strict=True))),
    "10x.h5": save_10x,
}


@pytest.fixture(params=["loaded", "left on disk"])
def either_size(request, monkeypatch):
    if request.param == "left on disk":
        monkeypatch.setattr(containers, "LOAD_BYTES", 0)
    return request.param


@pytest.mark.parametrize("name", FILES)
def test_every_format(name, tmp_path, either_size):
    FILES[name](tmp_path / name)
    cloud = read(tmp_path / name)
    assert cloud.source == tmp_path / name
    np.testing.assert_allclose(cloud, X, rtol=1e-14)
    np.testing.assert_allclose(cloud.take(ROWS), X[ROWS], rtol=1e-14)
    np.testing.assert_allclose(read(tmp_path / name, transpose=True).take([3, 1]), X.T[[3, 1]])


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_file_of_several_arrays(name, tmp_path, either_size):
    CONTAINERS[name](path := tmp_path / name, {"big": X, "small": X[:9, :2], "t": np.arange(30.0)})
    with pytest.raises(SeveralArrays, match=r"'big' \(30×4\)") as error:
        read(path)
    assert error.value.keys == {"big": (30, 4), "small": (9, 2)}
    with pytest.raises(ValueError, match=r"no array 'bog'.*'big'"):
        read(path, key="bog")
    cloud = read(path, key="big", columns=[3, 0], labels=1)
    np.testing.assert_array_equal(cloud.take(ROWS), X[ROWS][:, [3, 0]])
    np.testing.assert_array_equal(cloud.labels, np.c_[np.arange(30), X[:, 1]])
    assert cloud.on_disk == (either_size != "loaded" and name not in ("x.npz", "x.mat"))


def test_a_large_npy_is_mapped(tmp_path, either_size):
    np.save(tmp_path / "x.npy", X)
    assert isinstance(read(tmp_path / "x.npy").points, np.memmap) == (either_size != "loaded")


def test_a_small_npy_is_checked_whole(tmp_path):
    np.save(tmp_path / "nan.npy", np.where(X[7, 2] == X, np.nan, X))
    with pytest.raises(ValueError, match=r"nan\.npy: .*row 7, column 2"):
        read(tmp_path / "nan.npy")


def test_images_stacked_along_the_last_axis(tmp_path):
    io.savemat(tmp_path / "x.mat", {"images": np.moveaxis(X.reshape(30, 2, 2), 0, -1)})
    cloud = read(tmp_path / "x.mat", transpose=True)
    assert cloud.image_shape == (2, 2)
    np.testing.assert_array_equal(cloud, X)


def test_sheets(tmp_path):
    spoilt = FRAME.astype(object)
    spoilt.loc[5, "q"] = "oops"
    with pd.ExcelWriter(path := tmp_path / "x.xlsx") as book:
        pd.DataFrame({"about": ["notes"]}).to_excel(book, sheet_name="notes", index=False)
        FRAME.to_excel(book, sheet_name="good")
        spoilt.to_excel(book, sheet_name="bad")
    with pytest.raises(SeveralArrays) as error:
        read(path)
    assert list(error.value.keys) == ["good", "bad"]
    assert list(read(path, key="good").labels["kind"]) == list(KIND)
    with pytest.raises(ValueError, match="row 7 of sheet 'bad', column 'q' is 'oops'"):
        read(path, key="bad")


@pytest.mark.parametrize(
    "name", ["x.npy", "x.xlsx", "x.parquet", "sparse.npz", "struct.mat", "10x.h5"]
)
def test_a_truncated_file_is_a_value_error(name, tmp_path):
    FILES[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=name):
        read(path)


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_pickles_are_never_loaded(name, save, tmp_path):
    save(tmp_path / name, np.array([[Marker(tmp_path / "ran")] * 2] * 2))
    with pytest.raises(ValueError, match=name):
        read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_missing_reader_names_its_install_command(tmp_path, monkeypatch):
    (tmp_path / "x.zarr").mkdir()
    monkeypatch.setitem(sys.modules, "zarr", None)
    with pytest.raises(ValueError, match="pip install zarr"):
        read(tmp_path / "x.zarr")


@pytest.mark.parametrize(
    ("name", "key", "shape"),
    [
        ("nk300c30Dct.mat", None, (15000, 8)),
        ("pallium_scVI_IPC.h5", "scVI", (26625, 10)),
        ("pointsCycloOctane.csv", None, (6040, 24)),
    ],
)
def test_published_files(name, key, shape):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is other people's data, and is not in the repository")
    assert read(SHARED / name, key=key).shape == shape
