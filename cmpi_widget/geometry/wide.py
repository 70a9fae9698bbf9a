"""Squared Euclidean distances in many columns, at the speed of a matrix product.

Each is one running sum over the columns in their order, as in euclidean.py, so it does not depend
on the blocks, the slabs of columns or the threads. A fused multiply-add makes it as quick as BLAS.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from cmpi_widget.kernels.compiled import inlined, intrinsic, kernel
from cmpi_widget.kernels.lanes import LANES, load, repeated, store

GROUP = 2 * LANES  # points that lie side by side in a panel
_COLUMNS, _GROUPS = 128, 12  # a panel stays in the first cache, and this many in the second


def whole_groups(count: int) -> int:
    return -(-count // GROUP) * GROUP


def panels(points: np.ndarray) -> np.ndarray:
    """The points regrouped as (group, column, lane), padded with points at the origin."""
    size = whole_groups(len(points)) * points.shape[1]
    room = np.empty(size + LANES)
    start = -room.ctypes.data // 8 % LANES  # loads then never straddle a cache line
    packed = room[start : start + size].reshape(-1, GROUP)
    _pack(packed, np.require(points, np.float64, ["C", "W"]))
    return packed


@kernel
def _pack(packed: np.ndarray, points: np.ndarray) -> None:
    n, columns = points.shape
    for group in range(len(packed) // columns):
        count = min(GROUP, n - GROUP * group)
        for k in range(columns):
            row = np.uint64(group * columns + k)
            for lane in range(count):
                packed[row, np.uint64(lane)] = points[np.uint64(GROUP * group + lane), np.uint64(k)]
            for lane in range(count, GROUP):
                packed[row, np.uint64(lane)] = 0.0


@intrinsic
def _plus_square(typing: Any, total: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f64")
        return builder.call(fused, [args[1], args[1], args[0]])

    return total(total, values), emit


@inlined
def _group_at(array: np.ndarray, row: int, column: int) -> Any:
    return load(array, row, column), load(array, row, column + LANES)


@inlined
def _added(sums: Any, others: Any, a: np.ndarray, row: int, lane: int) -> Any:
    own = repeated(a[np.uint64(row), np.uint64(lane)])
    return _plus_square(sums[0], others[0] - own), _plus_square(sums[1], others[1] - own)


@inlined
def _put(sums: np.ndarray, row: int, column: int, values: Any) -> None:
    store(sums, row, column, values[0])
    store(sums, row, column + LANES, values[1])


@kernel
def add_squares(
    sums: np.ndarray,
    offset: int,
    a: np.ndarray,
    b: np.ndarray,
    columns: int,
    upper: bool,
    share: int,
    shares: int,
) -> None:
    """sums[i, offset + j] += |a[i] - b[j]|², for `panels` of that many columns, padding included.

    With `upper`, groups below the diagonal of `sums` are skipped. Of `shares` threads, this one
    does its `share` of the rows.
    """
    down, across = len(a) // columns, len(b) // columns
    for top in range(share * _GROUPS, down, shares * _GROUPS):
        for left in range(0, across, 2 * _GROUPS):
            for first in range(0, columns, _COLUMNS):
                for group in range(left, min(left + 2 * _GROUPS, across)):
                    j, stop = offset + GROUP * group, GROUP * min(top + _GROUPS, down)
                    for i in range(GROUP * top, min(stop, j + GROUP) if upper else stop, 8):
                        s0, s1 = _group_at(sums, i, j), _group_at(sums, i + 1, j)
                        s2, s3 = _group_at(sums, i + 2, j), _group_at(sums, i + 3, j)
                        s4, s5 = _group_at(sums, i + 4, j), _group_at(sums, i + 5, j)
                        s6, s7 = _group_at(sums, i + 6, j), _group_at(sums, i + 7, j)
                        base, lane = i // GROUP * columns, i % GROUP
                        for k in range(first, min(first + _COLUMNS, columns)):
                            v, r = _group_at(b, group * columns + k, 0), base + k
                            s0, s1 = _added(s0, v, a, r, lane), _added(s1, v, a, r, lane + 1)
                            s2, s3 = _added(s2, v, a, r, lane + 2), _added(s3, v, a, r, lane + 3)
                            s4, s5 = _added(s4, v, a, r, lane + 4), _added(s5, v, a, r, lane + 5)
                            s6, s7 = _added(s6, v, a, r, lane + 6), _added(s7, v, a, r, lane + 7)
                        for row, values in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                            _put(sums, i + row, j, values)
