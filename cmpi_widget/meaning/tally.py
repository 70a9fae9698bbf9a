"""Every column's sums by angle, from one pass over data of any size."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.projection import fitting_rows, row_entries
from cmpi_widget.meaning.sparse_sums import add_rows

_BLOCK_ENTRIES, _SCALING_ROWS = 1 << 22, 100


class Tally(NamedTuple):
    """Of (value − origin) / unit, which keeps the squares exact and finite."""

    masses: np.ndarray  # rows in each bin
    sums: np.ndarray  # (bins, columns)
    squares: np.ndarray  # (columns,)
    origin: np.ndarray
    unit: np.ndarray

    def means(self, columns: Any = slice(None)) -> np.ndarray:
        """(bins, columns), in the data's units. An empty bin has NaN."""
        masses = np.where(self.masses > 0, self.masses, np.nan)[:, None]
        return self.origin[columns] + self.unit[columns] * self.sums[:, columns] / masses

    def standardised(self, columns: np.ndarray) -> np.ndarray:
        """The same, in standard deviations from each column's mean."""
        n, sums = self.masses.sum(), self.sums[:, columns]
        mean = sums.sum(axis=0) / n
        spread = np.sqrt((self.squares[columns] / n - mean**2).clip(1e-12))
        return (sums / np.where(self.masses > 0, self.masses, np.nan)[:, None] - mean) / spread

    def merged(self, factor: int) -> Tally:
        """With this many neighbouring bins in one."""
        starts = np.arange(0, len(self.masses), factor)
        masses, sums = (np.add.reduceat(values, starts) for values in (self.masses, self.sums))
        return self._replace(masses=masses, sums=sums)


def bins_of(angles: np.ndarray, count: int) -> np.ndarray:
    """Each angle's sector, or -1 for NaN."""
    return np.nan_to_num(np.floor(angles / (2 * np.pi) * count) % count, nan=-1).astype(np.intp)


def tally_columns(
    cloud: Cloud, bins: np.ndarray, count: int, depth: float
) -> tuple[Tally, np.ndarray | None]:
    """The tally of the rows in `count` bins.

    If `depth` is not 0 the values are counts, which are scaled to that total and logged. Each row's
    own total is then returned too.
    """
    if not (cloud.is_sparse or depth):
        return _tally_dense(cloud, bins, count), None
    width = cloud.shape[1]
    sums, squares = np.zeros((count, width)), np.zeros(width)
    totals = np.empty(len(cloud))
    for rows, block in _sparse_blocks(cloud):
        stored, own = (block.indptr, block.indices, block.data), bins[rows]
        totals[rows] = add_rows(*stored, own, np.argsort(own, kind="stable"), depth, sums, squares)
    if not np.isfinite(squares).all():
        column = int(np.isfinite(squares).argmin())
        raise ValueError(
            f"Column {(cloud.columns or range(width))[column]!r} holds a value that is not finite"
            + (", or is negative though the others are counts." if depth else ".")
        )
    tally = Tally(_masses(bins, count), sums, squares, np.zeros(width), np.ones(width))
    return tally, totals if depth else None


def _tally_dense(cloud: Cloud, bins: np.ndarray, count: int) -> Tally:
    from scipy.sparse import csr_array

    used = np.flatnonzero(bins >= 0)
    some = cloud.take(used[fitting_rows(Cloud(used[:, None]), _SCALING_ROWS)])
    origin, unit = np.median(some, axis=0), np.ptp(some, axis=0)
    unit[unit == 0] = unit.max() or 1
    sums, squares = np.zeros((count, len(unit))), np.zeros(len(unit))
    for start, block in cloud.chunks():
        own = bins[start : start + len(block)]
        block, own = block[own >= 0], own[own >= 0]
        block -= origin
        block /= unit
        sums += csr_array((np.ones(len(own)), (own, range(len(own)))), (count, len(own))) @ block
        squares += np.einsum("ij,ij->j", block, block)
    return Tally(_masses(bins, count), sums, squares, origin, unit)


def _masses(bins: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(bins + 1, minlength=count + 1)[1:].astype(float)


def _sparse_blocks(cloud: Cloud) -> Iterator[tuple[slice, Any]]:
    from scipy.sparse import csr_array, issparse

    if issparse(cloud.points) and cloud.points.has_canonical_format:
        yield slice(None), cloud.points.tocsr()
        return
    step = max(1, _BLOCK_ENTRIES // row_entries(cloud))
    for start in range(0, len(cloud), step):
        rows = slice(start, min(start + step, len(cloud)))
        block = cloud.stored[rows]
        if not cloud.is_sparse:
            block = np.reshape(block, (rows.stop - start, -1)).astype(float)
        block = csr_array(block)
        block.sum_duplicates()
        yield rows, block
