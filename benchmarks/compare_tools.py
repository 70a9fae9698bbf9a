"""The same jobs with Ripser, GUDHI and sctopo, for docs/other-tools.md. Times are CPU seconds.

python -m benchmarks.compare_tools ripser gudhi cells sctopo   # the last needs sctopo installed
"""

import sys
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import numpy as np

import cmpi_widget as cw

analyse = partial(cw.cmpi, n_jobs=1, progress=False)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
    start = process_time()
    return work(*arguments), f"{process_time() - start:.2g} s"


def compare(name: str, X: np.ndarray, barcode: Callable[[np.ndarray], np.ndarray]) -> None:
    bars, theirs = timed(barcode, X)
    result, ours = timed(analyse, X)
    second, first = np.sort(np.diff(bars).ravel())[-2:]
    print(f"{name}: longest bar {first / second:.2g} times the next, {theirs}", end="; ")
    print(f"{result.answer} {ours}", flush=True)


def ripser() -> None:
    from ripser import ripser

    analyse(cw.datasets.circle(300))  # loads the kernels
    ring = cw.datasets.circle(1000, noise=0.05)
    clutter = np.random.default_rng(0).uniform(-1.5, 1.5, (450, 2))
    for name, X in {
        "circle of 200": cw.datasets.circle(200, noise=0.1),
        "circle in 50 columns": cw.datasets.circle(1000, dim=50, noise=0.25),
        "circle in clutter": np.vstack([cw.datasets.circle(550, noise=0.05, seed=1), clutter]),
        "ring with a gap": ring[ring[:, 0] < 0.85],
    }.items():
        compare(name, X, lambda X: ripser(X)["dgms"][1])


def gudhi() -> None:
    from gudhi import AlphaComplex

    def barcode(X: np.ndarray) -> np.ndarray:
        tree = AlphaComplex(X).create_simplex_tree()
        tree.compute_persistence()
        return np.sqrt(tree.persistence_intervals_in_dimension(1))

    X = np.random.default_rng(0).random((100_000, 2))
    compare("square with a pinhole", X[np.hypot(*(X - 0.5).T) > 0.02], barcode)


def report(cells: Any, angles: np.ndarray, genes: list[str], time: str) -> None:
    true = cells.obs["phase"].to_numpy()
    agreement = max(abs(np.nanmean(np.exp(1j * (angles + sign * true)))) for sign in (1, -1))
    planted = cells.var["cycling"][genes[:80]].sum()
    print(f"{time}; agreement {agreement:.3f}; {planted} of the first 80 genes are planted")
    print(f"{np.isfinite(angles).sum()} cells have an angle")


def cells() -> None:
    def job(cells: Any) -> tuple[np.ndarray, list[str]]:
        result = analyse(cells)
        genes = result.drivers(0).query("kind == 'column'").index
        return result.angles(0)["angle"].to_numpy(), list(genes)

    job(cw.datasets.cell_cycle(500))
    cells = cw.datasets.cell_cycle()
    found, time = timed(job, cells)
    report(cells, *found, time)


def sctopo() -> None:
    """Its quick start, after the usual scaling, logarithm and PCA, which are not timed."""
    import scanpy
    from sctopo import pipeline

    def prepared(n: int) -> Any:
        cells = cw.datasets.cell_cycle(n)
        cells.obs["type"] = "all"
        scanpy.pp.normalize_total(cells)
        scanpy.pp.log1p(cells)
        scanpy.pp.pca(cells, n_comps=30)
        return cells

    def job(cells: Any) -> tuple[np.ndarray, list[str]]:
        found = pipeline.detect_loops_spectral(
            cells,
            "all",
            cluster_key="type",
            source_key="X_pca",
            n_neighbors=cells.n_obs // 10,
            n_candidates=10,
        )
        own = found["adata_cluster"]
        bundle = pipeline.characterize_all_loops(own, found["loops"], compute_topogenes=False)
        scored = pipeline.score_topogenes_for_loops(
            own, bundle["loops"], bundle["cc"], loop_indices=[0]
        )
        angles = np.full(cells.n_obs, np.nan)  # cells far from the loop get none
        angles[bundle["loops"][0]["topocell_ixs"]] = bundle["cc"][0]
        return angles, list(scored["results"][0]["topogenes"])

    job(prepared(300))
    cells = prepared(2000)
    found, time = timed(job, cells)
    report(cells, *found, time)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (ripser, gudhi, cells, sctopo)}
    for name in sys.argv[1:]:
        jobs[name]()
