"""How often do the tests reject a true null, how often a false one, and do the intervals cover?

    python -m benchmarks.calibration {null,power,intervals,difference} [--seeds 3] [--first-seed 0]

`null --keep FILE` adds each p-value to a CSV file, from which docs/pictures.py draws its curve.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import cmpi_widget as cw
from benchmarks import everyday, shapes, standard

QUIET: dict[str, Any] = {"n_jobs": 1, "progress": False}
Draw = Callable[[int, np.random.Generator], np.ndarray]


def generator(name: str, rows: int, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, rows, *name.encode()])


def featureless(degree: int) -> dict[str, Draw]:
    banks = [shapes.BY_DEGREE[degree], standard.STANDARD if degree == 1 else {}]
    found = {
        name: lambda n, rng, draw=draw: rng.permutation(draw(n, rng))
        for bank in banks
        for name, (truth, draw) in bank.items()
        if truth == (degree == 0)
    }
    cases = everyday.BY_DEGREE[degree].items()
    return found | {name: draw for name, (truth, draw) in cases if truth == (degree == 0)}


def null(seeds: range, sizes: list[int], degree: int, keep: Path | None) -> None:
    by_family = defaultdict(list)
    for seed, rows, (name, draw) in product(seeds, sizes, featureless(degree).items()):
        result, p = (
            cw.cmpi(draw(rows, generator(name, rows, seed)), degree=degree, seed=seed, **QUIET),
            np.nan,
        )
        with suppress(ValueError):  # a refusal
            p = result.test(**QUIET).p_value
        by_family[name].append(p)
        if not p > 0.05:
            print(f"{name}, {rows} rows, seed {seed}: p = {p:.2g}; {result.answer}", flush=True)
        if keep:
            with keep.open("a", newline="") as file:
                csv.writer(file).writerow([name, rows, seed, f"{p:.3g}"])
    every = np.concatenate(list(by_family.values()))
    worst = max(by_family, key=lambda name: np.mean(np.less_equal(by_family[name], 0.05)))
    print(
        f"{len(every)} clouds of {len(by_family)} families: {np.isnan(every).sum()} refused, "
        f"{(every <= 0.05).sum()} with p ≤ 0.05, {(every <= 0.01).sum()} with p ≤ 0.01. "
        f"The worst is {worst}: "
        f"{np.less_equal(by_family[worst], 0.05).sum()} of {len(by_family[worst])}."
    )


def universal_null(X: np.ndarray) -> np.ndarray:
    """Bobrowski and Skraba's p-values for the bars of the first 1000 rows, Bonferroni-corrected."""
    bars = cw.barcode(X[:1000])
    score = np.log(np.log(bars[:, 1] / bars[:, 0]))
    return len(bars) * np.exp(-np.exp(score - score.mean() - np.euler_gamma))


def power(seeds: range, sizes: list[int]) -> None:
    ours = theirs = loops = 0
    for seed, rows, (name, (truth, draw)) in product(seeds, sizes, standard.STANDARD.items()):
        if truth:
            X = (rng := generator(name, rows, seed)).permutation(draw(rows, rng))
            found = int((cw.cmpi(X, seed=seed, **QUIET).test(**QUIET).p_values <= 0.01).sum())
            ours, loops = ours + min(found, truth), loops + truth
            theirs += min(int((universal_null(X) <= 0.01).sum()), truth)
            if found != truth:
                print(f"{name}, {rows} rows, seed {seed}: {found}, not {truth}", flush=True)
    print(f"Of {loops} loops, p ≤ 0.01 for {ours}; under the universal null, for {theirs}.")


def intervals(seeds: range, sizes: list[int]) -> None:
    covered = defaultdict(list)
    for name in ("circle", "thick circle", "circle, 20% clutter", "circle in R^50, sd 0.22"):
        draw, options = standard.STANDARD[name][1], {"sample_size": 100, **QUIET}
        truth = cw.cmpi(draw(200_000, np.random.default_rng(0)), n_samples=150, **options).features
        for seed, rows in product(seeds, sizes):
            X = (rng := generator(name, rows, seed)).permutation(draw(rows, rng))
            found = cw.cmpi(X, seed=seed, **options).intervals(**QUIET)
            for quantity in ("prevalence", "birth", "death"):
                low, high = found.loc[0, [f"{quantity}_low", f"{quantity}_high"]]
                covered[quantity].append(low <= truth.loc[0, quantity] <= high)
    print(", ".join(f"{name} {sum(hits)}/{len(hits)}" for name, hits in covered.items()))


def conditions(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, np.ndarray, Any]]:
    def ring(n: int) -> np.ndarray:
        return cw.datasets.circle(n, noise=0.15, seed=rng)

    def donors(count: int) -> tuple[np.ndarray, np.ndarray]:
        clouds = [
            ring(100) * rng.uniform(0.7, 1.3, 2) + rng.normal(0, 0.5, 2) for _ in range(count)
        ]
        return np.vstack(clouds), np.arange(count).repeat(100)

    def recording(n: int) -> np.ndarray:
        angle = rng.normal(0, 0.3, n).cumsum()
        return np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.1, (n, 2))

    yield "same: halves", ring(500), ring(500), None
    yield "same: 300 and 2000 rows", ring(300), ring(2000), None
    (X, ours), (Y, theirs) = donors(6), donors(8)
    yield "same: a shift and stretch per donor", X, Y, (ours, theirs)
    yield "same: two recordings", recording(3000), recording(6000), None
    disc = cw.datasets.circle(500, noise=0, seed=rng) * np.sqrt(2 * rng.random((500, 1)))
    yield "differ: a ring and a disc", ring(500), disc, None
    yield (
        "differ: one loop and two",
        ring(500),
        cw.datasets.figure_eight(500, noise=0.1, seed=rng),
        None,
    )


def difference(seeds: range) -> None:
    found = defaultdict(list)
    for seed in seeds:
        for name, X, Y, units in conditions(np.random.default_rng(seed)):
            # With few samples, the table of shared features is quick. The test does not use them.
            size = "auto" if name.startswith("differ") else 80
            test = cw.difference(X, Y, units, sample_size=size, n_samples=8, seed=seed, **QUIET)
            found[name].append(test.p_value)
    for name, p in found.items():
        print(
            f"{name}: p ≤ 0.05 for {np.less_equal(p, 0.05).sum()}, "
            f"p ≤ 0.01 for {np.less_equal(p, 0.01).sum()}, of {len(p)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=("null", "power", "intervals", "difference"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--sizes", type=int, nargs="+")
    parser.add_argument("--degree", type=int, choices=range(3), default=1)
    parser.add_argument("--keep", type=Path)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    if args.what == "null":
        null(seeds, args.sizes or [300, 1000, 2000, 5000], args.degree, args.keep)
    elif args.what == "power":
        power(seeds, args.sizes or [2000])
    elif args.what == "intervals":
        intervals(seeds, args.sizes or [300, 2000])
    else:
        difference(seeds)


if __name__ == "__main__":
    main()
