"""Steps that take units or sequencing depth out of a cloud, and the signs that call for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.projection import (
    Projection,
    binary_scale,
    fitting_rows,
    native_rows,
    row_entries,
)

PREPARATIONS = ("standardise", "counts")
OWN_PCA = "X_pca"  # as a preparation: the components that an AnnData holds already
COUNT_FIT_ROWS = 5000
_COUNT_COMPONENTS = 20
_SPREAD_ROWS, _DEPTH_ROWS, _SIGN_ROWS = 20_000, 1000, 500
_BLOCK_ENTRIES = 1 << 21
_UNEQUAL = 4  # the ratio of two columns' spreads from which standardising is tried
_FEW_COLUMNS, _FEWEST_GENES = 100, 20


@dataclass(frozen=True, eq=False)
class Prepared:
    """An array whose rows are those of a cloud, read and transformed when they are asked for."""

    cloud: Cloud
    transform: Callable[[Any], Any]  # of a dense or CSR block, each row by itself
    format: str | None  # "csr" if the transformed rows are sparse
    dtype = np.dtype(float)

    @property
    def shape(self) -> tuple[int, int]:
        return self.cloud.shape

    @cached_property
    def nnz(self) -> int:
        if not self.format:
            return self.shape[0] * self.shape[1]
        some = self[fitting_rows(self.cloud, 50)]
        return some.nnz * self.shape[0] // some.shape[0]

    def __getitem__(self, rows: Any) -> Any:
        from scipy.sparse import vstack

        rows = np.arange(*rows.indices(self.shape[0])) if isinstance(rows, slice) else rows
        if not self.format:
            return Projection(self.cloud, self.transform).fresh_rows(rows)
        blocks = [self.transform(native_rows(self.cloud, some)) for some in _cut(self.cloud, rows)]
        return vstack(blocks, format="csr")

    def of_points(self, points: np.ndarray) -> np.ndarray:
        """New points, given and returned dense."""
        block = self.transform(points)
        return block if isinstance(block, np.ndarray) else block.toarray()


@dataclass(frozen=True, eq=False)
class Standardised(Prepared):
    """Its columns are transformed each by itself, so an array in memory can be read in slabs."""

    mean: np.ndarray
    spread: np.ndarray

    def __getitem__(self, rows: Any) -> Any:
        if not isinstance(rows, tuple):
            return super().__getitem__(rows)
        return _standardised(self.mean[rows[1]], self.spread[rows[1]], self.cloud.stored[rows])

    def is_moderate(self) -> bool:
        """Whether no square of a value can overflow."""
        return binary_scale(self.cloud.stored) < 1e100 * float(self.spread.min())


def fit_preparation(cloud: Cloud, prepare: str, keep_sparse: bool) -> Prepared:
    """`keep_sparse` lets sparse columns go uncentred, which changes no Euclidean distance."""
    if prepare == "counts":
        return Prepared(cloud, partial(log_counts, usual_depth(cloud)), "csr")
    most = min(_SPREAD_ROWS, max(_SIGN_ROWS, 8 * _BLOCK_ENTRIES // row_entries(cloud)))
    mean, spread = _moments(cloud, fitting_rows(cloud, most))
    spread[spread == 0] = 1
    if cloud.is_sparse and keep_sparse:
        return Prepared(cloud, partial(_scaled, spread), "csr")
    return Standardised(cloud, partial(_standardised, mean, spread), None, mean, spread)


def usual_depth(cloud: Cloud) -> float:
    """The median total of a row of counts."""
    totals = Prepared(cloud, _as_counts, "csr")[fitting_rows(cloud, _DEPTH_ROWS)].sum(axis=1)
    return float(np.median(totals[totals > 0])) if totals.any() else 1.0


def own_pca(cloud: Cloud) -> Cloud:
    if f"obsm/{OWN_PCA}" not in cloud.arrays:
        raise ValueError(f'prepare="{OWN_PCA}" needs an AnnData with that array in its obsm.')
    return replace(cloud.arrays[f"obsm/{OWN_PCA}"](), notes=cloud.notes)


def components_for(cloud: Cloud, prepare: str | None, pca: int | None) -> int | None:
    """How many principal components are kept: `pca`, which for counts has a default."""
    return min(_COUNT_COMPONENTS, *cloud.shape) if prepare == "counts" and pca is None else pca


def preparation_sentence(options: dict[str, Any]) -> str:
    """What a result's options did to the data, or nothing."""
    if options.get("prepare") == "counts":
        return (
            "The rows were taken as counts: scaled to one total, logged and reduced to "
            f"{options['pca']} principal components."
        )
    if options.get("prepare") == OWN_PCA:
        return "The AnnData's X_pca was analysed, in place of its X."
    if options.get("prepare") == "standardise":
        return "The columns were standardised, so that their units do not matter."
    return ""


def preparations_to_try(cloud: Cloud) -> list[str | None]:
    """The views in which to look for a shape, the most trusted first. None is the data as given."""
    if cloud.image_shape is not None or cloud.shape[1] < 2:
        return [None]
    most = min(_SIGN_ROWS, max(50, _BLOCK_ENTRIES // row_entries(cloud)))
    rows = fitting_rows(cloud, most)
    mean, spread = _moments(cloud, rows)
    if not spread.any():
        return [None]
    views: list[str | None] = [None]
    if cloud.shape[1] >= _FEWEST_GENES and (block := _whole_numbers(cloud, rows)) is not None:
        if cloud.shape[1] >= _FEW_COLUMNS and _has_counting_noise(block, mean, spread):
            return ["counts"]
        views.append("counts")
    varying = spread[spread > 0]
    # Among very many columns some are always quiet, so there only loud ones are a sign.
    quiet = varying.min() if cloud.shape[1] <= _FEW_COLUMNS else np.median(varying)
    if varying.max() > _UNEQUAL * quiet and not (cloud.is_sparse and cloud.shape[1] > _FEW_COLUMNS):
        views.append("standardise")
    return views


def _whole_numbers(cloud: Cloud, rows: np.ndarray) -> Any:
    """These rows as CSR, if they could be counts."""
    from scipy.sparse import csr_array, vstack

    blocks = []
    for some in _cut(cloud, rows):
        block = native_rows(cloud, some)
        values = block.data if cloud.is_sparse else block
        if values.min(initial=0) < 0 or (values != np.floor(values)).any():
            return None
        blocks.append(csr_array(block))
    whole = vstack(blocks, format="csr")
    return whole if 1 < whole.data.max() < 2**53 else None


def _has_counting_noise(block: Any, mean: np.ndarray, spread: np.ndarray) -> bool:
    """Whether whole numbers are tallies, and not ratings, genotypes, pixels or rounded spectra."""
    seen = np.flatnonzero(spread)
    unbounded = (block.data == block.data.max()).mean() < 0.003
    poisson_or_more = np.median(spread[seen] ** 2 / mean[seen]) > 0.5
    # Neighbouring pixels rise and fall together. Neighbouring genes do only through depth.
    pairs = seen[np.isin(seen + 1, seen)]
    pairs = pairs[:: len(pairs) // 200 + 1]
    if not (unbounded and poisson_or_more and len(pairs)):
        return bool(unbounded and poisson_or_more)
    shares = log_counts(1.0, block)
    a, b = (shares[:, columns].toarray() for columns in (pairs, pairs + 1))
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    scale = np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0)).clip(1e-300)
    return bool(np.median((a * b).sum(axis=0) / scale) < 0.5)


def _moments(cloud: Cloud, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. A spread that is only rounding error is 0."""
    mean, spread, largest, seen = *np.zeros((3, cloud.shape[1])), 0
    for some in _cut(cloud, rows):
        unit, own_mean, own_spread = _in_own_units(native_rows(cloud, some))
        share, seen = len(some) / (seen + len(some)), seen + len(some)
        merged = (1 - share) * mean + share * unit * own_mean
        # Both parts are measured from the new mean, by hypot so that no square overflows.
        before = np.hypot(spread, mean - merged) * np.sqrt(1 - share)
        added = np.hypot(unit * own_spread, unit * own_mean - merged) * np.sqrt(share)
        mean, spread, largest = merged, np.hypot(before, added), np.maximum(largest, unit)
    spread = np.where(spread > 1e-13 * largest, spread, 0)
    return mean, np.where(spread > 1e-14 * spread.max(), spread, 0)


def _in_own_units(block: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's largest size, and in that unit its mean and spread. It overwrites the block."""
    rows, columns = block.shape
    if isinstance(block, np.ndarray):
        unit = np.maximum(block.max(axis=0), -block.min(axis=0))
        block /= np.where(unit > 0, unit, 1)
        block -= (mean := block.mean(axis=0))
        return unit, mean, np.sqrt(np.einsum("ij,ij->j", block, block) / rows)
    unit = abs(block).max(axis=0).toarray().ravel()
    block = _scaled(np.where(unit > 0, unit, 1), block)
    mean = block.mean(axis=0)
    stored = np.bincount(block.indices, (block.data - mean[block.indices]) ** 2, columns)
    zeros = rows - np.bincount(block.indices, minlength=columns)
    return unit, mean, np.sqrt((stored + zeros * mean**2) / rows)


def _cut(cloud: Cloud, rows: np.ndarray) -> list[np.ndarray]:
    pieces = len(rows) * row_entries(cloud) // _BLOCK_ENTRIES + 1
    return np.array_split(rows, min(pieces, max(len(rows), 1)))


def _standardised(mean: np.ndarray, spread: np.ndarray, block: Any) -> np.ndarray:
    centred = (block if isinstance(block, np.ndarray) else block.toarray()) - mean
    return np.divide(centred, spread, out=centred)


def _scaled(spread: np.ndarray, block: Any) -> Any:
    from scipy.sparse import csr_array

    block = csr_array(block, copy=True)
    block.data /= spread[block.indices]
    return block


def _as_counts(block: Any) -> Any:
    from scipy.sparse import csr_array

    block = csr_array(block, copy=True)
    if block.data.min(initial=0) < 0:
        raise ValueError(
            f"The data was taken as counts, but it holds {block.data.min():g}, and counts are "
            "never negative. Use prepare=None for data that is already scaled."
        )
    return block


def log_counts(depth: float, block: Any) -> Any:
    """log(1 + x) of the rows scaled to this total. A row of zeros stays one."""
    block = _as_counts(block)
    totals = block @ np.ones(block.shape[1])
    block.data *= np.repeat(depth / np.where(totals > 0, totals, 1), np.diff(block.indptr))
    np.log1p(block.data, out=block.data)
    return block
