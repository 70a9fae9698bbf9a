"""Where a record's features and sampled rows lie. Each is found on demand, and kept."""

from collections.abc import Iterable, Sequence

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.layout import Layout
from cmpi_widget.homology.degrees import in_degree


class Places:
    """A file supplies the `cycles` of all features and the `layout`, in place of the data."""

    def __init__(
        self, record: Record, cycles: Sequence[np.ndarray] = (), layout: Layout | None = None
    ) -> None:
        self._record, self._cycles, self._layout = record, dict(enumerate(cycles)), layout

    def of(self, record: Record) -> Places:
        """What is known here, for a record of the same features."""
        places = Places(record, layout=self._layout)
        places._cycles = self._cycles
        return places

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            self._layout = self._record.own("A layout").layout()
        return self._layout

    def cycle(self, k: int) -> np.ndarray:
        return self.cycles([k])[0]

    def cycles(self, features: Iterable[int]) -> list[np.ndarray]:
        """The cycles of many features, for one sweep per sample."""
        record, features = self._record, list(features)
        graph = record.graph
        wanted = np.array([k for k in features if k not in self._cycles], int)
        central = graph.centres()[wanted]
        for i in np.unique(graph.sample[central]):
            own, rows = graph.sample[central] == i, np.unique(record.samples[i])
            found = in_degree(record.degree).representatives(
                record.own("A cycle").square(i), record.summaries[i], graph.bar[central[own]]
            )
            self._cycles.update(zip(wanted[own].tolist(), map(rows.take, found), strict=True))
        return [self._cycles[k] for k in features]
