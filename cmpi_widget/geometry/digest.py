"""A digest of a cloud's values, to tell whether the user has changed them since."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_128

from cmpi_widget.geometry.cloud import Cloud

_BLOCK_VALUES = 1 << 19
_ROWS_ON_DISK = 4


def digest(arrays: Iterable[np.ndarray]) -> str:
    found = xxh3_128()
    for array in arrays:
        found.update(f"{array.shape}{array.dtype}".encode())
        step = max(1, _BLOCK_VALUES * len(array) // max(array.size, 1))
        for start in range(0, len(array), step):
            found.update(np.ascontiguousarray(array[start : start + step]).view(np.uint8).data)
    return found.hexdigest()


def values_digest(cloud: Cloud) -> str:
    """Of all the values in memory, or of a few rows of those that lie elsewhere."""
    points = cloud.stored
    if cloud.on_disk or not (cloud.is_sparse or isinstance(points, np.ndarray)):
        rows = (points[i : i + 1] for i in range(0, len(cloud), len(cloud) // _ROWS_ON_DISK + 1))
        return digest(row.toarray() if cloud.is_sparse else np.asarray(row) for row in rows)
    if cloud.is_sparse:
        points.sum_duplicates()  # scipy does this in place at will, and it changes no value
        return digest([points.data, points.indices, points.indptr])
    # A data frame's values lie column by column.
    return digest([points.T if points.flags.f_contiguous else points])


def require_unchanged(cloud: Cloud, before: str, needed_for: str) -> None:
    if values_digest(cloud) != before:
        raise ValueError(
            f"{needed_for} needs all the rows, but the data has changed since it was analysed. "
            "Analyse it again, and pass X.copy() if you will go on changing X."
        )
