"""Degrees 0 and 2: a pair of samples, and a whole barcode, beside one barcode in redzed-tda."""

from collections.abc import Iterator
from functools import partial
from math import comb

import numpy as np
import redzed_tda
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from benchmarks.harness import Row, seconds

N_SAMPLES = 8


def clouds(rng: np.random.Generator, n: int) -> dict[str, np.ndarray]:
    return {
        "sphere": cw.datasets.sphere(n, noise=0, seed=rng),
        "flat torus": cw.datasets.flat_torus(n, noise=0, seed=rng),
        "sphere in R^50, sd 0.1": cw.datasets.sphere(n, dim=50, noise=0.1, seed=rng),
        "Gaussian R^50": rng.normal(size=(n, 50)),
    }


def rows(rng: np.random.Generator) -> Iterator[Row]:
    for name, X in clouds(rng, 20_000).items():
        for degree, size, n_samples in [(2, 100, N_SAMPLES), (2, 250, N_SAMPLES), (0, 150, 50)]:
            union = cdist(X[: 2 * size], X[: 2 * size])
            peer = seconds(partial(redzed_tda.rips, union, maxdim=degree), budget=0.5)
            run = partial(cw.cmpi, X, degree=degree, n_jobs=1, progress=False)
            run(sample_size=60, n_samples=3)
            ours = seconds(partial(run, sample_size=size, n_samples=n_samples), budget=1)
            work = f"degree-{degree} pair, s={size}, N={n_samples}, {name}"
            yield Row(work, ours / comb(n_samples, 2), peer, "redzed-tda, the union", 0.5)
            if degree:
                ours = seconds(partial(cw.barcode, union, degree=2, metric="precomputed"))
                yield Row(
                    f"degree-2 barcode, {2 * size} rows, {name}", ours, peer, "redzed-tda", 0.5
                )
