"""The spectral metrics straight from their formulas, with dense matrices."""

import numpy as np
from sklearn.neighbors import kneighbors_graph


def exact_distances(X: np.ndarray, metric: str, neighbours: int = 100) -> np.ndarray:
    """The square matrix of `metric`. Resistance needs a connected graph."""
    A = kneighbors_graph(X, neighbours).toarray()
    A = np.maximum(A, A.T)
    d = A.sum(axis=1)
    if metric == "diffusion":
        profiles = np.linalg.matrix_power(A / d[:, None], 8) * np.sqrt(d.sum() / d)
        profiles -= profiles.mean(axis=0)
        return np.sqrt(_squared_distances(profiles @ profiles.T).clip(0))
    # Adding a constant makes the Laplacian invertible and changes no resistance.
    resistance = _squared_distances(np.linalg.inv(np.diag(d) - A + 1 / len(A)))
    corrected = resistance - 1 / d - 1 / d[:, None] + 2 * A / np.outer(d, d)
    np.fill_diagonal(corrected, 0)
    return corrected


def _squared_distances(gram: np.ndarray) -> np.ndarray:
    return np.diag(gram) + np.diag(gram)[:, None] - 2 * gram
