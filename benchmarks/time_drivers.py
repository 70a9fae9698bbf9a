"""Drivers of 100,000 × 20,000 sparse counts, beside one pass of scipy and numpy over them."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

import cmpi_widget as cw
from benchmarks.harness import Row, seconds

ROWS, GENES, PER_ROW = 100_000, 20_000, 1000


def rows(rng: np.random.Generator) -> Iterator[Row]:
    stride = GENES // PER_ROW
    columns = rng.integers(stride, size=(ROWS, PER_ROW), dtype=np.int32)
    columns += np.arange(0, GENES, stride, dtype=np.int32)
    values = np.tile(rng.geometric(0.5, 100 * PER_ROW).astype(np.float32), ROWS // 100)
    starts = np.arange(0, ROWS * PER_ROW + 1, PER_ROW, dtype=np.int32)
    counts = sparse.csr_array((values, columns.ravel(), starts), (ROWS, GENES))
    result = cw.cmpi(cw.datasets.circle(ROWS), sample_size=80, n_jobs=1, progress=False)
    assert result.drivers(0, counts).attrs["counts"]

    ours = seconds(lambda: result.drivers(0, counts))
    yield Row(
        "drivers, 100 million counts", ours, seconds(lambda: counts.sum(axis=0)), "column sums"
    )
    logged = seconds(lambda: counts.log1p().sum(axis=0))
    yield Row("drivers, 100 million counts", ours, logged, "column sums of logarithms", 2)
