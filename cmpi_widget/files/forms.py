"""Arrays, frames, sparse matrices and AnnData in the form of a cloud."""

import math
from functools import partial
from typing import Any

import numpy as np

from cmpi_widget.files.annotated import from_parts, is_anndata, parts_in_memory
from cmpi_widget.geometry import validity as checks
from cmpi_widget.geometry.cloud import Cloud, as_distances, as_points, is_on_disk


def checked(X: Any, *, precomputed: bool | None = False) -> Cloud:
    """What `as_cloud` does with anything but a path."""
    cloud = X if isinstance(X, Cloud) else wrap(X, condensed=bool(precomputed))
    if precomputed:
        return as_distances(cloud)
    if precomputed is not None:
        as_points(cloud)
    if cloud is not X and not cloud.on_disk:
        cloud.check_whole()
    return cloud


def wrap(X: Any, *, condensed: bool = False) -> Cloud:
    """Give X the form of a cloud, without looking at its values."""
    if hasattr(X, "as_points"):
        X = X.as_points()
    if is_anndata(X):
        return from_anndata(X)
    if hasattr(X, "tocsr"):
        return _from_array(X.tocsr())
    if is_table(X) and not _is_masked(X):
        from cmpi_widget.files.data_frames import from_frame

        return from_frame(X)
    if _is_masked(X):
        position = tuple(np.argwhere(np.ma.getmaskarray(np.ma.asarray(X)))[0].tolist())
        raise ValueError(
            f"The data has masked values, the first at {position}. Drop those rows with "
            "np.ma.compress_rows(X), or fill them in with X.filled(value)."
        )
    if not (is_on_disk(X) and hasattr(X, "dtype")) or isinstance(X, np.ma.MaskedArray):
        X = _to_array(X)
        if is_table(X):
            return wrap(X)
    if condensed and len(X.shape) == 1 and math.isqrt(8 * len(X) + 1) ** 2 == 8 * len(X) + 1:
        from scipy.spatial.distance import squareform

        X = squareform(X)
    return _from_array(X)


def is_table(X: Any) -> bool:
    """Whether X has columns of their own types, some of which may be labels."""
    if isinstance(X, np.ndarray):
        return bool(X.dtype.names) or (X.dtype.kind in "OSTU" and X.ndim == 2)
    return isinstance(X, dict) or any(
        kind.__module__.startswith(("pandas", "polars", "pyarrow", "cmpi_widget"))
        and kind.__name__ in ("DataFrame", "Series", "Table")
        for kind in type(X).__mro__
    )


def _is_masked(X: Any) -> bool:
    if isinstance(X, list | tuple):
        return any(isinstance(row, np.ma.MaskedArray) and _is_masked(row) for row in X)
    return isinstance(X, np.ma.MaskedArray) and bool(np.count_nonzero(X.mask))


def _to_array(X: Any) -> np.ndarray:
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(
            "The rows have different lengths. Give every point the same number of coordinates."
        ) from error
    if array.ndim == 0:
        raise TypeError(
            f"Expected an array, a table or a file name, with a row per point; got "
            f"{type(X).__name__}."
        )
    return array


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


def from_anndata(data: Any, key: str | None = None) -> Cloud:
    return from_parts(parts_in_memory(data), key, wrap, partial(from_anndata, data))
