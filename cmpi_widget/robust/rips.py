"""Barcodes of weighted Rips filtrations (Anai et al.), computed by the package's own kernels."""

from typing import Any, cast

import numpy as np

from cmpi_widget.checks import require_positive
from cmpi_widget.core.filtration import Filtration, Weighted
from cmpi_widget.core.options import check_degree
from cmpi_widget.files.intake import as_space
from cmpi_widget.geometry.metrics import Metric
from cmpi_widget.homology.weighted import kernel_lengths, weighted_lengths
from cmpi_widget.paper.barcodes import filtration_bars, require_sweep
from cmpi_widget.robust.grids import longest_first
from cmpi_widget.robust.neighbours import spans, typical_radius


def weighted_barcode(
    X: Any,
    weights: Any,
    p: float = 1,
    degree: int = 1,
    *,
    metric: Metric | None = None,
    sigma: float | None = None,
) -> np.ndarray:
    """The bars of the Rips filtration in which rows of high weight enter late.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.
    weights : array-like, Filter or a filter's builder
        A radius for each row, as in `cmpi`.
    p : {1, 2, inf}
        At radius t, a row of weight f carries a ball of radius (tᵖ − fᵖ)^(1/p).
    degree : int
        0 for clusters, 1 for loops, 2 for voids.
    metric : str or callable, optional
        "kernel", for √(2 − 2k), or any metric of `cmpi`. By default that of the weights.
    sigma : float, optional
        The kernel metric's bandwidth; by default the filter's own.

    Returns
    -------
    ndarray of shape (k, 2)
        Births and deaths as diameters, longest first. Degree 0 has an infinite bar.
    """
    if p not in (1, 2, np.inf):
        raise ValueError(f"p must be 1, 2 or np.inf; got {p!r}.")
    if weights is None:
        raise TypeError("weights must be radii or a filter function. Without any, use cw.barcode.")
    space = as_space(X, metric="euclidean" if metric in (None, "kernel") else cast(Metric, metric))
    require_sweep(len(space), check_degree(degree))
    rows = np.arange(len(space))
    weighted = cast(Weighted, Filtration(space, weights).restrict(rows))

    if metric == "kernel" or (metric is None and weighted.kernel_sigma):
        if sigma is None:
            sigma = weighted.kernel_sigma or typical_radius(space.cloud) / 2
        sigma = require_positive("sigma", sigma)
    elif sigma is not None:
        raise ValueError('sigma belongs to metric="kernel". Leave it out, or use that metric.')

    matrix, radii = weighted.patch.square(rows), weighted.radii
    for span in spans(len(rows), (1 << 15) // len(rows)):  # the temporaries stay in the cache
        lengths = matrix[span] if sigma is None else kernel_lengths(matrix[span], sigma)
        matrix[span] = weighted_lengths(lengths, radii[span], radii, p)
    return longest_first(filtration_bars(matrix, degree))
