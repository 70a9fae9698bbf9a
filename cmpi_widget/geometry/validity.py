"""What a block of coordinates or distances must satisfy, and the words for when it does not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# Rounding, relative to a typical distance. It covers distances that passed through single
# precision or six printed digits, and the square root of a Gram matrix's error on the diagonal.
_ROUNDING = 2e-6
_ROUNDING_SINGLE = 1e-3
DROP_GAPS = 'To leave out the rows with gaps, read the data with missing="drop".'


def to_array(X: Any) -> np.ndarray:
    if isinstance(X, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in X):
        return np.ma.asarray(X)
    try:
        array = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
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


def require_real(dtype: np.dtype) -> None:
    if dtype.kind == "c":
        raise TypeError(
            "The data is complex. Pass real coordinates, such as np.hstack([X.real, X.imag])."
        )
    if dtype.kind not in "biuf":
        raise TypeError(f"The data has type {dtype}, not numbers. Convert it to floats first.")


def bad_value(value: Any, row: int, column: int, names: Sequence[str] | None) -> ValueError:
    what = "NaN (a missing value)" if np.isnan(value) else "an infinite value"
    where = f"column {column}" if names is None else f"column {names[column]!r}"
    remedy = DROP_GAPS if np.isnan(value) else "Every value must be finite."
    return ValueError(f"The data has {what} at row {row}, {where} (counting from 0). {remedy}")


def require_finite(block: np.ndarray, rows: Any, names: Sequence[str] | None) -> None:
    """`rows` are the numbers in the whole cloud of the block's rows."""
    if block.dtype.kind == "f" and not np.isfinite(block).all():
        row, column = np.argwhere(~np.isfinite(block))[0]
        raise bad_value(block[row, column], rows[row], column, names)


def require_finite_sparse(matrix: Any, rows: Any, names: Sequence[str] | None) -> None:
    values = matrix.data
    # The extremes show NaN and infinity, and need no array as long as the data.
    if values.size and not (np.isfinite(values.min()) and np.isfinite(values.max())):
        entry = np.argmin(np.isfinite(values))
        row = np.searchsorted(matrix.indptr, entry, side="right") - 1
        raise bad_value(values[entry], rows[row], matrix.indices[entry], names)


def rounding_slack(corner: np.ndarray, dtype: np.dtype) -> float:
    """How far from symmetric, or from zero on the diagonal, rounding can leave a distance matrix.

    It follows the median of a corner, so that a few huge entries cannot excuse the rest.
    """
    positive = corner[np.isfinite(corner) & (corner > 0)]
    single = dtype.kind == "f" and dtype.itemsize < 8
    typical = float(np.median(positive)) if positive.size else 0.0
    return typical * (_ROUNDING_SINGLE if single else _ROUNDING)


def resembles_distances(corner: np.ndarray, dtype: np.dtype) -> bool:
    """Whether a square matrix, judged by its top left corner, is a table of distances."""
    slack = rounding_slack(corner, dtype)
    corner = np.nan_to_num(
        np.where(np.isnan(corner), corner.T, corner)
    )  # gaps make no points of it
    if len(corner) < 3 or slack == 0:
        return False
    if not (np.abs(corner.diagonal()).max() <= slack and corner.min() >= -slack):
        return False
    if np.allclose(corner, corner.T, rtol=_ROUNDING, atol=slack):
        return True
    # A zero diagonal is no accident in a large, full matrix: it is triangular or directed.
    return len(corner) >= 12 and int(np.count_nonzero(corner)) > 0.45 * corner.size


def symmetric_distances(
    block: np.ndarray, mirror: np.ndarray, rows: np.ndarray, columns: np.ndarray, slack: float
) -> np.ndarray:
    """Check D[rows][:, columns] against `mirror`, the same block of D's transpose.

    Returns it with rounding removed; that is `block` itself where there was none.
    """

    def refuse(wrong: np.ndarray, fault: str, remedy: str) -> None:
        if wrong.any():
            i, j = np.argwhere(wrong)[0]
            raise ValueError(
                f"The precomputed distance matrix {fault}: row {rows[i]}, column {columns[j]} is "
                f"{block[i, j]:.9g}{remedy.format(mirror=mirror[i, j])}"
            )

    diagonal = rows[:, None] == columns
    sound = block.min(initial=0) == 0 and np.isfinite(block.max(initial=0))
    if sound and np.array_equal(block, mirror) and not block[diagonal].any():
        return block
    if np.isfinite(block).all() and not np.isfinite(mirror).all():
        return symmetric_distances(mirror.T, block.T, columns, rows, slack)
    refuse(np.isnan(block), "contains NaN", ". Give every pair a distance.")
    refuse(np.isinf(block), "has an infinite entry", ". Use a finite value above all the others.")
    refuse(block < -slack, "has a negative entry", ". Convert similarities to distances first.")
    refuse(
        diagonal & (block > slack),
        "is nonzero on the diagonal",
        ". Convert similarities to distances first, or use np.fill_diagonal(D, 0).",
    )
    larger = np.maximum(block, mirror)
    refuse(
        np.abs(block - mirror) > slack + _ROUNDING * larger,
        "is not symmetric",
        ", but its mirror image is {mirror:.9g}. Symmetrise it, as by np.maximum(D, D.T).",
    )
    larger[diagonal | (larger < 0)] = 0
    return larger
