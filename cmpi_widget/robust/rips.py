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
    """(k, 2) births and deaths in diameter units, longest first; degree 0 has an infinite bar.

    At radius t, a row of weight f carries a ball of radius (tᵖ − fᵖ)^(1/p), for `p` of 1, 2 or inf.
    `weights` are radii: an array with one per row, a filter, or its builder, as in `cmpi`.

    `metric` is "kernel", for √(2 − 2k) with bandwidth `sigma`, or any metric of `cmpi`. It defaults
    to the one that the weights are measured in, and `sigma` to the filter's own.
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
