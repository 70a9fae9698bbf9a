"""The default call on data of many columns, beside the matrix product of its rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_array

import cmpi_widget as cw
from benchmarks.harness import Row, seconds


def call(X: object, **options: object) -> float:
    return seconds(partial(cw.cmpi, X, n_jobs=1, progress=False, **options), repeats=2)


def circle(n: int, columns: int, rng: np.random.Generator) -> np.ndarray:
    """Its noise has the same length in any number of columns."""
    return cw.datasets.circle(n, dim=columns, noise=1 / np.sqrt(columns), seed=rng)


def rows(rng: np.random.Generator) -> Iterator[Row]:
    call(circle(300, 300, rng))
    narrow = call(circle(5000, 50, rng))
    for columns in (2000, 10_000, 50_000):
        X = circle(5000, columns, rng)
        work = f"A circle of 5000 rows in {columns:,} columns, less the time in 50"
        yield Row(work, call(X) - narrow, seconds(partial(np.matmul, X, X.T)), "X @ X.T", 1.5)

    turn = rng.uniform(0, 2 * np.pi, (4763, 1)) - rng.uniform(0, 2 * np.pi, 4890)
    counts = rng.poisson(0.14 * np.exp(np.cos(turn))).astype(np.float32)
    sparse, dense = call(csr_array(counts), prepare=None), call(counts, prepare=None)
    yield Row("Sparse counts, 4763×4890, unprepared", sparse, dense, "the same dense", 1)

    X = circle(200, 200_000, rng).astype(np.float32)
    yield Row("200×200,000 float32", call(X), seconds(partial(np.matmul, X, X.T)), "X @ X.T")
