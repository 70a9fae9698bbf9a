"""Files that hold named arrays: npz, MAT, HDF5, Zarr and AnnData."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.files.forms import wrap
from cmpi_widget.files.keys import choose_key
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.stores import SparseRows, Transposed

# Up to this size an array is loaded, so that it is checked whole and its file is not held open.
LOAD_BYTES = 64 << 20


def read_npz(path: Path, key: str | None) -> Any:
    with np.load(path) as archive:
        if {"format", "shape", "data"} <= set(archive):
            from scipy.sparse import load_npz

            matrix = load_npz(path).tocsr()
            matrix.check_format()
            return matrix
        arrays = {}
        for name in archive:
            try:
                arrays[name] = archive[name]
            except ValueError:  # pickled objects, which could run code
                continue
    return _pick(arrays, key)


def read_mat(path: Path, key: str | None) -> Any:
    from scipy.io import loadmat, matlab

    if matlab.matfile_version(path)[0] == 2:
        return read_hdf5(path, key)
    return _pick(dict(_fields(loadmat(path, simplify_cells=True, spmatrix=False))), key)


def _fields(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}/")
        elif not name.startswith("__") and hasattr(value, "shape") and not value.dtype.names:
            yield prefix + name, value


def read_hdf5(path: Path, key: str | None) -> Any:
    import h5py

    # The file closes when the last of its arrays is dropped.
    return _read_group(h5py.File(path, "r"), key)


def read_zarr(path: Path, key: str | None) -> Any:
    try:
        import zarr
    except ImportError:
        raise ValueError("Reading Zarr needs another package: pip install zarr") from None
    root = zarr.open(path, mode="r")
    return _loaded(root) if hasattr(root, "shape") else _read_group(root, key)


def _read_group(root: Any, key: str | None) -> Any:
    if "obs" in root and "var" in root:
        return _read_anndata(root, key)
    arrays = dict(_arrays(root))
    cloud = _pick(arrays, key)
    for name, array in arrays.items():
        if (
            isinstance(array, SparseRows)
            and "barcodes" in root[name]
            and array.shape == cloud.shape
        ):
            import pandas as pd

            group = root[name]
            genes = _vector(group["features/name" if "features" in group else "gene_names"])
            cloud = replace(
                cloud, columns=list(genes), row_names=pd.Index(_vector(group["barcodes"]))
            )
    return cloud


def _attribute(node: Any, name: str) -> Any:
    value = node.attrs.get(name)
    return value.decode() if isinstance(value, bytes) else value


def _arrays(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every array below a group, unread, with a row per point."""
    for name in group:
        node = group.get(name)
        if node is None or name.startswith("#") or prefix.count("/") > 16:
            continue
        if (array := _array(node)) is not None:
            yield prefix + name, array
        elif not hasattr(node, "dtype"):
            yield from _arrays(node, f"{prefix}{name}/")


def _array(node: Any) -> Any:
    if hasattr(node, "dtype"):
        kind = _attribute(node, "MATLAB_class")
        if kind is None:
            return node if getattr(node, "shape", None) else None
        if kind in ("char", "cell") or "MATLAB_object_decode" in node.attrs:
            return None
        if node.dtype.names:
            return np.broadcast_to(0j, node.shape[::-1])  # complex: to be refused by name if chosen
        return node[:].ravel() if sorted(node.shape)[:-1] == [1] else Transposed(node)
    if "jc" in node and "data" in node:
        from scipy.sparse import csc_array

        starts = node["jc"][:]
        shape = int(node.attrs["MATLAB_sparse"]), len(starts) - 1
        return csc_array((node["data"][:], node["ir"][:], starts), shape=shape)
    if "indptr" not in node:
        return None
    if "shape" in node:  # 10x Genomics: compressed columns, and a column per cell
        genes, cells = map(int, node["shape"][:])
        return SparseRows(node, (cells, genes))
    rows, columns = map(int, node.attrs["shape"])
    if _attribute(node, "encoding-type") == "csc_matrix":
        return SparseRows(node, (columns, rows))[:].T
    return SparseRows(node, (rows, columns))


def _loaded(array: Any) -> Any:
    if isinstance(array, np.ndarray) or hasattr(array, "tocsr"):
        return array
    dense = math.prod(array.shape) * array.dtype.itemsize
    size = array.nbytes if isinstance(array, SparseRows) else dense
    return array[:] if size <= LOAD_BYTES else array


def _pick(arrays: dict[str, Any], key: str | None) -> Any:
    """The chosen matrix, with the vectors of its length as labels; or a table of the vectors."""
    shapes = {
        name: tuple(array.shape)
        for name, array in arrays.items()
        if array.dtype.names or (len(array.shape) > 1 and array.dtype.kind in "biufc")
    }
    vectors = {
        name: array
        for name, array in arrays.items()
        if len(array.shape) == 1 and name not in shapes
    }
    if key is None:
        shapes = {name: shape for name, shape in shapes.items() if 1 not in shape[:2]} or shapes
        if not shapes and len(vectors) > 1 and len({v.shape for v in vectors.values()}) == 1:
            return {name: _vector(vector) for name, vector in vectors.items()}
    elif key in vectors:
        return {key: _vector(vectors[key])}
    name = choose_key(shapes, key)
    array = _loaded(arrays[name])
    if array.dtype.names:
        return array[:]
    folder = name.rpartition("/")[0]
    beside = {
        other.rpartition("/")[2]: vector
        for other, vector in vectors.items()
        if vector.shape[0] == array.shape[0] and other.rpartition("/")[0] == folder
    }
    return _cloud(array, name if len(arrays) > 1 else None, beside)


def _cloud(array: Any, name: str | None, labels: dict[str, Any]) -> Cloud:
    cloud = replace(wrap(array), notes=(f"Read from the array {name!r}.",) if name else ())
    if not labels:
        return cloud
    from cmpi_widget.files.tables import label_frame

    return replace(cloud, labels=label_frame([(k, _vector(v)) for k, v in labels.items()]))


def _vector(node: Any) -> Any:
    """A stored vector in memory, with text as text, and AnnData's codes and masks applied."""
    if not hasattr(node, "dtype"):
        if "codes" in node:
            import pandas as pd

            return pd.Categorical.from_codes(node["codes"][:], _vector(node["categories"]))
        return np.where(node["mask"][:], None, _vector(node["values"]))
    values = node[:]
    if values.dtype.kind not in "OSTU":
        return values
    texts = [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values]
    return np.array(texts, dtype=object)


def _read_anndata(root: Any, key: str | None) -> Cloud:
    # Read here, since the anndata package would load every layer, and holds pandas back.
    arrays = {"X": _array(root["X"])} if "X" in root else {}
    for folder in ("obsm", "layers", "raw"):
        members = (
            _arrays(root[folder], f"{folder}/")
            if folder in root and not hasattr(root[folder], "dtype")
            else ()
        )
        arrays |= {name: array for name, array in members if name.count("/") == 1}
    shapes = {k: tuple(v.shape) for k, v in arrays.items() if v is not None and len(v.shape) > 1}
    name = choose_key(shapes, key)
    obs, var = root["obs"], root["var"]
    if hasattr(obs, "dtype"):  # files from before anndata 0.7 hold arrays of records
        return _cloud(_loaded(arrays[name]), name, {k: obs[k] for k in obs.dtype.names})
    order = [str(column) for column in obs.attrs["column-order"]]
    cloud = _cloud(_loaded(arrays[name]), name, {column: obs[column] for column in order})
    if name == "X" or name.startswith("layers/"):
        return replace(cloud, columns=[*map(str, _vector(var[_attribute(var, "_index")]))])
    return cloud
