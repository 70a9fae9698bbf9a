"""Files that hold named arrays: npz, MAT, HDF5, Zarr and AnnData."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.files.annotated import from_parts, parts_in_file
from cmpi_widget.files.choices import Choices
from cmpi_widget.files.forms import is_table, wrap
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.stores import InFile, SparseRows, Transposed, is_on_disk

# Up to this size an array is loaded, so that it is checked whole and needs its file no more.
LOAD_BYTES = 64 << 20


def read_npz(path: Path, choices: Choices) -> Any:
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
    return _pick(arrays, choices)


def read_mat(path: Path, choices: Choices) -> Any:
    from scipy.io import loadmat, matlab

    if matlab.matfile_version(path)[0] == 2:
        return read_hdf5(path, choices)
    return _pick(dict(_fields(loadmat(path, simplify_cells=True, spmatrix=False))), choices)


def _fields(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}/")
        elif not name.startswith("__") and hasattr(value, "shape") and not value.dtype.names:
            yield prefix + name, value


def read_hdf5(path: Path, choices: Choices) -> Any:
    import h5py

    with h5py.File(path, "r") as root:
        if path.suffix.lower() != ".h5ad" or "obs" not in root or not hasattr(root["obs"], "dtype"):
            return _read_group(root, choices)
    from anndata import read_h5ad

    with warnings.catch_warnings(action="ignore"):  # they ask to save this old file again
        return wrap(read_h5ad(path), choices)


def read_zarr(path: Path, choices: Choices) -> Any:
    try:
        import zarr
    except ImportError:
        raise ValueError("Reading Zarr needs another package: pip install zarr") from None
    root = zarr.open(path, mode="r")
    return _loaded(root) if hasattr(root, "shape") else _read_group(root, choices)


def read_mtx(path: Path, choices: Choices) -> Cloud:
    """A sparse matrix, with the names of genes and cells if 10x Genomics' lists lie beside it."""
    import pandas as pd
    from scipy.io import mmread

    cloud, prefix = wrap(mmread(path, spmatrix=False)), path.name.partition("matrix.mtx")[0]
    lists = [
        pd.read_csv(beside, sep="\t", header=None, dtype=str, na_filter=False)
        for name in ("features.tsv", "genes.tsv", "barcodes.tsv")
        for packing in ("", ".gz")
        if (beside := path.with_name(prefix + name + packing)).exists()
    ]
    if len(lists) < 2 or (len(lists[0]), len(lists[-1])) != cloud.shape:
        return cloud
    choices.transpose = choices.transpose is not False
    genes = pd.Index(lists[0].iloc[:, :2].iloc[:, -1])
    return replace(cloud, columns=list(lists[-1][0]), row_names=genes)


def _read_group(root: Any, choices: Choices) -> Any:
    if "obs" in root and "column-order" in root["obs"].attrs:
        parts = parts_in_file(root)
        return from_parts(parts, choices, lambda part, inner: wrap(_loaded(part), inner))
    nodes = dict(_nodes(root))
    return _pick({name: _array(node) for name, node in nodes.items()}, choices, nodes)


def _attribute(node: Any, name: str) -> Any:
    value = node.attrs.get(name)
    return value.decode() if isinstance(value, bytes) else value


def _nodes(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every array below a group, unread."""
    for name in group:
        node = group.get(name)
        if node is None or name.startswith("#") or prefix.count("/") > 16:
            continue
        if _array(node) is not None:
            yield prefix + name, node
        elif not hasattr(node, "dtype"):
            yield from _nodes(node, f"{prefix}{name}/")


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
    if "indptr" in node and "shape" in node:
        return SparseRows(node)
    if "indptr" in node:
        from anndata.io import sparse_dataset

        return sparse_dataset(node)
    return None


def _loaded(node: Any) -> Any:
    """A small array in memory, or a large one as a store of rows. A CSC matrix has none to pick."""
    array = _array(node) if hasattr(node, "attrs") and not is_table(node) else node
    if not is_on_disk(array):
        return array
    stored = [array.group["data"], array.group["indices"]] if hasattr(array, "group") else [array]
    large = sum(math.prod(part.shape) * part.dtype.itemsize for part in stored) > LOAD_BYTES
    if large and getattr(array, "format", None) != "csc":
        return InFile(node, _array) if hasattr(node, "file") else array
    array = array[:]
    if hasattr(array, "check_format"):
        array.check_format()  # scipy's kernels trust the indices
    return array


def _pick(arrays: dict[str, Any], choices: Choices, nodes: dict[str, Any] | None = None) -> Any:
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
    if (key := choices.key) is None:
        shapes = {name: shape for name, shape in shapes.items() if 1 not in shape[:2]} or shapes
        if not shapes and len(vectors) > 1 and len({v.shape for v in vectors.values()}) == 1:
            return {name: _vector(vector) for name, vector in vectors.items()}
        if not shapes and vectors:  # time series
            key = choices.choose_key({name: vector.shape for name, vector in vectors.items()})
    if key in vectors:
        return {key: _vector(vectors[key])}
    import pandas as pd

    name = choices.choose_key(shapes)
    node = (nodes or arrays)[name]
    if (array := _loaded(node)).dtype.names:
        return array[:]
    cloud, folder = wrap(array), name.rpartition("/")[0]
    beside = {
        other.rpartition("/")[2]: _vector(vector)
        for other, vector in vectors.items()
        if vector.shape[0] == array.shape[0] and other.rpartition("/")[0] == folder
    }
    names = [
        vector
        for other, vector in vectors.items()
        if vector.dtype.kind in "OSTU" and other.rpartition("/")[0] == folder
        if vector.shape[0] == cloud.shape[1] != len(cloud)
    ]
    if len(names) == 1 and len(set(columns := list(_vector(names[0])))) == len(columns):
        cloud = replace(cloud, columns=columns)
    if isinstance(arrays[name], SparseRows) and "barcodes" in node:
        genes = _vector(node["features/name" if "features" in node else "gene_names"])
        cloud = replace(cloud, columns=list(genes), row_names=pd.Index(_vector(node["barcodes"])))
    notes = (f"Read from the array {name!r}.",) * (len(arrays) > 1)
    return replace(cloud, labels=pd.DataFrame(beside) if beside else None, notes=notes)


def _vector(node: Any) -> Any:
    """A stored vector in memory, with text as text."""
    values = node[:]
    if values.dtype.kind not in "OSTU":
        return values
    texts = [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values]
    return np.array(texts, dtype=object)
