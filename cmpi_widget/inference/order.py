"""Whether neighbouring rows depend on each other, as in a recording, and over how many rows."""

import numpy as np

from cmpi_widget.checks import one_of
from cmpi_widget.geometry.metrics import Space

ORDERS = ("auto", "time", "none")
_ANCHORS = 400
_DEPENDENT = 0.7  # so often, and not half the time, the next row is nearer than one further on
# Rows this nearly as far apart as any two have mostly forgotten each other. A block is thrice that.
_FORGOTTEN = 0.75


def block_rows(space: Space, order: str) -> int:
    """How many consecutive rows must move together; 1 if the rows are independent.

    Rows that are sorted, or stored batch by batch, are no nearer to the next than to the hundredth.
    """
    n = len(space)
    if one_of("order", order, ORDERS) == "none" or n < 16:
        return 1
    lags = np.unique(np.geomspace(1, n // 2, 16).astype(int))
    near = lags <= max(n // 20, 4)
    rng = np.random.default_rng(0)
    anchors = rng.integers(n, size=_ANCHORS)
    onward = anchors[:, None] + lags
    others = np.where(onward < n, onward, anchors[:, None] - lags)
    others = np.column_stack([others, rng.integers(n, size=(_ANCHORS, 4))])
    rows = np.union1d(anchors, others)
    patch, distances = space.restrict(rows), np.empty(others.shape)
    for i, anchor in enumerate(rows.searchsorted(anchors)):
        distinct, back = np.unique(rows.searchsorted(others[i]), return_inverse=True)
        distances[i] = patch.between(np.array([anchor]), distinct)[0, back]
    nearer = (1 + np.sign(distances[:, :-4][:, near] - distances[:, :1])).mean(axis=0) / 2
    if order == "auto" and nearer.max() < _DEPENDENT:
        return 1
    # A cap keeps a few outliers from deciding the means.
    squares = np.minimum(distances / (np.quantile(distances[:, -4:], 0.9) or 1), 1) ** 2
    by_lag, unrelated = squares[:, :-4].mean(axis=0), squares[:, -4:].mean()
    forgotten = by_lag >= by_lag[0] + _FORGOTTEN * (unrelated - by_lag[0])
    return 3 * int(lags[forgotten.argmax() if forgotten.any() else -1])
