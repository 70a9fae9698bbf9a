"""When PCA and the spectral metrics help, and when they hurt.

    python -m benchmarks.compare_metrics

A cell is the prevalence of the weakest true loop, then of the strongest other cluster: medians over
three seeds, for 1000 rows at s=150, N=50. Clusters are taken by rank, so a true loop is lost where
the two are close.
"""

from functools import partial

import numpy as np

import cmpi_widget as cw
from cmpi_widget.datasets import circle, doughnut, figure_eight, flat_torus

CLOUDS = {
    "Circle in R^50, sd 0.25": (partial(circle, dim=50, noise=0.25), 1),
    "Circle in R^50, sd 0.35": (partial(circle, dim=50, noise=0.35), 1),
    "Circle in R^500, sd 0.25": (partial(circle, dim=500, noise=0.25), 1),
    "Figure eight in R^50, sd 0.2": (partial(figure_eight, dim=50, noise=0.2), 2),
    "Flat torus in R^50, sd 0.2": (partial(flat_torus, dim=50, noise=0.2), 2),
    "Doughnut in R^3, sd 0.05": (doughnut, 2),
    "Square, no loop": (lambda n, seed: np.random.default_rng(seed).random((n, 2)), 0),
    "Gaussian in R^50, no loop": (
        lambda n, seed: np.random.default_rng(seed).normal(size=(n, 50)),
        0,
    ),
}
SETTINGS = {
    "Euclidean": {},
    "`pca=2`": {"pca": 2},
    "`pca=10`": {"pca": 10},
    "Diffusion": {"metric": "diffusion"},
    "Resistance": {"metric": "effective_resistance"},
}


def cell(clouds: list[np.ndarray], loops: int, options: dict) -> str:
    if options.get("pca", 0) > clouds[0].shape[1]:
        return "–"
    runs = [cw.cmpi(X, sample_size=150, n_jobs=1, progress=False, **options) for X in clouds]
    ranked = np.median([np.pad(run.table["prevalence"], (0, 3))[:3] for run in runs], axis=0)
    return " / ".join(f"{value:.2f}" for value in ranked[max(loops - 1, 0) : loops + 1])


def main() -> None:
    print("| Cloud |", " | ".join(SETTINGS), "|\n" + "|---" * (len(SETTINGS) + 1) + "|")
    for name, (make, loops) in CLOUDS.items():
        clouds = [make(1000, seed=seed) for seed in range(3)]
        cells = (cell(clouds, loops, options) for options in SETTINGS.values())
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
