"""Euclidean distances that depend on the two points alone.

Differences are squared and added in column order, so an edge has the same length in every block,
which a Gram matrix cannot promise, and far-away data loses no digits.
"""

import numpy as np

from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.kernels.lanes import LANES, load, padded, repeated, square_root, store
from cmpi_widget.kernels.stopping import interruptible_if, is_raised, stoppable


def panels(points: np.ndarray) -> np.ndarray:
    """The points regrouped as (group, column, lane), for the second side of `fill`."""
    full = np.zeros((padded(len(points)), points.shape[1]))
    full[: len(points)] = points
    grouped = full.reshape(-1, LANES, points.shape[1]).transpose(0, 2, 1)
    return np.ascontiguousarray(grouped).reshape(-1, LANES)


@interruptible_if(lambda out, offset, points, others, *_: len(points) * others.size > 2e9)
@stoppable
def fill(
    out: np.ndarray,
    offset: int,
    points: np.ndarray,
    others: np.ndarray,
    unit: float,
    squared: bool,
    upper: bool,
    stop: np.ndarray,
) -> None:
    """out[i, offset + j] = unit * |points[i] - others[j]|, or its square; `others` as panels.

    Whole groups are written, so `out` needs room for the padding. With `upper`, groups that lie
    below the diagonal are skipped.
    """
    n, columns = points.shape
    groups = len(others) // columns
    scale = repeated(unit * unit if squared else unit)
    chunk = 4 * (4096 // columns + 1)  # rows that stay in the cache while every group passes
    for first in range(0, n, chunk):
        if is_raised(stop):
            break
        for group in range(groups):
            end = min(first + chunk, LANES * (group + 1) if upper else n, n)
            for i in range(first, end, 4):
                r0, r1 = np.uint64(i), np.uint64(min(i + 1, n - 1))
                r2, r3 = np.uint64(min(i + 2, n - 1)), np.uint64(min(i + 3, n - 1))
                s0 = s1 = s2 = s3 = repeated(0.0)
                for k in range(columns):
                    lanes = load(others, group * columns + k, 0)
                    d0, d1 = lanes - repeated(points[r0, k]), lanes - repeated(points[r1, k])
                    d2, d3 = lanes - repeated(points[r2, k]), lanes - repeated(points[r3, k])
                    s0, s1, s2, s3 = s0 + d0 * d0, s1 + d1 * d1, s2 + d2 * d2, s3 + d3 * d3
                if not squared:
                    s0, s1 = square_root(s0), square_root(s1)
                    s2, s3 = square_root(s2), square_root(s3)
                column = offset + LANES * group
                store(out, r0, column, s0 * scale)
                store(out, r1, column, s1 * scale)
                store(out, r2, column, s2 * scale)
                store(out, r3, column, s3 * scale)


def mirrored(upper: np.ndarray) -> np.ndarray:
    """The symmetric matrix with this upper triangle, in the same memory, without the padding."""
    n = len(upper)
    flat = upper.reshape(-1)
    _mirror(flat, n, upper.shape[1])
    return flat[: n * n].reshape(n, n)


@kernel
def _mirror(flat: np.ndarray, n: int, stride: int) -> None:
    for i in range(n):
        for j in range(i, n):
            flat[np.uint64(i * n + j)] = flat[np.uint64(i * stride + j)]
    for first in range(0, n, 32):  # a band of rows stays in the cache
        for j in range(first, n):
            for i in range(first, min(first + 32, j)):
                flat[np.uint64(j * n + i)] = flat[np.uint64(i * n + j)]
