"""A whole call on a wide sparse table with `pca=20`, beside scikit-learn's PCA alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

import cmpi_widget as cw
from benchmarks.harness import Row, seconds


def table(rng: np.random.Generator, rows: int = 100_000) -> sparse.csr_array:
    """Scattered counts, of which a fifth fall in a band of columns that moves round a circle."""
    columns, filled = 20_000, 200
    places = rng.integers(columns, size=(rows, filled), dtype=np.int32)
    band = rng.normal(rng.uniform(0, 500, (rows, 1)), 80, (rows, filled // 5))
    places[:, : filled // 5] = band.round() % 500
    starts = np.arange(rows + 1, dtype=np.int32) * filled
    X = sparse.csr_array((np.ones(places.size), places.ravel(), starts), (rows, columns))
    X.sum_duplicates()
    return X


def rows(rng: np.random.Generator) -> Iterator[Row]:
    cw.cmpi(table(rng, 500), pca=20, n_jobs=1)
    X = table(rng)
    ours = seconds(partial(cw.cmpi, X, pca=20, prepare=None, n_jobs=1))
    peer = seconds(partial(PCA(20).fit_transform, X))
    yield Row("cmpi with pca=20, sparse 100,000×20,000", ours, peer, "scikit-learn's PCA", 0.2)
