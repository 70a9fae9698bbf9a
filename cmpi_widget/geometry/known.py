"""All distances among the rows that have been asked for so far, for wide clouds of few rows.

There the distances cost more than the topology, and every probe, size and pair can share them.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field

import numpy as np

from cmpi_widget.geometry.patches import WIDE_COLUMNS, Patch
from cmpi_widget.kernels.compiled import kernel

_MOST_ROWS = 8192  # their table takes a quarter of a gigabyte
# Gives a patch that holds some increasing rows, and their positions in it.
Source = Callable[[np.ndarray], tuple[Patch, np.ndarray]]


def worth_keeping(n_rows: int, columns: int) -> bool:
    return columns >= WIDE_COLUMNS and n_rows <= min(_MOST_ROWS, 4 * columns)


@dataclass(frozen=True, eq=False)
class KnownDistances:
    """A table that never changes, so that threads can share it. `grown` gives a larger one."""

    slots: np.ndarray  # each row's place in the table, or -1
    triangle: np.ndarray = field(default_factory=lambda: np.empty(0))  # the lower, row by row

    def block(self, rows_a: np.ndarray, rows_b: np.ndarray) -> np.ndarray:
        out = np.empty((len(rows_a), len(rows_b)))
        _gather(out, self.triangle, self.slots[rows_a], self.slots[rows_b])
        return out

    def grown(
        self, rows: np.ndarray, source: Source, threads: int
    ) -> Generator[float, None, KnownDistances]:
        """The table with these rows too. Yields often the share of the work that is done."""
        old, new = self.slots.max() + 1, rows[self.slots[rows] < 0]
        if 16 * len(new) < old:  # each growth reads all the old rows, so none should be tiny
            new = np.union1d(new, np.flatnonzero(self.slots < 0)[: old // 16])
        slots, size = self.slots.copy(), old + len(new)
        slots[new] = np.arange(old, size)[::-1]
        held = np.flatnonzero(slots >= 0)
        patch, positions = source(held)
        table = yield from patch.tabulate(positions[np.argsort(-slots[held])], len(new), threads)
        further = [row[i:size][::-1] for i, row in enumerate(table)]
        return KnownDistances(slots, np.concatenate([self.triangle, *further[::-1]]))


@kernel
def _gather(out: np.ndarray, triangle: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    for i in range(len(a)):
        for j in range(len(b)):
            row, column = max(a[i], b[j]), min(a[i], b[j])
            out[i, j] = triangle[np.uint64((row * (row + 1) >> 1) + column)]
