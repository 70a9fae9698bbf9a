"""Arrays, frames, sparse matrices and AnnData in the form of a cloud."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cmpi_widget.files.annotated import from_parts, is_anndata, parts_in_memory
from cmpi_widget.files.choices import Choices
from cmpi_widget.geometry import validity as checks
from cmpi_widget.geometry.cloud import Cloud, as_distances, as_points
from cmpi_widget.geometry.stores import Part, is_on_disk


def checked(X: Any, *, precomputed: bool | None = False) -> Cloud:
    """What `as_cloud` does with anything but a path. A cloud may be made by hand, so it is too."""
    cloud = wrap(X, Choices(distances=precomputed or None))
    if precomputed is False:
        as_points(cloud)
    if cloud.network:
        return cloud
    square = cloud.is_distance_matrix and not cloud.on_disk
    if precomputed or cloud.precomputed or (square and np.isnan(cloud.points).any()):
        from cmpi_widget.files.distances import as_matrix

        mended = as_distances(replace(as_matrix(cloud), precomputed=False))
        return cloud if cloud.precomputed and mended.points is cloud.points else mended
    if not cloud.on_disk:
        cloud.check_whole()
    return cloud


def _rewrapped(cloud: Cloud) -> Cloud:
    if not cloud.network and (inner := wrap(cloud.stored)).points is not cloud.points:
        given = {k: v for k, v in vars(cloud).items() if hasattr(v, "shape") or v}
        cloud = replace(inner, **given | {"points": inner.points})
    sizes = {"columns": cloud.shape[1], "labels": len(cloud), "row_names": len(cloud)}
    for name, size in sizes.items():
        if (value := getattr(cloud, name)) is not None and len(value) != size:
            raise ValueError(f"The cloud's {name} have length {len(value)}, but need {size}.")
    return cloud


def wrap(X: Any, choices: Choices | None = None) -> Cloud:
    """Give X the form of a cloud. Only a table's values are looked at."""
    choices = choices or Choices()
    if isinstance(X, Cloud):
        return _rewrapped(X)
    if hasattr(X, "as_points"):
        X = X.as_points()
    if is_anndata(X):
        return with_arrays(from_parts(parts_in_memory(X), choices, wrap), partial(wrap, X))
    if hasattr(X, "tocsr"):
        return _from_array(X.tocsr())
    if not is_table(X) and not (is_on_disk(X) and hasattr(X, "dtype")):
        X = checks.to_array(X)
    if isinstance(X, np.ma.MaskedArray):
        if np.count_nonzero(X.mask) and (choices.missing != "drop" or is_table(X)):
            position = tuple(np.argwhere(X.mask)[0].tolist())
            raise ValueError(
                f"The data has masked values, the first at {position}. {checks.DROP_GAPS}"
            )
        X = np.where(X.mask, np.nan, X.data) if np.count_nonzero(X.mask) else X.data
    if is_table(X):
        from cmpi_widget.files.tables import Table, to_cloud

        if not isinstance(X, Table):
            from cmpi_widget.files.data_frames import frame_table

            X = frame_table(X, choices)
        choices.table = X
        return to_cloud(choices.table, choices)
    return _from_array(X[:][:, None] if len(X.shape) == 1 and choices.distances else X)


def is_table(X: Any) -> bool:
    """Whether X has columns of their own types, some of which may be labels."""
    if isinstance(X, np.ndarray):
        return bool(X.dtype.names) or (X.dtype.kind in "OSTU" and X.ndim == 2)
    return isinstance(X, dict) or any(
        kind.__module__.startswith(("pandas", "polars", "pyarrow", "cmpi_widget"))
        and kind.__name__ in ("DataFrame", "Series", "Table")
        for kind in type(X).__mro__
    )


def _from_array(X: Any) -> Cloud:
    checks.require_real(X.dtype)
    if len(X.shape) < 2:
        raise ValueError(
            f"The data has shape {X.shape}, but needs a row per point and a column per coordinate. "
            "For a single coordinate use X[:, None]; for the output of pdist, the metric "
            '"precomputed".'
        )
    if 0 in X.shape:
        raise ValueError(f"The data is empty: its shape is {X.shape}.")
    image_shape = tuple(X.shape[1:]) if len(X.shape) > 2 else None
    if image_shape and isinstance(X, np.ndarray) and (X.flags.c_contiguous or not is_on_disk(X)):
        X = X.reshape(len(X), -1)
    return Cloud(X, image_shape=image_shape)


def with_arrays(cloud: Cloud, reopen: Callable[[Choices], Cloud]) -> Cloud:
    """The cloud with a way to each of its AnnData's arrays."""
    other = partial(_other_array, reopen, cloud.row_names, rows=None)
    return replace(cloud, arrays={key: partial(other, key) for key in cloud.arrays})


def _other_array(reopen: Callable[[Choices], Cloud], names: Any, key: str, rows: Any) -> Cloud:
    cloud = with_arrays(reopen(Choices(key)), reopen)
    if not names.equals(cloud.row_names):
        raise ValueError("The AnnData's rows have changed since it was read. Read it again.")
    cloud = replace(cloud if rows is None else only_rows(cloud, rows), choices={"key": key})
    return checked(cloud, precomputed=None)


def without_gaps(cloud: Cloud) -> Cloud:
    """The rows that have no NaN. They keep their names, or else their old numbers as names."""
    gaps = np.zeros(len(cloud), bool)
    for rows, block in cloud.unchecked_chunks():
        if cloud.is_sparse:
            gaps[rows.start + (block := block.tocoo()).row[np.isnan(block.data)]] = True
        else:
            gaps[rows.start : rows.stop] = np.isnan(block).reshape(len(rows), -1).any(axis=1)
    if gaps.all():
        raise ValueError("Every row has a gap. Name the emptiest columns in the ignore option.")
    if not gaps.any():
        return cloud
    note = f"Left out {gaps.sum():,} of {len(cloud):,} rows, which have missing values."
    return replace(only_rows(cloud, np.flatnonzero(~gaps)), notes=(*cloud.notes, note))


def only_rows(cloud: Any, rows: np.ndarray) -> Cloud:
    import pandas as pd

    def narrowed(other: partial) -> partial:
        before = other.keywords["rows"]
        return partial(other, rows=rows if before is None else before[rows])

    return replace(
        cloud,
        points=Part(cloud.points, rows) if cloud.on_disk else cloud.points[rows],
        labels=None if cloud.labels is None else cloud.labels.iloc[rows].reset_index(drop=True),
        row_names=pd.Index(rows) if cloud.row_names is None else cloud.row_names[rows],
        arrays={key: narrowed(other) for key, other in cloud.arrays.items()},
    )
