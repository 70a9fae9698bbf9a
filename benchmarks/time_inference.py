"""The default test, the intervals and the test of a difference, beside the default call."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cmpi_widget as cw
from benchmarks.harness import Row, seconds

QUIET = {"n_jobs": 1, "progress": False}


def rows(rng: np.random.Generator) -> Iterator[Row]:
    clouds = {
        "A circle, 2000×2": (cw.datasets.circle(2000, seed=rng), 1),
        "A circle, 100,000×50": (cw.datasets.circle(100_000, dim=50, noise=0.25, seed=rng), 1),
        "A sphere, 2000×3": (cw.datasets.sphere(2000, seed=rng), 2),
    }
    for name, (X, degree) in clouds.items():
        result = (analyse := partial(cw.cmpi, X, degree=degree, **QUIET))()
        call = seconds(analyse)
        yield Row(f"{name}: test", seconds(partial(result.test, **QUIET)), call, "cmpi", 10)
        yield Row(f"{name}: intervals", seconds(partial(result.intervals, **QUIET)), call, "cmpi")
        halves = partial(cw.difference, X[::2], X[1::2], degree=degree, **QUIET)
        yield Row(f"{name}: difference of halves", seconds(halves), call, "cmpi")
