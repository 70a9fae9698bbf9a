"""Degree 1: a pair of samples and a plain barcode, beside the fastest peers."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import redzed_tda
from ripser import ripser
from scipy.spatial.distance import pdist, squareform

import cmpi_widget as cw
from benchmarks.harness import Row, seconds

PEERS = {
    "redzed-tda": "import redzed_tda; run = lambda D: redzed_tda.rips(D, maxdim=1)",
    "cmpi_widget": "import cmpi_widget as cw; run = lambda D: cw.barcode(D, metric='precomputed')",
}
PEAK_MEMORY = """
import sys, numpy as np
def peak(): return int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1e3
D = np.load(sys.argv[1])
run(D[:50, :50].copy())
before = peak()
run(D)
print(peak() - before)
"""


def redzed(distances: np.ndarray) -> object:
    return redzed_tda.rips(distances, maxdim=1)


def by_ripser(distances: np.ndarray) -> object:
    return ripser(distances, distance_matrix=True)


def by_oineus(distances: np.ndarray) -> object:
    import oineus

    filtration = oineus.vr_filtration(distances, from_pwdists=True, max_dim=2, n_threads=1)
    decomposition = oineus.Decomposition(filtration, dualize=True)
    decomposition.reduce(oineus.ReductionParams(n_threads=1))
    return decomposition.diagram(filtration)


def pair_rows(
    name: str, X: np.ndarray, size: int, count: int, rng: np.random.Generator
) -> Iterator[Row]:
    """The whole call, with its table and image, divided by its pairs."""
    metric = "precomputed" if X.shape[0] == X.shape[1] else "euclidean"
    options = {"metric": metric, "seed": int(rng.integers(2**31)), "n_jobs": 1, "progress": False}
    cw.cmpi(X, sample_size=50, n_samples=6, **options)
    results = []

    def call() -> object:
        results.append(cw.cmpi(X, sample_size=size, n_samples=count, **options))
        return results[-1].features, results[-1].image.values

    ours = seconds(call) / results[0].pairs
    unions = [
        np.union1d(*results[0].samples[i : i + 2]) for i in range(0, count if size < 1000 else 6, 2)
    ]
    matrices = [
        X[np.ix_(u, u)] if metric == "precomputed" else squareform(pdist(X[u])) for u in unions
    ]

    def peer(barcode: Callable[[np.ndarray], object], matrices: list[np.ndarray]) -> float:
        return float(np.mean([seconds(partial(barcode, D), budget=0.5) for D in matrices]))

    work = f"Pair, s={size}: {name}"
    yield Row(work, ours, peer(redzed, matrices), "redzed-tda", 0.1 if size == 150 else 0.25)
    if size == 150:
        yield Row(work, ours, peer(by_ripser, matrices[:8]), "ripser")
        yield Row(work, ours, peer(by_oineus, matrices[:1]), "oineus")


def barcode_rows(name: str, X: np.ndarray) -> Iterator[Row]:
    D = squareform(pdist(X))
    peers = {"redzed-tda": redzed}
    if len(X) <= 1000:  # beyond this it takes minutes, and falls further behind
        peers["ripser"] = by_ripser
    best, who = min((seconds(partial(run, D), budget=1), who) for who, run in peers.items())
    work = f"`barcode`, {len(X)} rows: {name}"
    yield Row(work, seconds(partial(cw.barcode, D, metric="precomputed")), best, who, 0.5)
    if len(X) > 1000 and sys.platform == "linux":
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "D.npy"), D)
            peer, ours = (
                float(subprocess.check_output([sys.executable, "-c", setup + PEAK_MEMORY, path]))
                for setup in PEERS.values()
            )
        yield Row(f"{work}, extra memory", ours, peer, "redzed-tda", 1, "MB")


def rows(rng: np.random.Generator) -> Iterator[Row]:
    circles = {
        "noisy R^50": cw.datasets.circle(
            100_000, dim=50, noise=0.25, seed=int(rng.integers(2**31))
        ),
        "circle in R^3": cw.datasets.circle(
            100_000, dim=3, noise=0.1, seed=int(rng.integers(2**31))
        ),
    }
    yield from pair_rows(
        "torus, precomputed", squareform(pdist(cw.datasets.ellipse_torus())), 150, 50, rng
    )
    yield from pair_rows("image patches", cw.datasets.image_patches(), 150, 50, rng)
    yield from pair_rows("noisy R^50", circles["noisy R^50"], 150, 50, rng)
    for name, X in circles.items():
        for size in (500, 1500):
            yield from pair_rows(name, X, size, 12, rng)
        for n in (500, 5000):
            yield from barcode_rows(name, X[:n])
