"""Bootstrap samples."""

import numpy as np


def draw_samples(n_rows: int, size: int, count: int, seed: int) -> list[np.ndarray]:
    """Row numbers drawn with replacement. A larger `count` keeps the earlier samples."""
    return list(np.random.default_rng([seed, size]).integers(n_rows, size=(count, size)))
