"""The reference method, the persistence image and tracking, beside their peers."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cmpi_widget as cw
from benchmarks.harness import Row, seconds

_GUDHI_BARS = 20  # it holds several arrays of bars × pixels, so it is timed on a few and scaled


def rows(rng: np.random.Generator) -> Iterator[Row]:
    for bars, resolution in ((50, 50), (50, 500), (5000, 500)):
        yield _image_row(np.cumsum(rng.random((bars, 2)), axis=1), resolution)
    yield from _reference_rows(rng)
    yield from _tracking_rows(rng)


def _image_row(bars: np.ndarray, resolution: int) -> Row:
    from gudhi.representations import PersistenceImage
    from persim import PersistenceImager

    sigma, extent = 0.05, (0, 1, 0, 1)
    persim = PersistenceImager(
        (0, 1), (0, 1), pixel_size=1 / resolution, kernel_params={"sigma": sigma**2}
    )
    gudhi = PersistenceImage(sigma, lambda spot: spot[1], [resolution] * 2, list(extent))
    few = [bars[:_GUDHI_BARS]]
    peers = {
        "persim": seconds(lambda: persim.transform(bars)),
        "gudhi": seconds(lambda: gudhi.fit_transform(few)) * len(bars) / _GUDHI_BARS,
    }
    grid = {"sigma": sigma, "resolution": resolution, "extent": extent}
    ours = seconds(lambda: cw.persistence_image(bars, **grid).values, repeats=5)
    best = min(peers, key=peers.__getitem__)
    work = f"`persistence_image`, {resolution}×{resolution}, {len(bars)} bars"
    return Row(work, ours, peers[best], best, 0.5)


def _reference_rows(rng: np.random.Generator) -> Iterator[Row]:
    from ripser import ripser

    def reference(X: np.ndarray) -> tuple:
        result = cw.prevalence(X, n_jobs=1, progress=False)
        return result.features, result.image.values

    reference(cw.datasets.circle(100))
    clouds = {
        "a circle in R^2": cw.datasets.circle(1000, seed=rng),
        "a noisy circle in R^50": cw.datasets.circle(1000, dim=50, noise=0.25, seed=rng),
        "Gaussian noise in R^3": rng.normal(size=(1000, 3)),
        "Gaussian noise in R^50": rng.normal(size=(1000, 50)),
    }
    for name, X in clouds.items():
        ours, peer = seconds(partial(reference, X)), seconds(partial(ripser, X))
        yield Row(f"`prevalence`, N=50, 1000 rows of {name}", ours, peer, "one ripser call", 1)


def _tracking_rows(rng: np.random.Generator) -> Iterator[Row]:
    from ripser import ripser

    for count, size in ((20, 100), (6, 500)):
        frames = [cw.datasets.doughnut(size, seed=rng) for _ in range(count)]
        ours = seconds(partial(cw.track, frames, n_jobs=1, progress=False))
        peer = sum(seconds(partial(ripser, X)) for X in frames)
        yield Row(
            f"`track`, {count} frames of {size} rows", ours, peer, "ripser on each, unmatched"
        )
