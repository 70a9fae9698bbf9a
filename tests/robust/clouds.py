"""The clouds that the robust tests share."""

import numpy as np

from cmpi_widget import datasets

PLANE = {"bounds": (-2, 2), "resolution": 81}


def circle_and_box(n: int, m: int, seed: int) -> np.ndarray:
    """n rows near the unit circle, then m uniform on [−2, 2]²."""
    rng = np.random.default_rng(seed)
    return np.vstack([datasets.circle(n, noise=0.05, seed=rng), rng.uniform(-2, 2, (m, 2))])


def lengths(bars: np.ndarray) -> np.ndarray:
    """Persistences, longest first, with zeros after the last."""
    return np.append(np.sort(np.abs(bars[:, 1] - bars[:, 0]))[::-1], [0, 0])
