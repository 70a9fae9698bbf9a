"""`cmpi(X)` with all defaults, beside one Ripser call and beside runs at a fixed sample size."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cmpi_widget as cw
from benchmarks.harness import Row, seconds


def rows(rng: np.random.Generator) -> Iterator[Row]:
    from ripser import ripser

    X = cw.datasets.circle(1000, dim=50, noise=0.15, seed=rng)
    defaults = partial(cw.cmpi, X, progress=False)
    defaults()
    work = "cmpi(X), a circle of 1000 rows in R^50, every core"
    yield Row(work, seconds(defaults), seconds(lambda: ripser(X)), "ripser", 1)

    for name, cloud in {
        "a circle of 100 rows": cw.datasets.circle(100, seed=rng),
        "a circle of 1000 rows in R^50": X,
        "a circle of a million rows": cw.datasets.circle(10**6, seed=rng),
        "a flat torus": cw.datasets.flat_torus(seed=rng),
        "a sphere, which has no loop": cw.datasets.sphere(2000, seed=rng),
        "Gaussian noise in R^50": rng.normal(size=(2000, 50)),
    }.items():
        run = partial(cw.cmpi, cloud, n_jobs=1, progress=False)
        fixed = seconds(partial(run, sample_size=150))
        yield Row(f'sample_size="auto", {name}', seconds(run), fixed, "sample_size=150", 3)
