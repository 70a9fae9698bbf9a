"""Eight array entries as one value that kernels hold in vector registers.

The hot loops are too short for LLVM to vectorise by itself. These operations are plain LLVM
vector instructions, so they compile on every processor.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from cmpi_widget.kernels.compiled import intrinsic, step

LANES = 8
BITS = 64 * LANES  # in a block of words


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        entry = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(entry, LANES))


def address(
    context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any, width: int
) -> Any:
    """A vector pointer to matrix[row, column : column + width]."""
    array = context.make_array(kind)(context, builder, matrix)
    if context.enable_boundscheck:
        last = builder.add(column, column.type(width - 1))
        cgutils.get_item_pointer(context, builder, kind, array, [row, last], boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    vector = ir.VectorType(context.get_value_type(kind.dtype), width)
    return builder.bitcast(pointer, vector.as_pointer())


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The `address` of lanes, for the arguments (array, row, column, ...)."""
    row, column = (context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2))
    return address(context, builder, signature.args[0], args[0], row, column, LANES)


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + LANES] of a C-contiguous matrix."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return Lanes(array.dtype)(array, row, column), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """array[row, column : column + LANES] = value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=8)

    return types.void(array, row, column, value), emit


def spread(builder: Any, value: Any, width: int = LANES) -> Any:
    lanes = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    for lane in range(width):
        lanes = builder.insert_element(lanes, value, ir.IntType(32)(lane))
    return lanes


@intrinsic
def repeated(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return spread(builder, args[0])

    return Lanes(value)(value), emit


def _constant(values: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(64), LANES), list(values))


@intrinsic
def only_bit(typing: Any, position: Any) -> Any:
    """Words in which one bit of a block is set, or none if `position` is outside it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shifts = builder.sub(spread(builder, args[0]), _constant(range(0, BITS, 64)))
        inside = builder.icmp_unsigned("<", shifts, _constant([64] * LANES))
        bits = builder.shl(_constant([1] * LANES), shifts)
        return builder.select(inside, bits, _constant([0] * LANES))

    return Lanes(types.int64)(types.int64), emit


@step
def aligned(rows: int, words: int) -> np.ndarray:
    """An empty matrix whose blocks of words each lie in one cache line."""
    room = np.empty(rows * words + LANES, np.int64)
    start = -np.int64(room.ctypes.data) // 8 % LANES
    return room[start : start + rows * words].reshape(rows, words)


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@intrinsic
def occupied(typing: Any, words: Any) -> Any:
    """A mask with bit i set where integer lane i is not zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _mask(builder, builder.icmp_unsigned("!=", args[0], ir.Constant(args[0].type, None)))

    return types.int64(words), emit


@intrinsic
def at_most(typing: Any, values: Any, limits: Any) -> Any:
    """A mask with bit i set where float lane i is no larger than its limit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _mask(builder, builder.fcmp_ordered("<=", *args))

    return types.int64(values, limits), emit


@intrinsic
def square_root(typing: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f64")
        return builder.call(root, args)

    return values(values), emit


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, Lanes) and a == b else None

    @lower_builtin(operation, Lanes, Lanes)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")


def padded(count: int) -> int:
    """The smallest multiple of LANES that holds `count` entries."""
    return -(-count // LANES) * LANES
