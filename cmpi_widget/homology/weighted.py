"""Edge values of the weighted Rips filtration."""

import numpy as np


def weighted_lengths(
    block: np.ndarray, weights_a: np.ndarray, weights_b: np.ndarray, p: float = 1
) -> np.ndarray:
    """When the edges of a block of distances enter, as diameters; the weights are radii.

    At radius t, a point of weight f carries a ball of radius (t^p - f^p)^(1/p). A distance of zero
    from a point to itself gives that point's own entry value, 2f.
    """
    f, g = 2 * weights_a[:, None], 2 * weights_b[None, :]
    high = np.maximum(f, g)
    if p == 1:
        return np.maximum(high, block + (f + g) / 2)
    if p == np.inf:
        return np.maximum(high, block)
    if p != 2:
        raise ValueError(f"p must be 1, 2 or inf, not {p!r}.")
    low = np.minimum(f, g)
    with np.errstate(divide="ignore", invalid="ignore"):
        # How far the heavier point's ball must reach, if at all, to touch the other.
        reach = np.fmax(block - (high - low) * ((high + low) / (4 * block)), 0)
    return np.hypot(high, reach)


def kernel_lengths(block: np.ndarray, sigma: float) -> np.ndarray:
    """Distances between the points' Gaussian kernels of bandwidth sigma; at most sqrt(2)."""
    return np.sqrt(-2 * np.expm1(-0.5 * (block / sigma) ** 2))
