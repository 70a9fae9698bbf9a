"""All distances among the rows that have been asked for so far, for wide clouds of few rows.

There the distances cost more than the topology, and every probe, size and pair can share them.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field

import numpy as np

from cmpi_widget.geometry.euclidean import mirrored
from cmpi_widget.geometry.patches import WIDE_COLUMNS, Patch, blank_table

_MOST_ROWS = 8192  # their table takes half a gigabyte
# Gives a patch that holds some increasing rows, and their positions in it.
Source = Callable[[np.ndarray], tuple[Patch, np.ndarray]]


def worth_keeping(n_rows: int, columns: int) -> bool:
    return columns >= WIDE_COLUMNS and n_rows <= min(_MOST_ROWS, 4 * columns)


@dataclass(frozen=True, eq=False)
class KnownDistances:
    """A table that never changes, so that threads can share it. `grown` gives a larger one."""

    slots: np.ndarray  # each row's place in the table, or -1
    table: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))

    def block(self, rows_a: np.ndarray, rows_b: np.ndarray) -> np.ndarray:
        places = np.add.outer(self.slots[rows_a] * len(self.table), self.slots[rows_b])
        return self.table.take(places, mode="wrap")  # which skips the check of bounds

    def grown(
        self, rows: np.ndarray, source: Source, threads: int
    ) -> Generator[float, None, "KnownDistances"]:
        """The table with these rows too. Yields often the share of the work that is done."""
        old, new = len(self.table), rows[self.slots[rows] < 0]
        if not len(new):
            return self
        if 4 * (old + len(new)) > 3 * len(self.slots):  # the rest would soon be asked for too
            new = np.flatnonzero(self.slots < 0)
        slots, size = self.slots.copy(), old + len(new)
        slots[new] = np.arange(old, size)
        held = np.flatnonzero(slots >= 0)
        patch, positions = source(held)
        table = blank_table(size)
        table[:old, :old] = self.table
        yield from patch.tabulate(table, positions[np.argsort(slots[held])], old, threads)
        return KnownDistances(slots, mirrored(table[:size]))
