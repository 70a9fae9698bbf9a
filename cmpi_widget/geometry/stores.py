"""Arrays that stay on disk, and give the rows that are asked of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np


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


@dataclass(frozen=True)
class Columns:
    """Some of a stored matrix's columns."""

    store: Any
    columns: list[int]

    @property
    def shape(self) -> tuple[int, int]:
        return self.store.shape[0], len(self.columns)

    @property
    def dtype(self) -> np.dtype:
        return self.store.dtype

    @property
    def format(self) -> str | None:
        return getattr(self.store, "format", None)

    def __getitem__(self, rows: Any) -> Any:
        return self.store[rows][:, self.columns]


class SparseRows:
    """A CSR matrix in an HDF5 group, as 10x Genomics writes it."""

    format = "csr"

    def __init__(self, group: Any, shape: tuple[int, int]) -> None:
        self.values, self.indices = group["data"], group["indices"]
        self.starts = np.asarray(group["indptr"][:], dtype=np.int64)
        self.shape, self.dtype = shape, self.values.dtype
        self.nbytes = int(self.starts[-1]) * (self.dtype.itemsize + self.indices.dtype.itemsize)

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
