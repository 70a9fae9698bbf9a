"""How much added outliers change a diagram."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.checks import one_of, whole_number
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.robust.filter import Filter, require_filter
from cmpi_widget.robust.grids import bottleneck, grid_axes, grid_barcode
from cmpi_widget.robust.median_of_means import mom_distance, mom_kernel_distance

if TYPE_CHECKING:
    import pandas as pd


def influence(
    function: Filter,
    outliers: Any,
    *,
    copies: int = 1,
    degree: int = 0,
    bounds: Any = None,
    resolution: Any = None,
) -> float:
    """How much added outliers move a grid diagram, for their share of the rows.

    Parameters
    ----------
    function : Filter
        Its bandwidth or block count is held.
    outliers : array-like
        A point, or several.
    copies : int
        Of each.
    degree : int
        0 for clusters, 1 for loops, 2 for voids.
    bounds, resolution
        As in `sample_grid`. One grid serves both diagrams.

    Returns
    -------
    float
        The bottleneck distance from before to after, over the share j / (n + j) of j added rows.
    """
    require_filter(function)
    added = np.repeat(
        np.asarray(function.queries(outliers)), whole_number("copies", copies, 1), axis=0
    )
    spoiled = function.with_points(added)
    if bounds is None:
        boxes = np.hstack([function.bounds(), spoiled.bounds()])
        bounds = np.column_stack([boxes.min(axis=1), boxes.max(axis=1)])
    if resolution is None:
        resolution = [len(axis) for axis in grid_axes(function, bounds, None)]
    before, after = (
        grid_barcode(each, degree=degree, bounds=bounds, resolution=resolution)
        for each in (function, spoiled)
    )
    return bottleneck(before, after) * len(spoiled.cloud) / len(added)


def birth_influence(
    X: Any,
    point: Any,
    copies: Any,
    *,
    blocks: int | None = None,
    metric: str = "kernel",
    sigma: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """When a clump of outliers is born, with and without the median of means.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.
    point : array-like
        Where the outliers lie.
    copies : sequence of int
        The numbers of outliers to try.
    blocks : int, optional
        By default 2 × the largest of those + 1.
    metric : {"kernel", "euclidean"}
    sigma, seed
        As in `mom_kernel_distance`.

    Returns
    -------
    DataFrame
        A row per count. `plain_birth` and `mom_birth` are the point's entry into the weighted Rips
        filtration, as diameters; the `advance` columns say how much earlier the outliers made it.
    """
    import pandas as pd

    cloud = as_cloud(X)
    counts = [whole_number("copies", count, least=0) for count in np.atleast_1d(copies)]
    if blocks is None:
        blocks = min(2 * max(counts, default=0) + 1, len(cloud))
    is_kernel = one_of("metric", metric, ("kernel", "euclidean")) == "kernel"
    if sigma is not None and not is_kernel:
        raise ValueError('sigma belongs to metric="kernel". Leave it out, or use that metric.')
    table = pd.DataFrame(index=pd.Index(counts, name="copies"))
    for name, count in (("plain", 1), ("mom", blocks)):
        function = (
            mom_kernel_distance(cloud, count, sigma=sigma, seed=seed)
            if is_kernel
            else mom_distance(cloud, count, seed=seed)
        )
        place = np.asarray(function.queries(point), dtype=float)
        if len(place) != 1:
            raise ValueError(f"point must be one point; got {len(place):,}. Call once for each.")
        spoiled = (function.with_points(np.repeat(place, j, axis=0)) for j in counts)
        table[f"{name}_birth"] = births = np.array([2 * each(place)[0] for each in spoiled])
        table[f"{name}_advance"] = 2 * function(place)[0] - births
    return table
