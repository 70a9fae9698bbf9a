"""Arrays that stay on disk, and give the rows that are asked of them."""

import mmap
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

_LIBRARIES = ("h5py", "zarr", "anndata", "dask")


@dataclass(frozen=True)
class Transposed:
    """A stored array with its axes reversed, as MATLAB writes them."""

    store: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return self.store.shape[::-1]

    @property
    def dtype(self) -> np.dtype:
        return self.store.dtype

    def __getitem__(self, rows: Any) -> np.ndarray:
        return np.asarray(self.store[..., rows]).T


class Part:
    """Some of a stored array's rows, or some of a stored matrix's columns."""

    def __init__(self, store: Any, rows: Any = None, columns: list[int] | None = None) -> None:
        self.store, self.rows, self.columns = store, rows, columns
        self.dtype, self.format = store.dtype, getattr(store, "format", None)
        rest = store.shape[1:] if columns is None else [len(columns)]
        self.shape = (store.shape[0] if rows is None else len(rows), *rest)

    def __getitem__(self, rows: Any) -> Any:
        block = self.store[rows if self.rows is None else self.rows[rows]]
        return block if self.columns is None else block[:, self.columns]


class InFile:
    """An array of an HDF5 file. The file is open only while rows are read, so others may write."""

    def __init__(self, node: Any, decode: Callable[[Any], Any]) -> None:
        self.filename, self.name = os.path.abspath(node.file.filename), node.name
        self.decode, array = decode, decode(node)
        self.shape, self.dtype = array.shape, array.dtype
        self.format = getattr(array, "format", None)

    def __getitem__(self, rows: Any) -> Any:
        import h5py

        with h5py.File(self.filename, "r") as file:
            return self.decode(file[self.name])[rows]


class SparseRows:
    """The cells of a 10x Genomics group, which holds a compressed column for each."""

    format = "csr"

    def __init__(self, group: Any) -> None:
        self.group, self.values, self.indices = group, group["data"], group["indices"]
        self.starts = np.asarray(group["indptr"][:], dtype=np.int64)
        self.shape, self.dtype = tuple(map(int, group["shape"][:][::-1])), self.values.dtype

    def __getitem__(self, rows: Any) -> Any:
        from scipy.sparse import csr_array

        rows = np.arange(*rows.indices(self.shape[0])) if isinstance(rows, slice) else rows
        runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1) if len(rows) else []
        spans = [slice(self.starts[run[0]], self.starts[run[-1] + 1]) for run in runs] or [slice(0)]
        values = np.concatenate([self.values[span] for span in spans])
        indices = np.concatenate([self.indices[span] for span in spans])
        starts = np.concatenate([[0], np.cumsum(self.starts[rows + 1] - self.starts[rows])])
        matrix = csr_array((values, indices, starts), shape=(len(rows), self.shape[1]))
        matrix.check_format()  # scipy's kernels trust the indices
        return matrix


def is_on_disk(X: Any) -> bool:
    while isinstance(X, np.ndarray):
        X = X.base
    ours = isinstance(X, mmap.mmap | Part | InFile | SparseRows | Transposed)
    return ours or type(X).__module__.partition(".")[0] in _LIBRARIES


def require_unchanged(X: Any, stamp: Any) -> Any:
    """The path, size and time of the file behind X, if any. They must be as in an earlier stamp."""
    while isinstance(X, Part | Transposed) or isinstance(getattr(X, "base", None), np.ndarray):
        X = X.store if isinstance(X, Part | Transposed) else X.base
    if not is_on_disk(X):
        return None
    file = getattr(getattr(X, "group", X), "file", X)  # h5py's or anndata's, or X itself
    path, now = getattr(file, "filename", None), None
    # The time of a file that this program has open for writing tells nothing.
    if path and getattr(file, "mode", "r") in ("r", "c"):
        with suppress(OSError):  # a mapping outlives its file's name
            now = path, (status := os.stat(path)).st_size, status.st_mtime_ns
    shrunk = False
    if isinstance(mapping := getattr(X, "base", None), mmap.mmap):
        with suppress(OSError):  # shared memory has no file
            shrunk = mapping.size() < getattr(X, "offset", 0) + X.nbytes
    if shrunk or (stamp and now and stamp[0] == path and stamp != now):
        raise ValueError(
            f"{path or 'The mapped file'} has changed since it was read. Read it again."
        )
    return now
