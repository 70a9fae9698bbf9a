"""Distances from query points to a streamed cloud, and the scales read from them."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.gram import squared_distances, squared_norms
from cmpi_widget.robust.search import nearest_by_walking

TREE_COLUMNS = 8  # beyond this, a tree visits most points anyway
STATE_ENTRIES = 1 << 23  # what a batch of queries may keep while the cloud streams past
_TILE_ENTRIES = 1 << 17
_THINNED_ROWS = 20_000
_PROBES = 2_000


def spans(total: int, size: int) -> Iterator[slice]:
    size = max(1, size)
    return (slice(start, min(start + size, total)) for start in range(0, total, size))


def squared_tiles(points: np.ndarray, block: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Squared distances to all of `block`, for a few of `points` at a time."""
    if points.shape[1] <= 2 * TREE_COLUMNS:
        for span in spans(len(points), _TILE_ENTRIES // len(block)):
            yield span, cdist(points[span], block, "sqeuclidean")
        return
    # Matrix products lose digits far from the origin, and outliers would drag a mean away.
    centre = np.median(block[:: 1 + len(block) // 16], axis=0)
    block = block - centre
    norms = squared_norms(block)
    for span in spans(len(points), max(64, _TILE_ENTRIES // len(block))):
        yield span, squared_distances(points[span] - centre, block, b_norms=norms)


def nearest_in_block(points: np.ndarray, block: np.ndarray, k: int) -> np.ndarray:
    """Squared distances to the k nearest rows of `block`, or to all if it has fewer; unsorted."""
    k = min(k, len(block))
    if block.shape[1] > TREE_COLUMNS or len(points) <= 64:
        return np.vstack([_smallest(tile, k).copy() for _, tile in squared_tiles(points, block)])
    if k < 16 or len(block) > 5000 * k:
        return KDTree(block).query(points, k)[0].reshape(-1, k) ** 2
    return nearest_by_walking(points, block, k)


def nearest(points: np.ndarray, cloud: Cloud, k: int) -> Iterator[np.ndarray]:
    """Squared distances to the cloud's k nearest rows, unsorted, for batches of points in turn."""
    for span in spans(len(points), STATE_ENTRIES // k):
        blocks = (nearest_in_block(points[span], block, k) for _, block in cloud.chunks())
        best = next(blocks)
        for found in blocks:
            best = _smallest(np.hstack([best, found]), k)
        yield best


def _smallest(values: np.ndarray, k: int) -> np.ndarray:
    if k == 1:
        return values.min(axis=1, keepdims=True)
    if k < values.shape[1]:
        values.partition(k - 1, axis=1)
    return values[:, :k]


def random_rows(cloud: Cloud, most: int, seed: int = 0) -> np.ndarray:
    """The points of at most `most` rows, in their order in the cloud."""
    count = min(most, len(cloud))
    return cloud.take(np.sort(np.random.default_rng(seed).choice(len(cloud), count, replace=False)))


def thinned(cloud: Cloud, seed: int = 0) -> Cloud:
    """The cloud, or enough random rows of a large one to estimate a filter set by shares."""
    if len(cloud) <= _THINNED_ROWS:
        return cloud
    return Cloud(random_rows(cloud, _THINNED_ROWS, seed))


def neighbour_distance(cloud: Cloud, k: int) -> float:
    """The median distance from a row to its k-th neighbour, over at most 2,000 rows."""
    probes = random_rows(cloud, _PROBES)
    farthest = [batch.max(axis=1) for batch in nearest(probes, cloud, k + 1)]
    return float(np.median(np.sqrt(np.concatenate(farthest))))


def default_sigma(cloud: Cloud) -> float:
    """The median distance to the fifth neighbour; among distinct rows, if copies make it zero."""
    sigma = neighbour_distance(cloud, 5)
    return sigma or _require_spread(neighbour_distance(Cloud(_distinct(cloud, _THINNED_ROWS)), 5))


def typical_radius(cloud: Cloud) -> float:
    """The median distance of distinct rows from their median: a size that outliers barely move."""
    points = _distinct(cloud, _PROBES)
    offsets = points - np.median(points, axis=0)
    return _require_spread(float(np.median(np.linalg.norm(offsets, axis=1))))


def _distinct(cloud: Cloud, most: int) -> np.ndarray:
    return np.unique(random_rows(cloud, most), axis=0)


def _require_spread(scale: float) -> float:
    if scale == 0:
        raise ValueError(
            "The rows are all, or nearly all, the same point, so the data has no scale to follow. "
            "Give sigma, and for a grid its bounds and resolution."
        )
    return scale


def count_pairs(cloud: Cloud, reach: float) -> float:
    """About how many ordered pairs of rows lie within `reach`."""
    probes = random_rows(cloud, 100)
    tiles = (tile for _, block in cloud.chunks() for _, tile in squared_tiles(probes, block))
    return sum(np.count_nonzero(tile <= reach**2) for tile in tiles) * len(cloud) / len(probes)


def close_pairs(points: np.ndarray, reach: float) -> np.ndarray:
    """The (m, 2) pairs i < j of points within `reach`."""
    if points.shape[1] <= TREE_COLUMNS:
        return KDTree(points).query_pairs(reach, output_type="ndarray")
    tiles = squared_tiles(points, points)
    pairs = np.vstack([np.add(np.argwhere(t <= reach**2), (span.start, 0)) for span, t in tiles])
    return pairs[pairs[:, 0] < pairs[:, 1]]
