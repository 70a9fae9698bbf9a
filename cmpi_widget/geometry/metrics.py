"""A cloud under a metric. Only the rows that are asked for are read and compared."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud, as_distances, as_points
from cmpi_widget.geometry.known import KnownDistances, worth_keeping
from cmpi_widget.geometry.networks import as_paths
from cmpi_widget.geometry.patches import (
    WIDE_COLUMNS,
    Euclidean,
    Measured,
    Patch,
    SparseEuclidean,
    Stored,
    WideEuclidean,
)
from cmpi_widget.geometry.pca import principal_components
from cmpi_widget.geometry.periodic import Wrap, wrapped
from cmpi_widget.geometry.preparation import (
    COUNT_FIT_ROWS,
    OWN_PCA,
    Standardised,
    components_for,
    fit_preparation,
    own_pca,
)
from cmpi_widget.geometry.projection import native_rows
from cmpi_widget.geometry.spectral import METRICS as SPECTRAL
from cmpi_widget.geometry.spectral import spectral_embedding
from cmpi_widget.workers import require_memory

Metric = str | Callable[..., float]

_WHITENED = ("seuclidean", "mahalanobis")
_ANGULAR = ("cosine", "correlation")
_SCIPY = (
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "dice"),
    *("hamming", "jaccard", "jensenshannon", "rogerstanimoto", "russellrao", "sokalsneath", "yule"),
)
_GIVEN = ("precomputed", "shortest_path")
METRICS = ("euclidean", "sqeuclidean", *_GIVEN, *SPECTRAL, *_WHITENED, *_SCIPY)
_ALIASES = {
    "l1": "cityblock",
    "manhattan": "cityblock",
    "l2": "euclidean",
    "minkowski": "euclidean",  # scipy's default is p=2
    "matching": "hamming",
}
_WELL_FILLED = 0.25  # sparse rows with this share of entries are quicker to compare as dense ones
_GROWING = threading.Lock()


def metric_name(metric: Metric) -> Metric:
    """The metric's standard spelling; a callable is returned as it is."""
    if callable(metric):
        return metric
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a function of two points; got {metric!r}.")
    name = _ALIASES.get(metric.lower(), metric.lower())
    if name not in METRICS:
        raise ValueError(f"Unknown metric {metric!r}. Use a function, or: {', '.join(METRICS)}.")
    return name


class Space:
    """A cloud's rows, after an optional preparation and PCA, with the distances between them."""

    def __init__(
        self,
        cloud: Cloud,
        *,
        metric: Metric = "euclidean",
        pca: int | None = None,
        prepare: str | None = None,
        wrap: Wrap | None = None,
    ) -> None:
        if cloud.network or metric == "shortest_path":
            given = {"pca": pca, "prepare": prepare, "wrap": wrap}
            cloud, metric = as_paths(cloud, metric_name(metric), given), "precomputed"
        self.metric, self.prepare = metric_name(metric), prepare
        if prepare == OWN_PCA:  # nothing maps X to it, so it takes X's place
            cloud, prepare = own_pca(cloud), None
        self.pca = pca = components_for(cloud, prepare, pca)
        self.cloud = as_distances(cloud) if self.metric == "precomputed" else as_points(cloud)
        if (prepare or wrap or pca is not None) and self.metric == "precomputed":
            name = "prepare" if prepare else "wrap" if wrap else "pca"
            raise ValueError(
                f'{name} needs coordinates, and metric="precomputed" has none. Drop {name}.'
            )
        self.prepared = self.cloud  # its columns after `prepare`, and before any PCA
        if wrap:
            self.prepared = Cloud(wrapped(self.cloud, wrap, prepare))
        elif prepare:
            self.prepared = Cloud(fit_preparation(self.cloud, prepare, self.metric == "euclidean"))
        # `_map` takes new points to the coordinates that are compared, and `_rows` the cloud's.
        self._map: Callable[[np.ndarray], np.ndarray] | None = None
        self._rows: Callable[[np.ndarray], np.ndarray] = self.prepared.take
        self._compare = self.metric
        most = COUNT_FIT_ROWS if prepare == "counts" else None
        projection = None if pca is None else principal_components(self.prepared, pca, most)
        if self.metric in SPECTRAL:
            projection = spectral_embedding(self.prepared, self.metric, projection)
        if projection is not None:
            self._map, self._rows = projection, projection.rows
            self._compare = projection.metric if self.metric in SPECTRAL else self.metric
        if self.metric in _WHITENED:
            whiten = _whitening(self.mapped_cloud(), self.metric)
            self._map = partial(_chained, self._map or np.asarray, whiten)
            self._rows = partial(_chained, self._rows, whiten)
            self._compare = "euclidean"
        if self.metric in _ANGULAR and not (self._map or prepare or wrap or self.cloud.on_disk):
            _largest_entries(self.cloud.points, np.arange(len(self)), self.metric)
        self._known: KnownDistances | None = None
        squares = self._compare in ("euclidean", "sqeuclidean", *_ANGULAR)
        columns = self.cloud.shape[1] if pca is None else pca
        if squares and self.metric not in SPECTRAL and worth_keeping(len(cloud), columns):
            self._known = KnownDistances(np.full(len(cloud), -1))

    def __len__(self) -> int:
        return len(self.cloud)

    def restrict(self, rows: np.ndarray) -> Patch:
        """These increasing rows as a patch, whose positions are 0, 1, 2 and so on."""
        if self.metric == "precomputed":
            in_memory = isinstance(self.cloud.points, np.ndarray) and not self.cloud.on_disk
            return Stored(self.cloud.block, rows, may_change=in_memory)
        if self._known is None:
            return self._direct(rows)
        deque(self.measure(rows), 0)
        return Stored(self._known.block, rows)

    def measure(self, rows: np.ndarray, threads: int = 1) -> Iterator[float]:
        """Do the slow part of `restrict`, if it has one, yielding the share that is done."""
        while (known := self._known) is not None and (known.slots[rows] < 0).any():
            grown = yield from known.grown(rows, self._source, threads)
            with _GROWING:  # if another thread was quicker, its rows must stay
                self._known = grown if self._known is known else self._known

    def _source(self, rows: np.ndarray) -> tuple[Patch, np.ndarray]:
        if self._in_place is not None:
            return self._in_place, rows
        return self._direct(rows), np.arange(len(rows))

    @cached_property
    def _in_place(self) -> Patch | None:
        """All the rows as a patch, if that takes no copy of them."""
        given, prepared = self.cloud.points, self.prepared.points
        plain = self._map is None and self._compare not in _ANGULAR and not self.cloud.on_disk
        if not (plain and isinstance(given, np.ndarray) and given.ndim == 2):
            return None
        if prepared is given:
            return self._patch(given, np.arange(len(self)))
        if isinstance(prepared, Standardised) and prepared.is_moderate():
            return WideEuclidean(prepared, squared=self._compare == "sqeuclidean")
        return None

    def _direct(self, rows: np.ndarray) -> Patch:
        if self.prepared.is_sparse and self._map is None and self.cloud.shape[1] >= WIDE_COLUMNS:
            return self._patch(self.prepared.take_sparse(rows), rows)
        return self._patch(self._rows(rows), rows)

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        """The dense points that are compared: after PCA or a spectral embedding, if any."""
        return self._rows(rows)

    def part(self, rows: np.ndarray) -> tuple[Cloud, Metric]:
        """Some rows as a cloud of their own, with the metric that gives the same distances."""
        points = native_rows(self.prepared, rows) if self._map is None else self._rows(rows)
        return Cloud(points), self._compare

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """The square matrix of distances among the rows, which may repeat and be in any order."""
        distinct, inverse = np.unique(rows, return_inverse=True)
        matrix = self.restrict(distinct).square(np.arange(len(distinct)))
        return matrix if np.array_equal(distinct, rows) else matrix[np.ix_(inverse, inverse)]

    def between(self, rows_a: np.ndarray, rows_b: np.ndarray) -> np.ndarray:
        distinct, inverse = np.unique(np.concatenate([rows_a, rows_b]), return_inverse=True)
        b, back = np.unique(inverse[len(rows_a) :], return_inverse=True)
        block = self.restrict(distinct).between(inverse[: len(rows_a)], b)
        return block if np.array_equal(distinct[b], rows_b) else block[:, back]

    def to_points(self, points: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Distances from new dense points to rows. Precomputed points are their distances to X."""
        if points.shape[1] != self.cloud.shape[1]:
            raise ValueError(
                f"The new points have {points.shape[1]} columns, but the cloud has "
                f"{self.cloud.shape[1]}."
            )
        if self.metric == "precomputed":
            return points[:, rows]
        if self.prepared is not self.cloud:
            points = self.prepared.points.of_points(points)
        if self._map is not None:
            points = self._map(points)
        new = np.arange(len(points))
        patch = self._patch(np.vstack([points, self._rows(rows)]), np.concatenate([new, rows]))
        return patch.between(new, len(points) + np.arange(len(rows)))

    def mapped_cloud(self) -> Cloud:
        """The whole cloud in the coordinates that are compared."""
        if self._map is None:
            return self.cloud if self.prepared is self.cloud else Cloud(self.prepared.points[:])
        return Cloud(np.vstack([self._map(block) for _, block in self.prepared.chunks()]))

    def _patch(self, points: Any, rows: np.ndarray) -> Patch:
        dense, metric = isinstance(points, np.ndarray), self._compare
        kind: Any = Euclidean if points.shape[1] < WIDE_COLUMNS else WideEuclidean
        kind = kind if dense or self._well_filled else SparseEuclidean
        if metric in _ANGULAR:
            # One minus the cosine is half the squared distance of the unit vectors.
            points = _unit_vectors(points, rows, metric)
            half = kind(points, np.sqrt(0.5), squared=True)
            return half if dense or metric == "cosine" else Measured(points, rows, metric)
        if metric not in ("euclidean", "sqeuclidean"):
            return Measured(points, rows, metric)
        if dense:
            return kind.of(points, metric == "sqeuclidean")
        values = Euclidean.of(np.append(points.data, 0), metric == "sqeuclidean")
        return kind(points / values.unit, values.unit, values.squared)

    @cached_property
    def _well_filled(self) -> bool:
        some = self.prepared.take_sparse(np.arange(0, len(self), len(self) // 64 + 1))
        return some.nnz >= _WELL_FILLED * math.prod(some.shape)


def _largest_entries(points: Any, rows: np.ndarray, metric: Metric) -> np.ndarray:
    """A column of each row's largest magnitude. Refuses rows that have no direction."""
    high, low = points.max(axis=1), points.min(axis=1)
    if not isinstance(points, np.ndarray):
        high, low = high.toarray(), low.toarray()
    largest = np.maximum(high, -1.0 * low).reshape(-1, 1)
    undefined = np.flatnonzero(high == low if metric == "correlation" else largest == 0)
    if len(undefined):
        what = "constant" if metric == "correlation" else "a zero vector"
        raise ValueError(
            f"Row {rows[undefined[0]]} is {what}, so its {metric} distance is undefined. Drop "
            "such rows, or use another metric."
        )
    return largest


def _unit_vectors(points: Any, rows: np.ndarray, metric: Metric) -> Any:
    dense = isinstance(points, np.ndarray)
    points = points / _largest_entries(points, rows, metric)
    if dense and metric == "correlation":
        points -= points.mean(axis=1, keepdims=True)
    points = points / np.sqrt((points * points).sum(axis=1)).reshape(-1, 1)
    return points if dense else points.tocsr()


def _whitening(cloud: Cloud, metric: Metric) -> Callable[[np.ndarray], np.ndarray]:
    """The linear map under which the whole cloud's scaled distance is the Euclidean one."""
    if metric == "mahalanobis":
        if cloud.shape[1] >= len(cloud):
            raise ValueError(
                f"The Mahalanobis distance needs more rows than columns, and the data has "
                f"{len(cloud):,} and {cloud.shape[1]:,}. Reduce the columns with pca=."
            )
        remedy = "Reduce the columns with pca=."
        require_memory(40 * cloud.shape[1] ** 2, "The Mahalanobis distance's covariance", remedy)
    mean = sum(block.sum(axis=0) for _, block in cloud.chunks()) / len(cloud)
    centred = (block - mean for _, block in cloud.chunks())
    if metric == "seuclidean":
        spread = np.sqrt(sum((block**2).sum(axis=0) for block in centred) / (len(cloud) - 1))
        if (constant := np.flatnonzero(~(spread > 1e-14 * np.abs(mean)))).size:
            raise ValueError(f"Column {constant[0]} is constant, so seuclidean cannot scale it.")
        return partial(_whitened, mean, spread, None)
    covariance = sum(block.T @ block for block in centred) / (len(cloud) - 1)
    spread = np.sqrt(np.diag(covariance))
    spread[spread == 0] = 1
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    if not variances[0] > 1e-12:
        raise ValueError(
            "The columns are linearly dependent, so the Mahalanobis distance is undefined. "
            "Reduce them with pca=."
        )
    return partial(_whitened, mean, spread, axes / np.sqrt(variances))


def _whitened(
    mean: Any, spread: np.ndarray, axes: np.ndarray | None, points: np.ndarray
) -> np.ndarray:
    scaled = (points - mean) / spread
    # Unlike BLAS, einsum gives a row the same value in every block.
    return scaled if axes is None else np.einsum("ij,jk->ik", scaled, axes)


def _chained(first: Callable[[Any], Any], then: Callable[[Any], Any], value: Any) -> Any:
    return then(first(value))
