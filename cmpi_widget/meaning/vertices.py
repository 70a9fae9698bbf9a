"""A network's rows by the names of their vertices."""

import warnings

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.files.networks import VERTEX
from cmpi_widget.meaning.places import Places


def by_name(rows: np.ndarray, record: Record, places: Places) -> np.ndarray:
    """Sampled rows. Those of any other data, and of vertices named 0, 1, 2..., stay numbers."""
    if not record.named_vertices:
        return rows.copy()
    if record.filtration is not None:
        return np.asarray(record.filtration.cloud.row_names)[rows]
    layout = places.layout
    if layout.labels is not None and VERTEX in layout.labels:
        return layout.labels[VERTEX].to_numpy()[np.searchsorted(layout.rows, rows)]
    warnings.warn(
        "These are row numbers, not names: the saved result holds none. Load it with data=, or "
        f"save it with labels={VERTEX!r}.",
        stacklevel=3,
    )
    return rows.copy()
