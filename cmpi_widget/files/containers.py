"""Files that hold named arrays: npz, MAT, HDF5, Zarr and AnnData."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.files.annotated import from_parts, parts_in_file
from cmpi_widget.files.forms import from_anndata, is_table, wrap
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
    return _read_group(h5py.File(path, "r"), key, path)


def read_zarr(path: Path, key: str | None) -> Any:
    try:
        import zarr
    except ImportError:
        raise ValueError("Reading Zarr needs another package: pip install zarr") from None
    root = zarr.open(path, mode="r")
    return _loaded(root) if hasattr(root, "shape") else _read_group(root, key, path)


def _read_group(root: Any, key: str | None, path: Path) -> Any:
    if "obs" in root and "column-order" in root["obs"].attrs:
        reopen = partial(read_zarr if path.is_dir() else read_hdf5, path)
        return from_parts(parts_in_file(root), key, lambda array: wrap(_loaded(array)), reopen)
    if "obs" in root and path.suffix.lower() == ".h5ad":  # from before anndata 0.7
        from anndata import read_h5ad

        with warnings.catch_warnings(action="ignore"):  # they ask the user to save it again
            return from_anndata(read_h5ad(path), key)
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
    if "indptr" in node and "shape" in node:  # 10x Genomics: compressed columns, one for each cell
        genes, cells = map(int, node["shape"][:])
        return SparseRows(node, (cells, genes))
    if "indptr" in node:
        from anndata.io import sparse_dataset

        return sparse_dataset(node)
    return None


def _loaded(array: Any) -> Any:
    if isinstance(array, np.ndarray) or hasattr(array, "tocsr") or is_table(array):
        return array
    if hasattr(array, "to_memory"):  # anndata's sparse matrix; a CSC one has no rows to pick
        small = array.group["data"].shape[0] * (array.dtype.itemsize + 4) <= LOAD_BYTES
        if not small and array.format == "csr":
            return array
        matrix = array.to_memory()
        matrix.check_format()  # scipy's kernels trust the indices
        return matrix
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
    """A stored vector in memory, with text as text."""
    values = node[:]
    if values.dtype.kind not in "OSTU":
        return values
    texts = [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values]
    return np.array(texts, dtype=object)
