"""A long time series beside a short one; a large network beside scipy's searches alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

import cmpi_widget as cw
from benchmarks.harness import Row, seconds
from benchmarks.series import noisy, red, tone


def rows(rng: np.random.Generator) -> Iterator[Row]:
    run = partial(cw.cmpi, n_jobs=1, progress=False)
    for name, signal in {
        "a noisy tone": noisy(tone(10**6, 73.3, rng), 0.5, rng),
        "red noise": red(10**6, 0.9, rng),
    }.items():
        run(signal[:10_000])
        allowed = 5 * seconds(partial(run, signal[:10_000])) + seconds(partial(np.fft.rfft, signal))
        work = f"a million values of {name}"
        yield Row(work, seconds(partial(run, signal)), allowed, "5 × ten thousand, and an FFT", 1)

    places = np.sqrt(rng.uniform(1, 4, 100_000)) * np.exp(2j * np.pi * rng.random(100_000))
    pairs = KDTree(places[:, None].view(float)).query_pairs(0.02, output_type="ndarray")
    edges = coo_array((np.ones(len(pairs)), pairs.T), (len(places),) * 2).tocsr()
    ours = seconds(partial(run, edges, metric="shortest_path"), repeats=1)
    each = seconds(partial(dijkstra, edges, False, range(20)), repeats=1) / 20
    peer = "scipy's searches for 50 samples of 80, extrapolated from 20"
    yield Row("a network of 100,000 vertices on an annulus", ours, 4000 * each, peer)
