"""Whether a cloud is a shape in a few directions, under equal noise in many more."""

import numpy as np

from cmpi_widget.geometry.metrics import Space

_FEWEST_COLUMNS, _MOST_DIRECTIONS = 10, 12
_MARGIN = 1.15  # the largest eigenvalue of pure noise strays by less than this


def directions_above_noise(space: Space, rows: np.ndarray) -> int:
    """How many principal axes of these rows rise out of a flat spectrum; 0 if there is none such.

    A spectrum that falls gradually is the shape's own, and cutting it off can close false loops.
    """
    columns = space.pca or space.cloud.shape[1]
    if min(columns, len(rows)) < _FEWEST_COLUMNS:
        return 0
    # Distances give the spectrum of sparse and of wide data alike.
    distances = space.distances(rows)
    squares = (distances / (distances.max() or 1)) ** 2
    squares -= squares.mean(axis=0)
    variances = np.linalg.eigvalsh(squares.mean(axis=1, keepdims=True) - squares)
    variances = variances[variances > 1e-9 * variances[-1]]
    if len(variances) < _FEWEST_COLUMNS:
        return 0
    # Marchenko and Pastur's law gives the top of the noise's spectrum from its median.
    ratio = len(variances) / max(len(rows), columns)
    top = np.median(variances) * (1 + np.sqrt(ratio)) ** 2 / (1 - ratio / 3)
    signal = variances > _MARGIN * top
    few = signal.sum() <= min(_MOST_DIRECTIONS, len(variances) / 3)
    noisy = variances[~signal].sum() > variances[signal].sum() / 4
    return int(signal.sum()) if few and noisy else 0
