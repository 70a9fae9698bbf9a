"""Distances in the forms that are no full matrix: triangles, one long list, and tables of pairs."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from cmpi_widget.files import cells
from cmpi_widget.files.choices import Choices
from cmpi_widget.geometry.cloud import Cloud

_PADDING = re.compile(r"(?<!\S)(NA|NaN|nan|-|\.)(?!\S)")
_ASK = "Read it with distances=True, or with distances=False if its rows are points."


def unfolded(values: np.ndarray, upper: bool = True) -> np.ndarray:
    """The full matrix of a triangle without its diagonal, given row by row. pdist's is upper."""
    size = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if size * (size - 1) != 2 * len(values):
        raise ValueError(
            f"{len(values):,} distances do not fill a triangle: {size} points have "
            f"{size * (size - 1) // 2:,}. Check that the data is complete."
        )
    matrix, below = np.zeros((size, size)), np.tri(size, k=-1, dtype=bool)
    matrix[below.T if upper else below] = values
    return matrix + matrix.T


def read_triangle(
    rows: Callable[[], Iterator[list[str]]], choices: Choices, side: str | None = None
) -> Cloud | None:
    """Rows of cells as distances, if they make a triangle, or if a suffix has declared its side."""
    head = list(islice(rows(), 12))
    counts = [sum(map(bool, map(cells.is_numeral, row))) for row in head]
    filled = [count for count in counts if count]
    steps = set(np.diff(filled[2:] if len(filled) > 5 else filled).tolist())
    found = len(filled) > 2 and steps in ({1}, {-1}) and (len(filled) > 5 or 1 in filled)
    if not (found or side) or choices.distances is False:
        return None
    # Above the triangle may stand a title, the points' names, or PHYLIP's count of them.
    start, size, headings = 0, 0, 0
    named = not (cells.is_numeral(head[-1][0]) or cells.is_missing(head[-1][0]))
    for k, row in enumerate(head[:-1][:3] if found else ()):
        words = sum(not (cells.is_numeral(cell) or cells.is_missing(cell)) for cell in row)
        off_step = counts[k] and {counts[k + 1] - counts[k]} != steps
        if words > named or off_step or (row[2:] and row == [*map(str, range(len(row)))]):
            headings = words if words > 2 and len(row) == len(head[-1]) else 0
            start, size = k + 1, int(row[0]) if row[0].isdigit() and not any(row[1:]) else counts[k]
    mark = choices.decimal or cells.decimal_mark(cell for row in head[start:] for cell in row[:50])
    upper = steps == {-1} if found else side == "upper"
    # Names that are numbers show only by the size that the heading has declared.
    for has_names in (False, True) if size > 2 and not named else ():
        with suppress(ValueError):
            cloud = _from_rows(islice(rows(), start, None), has_names, upper, mark)
            if len(cloud) == size:
                return cloud
    cloud = _from_rows(islice(rows(), start, None), named, upper, mark)
    if size > 2 and len(cloud) != size:
        raise ValueError(f"It declares {size} points, but has distances among {len(cloud)}.")
    return None if 0 < headings < len(cloud) else cloud  # a table with gaps


def _from_rows(rows: Iterator[list[str]], named: bool, upper: bool, mark: str) -> Cloud:
    import pandas as pd

    names, numbers = [], []
    for row in rows:
        names += row[:named]
        text = " ".join(row[named:]).replace(mark, ".").replace("−", "-")
        try:
            numbers.append(np.array(_PADDING.sub("", text).split(), dtype=float))
        except ValueError as error:
            raise ValueError(f"The triangle of distances has a faulty cell: {error}.") from None
    matrix = unfolded(np.concatenate(numbers), upper)
    # A triangle that includes its diagonal has read as one of a point more, with that beside it.
    half = np.triu(matrix[:-1, 1:]) if upper else np.tril(matrix[1:, :-1])
    if len(half) > 1 and not half.diagonal().any():
        matrix = half + half.T
    elif len(half) > 2:
        _refuse_similarities(np.where(half, half, half.T)[:64, :64])
    row_names = pd.Index(names) if len(names) == len(matrix) else None
    return Cloud(matrix, precomputed=True, row_names=row_names)


def from_pairs(
    ends: list[Any], values: Any, names: Sequence[str], told: bool | None
) -> Cloud | None:
    """The matrix that a table of (one point, another, their distance) lists; None if it is none."""
    if any(end.dtype.kind in "fcbM" for end in ends) or (not told and "x" in names):
        return None
    import pandas as pd

    kind = int if all(end.dtype.kind in "iu" for end in ends) else str
    codes, points = pd.factorize(np.concatenate([np.asarray(end, kind) for end in ends]), sort=True)
    a, b = codes.reshape(2, -1)
    size, shared = len(points), len(np.intersect1d(a, b))
    pairs = pd.Series(values).groupby(np.minimum(a, b) * size + np.maximum(a, b))
    # Whole coordinates repeat too, but then a pair has several values, or one with itself.
    consistent = np.allclose(pairs.min(), pairs.max()) and len(set(values[a == b])) <= 1
    if not told and not (consistent and 2 * shared >= size > 3 and len(a) >= 1.5 * size):
        return None
    if not told and kind is int and points[0] < 0:
        return None
    absent = size * (size - 1) // 2 - (pairs.ngroups - len(set(a[a == b])))
    if absent:
        raise ValueError(
            f"This lists pairs among {size:,} points, but lacks {absent:,} of them, so it is a "
            'weighted graph. Use the metric "shortest_path", or read it with distances=False if '
            "its rows are points."
        )
    if not told and not re.search(r"dist|dissim|rmsd|^d$", names[2], re.I):
        raise ValueError(f"This lists every pair of {size:,} points. Are they distances? {_ASK}")
    matrix = np.zeros((size, size))
    matrix[b, a] = values
    matrix[a, b] = values
    note = f"Read as the distances among {size:,} points, a pair on each row."
    return Cloud(matrix, notes=(note,), precomputed=True, row_names=pd.Index(points))


def as_matrix(cloud: Cloud) -> Cloud:
    """Distances that are one long list, or half of a square, as a full matrix."""
    if 1 in cloud.shape and not cloud.is_sparse:
        matrix = unfolded(values := np.asarray(cloud).ravel())
        # A text file may hold Ripser's order, and then only that obeys the triangle inequality.
        if "encoding" in cloud.choices and not _is_metric(matrix):
            matrix = lower if _is_metric(lower := unfolded(values, upper=False)) else matrix
        return Cloud(matrix, source=cloud.source, choices=cloud.choices)
    return _completed(cloud)


def _completed(cloud: Cloud) -> Cloud:
    """A square matrix with only zeros or gaps on one side of its diagonal, mirrored."""
    if cloud.on_disk or cloud.is_sparse or cloud.shape[1] != len(cloud) or len(cloud) < 3:
        return cloud
    for matrix in (cloud.points, cloud.points.T):
        if matrix[-1].any() and not any(
            np.nan_to_num(row[k + 1 :]).any() for k, row in enumerate(matrix)
        ):
            full = (
                np.tril(matrix, -1)
                + np.tril(matrix, -1).T
                + np.diag(np.nan_to_num(matrix.diagonal()))
            )
            note = "Only one triangle of the matrix is filled, and the other is its mirror image."
            return replace(cloud, points=full, notes=(*cloud.notes, note), precomputed=True)
    return cloud


def judged(cloud: Cloud) -> Cloud:
    """A file's numbers that nobody has called points or distances. Asks if they are neither."""
    if cloud.on_disk or cloud.is_sparse or cloud.precomputed:
        return cloud
    if cloud.shape[1] == len(cloud) >= 8:
        full = _completed(cloud)  # if it is a triangle, its diagonal is checked later
        _refuse_similarities(full.points[:64, :64])
        return full
    count = max(cloud.shape)
    fills = 1 in cloud.shape and count >= 45 and math.isqrt(8 * count + 1) ** 2 == 8 * count + 1
    if fills and _in_order_of_pairs(cloud.points.ravel()):
        raise ValueError(f"These {count:,} numbers may be distances, as from pdist. {_ASK}")
    return cloud


def _in_order_of_pairs(values: np.ndarray) -> bool:
    """Whether values obey the triangle inequality by their order, and not by being all alike.

    A time series that stays well above zero obeys it in any order. One that falls slowly does
    too, but its values hardly differ within a row of the triangle.
    """
    for upper in (True, False):
        corner = unfolded(values, upper)[:40, :40]
        side = np.tri(len(corner), k=-1, dtype=bool)
        filled = np.ma.masked_where(~(side.T if upper else side), corner)
        if (filled - filled.mean(axis=1, keepdims=True)).var() < 0.4 * filled.var():
            continue
        rng, entries = np.random.default_rng(0), corner[side]
        for detour in (1.001, 2.001):
            shuffles = (unfolded(rng.permutation(entries)) for _ in range(200))
            if _is_metric(corner, detour) and not any(_is_metric(s, detour) for s in shuffles):
                return True
    return False


def _is_metric(matrix: np.ndarray, detour: float = 2.001) -> bool:
    """Judged by a corner. Twice the detour allows for squared distances."""
    corner = matrix[:40, :40]
    return bool((corner[:, None] <= detour * (corner[:, :, None] + corner)).all())


def _refuse_similarities(matrix: np.ndarray) -> None:
    """A symmetric matrix in which each point is most like itself."""
    own = np.sqrt(matrix.diagonal().clip(0))
    alike = own.all() and (abs(matrix) <= 1.001 * np.outer(own, own)).all()
    if alike and np.triu(matrix, 1).any() and np.allclose(matrix, matrix.T):
        raise ValueError(
            "These are similarities, such as correlations: the diagonal is largest, not zero. "
            "Convert them to distances, as by np.sqrt(2 - 2 * S) if the diagonal is 1. If the rows "
            "are points, read it with distances=False."
        )
