"""The kernel that adds a sparse matrix's rows into bins, in one pass."""

import numpy as np

from cmpi_widget.kernels.compiled import kernel, step

_TABLED = 16  # nearly all counts are below this, so a row needs few logarithms


@kernel
def add_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    bins: np.ndarray,
    order: np.ndarray,
    depth: float,
    sums: np.ndarray,
    squares: np.ndarray,
) -> np.ndarray:
    """Add each CSR row to `sums[bin]` and its squares to `squares`, and return the rows' totals.

    A row whose bin is -1 is left out. If `depth` is positive the values are counts, which are
    scaled to that total and logged. `order` sorts the rows by bin, to keep its sums in the cache.
    """
    totals, logs = np.zeros(len(bins)), np.zeros(_TABLED)
    for row in order:
        own, where = values[starts[row] : starts[row + 1]], columns[starts[row] : starts[row + 1]]
        totals[row] = _total(own)
        if bins[row] < 0:
            continue
        into, factor = sums[bins[row]], depth / totals[row] if totals[row] > 0 else 0.0
        for count in range(1, _TABLED if depth else 0):
            logs[count] = np.log1p(count * factor)
        for j in range(len(own)):
            value, column = 1.0 * own[j], np.uintp(where[j])
            if depth:
                count = int(min(abs(value), _TABLED - 1))
                value = logs[count] if count == value else np.log1p(value * factor)
            into[column] += value
            squares[column] += value * value
    return totals


@step
def _total(values: np.ndarray) -> float:
    """In four running sums, which need not wait for each other."""
    a = b = c = d = 0.0
    whole = len(values) // 4
    for j in range(whole):
        a += values[4 * j]
        b += values[4 * j + 1]
        c += values[4 * j + 2]
        d += values[4 * j + 3]
    for value in values[4 * whole :]:
        a += value
    return a + b + c + d
