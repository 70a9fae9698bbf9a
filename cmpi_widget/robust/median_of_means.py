"""Filters that split a cloud into blocks and take the median of each block's opinion.

Outliers spoil only the blocks they fall in, so m of them cannot move a median of 2m + 1 blocks
beyond what the clean blocks say (Vishwanath, Sriperumbudur, Fukumizu and Kuriki).
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.robust import neighbours
from cmpi_widget.robust.arguments import bandwidth
from cmpi_widget.robust.filter import Axes, Filter, builder
from cmpi_widget.robust.gaussians import add_on_grid, gaussian
from cmpi_widget.robust.gram import gram_matrix

_LARGE_BLOCK = 500  # rows; from here on a tree per block beats looking at every row


@kernel
def _lower_by_block(minima: np.ndarray, tile: np.ndarray, labels: np.ndarray) -> None:
    for i in range(len(tile)):
        for j in range(len(labels)):
            minima[i, labels[j]] = min(minima[i, labels[j]], tile[i, j])


@kernel
def _add_by_block(sums: np.ndarray, tile: np.ndarray, labels: np.ndarray) -> None:
    for i in range(len(tile)):
        for j in range(len(labels)):
            sums[i, labels[j]] += tile[i, j]


def _median_root(squares: np.ndarray) -> np.ndarray:
    """The median square root of each row. One partition is much faster than np.median's several."""
    half, odd = divmod(squares.shape[1], 2)
    squares.partition(half, axis=1)
    upper = squares[:, half]
    lower = upper if odd else squares[:, :half].max(axis=1)
    return (np.sqrt(lower) + np.sqrt(upper)) / 2


@dataclass(frozen=True, eq=False, repr=False)
class MedianOfMeans(Filter):
    """The median over `blocks` blocks of a distance to each. Row i is in block `labels[i]`."""

    blocks: int
    labels: np.ndarray

    @abstractmethod
    def _squares(self, points: np.ndarray) -> np.ndarray:
        """The (points, blocks) squared distances."""

    def _values(self, points: np.ndarray) -> np.ndarray:
        batches = neighbours.spans(len(points), neighbours.STATE_ENTRIES // self.blocks)
        return np.concatenate([_median_root(self._squares(points[span])) for span in batches])

    def with_points(self, points: np.ndarray) -> Self:
        """Rows keep their blocks, lest reshuffling pass for influence. New ones are dealt on."""
        n = len(self.cloud)
        labels = np.append(self.labels, np.arange(n, n + len(points)) % self.blocks)
        return replace(self, cloud=self._cloud_with(points), labels=labels)


@dataclass(frozen=True, eq=False, repr=False)
class MomDistance(MedianOfMeans):
    def describe(self) -> str:
        if self.blocks == 1:
            return "Distance to the nearest row"
        return f"Median-of-means distance, {self.blocks:,} blocks"

    def _squares(self, points: np.ndarray) -> np.ndarray:
        minima = np.full((len(points), self.blocks), np.inf)
        for start, chunk in self.cloud.chunks():
            labels = self.labels[start : start + len(chunk)]
            if len(chunk) >= _LARGE_BLOCK * self.blocks:
                for block in np.unique(labels):
                    found = neighbours.nearest_in_block(points, chunk[labels == block], 1)
                    minima[:, block] = np.minimum(minima[:, block], found[:, 0])
            else:
                for span, tile in neighbours.squared_tiles(points, chunk):
                    _lower_by_block(minima[span], tile, labels)
        return minima


@dataclass(frozen=True, eq=False, repr=False)
class MomKernelDistance(MedianOfMeans):
    sigma: float

    def describe(self) -> str:
        if self.blocks == 1:
            return f"Kernel distance, sigma={self.sigma:.3g}"
        return f"Median-of-means kernel distance, {self.blocks:,} blocks, sigma={self.sigma:.3g}"

    @property
    def kernel_sigma(self) -> float:
        return self.sigma

    @property
    def detail(self) -> float:
        return self.sigma

    def on_grid(self, axes: Axes) -> np.ndarray:
        """A matrix product per block, where blocks are few enough for that to pay."""
        nodes, size = math.prod(map(len, axes)), len(self.cloud) / self.blocks
        if nodes * self.blocks > 2 * neighbours.STATE_ENTRIES or nodes * size < 30_000:
            return super().on_grid(axes)
        sums = np.zeros((self.blocks, 1, *map(len, axes)))
        for grids, block in zip(sums, self._each_block(), strict=True):
            add_on_grid(grids, axes, block, np.ones((1, len(block))), self.sigma)
        squares = self._squares_from(np.ascontiguousarray(sums.reshape(self.blocks, -1).T))
        return _median_root(squares).reshape(sums.shape[2:])

    def _squares(self, points: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(points), self.blocks))
        for start, chunk in self.cloud.chunks():
            labels = self.labels[start : start + len(chunk)]
            for span, tile in neighbours.squared_tiles(points, chunk):
                _add_by_block(sums[span], gaussian(tile, self.sigma), labels)
        return self._squares_from(sums)

    def _squares_from(self, sums: np.ndarray) -> np.ndarray:
        return np.maximum(1 + self._self_similarity - 2 / np.bincount(self.labels) * sums, 0)

    @cached_property
    def _self_similarity(self) -> np.ndarray:
        """For each block, the mean of the kernel over all its pairs."""
        return np.array(
            [
                (gram_matrix(Cloud(block), self.sigma) @ np.ones((len(block), 1))).mean()
                / len(block)
                for block in self._each_block()
            ]
        )

    def _each_block(self) -> Iterator[np.ndarray]:
        ends = np.cumsum(np.bincount(self.labels))[:-1]
        return map(self.cloud.take, np.split(np.argsort(self.labels, kind="stable"), ends))


def _default_blocks(n: int) -> int:
    """Blocks of b rows measure the way to the nearest 0.7/b of all rows: small ones blur."""
    return max(n // 100, min(11, n // 5)) | 1


def _split(
    X: Any, blocks: int | None, outliers: int | None, seed: int
) -> tuple[Cloud, int, np.ndarray]:
    cloud = as_cloud(X)
    if outliers is not None:
        if blocks is not None:
            raise ValueError("Give blocks or outliers, not both: blocks is 2 × outliers + 1.")
        blocks = (
            2 * whole_number("outliers (under half the rows)", outliers, 0, (len(cloud) - 1) // 2)
            + 1
        )
    elif blocks is None:
        cloud = neighbours.thinned(cloud, seed)
        blocks = _default_blocks(len(cloud))
    blocks = whole_number("blocks", blocks, 1, len(cloud))
    return cloud, blocks, np.random.default_rng(seed).permutation(len(cloud)) % blocks


@builder()
def mom_distance(
    X: Any, blocks: int | None = None, *, outliers: int | None = None, seed: int = 0
) -> MomDistance:
    """The median, over random blocks of X, of the distance to the block's nearest row.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.
    blocks : int, optional
        More resist more outliers, and blur small features. By default about one per 100 rows, and a
        cloud of more than 20,000 rows is represented by that many.
    outliers : int, optional
        A bound on their number, in place of `blocks`, which becomes 2 × outliers + 1.
    seed : int
        Of the split.

    Returns
    -------
    Filter

    Notes
    -----
    After Vishwanath, Fukumizu, Kuriki and Sriperumbudur, "Efficient and Outlier Robust Topological
    Inference".
    """
    return MomDistance(*_split(X, blocks, outliers, seed))


@builder()
def mom_kernel_distance(
    X: Any,
    blocks: int | None = None,
    *,
    sigma: float | None = None,
    outliers: int | None = None,
    seed: int = 0,
) -> MomKernelDistance:
    """The median, over random blocks of X, of the kernel distance to the block.

    Parameters
    ----------
    X, blocks, outliers, seed
        As in `mom_distance`.
    sigma : float, optional
        About half a feature's radius; by default half the cloud's.

    Returns
    -------
    Filter
        Its values lie in [0, √2] and belong with the kernel metric √(2 − 2k).

    Notes
    -----
    After Vishwanath, Fukumizu, Kuriki and Sriperumbudur, "Efficient and Outlier Robust Topological
    Inference".
    """
    cloud, blocks, labels = _split(X, blocks, outliers, seed)
    sigma = bandwidth(neighbours.typical_radius(cloud) / 2 if sigma is None else sigma)
    return MomKernelDistance(cloud, blocks, labels, sigma)


@builder()
def kernel_distance(X: Any, sigma: float | None = None) -> MomKernelDistance:
    """The kernel distance to all of X: `mom_kernel_distance` with one block.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.
    sigma : float, optional
        About half a feature's radius; by default half the cloud's.

    Returns
    -------
    Filter
    """
    return mom_kernel_distance(X, 1, sigma=sigma)
