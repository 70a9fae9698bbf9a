"""How often the default call finds a rare loop, and how often it makes one up.

python -m benchmarks.rare [--rows 100000] [--seeds 10] [--first-seed 0]
"""

import argparse
from collections.abc import Callable

import numpy as np

import cmpi_widget as cw

Draw = Callable[[int, np.random.Generator], np.ndarray]


def crowd(n: int, rng: np.random.Generator, dim: int) -> np.ndarray:
    return rng.normal(size=(n, dim))


def clusters(n: int, rng: np.random.Generator, dim: int, spread: float = 0.5) -> np.ndarray:
    """Eight of unequal sizes, one of them at the origin."""
    centres = np.vstack([np.zeros(dim), rng.normal(0, 5, (7, dim))])
    return centres[rng.choice(8, n, p=rng.dirichlet([3] * 8))] + rng.normal(0, spread, (n, dim))


def with_loop(rest: Draw, radius: float, offset: float, noise: float = 0.05) -> Draw:
    """A loop of 0.3% of the rows, and at least 300, whose centre is `offset` from the origin."""

    def draw(n: int, rng: np.random.Generator) -> np.ndarray:
        count = max(300, round(0.003 * n))
        others, angle = rest(n - count, rng), rng.uniform(0, 2 * np.pi, count)
        plane = np.linalg.qr(rng.normal(size=(others.shape[1], 2)))[0].T
        loop = np.c_[offset + radius * np.cos(angle), radius * np.sin(angle)] @ plane
        return rng.permutation(np.vstack([others, rng.normal(loop, noise)]))

    return draw


def tree(n: int, rng: np.random.Generator, noise: float) -> np.ndarray:
    """Forty thin branches, each from the end of an earlier one."""
    ends = [np.zeros(10)]
    parents = [rng.integers(i + 1) for i in range(40)]
    for parent in parents:
        ends.append(ends[parent] + rng.normal(size=10))
    branch, along = rng.choice(40, n, p=rng.dirichlet([1] * 40)), rng.random((n, 1))
    tails, heads = np.array(ends)[parents][branch], np.array(ends)[1:][branch]
    return rng.normal(tails + along * (heads - tails), noise)


def arc_beside_crowd(n: int, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, np.radians(290), max(300, n // 200))
    arc = np.c_[8 + np.cos(angle), np.sin(angle), 0 * angle]
    return rng.permutation(np.vstack([crowd(n - len(arc), rng, 3), rng.normal(arc, 0.03)]))


def sphere(n: int, rng: np.random.Generator) -> np.ndarray:
    points = crowd(n, rng, 3)
    return points / np.linalg.norm(points, axis=1, keepdims=True)


LOOPS: dict[str, Draw] = {
    "beside a crowd, 2 columns": with_loop(lambda n, r: crowd(n, r, 2), 1, 7),
    "beside a crowd, 50 columns": with_loop(lambda n, r: crowd(n, r, 50), 1, 12),
    "among clusters, 10 columns": with_loop(lambda n, r: clusters(n, r, 10), 1, 5),
    "among clusters, noisy": with_loop(lambda n, r: clusters(n, r, 20), 3, 8, 0.3),
    "touching a crowd, 3 columns": with_loop(lambda n, r: crowd(n, r, 3), 1.5, 4.5),
    "touching a cluster, 10 columns": with_loop(lambda n, r: clusters(n, r, 10), 1, 2.5),
    "through a cluster, 10 columns": with_loop(lambda n, r: clusters(n, r, 10, 0.3), 3, 3, 0.1),
}
NO_LOOPS: dict[str, Draw] = {
    "crowd, 2 columns": lambda n, r: crowd(n, r, 2),
    "heavy tails": lambda n, r: r.standard_t(2, (n, 2)),
    "square": lambda n, r: r.random((n, 2)),
    "clusters": lambda n, r: clusters(n, r, 10),
    "many small clusters": lambda n, r: r.normal(r.random((900, 3))[r.integers(900, size=n)], 1e-3),
    "thin tree": lambda n, r: tree(n, r, 0.01),
    "rare arc": arc_beside_crowd,
    "sphere": sphere,
    "rounded": lambda n, r: crowd(n, r, 2).round(1),
    "walk": lambda n, r: crowd(n, r, 3).cumsum(axis=0),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    for truth, cases in ((1, LOOPS), (0, NO_LOOPS)):
        for name, draw in cases.items():
            results = [
                cw.cmpi(draw(args.rows, np.random.default_rng(seed)), seed=seed, progress=False)
                for seed in range(args.first_seed, args.first_seed + args.seeds)
            ]
            right, rare = (
                sum(r.betti == truth for r in results),
                sum(bool(r.record.rare) for r in results),
            )
            print(f"{name}: {right}/{args.seeds} right; a rare loop in {rare}", flush=True)
