import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from cmpi_widget.files.intake import as_cloud

X = np.random.default_rng(0).normal(size=(40, 6))
D = squareform(pdist(X))
ROWS = [7, 3, 39, 3, 0, 8]


class HasArray:
    def __array__(self, dtype=None, copy=None):
        return X


def on_disk(kind, array, folder):
    if kind == "memmap":
        np.save(folder / "x.npy", array)
        return np.load(folder / "x.npy", mmap_mode="r")
    if kind == "hdf5":
        return h5py.File(folder / "x.h5", "w").create_dataset("x", data=array)
    return pytest.importorskip("zarr").create_array(folder / "x.zarr", data=array)


STORES = pytest.mark.parametrize("kind", ["memmap", "hdf5", "zarr"])


@pytest.mark.parametrize(
    "make",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.array,
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.longdouble),
        lambda X: X.astype(object),
        lambda X: X.astype(str),
        lambda X: X.reshape(40, 2, 3),
        lambda X: list(X.reshape(40, 3, 2, 1)),
        lambda X: np.rec.fromarrays(X.T),
        lambda X: dict(zip("abcdef", X.T, strict=True)),
        lambda X: HasArray(),
        lambda X: pytest.importorskip("polars").DataFrame(X),
        pd.DataFrame,
        lambda X: pd.DataFrame(X).convert_dtypes(),
        lambda X: pd.DataFrame({"embedding": list(X)}),
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
    ],
)
def test_every_kind_of_input_gives_the_same_rows(make):
    cloud = as_cloud(make(X))
    taken = cloud.take(ROWS)
    assert cloud.shape == X.shape
    assert taken.dtype == np.float64
    assert taken.flags.c_contiguous
    np.testing.assert_array_equal(taken, X[ROWS])
    np.testing.assert_array_equal(cloud.take_sparse(ROWS).toarray(), X[ROWS])
    np.testing.assert_array_equal(np.asarray(cloud), X)
    assert as_cloud(cloud) is cloud


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16])
def test_an_array_of_any_real_type_is_not_copied(dtype):
    array = np.abs(X * 9).astype(dtype)
    cloud = as_cloud(array)
    assert cloud.points is array
    np.testing.assert_array_equal(cloud.take(ROWS), array[ROWS].astype(float))


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, sparse.csr_array, np.ndarray.tolist])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_a_value_that_is_not_finite_is_located(make, value, word):
    spoilt = X.copy()
    spoilt[17, 4] = value
    with pytest.raises(ValueError, match=r"row 17\b.*column 4") as error:
        as_cloud(make(spoilt))
    assert word in str(error.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (X + 1j, "complex"),
        (pd.DataFrame(X + 1j), "complex"),
        (sparse.csr_array(X + 1j), "complex"),
        (np.ma.masked_greater(X, 2), "masked"),
        (list(np.ma.masked_greater(X, 2)), "masked"),
        (X.astype("datetime64[s]"), "not numbers"),
        ([[1.0, 2.0], [3.0]], "different lengths"),
        ([[1.5, 2.5], [3.5, None], [0.5, 1.5]], "row 1.*column 1"),
        (X[:, 0], r"X\[:, None\]"),
        (X[:0], "empty"),
        (None, "got NoneType"),
        (D, "distance matrix"),
        (np.tril(D), "distance matrix"),
        (1 - np.corrcoef(X), "distance matrix"),
        (pd.DataFrame(D, index=range(5, 45)), "distance matrix"),
    ],
)
def test_what_is_no_cloud_is_refused_by_name(data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        as_cloud(data)


@pytest.mark.parametrize("square", [X[:6], np.eye(5), np.zeros((4, 4)), np.abs(X[:6])])
def test_other_square_matrices_are_points(square):
    assert not as_cloud(square).is_distance_matrix


FAULTS = pytest.mark.parametrize(
    ("where", "value", "message"),
    [
        ((3, 7), 99.0, "not symmetric: row 3, column 7"),
        ((7, 3), np.nan, "NaN: row 7, column 3"),
        ((3, 7), np.inf, "infinite"),
        (([3, 7], [7, 3]), -0.5, "negative"),
        ((7, 7), 1.0, "diagonal: row 7"),
    ],
)


@FAULTS
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_a_faulty_distance_matrix_is_refused(where, value, message, scale):
    spoilt = D.copy()
    spoilt[where] = value
    with pytest.raises(ValueError, match=message):
        as_cloud(spoilt * scale, precomputed=True)


def test_faults_are_found_in_every_tile():
    rng = np.random.default_rng(1)
    large = squareform(pdist(rng.normal(size=(600, 2))))
    for i, j in rng.integers(600, size=(12, 2)):
        spoilt = large.copy()
        spoilt[i, j] = rng.choice([-1, np.nan, 50])
        with pytest.raises(ValueError, match=rf"row ({i}|{j}), column ({i}|{j})"):
            as_cloud(spoilt, precomputed=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_removed_from_a_copy(dtype):
    noise = np.random.default_rng(2).normal(size=D.shape) * 8 * np.finfo(dtype).eps
    rounded = (D + noise).astype(dtype)
    before = rounded.copy()
    mended = np.asarray(as_cloud(rounded, precomputed=True))
    np.testing.assert_array_equal(rounded, before)
    np.testing.assert_array_equal(mended, mended.T)
    assert not mended.diagonal().any()
    np.testing.assert_allclose(mended, D, atol=1e-5)


def test_other_forms_of_distances():
    np.testing.assert_array_equal(as_cloud(pdist(X), precomputed=True), D)
    with pytest.raises(ValueError, match="square"):
        as_cloud(X, precomputed=True)
    with pytest.raises(TypeError, match="dense"):
        as_cloud(sparse.csr_array(D), precomputed=True)


@STORES
def test_a_stored_array_is_checked_on_the_rows_taken(kind, tmp_path):
    spoilt = X.copy()
    spoilt[20, 5] = np.nan
    cloud = as_cloud(on_disk(kind, spoilt.reshape(40, 2, 3), tmp_path))
    assert cloud.on_disk
    assert cloud.image_shape == (2, 3)
    np.testing.assert_array_equal(cloud.take(ROWS), X[ROWS])
    with pytest.raises(ValueError, match="row 20, column 5"):
        cloud.take([30, 20])
    with pytest.raises(ValueError, match="row 20, column 5"):
        list(cloud.chunks())


@STORES
@FAULTS
def test_a_stored_distance_matrix_is_checked_on_the_rows_taken(
    kind, where, value, message, tmp_path
):
    spoilt = D.copy()
    spoilt[where] = value
    cloud = as_cloud(on_disk(kind, spoilt, tmp_path), precomputed=True)
    np.testing.assert_array_equal(cloud.block([9, 1], [1, 30, 2]), D[np.ix_([9, 1], [1, 30, 2])])
    with pytest.raises(ValueError, match=message):
        cloud.block([3, 7], [7, 9])


def test_large_inputs_are_never_copied_whole(tmp_path):
    mapped = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (1_000_000, 64))
    stored = h5py.File(tmp_path / "x.h5", "w").create_dataset("x", (1_000_000, 64), "f4")
    counts = sparse.eye_array(1_000_000, 20_000, format="csr")
    tracemalloc.start()
    for data in (mapped, np.asarray(mapped), stored, counts):
        cloud = as_cloud(data)
        assert cloud.take(ROWS).shape == (len(ROWS), data.shape[1])
        assert next(cloud.chunks())[0] == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 6


def test_chunks_cover_every_row_in_order():
    wide = sparse.random_array((250, 20_000), density=1e-3, random_state=0)
    starts, blocks = zip(*as_cloud(wide).chunks(), strict=True)
    assert len(starts) > 1
    assert list(starts) == [sum(map(len, blocks[:k])) for k in range(len(blocks))]
    np.testing.assert_array_equal(np.vstack(blocks), wide.toarray())


@pytest.mark.slow
def test_an_array_needs_no_heavy_import():
    script = (
        "import sys, numpy; from cmpi_widget.files.intake import as_cloud; as_cloud(numpy.eye(4));"
        "print({'pandas', 'scipy', 'pyarrow', 'h5py'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
