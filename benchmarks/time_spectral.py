"""PCA beside scikit-learn's, and the spectral metrics beside their dense formulas."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.decomposition import PCA

import cmpi_widget as cw
from benchmarks.harness import Row, seconds
from benchmarks.spectral_reference import exact_distances
from cmpi_widget.files.intake import as_space
from cmpi_widget.geometry.spectral import METRICS


def sampled_coordinates(X: np.ndarray, **options: object) -> np.ndarray:
    """What a run at s=150, N=50 needs: the fit, and the coordinates of the sampled rows."""
    return as_space(X, **options).coordinates(np.arange(min(len(X), 7500)))


def metric_rows(metric: str, rng: np.random.Generator) -> Iterator[Row]:
    large = cw.datasets.circle(100_000, dim=50, noise=0.3, seed=rng)
    X = large[:2000]
    ours, exact = as_space(X, metric=metric).distances(np.arange(2000)), exact_distances(X, metric)
    error = np.median(np.abs(squareform(ours) / squareform(exact, checks=False) - 1))
    yield Row(f"{metric}, median error at 2000 rows", 100 * error, 5, "budget", 1, "%")
    fit = seconds(partial(sampled_coordinates, X, metric=metric))
    yield Row(f"{metric}, 2000 rows", fit, seconds(partial(exact_distances, X, metric)), "formula")
    run = partial(cw.cmpi, large, metric=metric, n_jobs=1, progress=False)
    yield Row(f"cmpi by {metric}, 100,000 rows in R^50", seconds(run, repeats=1), 60, "budget", 1)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    for n, dim in [(500, 4096), (1_000_000, 100)]:
        X = cw.datasets.circle(n, dim=dim, noise=0.05, seed=rng)
        ours = seconds(partial(sampled_coordinates, X, pca=10))
        peer = seconds(partial(PCA(10).fit_transform, X))
        yield Row(f"pca=10, {n:,}×{dim}", ours, peer, "scikit-learn", 0.5)
    for metric in METRICS:
        yield from metric_rows(metric, rng)
