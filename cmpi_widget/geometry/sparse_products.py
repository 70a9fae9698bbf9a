"""Inner products of sparse rows. Each is a running sum over the columns in their order."""

from typing import Any

import numpy as np

from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.kernels.lanes import LANES, load, repeated, store

_GROUP = 2 * LANES


def products(a: Any, b: Any) -> np.ndarray:
    """`a @ b.T` as a dense array, for two sparse matrices."""
    out = np.empty((a.shape[0], b.shape[0] + _GROUP))
    _multiply(out, *_parts(a), *_parts(b), np.zeros(a.shape[1], np.uint32))
    return out[:, : b.shape[0]]


def _parts(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    matrix = matrix.tocsr()
    columns = matrix.indices.astype(np.uint32)
    return matrix.indptr.astype(np.int64), columns, np.require(matrix.data, float, ["C", "W"])


@kernel
def _multiply(
    out: np.ndarray,
    a_starts: np.ndarray,
    a_columns: np.ndarray,
    a_values: np.ndarray,
    b_starts: np.ndarray,
    b_columns: np.ndarray,
    b_values: np.ndarray,
    places: np.ndarray,
) -> None:
    """A group of b's rows is laid side by side in a dense panel, and all of a's rows pass it.

    The panel has only the columns that the group uses. The others share its row 0, of zeros.
    """
    count = len(b_starts) - 1
    for j in range(0, count, _GROUP):
        first, last = b_starts[j], b_starts[min(j + _GROUP, count)]
        panel, used = np.zeros((1 + min(last - first, len(places)), _GROUP)), 0
        for lane in range(min(_GROUP, count - j)):
            for entry in range(b_starts[j + lane], b_starts[j + lane + 1]):
                if not places[b_columns[entry]]:
                    used += 1
                    places[b_columns[entry]] = used
                panel[places[b_columns[entry]], lane] += b_values[entry]
        for i in range(len(out)):
            left = right = repeated(0.0)
            for entry in range(np.uint64(a_starts[i]), np.uint64(a_starts[i + 1])):
                value, row = repeated(a_values[entry]), places[a_columns[entry]]
                left = left + value * load(panel, row, 0)
                right = right + value * load(panel, row, LANES)
            store(out, i, j, left)
            store(out, i, j + LANES, right)
        for entry in range(first, last):
            places[b_columns[entry]] = 0
