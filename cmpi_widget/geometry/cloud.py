"""A `Cloud`: points in memory or on disk, whose rows are checked as they are taken."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.checks import name_list
from cmpi_widget.geometry import validity as checks
from cmpi_widget.geometry.signal import Signal
from cmpi_widget.geometry.stores import is_on_disk, require_unchanged

if TYPE_CHECKING:
    import pandas as pd

_CHUNK_BYTES = 16 << 20
_TILE = 256  # a tile of a distance matrix and its mirror image fit in the cache together


class Doubt(str):
    """A note about a choice that the data did not settle, which the user should check."""


@dataclass(frozen=True, eq=False, repr=False)
class Cloud:
    """Points, a row each, with what is known about them.

    `read` makes one from a file or from data in memory. One that is made by hand, as `Cloud(X)`,
    is checked wherever it is used, exactly as X would be. `np.asarray(cloud)` gives its numbers.

    Attributes
    ----------
    points : array or CSR matrix
        The coordinates, in memory or on disk.
    columns : list of str or None
        The names of the coordinates.
    labels : DataFrame or None
        The columns that are not coordinates, with a row for each point.
    image_shape : tuple of int or None
        The shape of each row, in a stack of images.
    source : Path or None
        The file that was read.
    notes : tuple of str
        A sentence for each thing that was left out or interpreted.
    precomputed : bool
        Whether `points` is a matrix of distances.
    row_names : pandas.Index or None
        A frame's index, an AnnData's `obs_names`, or the names in a file.
    arrays : dict
        For AnnData, a function that reads each of its arrays: `cloud.arrays["obsm/X_pca"]()`.
    choices : dict
        The options of `read`, as they were given or decided.
    """

    points: Any
    columns: list[str] | None = None
    labels: pd.DataFrame | None = None
    image_shape: tuple[int, ...] | None = None
    source: Path | None = None
    notes: tuple[str, ...] = ()
    precomputed: bool = False
    row_names: pd.Index | None = None
    arrays: Mapping[str, Callable[[], Cloud]] = field(default_factory=dict)
    signal: Signal | None = None  # the time series whose windows the rows are
    network: bool = False  # rows are vertices: `points` holds edges or, if precomputed, paths
    choices: Mapping[str, Any] = field(default_factory=dict)
    _stamp: Any = None  # of the file behind `points`, when the cloud was made

    def __post_init__(self) -> None:
        if isinstance(self.points, list | tuple):
            object.__setattr__(self, "points", checks.to_array(self.points))
        object.__setattr__(self, "_stamp", require_unchanged(self.points, self._stamp))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of coordinates."""
        return int(self.points.shape[0]), int(math.prod(self.points.shape[1:]))

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def doubts(self) -> tuple[str, ...]:
        """The notes about choices that the data did not settle."""
        return tuple(note for note in self.notes if isinstance(note, Doubt))

    @property
    def is_sparse(self) -> bool:
        """Whether `points` is a sparse matrix."""
        return getattr(self.points, "format", None) in ("csr", "csc")

    @property
    def on_disk(self) -> bool:
        """Whether rows are read from a file as they are needed."""
        return is_on_disk(self.points)

    @property
    def is_distance_matrix(self) -> bool:
        """Whether it was accepted as a distance matrix, or looks too much like one to be points."""
        if self.precomputed or self.is_sparse or self.points.shape[1:] != (len(self),):
            return self.precomputed
        told_apart = self.choices.get("distances") is False
        return not told_apart and checks.resembles_distances(self._corner(), self.points.dtype)

    def __repr__(self) -> str:
        what = ("distance" if self.precomputed else "column") + "s" * (self.shape[1] != 1)
        return f"<Cloud of {len(self):,} rows and {self.shape[1]:,} {what}>\n{self.describe()}"

    def describe(self) -> str:
        """Which columns are coordinates and which are labels, and what else the reader decided."""
        lines = []
        if self.columns and not self.is_distance_matrix:
            lines.append(f"Coordinates: {name_list(self.columns)}.")
        if self.labels is not None:
            lines.append(f"Labels: {name_list(list(self.labels.columns))}.")
        return "\n".join([*lines, *self.notes])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        whole = self.stored[:].toarray() if self.is_sparse else np.asarray(self.stored[:])
        return np.array(whole.reshape(self.shape), dtype=dtype, copy=copy)

    def take(self, rows: Any) -> np.ndarray:
        """The given rows, in any order and with repeats, as a checked dense float64 array.

        Parameters
        ----------
        rows : array-like of int

        Returns
        -------
        ndarray of shape (len(rows), columns)
        """
        if self.is_sparse:
            return self.take_sparse(rows).toarray()
        rows = np.asarray(rows, dtype=np.intp)
        return self._dense(self._fetch(rows), rows)

    def take_sparse(self, rows: Any) -> Any:
        """The given rows as a checked float64 CSR array."""
        from scipy.sparse import csr_array

        if not self.is_sparse:
            return csr_array(self.take(rows))
        rows = np.asarray(rows, dtype=np.intp)
        block = csr_array(self._fetch(rows), dtype=np.float64)
        block.check_format()  # scipy's kernels trust a file's indices
        block.sum_duplicates()
        checks.require_finite_sparse(block, rows, self.columns)
        return block

    def chunks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Every row, as (number of the first, dense float64 block) of bounded size.

        A block may be a view of the user's array: do not write to it.
        """
        for rows, block in self.unchecked_chunks():
            yield rows.start, self._dense(block.toarray() if self.is_sparse else block, rows)

    def block(self, rows_a: Any, rows_b: Any) -> np.ndarray:
        """The checked, exactly symmetric entries of a distance matrix between two sets of rows."""
        a, b = np.asarray(rows_a, dtype=np.intp), np.asarray(rows_b, dtype=np.intp)
        block = self._entries(a, b)
        if not self.on_disk:
            return block
        mirror = block if np.array_equal(a, b) else self._entries(b, a)
        return checks.symmetric_distances(block, mirror.T, a, b, self._slack())

    def check_whole(self) -> None:
        """Raise if any value is NaN or infinite."""
        if self.is_sparse:
            checks.require_finite_sparse(self.points, range(len(self)), self.columns)
        elif self.points.dtype.kind == "f":
            for rows, block in self.unchecked_chunks():
                checks.require_finite(np.reshape(block, (len(rows), -1)), rows, self.columns)

    @property
    def stored(self) -> Any:
        """The points, to be read now. Reading a mapped file that has shrunk would end Python."""
        require_unchanged(self.points, self._stamp)
        return self.points

    def unchecked_chunks(self) -> Iterator[tuple[range, Any]]:
        """Every row as it is stored, in blocks of bounded size."""
        step = max(1, _CHUNK_BYTES // (8 * self.shape[1]))
        for start in range(0, len(self), step):
            yield range(start, stop := min(start + step, len(self))), self.stored[start:stop]

    def _fetch(self, rows: np.ndarray) -> Any:
        if isinstance(self.points, np.ndarray) or not self.on_disk:
            return self.stored[rows]
        if not rows.size:
            return self.stored[:0]
        # Stores want increasing rows, and then decompress each of their chunks only once.
        distinct, inverse = np.unique(rows, return_inverse=True)
        block = self.stored[distinct]
        return (block.tocsr() if self.is_sparse else np.asarray(block))[inverse]

    def _dense(self, block: Any, rows: Any) -> np.ndarray:
        dense = np.ascontiguousarray(block, dtype=np.float64).reshape(len(rows), self.shape[1])
        if self.on_disk:
            checks.require_finite(dense, rows, self.columns)
        return dense

    def _entries(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if self.network:
            return self.points.block(a, b)
        if isinstance(self.points, np.ndarray):
            return np.asarray(self.stored[np.ix_(a, b)], dtype=np.float64)
        pieces = np.array_split(a, 1 + 8 * len(a) * len(self) // _CHUNK_BYTES)
        return np.vstack([self._fetch(piece).take(b, axis=1) for piece in pieces], dtype=np.float64)

    def _corner(self) -> np.ndarray:
        return np.asarray(np.asarray(self.stored[:64])[:, :64], dtype=np.float64)

    def _slack(self) -> float:
        return checks.rounding_slack(self._corner(), self.points.dtype)


def as_points(cloud: Cloud) -> Cloud:
    if cloud.is_distance_matrix:
        raise ValueError(
            "This is a distance matrix (square, never negative, zero on the diagonal), not a table "
            'of points. Use the metric "precomputed". If its rows really are coordinates, read it '
            "with distances=False."
        )
    return cloud


def as_distances(cloud: Cloud) -> Cloud:
    """The cloud as a checked distance matrix, with its rounding removed."""
    if cloud.precomputed:
        return cloud
    if cloud.is_sparse:
        raise TypeError(
            "A precomputed distance matrix must be dense: a sparse one lacks distances. Complete "
            "it first, as by scipy.sparse.csgraph.shortest_path."
        )
    if cloud.points.shape[1:] != (len(cloud),):
        raise ValueError(
            f"A precomputed distance matrix must be square, but this has shape {cloud.shape}. If "
            'its rows are points, use a metric such as "euclidean".'
        )
    if cloud.on_disk:
        return replace(cloud, precomputed=True)

    matrix, slack, everyone = cloud.points, cloud._slack(), np.arange(len(cloud))
    for top in range(0, len(cloud), _TILE):
        for left in range(top, len(cloud), _TILE):
            a, b = slice(top, top + _TILE), slice(left, left + _TILE)
            tile, mirror = np.asarray(matrix[a, b], float), np.asarray(matrix[b, a], float).T
            mended = checks.symmetric_distances(tile, mirror, everyone[a], everyone[b], slack)
            if mended is not tile:
                matrix = matrix.copy() if matrix is cloud.points else matrix
                matrix[a, b], matrix[b, a] = mended, mended.T
    return replace(cloud, points=matrix, precomputed=True)
