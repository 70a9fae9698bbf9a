"""Barcodes, image barcodes and the matches of one pair of samples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget import workers
from cmpi_widget.checks import check_rows
from cmpi_widget.core.cost import sweep_cost
from cmpi_widget.core.elders import summarise_subsets
from cmpi_widget.core.options import MAX_SAMPLE_SIZE, check_affinity, check_degree
from cmpi_widget.core.tiles import match_tile
from cmpi_widget.files.intake import as_space
from cmpi_widget.geometry.metrics import Metric, Space
from cmpi_widget.geometry.patches import Tabulated
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.homology.matching import affinities

if TYPE_CHECKING:
    import pandas as pd


def barcode(X: Any, *, degree: int = 1, metric: Metric = "euclidean") -> np.ndarray:
    """The bars of X's Rips filtration over Z/2, in edge lengths.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix, AnnData or path
        A row per point.
    degree : int, default 1
        0 for clusters, 1 for loops, 2 for voids.
    metric : str or callable, default "euclidean"
        As in `cmpi`.

    Returns
    -------
    ndarray of shape (k, 2)
        Births and deaths. As in Ripser, bars of zero length are left out, and degree 0 ends with
        the infinite bar.
    """
    space = as_space(X, metric=metric)
    return filtration_bars(whole_matrix(space, check_degree(degree)), degree)


def image_barcode(
    X: Any, rows: Any, *, degree: int = 1, metric: Metric = "euclidean"
) -> np.ndarray:
    """The image barcode of X[rows] in X: the subset's bars, as long as they last in X.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix, AnnData or path
        A row per point.
    rows : array of int
        The subset's row numbers.
    degree : int, default 1
        0 for clusters, 1 for loops, 2 for voids.
    metric : str or callable, default "euclidean"
        As in `cmpi`.

    Returns
    -------
    ndarray of shape (k, 2)
        Births and deaths.
    """
    space, degree = as_space(X, metric=metric), check_degree(degree)
    rows = np.unique(check_rows("rows", rows, len(space)))
    matrix = whole_matrix(space, degree)
    (summary,) = summarise_subsets(matrix, [rows], degree)
    (deaths,) = in_degree(degree).images(matrix, [(rows, summary)])
    bars = np.column_stack([summary.bars[:, 0], deaths.value])[deaths.edge >= 0]
    return np.vstack([bars, [0, np.inf]]) if degree == 0 else bars


def match(
    X: Any,
    rows_a: Any,
    rows_b: Any,
    *,
    degree: int = 1,
    metric: Metric = "euclidean",
    affinity: str = "A",
) -> pd.DataFrame:
    """The bars of X[rows_a] and X[rows_b] whose images in their union die together.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix, AnnData or path
        A row per point.
    rows_a, rows_b : array of int
        The two samples' row numbers.
    degree : int, default 1
        0 for clusters, 1 for loops, 2 for voids.
    metric : str or callable, default "euclidean"
        As in `cmpi`.
    affinity : "A", "B", "C" or "D", default "A"
        How a match is scored.

    Returns
    -------
    DataFrame
        A row per match of positive affinity, the strongest first: the birth and death of each
        bar, their `image_death` and the `affinity`.
    """
    import pandas as pd

    space, degree, affinity = (
        as_space(X, metric=metric),
        check_degree(degree),
        check_affinity(affinity),
    )
    given = check_rows("rows_a", rows_a, len(space)), check_rows("rows_b", rows_b, len(space))
    union = np.union1d(*given)
    require_sweep(len(union), degree)
    matrix = space.distances(union)
    samples = [np.searchsorted(union, np.unique(rows)) for rows in given]
    summaries = summarise_subsets(matrix, samples, degree)
    tile = match_tile(
        Tabulated(matrix),
        dict(enumerate(samples)),
        degree,
        dict(enumerate(summaries)),
        np.array([[0, 1]]),
    )
    a, b = (summaries[side].bars[tile.matches[:, side].astype(int)] for side in range(2))
    strength = affinities(a, b, tile.matches[:, 2], affinity)
    kept = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > 0)]
    return pd.DataFrame(
        np.column_stack([a, b, tile.matches[:, 2], strength])[kept],
        columns=["birth_a", "death_a", "birth_b", "death_b", "image_death", "affinity"],
    )


def filtration_bars(matrix: np.ndarray, degree: int) -> np.ndarray:
    """The bars of a matrix of edge values, with the vertices' values on its diagonal."""
    bars = in_degree(degree).bars(matrix)
    return np.vstack([bars, [matrix.diagonal().min(), np.inf]]) if degree == 0 else bars


def whole_matrix(space: Space, degree: int) -> np.ndarray:
    """All distances of a space that is small enough to be swept. It may be the user's own array."""
    require_sweep(len(space), degree)
    points = space.cloud.points
    if space.metric == "precomputed" and isinstance(points, np.ndarray) and not space.cloud.on_disk:
        return np.require(np.asarray(points), np.float64, ["C", "W"])
    return space.distances(np.arange(len(space)))


def require_sweep(points: int, degree: int) -> None:
    """Refuse to sweep more points at once than the limit or the memory allows."""
    seconds, needed = sweep_cost(points, degree)
    remedy = "Use cw.cmpi, whose cost does not grow with the number of rows."
    if points > (most := 2 * MAX_SAMPLE_SIZE[degree]):
        raise ValueError(
            f"{points:,} rows are too many to sweep at once in degree {degree}: the limit is "
            f"{most:,}, and these would take about {needed / 1e9:,.1f} GB and {seconds:,.0f} s. "
            f"{remedy}"
        )
    if needed > 1e8:
        workers.require_memory(needed, f"A sweep of {points:,} rows", remedy)
