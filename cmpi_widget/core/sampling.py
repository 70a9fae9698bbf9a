"""Bootstrap samples, and samples whose density is evened out."""

from collections.abc import Iterator

import numpy as np

from cmpi_widget.core.options import Options
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.kernels.lanes import padded

_POOL = 8  # an even sample is picked from up to this many times its size


def samples_of(
    space: Space, size: int, options: Options, among: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """The row numbers of each sample. A larger n_samples keeps the earlier samples."""
    even = options.sampling == "even"
    # A pool of nearly all rows would give every sample the same outliers.
    if among is None and space.cloud.network:
        among = space.cloud.points.hubs
    count = len(space if among is None else among)
    drawn = int(np.clip(count // 2, 2 * size, _POOL * size)) if even else size
    rng = np.random.default_rng([options.seed, size])
    for rows in rng.integers(count, size=(options.n_samples, drawn)):
        rows = rows if among is None else among[rows]
        yield _farthest_points(space, rows, size) if even else rows


def _farthest_points(space: Space, drawn: np.ndarray, size: int) -> np.ndarray:
    """The first row drawn, then again and again the one farthest from all that are picked."""
    pool = np.unique(drawn)
    patch, everyone = space.restrict(pool), np.arange(len(pool))
    side, row = patch.side(everyone), np.empty((1, padded(len(pool))))
    nearest, picked = np.full(len(pool), np.inf), [pool.searchsorted(drawn[0])]
    while len(picked) < size:
        patch.fill(row, 0, patch.side(everyone[picked[-1:]]), side)
        np.minimum(nearest, row[0, : len(pool)], out=nearest)
        picked.append(nearest.argmax())
    return pool[picked]
