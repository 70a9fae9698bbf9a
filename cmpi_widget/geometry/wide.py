"""Squared Euclidean distances in many columns, at nearly the speed of a matrix product.

Differences are squared and added in column order, a CHUNK at a time, so a distance does not depend
on the blocks or the threads, and far-away data loses no digits.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config

from cmpi_widget.kernels.compiled import intrinsic, kernel
from cmpi_widget.kernels.lanes import LANES, address, spread

CHUNK = 256  # columns
_ASKED = vars(config)["CPU_FEATURES"]  # the user may have numba compile for another processor
_FEATURES = codegen.get_host_cpu_features() if _ASKED is None else _ASKED
# A tile of sums, _ROWS points by a GROUP of others, fills the vector registers and no more.
_ROWS, GROUP = 6, 32 if "+avx512f" in _FEATURES else 8
_BAND = 96  # points whose chunk stays in the second cache; a multiple of _ROWS and GROUP


def panels(points: np.ndarray) -> np.ndarray:
    """The points regrouped as (chunk, group, column, lane), padded with copies of the last."""
    size = -(-len(points) // GROUP) * GROUP * points.shape[1]
    room = np.empty(size + LANES)
    start = -room.ctypes.data // 8 % LANES  # loads then never straddle a cache line
    packed = room[start : start + size].reshape(-1, GROUP)
    kind = np.float32 if points.dtype == np.float32 else np.float64
    _pack(packed, np.require(points, kind, ["C", "W"]))
    return packed


@kernel
def _pack(packed: np.ndarray, points: np.ndarray) -> None:
    n, columns = points.shape
    groups = len(packed) // columns
    for top in range(0, n, GROUP):
        for first in range(0, columns, CHUNK):
            count = min(CHUNK, columns - first)
            panel = first * groups + top // GROUP * count
            for k in range(count):
                for lane in range(GROUP):
                    value = points[np.uint64(min(top + lane, n - 1)), np.uint64(first + k)]
                    packed[np.uint64(panel + k), np.uint64(lane)] = value


@intrinsic
def _add_tile(
    typing: Any,
    sums: Any,
    i: Any,
    j: Any,
    a: Any,
    chunk: Any,
    last: Any,
    b: Any,
    panel: Any,
    count: Any,
) -> Any:
    """Add to sums[i:, j:] the squares between a's points from i on and a panel of b.

    Rows beyond the `last` point repeat it.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _, i, j, _, chunk, last, _, panel, count = args
        group, vector = i.type(GROUP), ir.VectorType(ir.DoubleType(), GROUP)
        kind = ir.FunctionType(vector, [vector] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{GROUP}f64")

        def at(array: int, row: Any, column: Any, width: int = GROUP) -> Any:
            return address(context, builder, signature.args[array], args[array], row, column, width)

        rows, starts = [builder.add(i, i.type(r)) for r in range(_ROWS)], []
        for row in rows:
            point = builder.select(builder.icmp_signed("<", row, last), row, last)
            own_panel = builder.add(chunk, builder.mul(builder.udiv(point, group), count))
            starts.append((own_panel, builder.urem(point, group)))
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, count) as column:
            others = builder.load(at(6, builder.add(panel, column.index), i.type(0)), align=8)
            for (own_panel, lane), total in zip(starts, totals, strict=True):
                own = builder.load(at(3, builder.add(own_panel, column.index), lane, 1), align=8)
                own = builder.extract_element(own, i.type(0))
                step = builder.fsub(others, spread(builder, own, GROUP))
                builder.store(builder.call(fused, [step, step, builder.load(total)]), total)
        for row, total in zip(rows, totals, strict=True):
            place = at(0, row, j)
            builder.store(builder.fadd(builder.load(place, align=8), builder.load(total)), place, 8)

    whole = types.intp
    return types.void(sums, whole, whole, a, whole, whole, b, whole, whole), emit


@kernel
def add_squares(
    sums: np.ndarray,
    rows: int,
    a: np.ndarray,
    b: np.ndarray,
    columns: int,
    upper: bool,
    share: int,
    shares: int,
) -> None:
    """sums[i, j] += |a[i] - b[j]|² for i < rows, with `panels` of that many columns.

    The padding of `sums` is written too. With `upper`, tiles below the diagonal are skipped. Of
    `shares` threads, this one does its `share` of the rows.
    """
    down, across = len(a) // columns, len(b) // columns
    for top in range(share * _BAND, rows, shares * _BAND):
        for first in range(0, columns, CHUNK):
            count = min(CHUNK, columns - first)
            for group in range(across):
                j, panel = GROUP * group, first * across + group * count
                for i in range(top, min(top + _BAND, rows, j + GROUP if upper else rows), _ROWS):
                    _add_tile(sums, i, j, a, first * down, rows - 1, b, panel, count)
