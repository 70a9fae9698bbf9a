"""A short cut through large, regular tables: their text goes straight into one matrix.

General readers split the text into cells, convert those, and leave columns to be joined. Doing
without that is several times as fast. At anything unusual the kernel gives way to Arrow.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros

from cmpi_widget.kernels.compiled import kernel, step

U = np.uint64  # unsigned positions spare numba its test for negative indices
_NEWLINE, _RETURN, _SPACE, _TAB, _QUOTE, _PLUS, _MINUS, _ZERO, _E = b'\n\r \t"+-0e'
_LARGEST_POWER = 250  # well clear of overflow and of subnormal numbers
_TENS = 10 ** np.arange(20, dtype=np.uint64)
_SIGNS = np.array([1.0, -1.0])  # a branch on the sign would be mispredicted half the time
_GIVE_UP = -1
_LOOK_AHEAD = 8


def parse_plain_rows(
    body: memoryview, floats: list[bool], delimiter: str, decimal: str
) -> tuple[np.ndarray, list[Any]] | None:
    """The matrix of the columns marked in `floats`, and the others as Arrow text; or None."""
    text = np.frombuffer(body, np.uint8)
    # The kernel stops at line ends and reads a little past them, so the last lines are padded.
    window = max(0, len(text) - (1 << 20))
    cut = window + bytes(body[window:-_LOOK_AHEAD]).rfind(b"\n") + 1
    cut = cut if cut > window else 0
    last = np.frombuffer(bytes(body[cut:]) + b"\n" + bytes(_LOOK_AHEAD), np.uint8)
    pieces = [(text, cut), (last, len(last) - _LOOK_AHEAD)]

    most = min(sum(_count_lines(*piece) for piece in pieces), len(text) // len(floats) + 2)
    width = len(floats) - sum(floats)
    matrix = np.empty((most, sum(floats)))
    letters, ends = (
        np.empty(len(text) if width else 0, np.uint8),
        np.zeros(most * width + 1, np.int64),
    )
    form = np.array(floats), ord(delimiter), ord(decimal), _powers_of_ten()
    rows = 0
    for piece in pieces:
        if (rows := _parse(*piece, *form, rows, matrix, letters, ends)) == _GIVE_UP:
            return None
    words = pa.LargeStringArray.from_buffers(
        rows * width, pa.py_buffer(ends), pa.py_buffer(letters)
    )
    try:
        words.validate(full=True)
    except pa.ArrowInvalid:  # not UTF-8
        return None
    return matrix[:rows], [words.take(np.arange(j, len(words), width)) for j in range(width)]


@cache
def _powers_of_ten() -> np.ndarray:
    """Each as the sum of two floats."""
    powers = (Fraction(10) ** k for k in range(-_LARGEST_POWER, _LARGEST_POWER + 1))
    return np.array([(float(power), float(power - Fraction(float(power)))) for power in powers])


def _inlined(function: Callable[..., Any]) -> Any:
    """A step that counts no references: doing so for `text` costs as much as the parsing."""
    compiled = step(function)
    getattr(compiled, "targetoptions", {}).update(_nrt=False, forceinline=True)
    return compiled


@kernel
def _count_lines(text: np.ndarray, stop: int) -> int:
    count = 0
    for start in range(0, stop, 4096):
        in_block = np.int16(0)  # a narrow counter lets more bytes be compared at once
        for at in range(start, min(start + 4096, stop)):
            in_block = np.int16(in_block + (text[U(at)] == _NEWLINE))
        count += int(in_block)
    return count


@_inlined
def _halves(x: float) -> tuple[float, float]:
    """Veltkamp's split into two floats of 26 bits, whose products are exact."""
    spread = x * 134217729.0
    high = spread - (spread - x)
    return high, x - high


@_inlined
def _rounded(digits: Any, power: float, power_rest: float) -> float:
    """The float nearest to digits × (power + power_rest); NaN if it is too close to call."""
    head = float(digits)
    rest = float(np.int64(digits - U(head)))
    product = head * power
    (a, b), (c, d) = _halves(head), _halves(power)
    error = (((a * c - product) + a * d + b * c) + b * d) + (head * power_rest + rest * power)
    value = product + error * (1 + 1e-13)
    return value if value == product + error * (1 - 1e-13) else np.nan


@_inlined
def _eight_digits(text: np.ndarray, at: Any) -> tuple[Any, Any]:
    """The number that the next digits spell, up to eight of them, and their count. No branches."""
    word = U(0)
    for k in range(8):
        word |= U(text[at + U(k)]) << U(8 * k)
    digits = word - U(0x3030303030303030)
    others = (digits | (word + U(0x4646464646464646))) & U(0x8080808080808080)
    count = trailing_zeros(others) >> U(3)  # type: ignore[call-arg]
    half = U(32) - U(4) * count  # a shift by all 64 bits is undefined
    digits = (digits << half) << half
    pairs = (digits * U(10) + (digits >> U(8))) & U(0x00FF00FF00FF00FF)
    fours = (pairs * U(100) + (pairs >> U(16))) & U(0x0000FFFF0000FFFF)
    return (fours * U(10_000) + (fours >> U(32))) & U(0xFFFFFFFF), count


@_inlined
def _digits(text: np.ndarray, at: Any, number: Any) -> tuple[Any, Any]:
    """Append digits to `number`. It stops at 19, on a digit, which no caller accepts."""
    while _ZERO <= text[at] <= _ZERO + 9 and number < U(10**18):
        number, at = number * U(10) + U(text[at] - _ZERO), at + U(1)
    return number, at


@_inlined
def _number(text: np.ndarray, at: Any, mark: int, powers: np.ndarray) -> tuple[float, Any]:
    """The number at a position, or NaN, and the position after it."""
    negative = text[at] == _MINUS
    start = at + U(negative | (text[at] == _PLUS))
    digits, at = _digits(text, start, U(0))
    count, exponent = np.int64(at - start), np.int64(0)
    if text[at] == mark:
        start = at = at + U(1)
        length = U(8)
        while length == U(8):
            more, length = _eight_digits(text, at)
            if digits >= _TENS[U(19) - length]:  # the digits would not fit in 64 bits
                return np.nan, at
            digits, at = digits * _TENS[length] + more, at + length
        exponent = -np.int64(at - start)
        count -= exponent
    if text[at] | 0x20 == _E:
        sign = text[at + U(1)]
        start = at + U(1) + U((sign == _MINUS) | (sign == _PLUS))
        written, at = _digits(text, start, U(0))
        if at == start or written > U(1000):
            return np.nan, at
        exponent += np.int64(written) * (1 - 2 * (sign == _MINUS))
    if count == 0 or abs(exponent) > _LARGEST_POWER:
        return np.nan, at
    if count <= 15 and -22 <= exponent <= 0:  # two exact floats: one rounding
        value = np.int64(digits) / powers[U(_LARGEST_POWER - exponent), 0]
    else:
        row = U(_LARGEST_POWER + exponent)
        value = _rounded(digits, powers[row, 0], powers[row, 1])
    return value * _SIGNS[U(negative)], at


@_inlined
def _past_padding(text: np.ndarray, at: Any, delimiter: int) -> Any:
    while text[at] == _SPACE or (text[at] == _TAB and delimiter == _SPACE):
        at += U(1)
    return at


@kernel
def _parse(
    text: np.ndarray,
    stop: int,
    floats: np.ndarray,
    delimiter: int,
    mark: int,
    powers: np.ndarray,
    row: int,
    matrix: np.ndarray,
    letters: np.ndarray,
    ends: np.ndarray,
) -> int:
    """Fill `matrix` from `row` on, and append text cells to `letters`. Returns the next row."""
    at, word = U(0), row * (len(floats) - matrix.shape[1])
    while at < U(stop):
        at = _past_padding(text, at, delimiter)
        if text[at] == _NEWLINE or text[at] == _RETURN:
            at += U(1)
            continue
        if row == len(matrix) or text[at] in (35, 37, 47):  # a comment: #, % or /
            return _GIVE_UP
        column = U(0)
        for cell in range(len(floats)):
            at = _past_padding(text, at, delimiter)
            quoted = text[at] == _QUOTE
            at += U(quoted)
            if floats[cell]:
                value, at = _number(text, at, mark, powers)
                if np.isnan(value):
                    return _GIVE_UP
                matrix[U(row), column] = value
                column += U(1)
            else:
                end, closing = ends[word], _QUOTE if quoted else delimiter
                while text[at] != closing and text[at] != _NEWLINE and text[at] != _RETURN:
                    if text[at] == _TAB and delimiter == _SPACE:
                        return _GIVE_UP
                    letters[end] = text[at]
                    end, at = end + 1, at + U(1)
                if end == ends[word] and delimiter == _SPACE and not quoted:
                    return _GIVE_UP
                word += 1
                ends[word] = end
            if quoted and text[at] != _QUOTE:
                return _GIVE_UP
            at += U(quoted)
            if cell < len(floats) - 1:
                if text[at] != delimiter:
                    return _GIVE_UP
                at += U(1)
        at = _past_padding(text, at, delimiter)
        if text[at] != _NEWLINE and text[at] != _RETURN:
            return _GIVE_UP
        row += 1
    return row
