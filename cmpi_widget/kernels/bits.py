"""Single instructions on 64-bit words. Words are int64, so they mix freely with indices."""

from typing import Any

from llvmlite import ir
from numba import types

from cmpi_widget.kernels.compiled import intrinsic


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64 for zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@intrinsic
def highest_bit(typing: Any, word: Any) -> Any:
    """The position of the highest set bit, or -1 for zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), emit


@intrinsic
def float_bits(typing: Any, value: Any) -> Any:
    """The bits of a float64 without its sign. They order as the magnitudes do."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        return builder.and_(builder.bitcast(args[0], word), word(2**63 - 1))

    return types.int64(types.float64), emit


@intrinsic
def bit_count(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), emit
