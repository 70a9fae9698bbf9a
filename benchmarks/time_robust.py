"""Filter functions and their diagrams, beside gudhi, ripser and scikit-learn."""

import tracemalloc
from collections.abc import Iterator

import gudhi
import numpy as np
from gudhi.dtm_rips_complex import DTMRipsComplex
from gudhi.point_cloud.dtm import DistanceToMeasure
from ripser import ripser
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.neighbors import KernelDensity

from benchmarks.harness import Row, seconds
from cmpi_widget import datasets, robust

NEIGHBOURS = 10


def cluttered_circle(n: int, rng: np.random.Generator) -> np.ndarray:
    return robust.add_clutter(datasets.circle(n * 7 // 10, noise=0.05, seed=rng), 0.3, seed=rng)


def our_dtm_rips(X: np.ndarray) -> np.ndarray:
    return robust.weighted_barcode(X, robust.distance_to_measure(X, neighbours=NEIGHBOURS))


def gudhi_dtm_rips(X: np.ndarray) -> np.ndarray:
    """With edge collapses, without which 1,000 points make 166 million triangles."""
    tree = DTMRipsComplex(points=X, k=NEIGHBOURS).create_simplex_tree(max_dimension=1)
    tree.collapse_edges(3)
    tree.expansion(2)
    tree.compute_persistence(homology_coeff_field=2)
    return tree.persistence_intervals_in_dimension(1)


def ripser_dtm_rips(X: np.ndarray) -> np.ndarray:
    radii = np.sqrt((KDTree(X).query(X, NEIGHBOURS)[0] ** 2).mean(axis=1))
    values = np.maximum(cdist(X, X) + radii + radii[:, None], 2 * np.maximum.outer(radii, radii))
    return ripser(values, distance_matrix=True)["dgms"][1]


def weighted_rips_rows(X: np.ndarray) -> Iterator[Row]:
    work, bars = f"DTM-weighted Rips, degree 1, {len(X):,} points", our_dtm_rips(X)
    ours = seconds(lambda: our_dtm_rips(X))

    def peer_seconds(peer) -> float:
        found = []
        spent = seconds(lambda: found.append(peer(X)), budget=1)
        assert robust.bottleneck(bars, found[0]) < 1e-5
        return spent

    yield Row(work, ours, peer_seconds(gudhi_dtm_rips), "gudhi DTMRipsComplex", 0.5)
    yield Row(work, ours, peer_seconds(ripser_dtm_rips), "ripser", 0.5)


def kde_rows(X: np.ndarray, side: int) -> Iterator[Row]:
    axis = np.linspace(-2, 2, side)
    nodes = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2)
    # A tolerance lets scikit-learn prune its tree; its default of none is slower.
    peer = seconds(lambda: KernelDensity(bandwidth=0.2, rtol=1e-8).fit(X).score_samples(nodes))
    on_grid = seconds(lambda: robust.kde(X, 0.2).on_grid([axis, axis]))
    yield Row(
        f"KDE of {len(X):,} points on a {side}×{side} grid", on_grid, peer, "scikit-learn", 0.5
    )
    at_points = seconds(lambda: robust.kde(X, 0.2)(nodes))
    yield Row(
        f"KDE of {len(X):,} points at {len(nodes):,} points", at_points, peer, "scikit-learn", 0.5
    )


def dtm_row(X: np.ndarray, k: int) -> Row:
    ours = seconds(lambda: robust.distance_to_measure(X, neighbours=k)(X))
    peer = seconds(lambda: DistanceToMeasure(k).fit(X).transform(X))
    return Row(f"Distance to measure, {len(X):,} points, {k} neighbours", ours, peer, "gudhi", 0.5)


def grid_row(X: np.ndarray, side: int) -> Row:
    grid = robust.sample_grid(robust.kde(X, 0.1), resolution=side)
    ours = seconds(lambda: robust.Grid(grid.axes, grid.values, is_density=True).barcode())
    peer = seconds(lambda: gudhi.CubicalComplex(vertices=-grid.values).compute_persistence(2))
    return Row(f"Diagram of a {side}×{side} grid", ours, peer, "gudhi CubicalComplex", 0.5)


def large_robust_kde_rows(X: np.ndarray, sigma: float | None) -> Iterator[Row]:
    work = f"Robust KDE, {len(X):,} points in the plane, sigma {sigma or 'by default'}"
    tracemalloc.start()
    spent = seconds(lambda: robust.robust_kde(X, sigma), repeats=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Row(work, spent, 10, "a budget")
    yield Row(f"{work}: memory", peak / 1e6, 8 * len(X) ** 2 / 1e6, "an n×n matrix", 0.05, "MB")


def rows(rng: np.random.Generator) -> Iterator[Row]:
    robust.distance_to_measure(X := cluttered_circle(200, rng), 0.5)(X)  # compiles
    for n in (200, 1000):
        yield from weighted_rips_rows(cluttered_circle(n, rng))
    for n, side in ((500, 50), (10_000, 200)):
        X = cluttered_circle(n, rng)
        yield from kde_rows(X, side)
        yield dtm_row(X, n // 50)
        yield grid_row(X, 2 * side)
    for sigma in (0.2, None):
        yield from large_robust_kde_rows(cluttered_circle(50_000, rng), sigma)
