"""The kernel that adds a sparse matrix's rows into bins, in one pass."""

import numpy as np

from cmpi_widget.kernels.compiled import kernel

_TABLED = 16  # nearly all counts are below this, so a row needs few logarithms


@kernel
def add_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    bins: np.ndarray,
    depth: float,
    sums: np.ndarray,
    squares: np.ndarray,
) -> np.ndarray:
    """Add each CSR row to `sums[bin]` and its squares to `squares`, and return the rows' totals.

    A row whose bin is -1 is left out. If `depth` is positive the values are counts, which are
    scaled to that total and logged.
    """
    totals, logs = np.zeros(len(bins)), np.zeros(_TABLED)
    for row in range(len(bins)):
        own, where = values[starts[row] : starts[row + 1]], columns[starts[row] : starts[row + 1]]
        for value in own:
            totals[row] += value
        if bins[row] < 0:
            continue
        into, factor = sums[bins[row]], depth / totals[row] if totals[row] > 0 else 0.0
        for count in range(1, _TABLED if depth else 0):
            logs[count] = np.log1p(count * factor)
        for j in range(len(own)):
            value, column = np.float64(own[j]), np.uintp(where[j])
            if depth:
                count = int(min(abs(value), _TABLED - 1))
                value = logs[count] if count == value else np.log1p(value * factor)
            into[column] += value
            squares[column] += value * value
    return totals
