"""A fitted map from points to coordinates, which stands between a cloud and its metric."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud

_BLOCK_ROWS = 1024
_BLOCK_ENTRIES = 1 << 20
_KEPT_ENTRIES = 1 << 20


@dataclass(frozen=True, eq=False)
class Projection:
    """Maps each point by itself, so that it gets the same coordinates in any block of points."""

    cloud: Cloud
    transform: Callable[[Any], np.ndarray]  # of a block, which is CSR if the cloud is sparse
    metric: str = "euclidean"  # to apply to the coordinates
    # Increasing rows and their coordinates. A search asks for the same rows again and again.
    _known: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list, repr=False)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The coordinates of any points, given as a dense array with the cloud's columns."""
        from scipy.sparse import csr_array

        form = csr_array if self.cloud.is_sparse else np.ascontiguousarray
        return self._by_block(np.asarray(points, dtype=np.float64), form)

    def rows(self, rows: Any) -> np.ndarray:
        """The coordinates of the cloud's own rows."""
        known, found = self._known[0] if self._known else (np.empty(0, np.intp), None)
        new = np.setdiff1d(rows, known).astype(np.intp)
        if len(new) or found is None:
            fresh, places = self.fresh_rows(new), np.searchsorted(known, new)
            found = fresh if found is None else np.insert(found, places, fresh, axis=0)
            known = np.insert(known, places, new)
            self._known[:] = [(known, found)] if found.size <= _KEPT_ENTRIES else []
        return found[np.searchsorted(known, rows)]

    def fresh_rows(self, rows: np.ndarray) -> np.ndarray:
        """The same, of rows that are not to be remembered."""
        return self._by_block(rows, partial(native_rows, self.cloud))

    def _by_block(self, items: np.ndarray, read: Callable[[np.ndarray], Any]) -> np.ndarray:
        step = max(1, min(_BLOCK_ROWS, _BLOCK_ENTRIES // row_entries(self.cloud)))
        first = self.transform(read(items[:step]))
        coordinates = np.empty((len(items), first.shape[1]))
        coordinates[:step] = first
        for start in range(step, len(items), step):
            coordinates[start : start + step] = self.transform(read(items[start : start + step]))
        return coordinates


def native_rows(cloud: Cloud, rows: np.ndarray) -> Any:
    """A copy of the rows: CSR if the cloud is sparse, else dense."""
    return cloud.take_sparse(rows) if cloud.is_sparse else cloud.take(rows)


def row_entries(cloud: Cloud) -> int:
    """How many numbers a typical row stores. A sparse store that does not say counts as full."""
    stored = getattr(cloud.points, "nnz", len(cloud) * cloud.shape[1])
    return max(1, stored // len(cloud))


def fitting_rows(cloud: Cloud, most: int) -> np.ndarray:
    """All rows, or `most` of them in increasing order, drawn the same way every time."""
    if len(cloud) <= most:
        return np.arange(len(cloud))
    return np.sort(np.random.default_rng(0).choice(len(cloud), most, replace=False))


def binary_scale(block: Any) -> float:
    """A power of two near the largest entry: dividing by it is exact, and keeps squares finite."""
    return float(np.ldexp(0.5, np.frexp(max(float(block.max()), -float(block.min())))[1]))
