"""How often is `cmpi(X).betti` right, and how often does it see a feature in noise?

    python -m benchmarks.bank [--bank hard] [--degree 1] [--sizes 100 400 5000] [--seeds 3]

The banks are standard.py, the harder shapes.py and everyday.py, whose rows keep their order.
--shapes takes any file with a dict SHAPES of the same form.
"""

import argparse
import re
import runpy
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import cmpi_widget as cw
from benchmarks import everyday
from benchmarks.shapes import BY_DEGREE
from benchmarks.standard import STANDARD

BANKS = {"standard": ({}, STANDARD, {}), "hard": BY_DEGREE, "everyday": everyday.BY_DEGREE}


class Trial(NamedTuple):
    shape: str
    rows: int
    seed: int
    truth: int
    found: int
    conclusive: bool
    sample_size: int


def trials(
    shapes: Mapping[str, Any],
    sizes: Iterable[int],
    seeds: Iterable[int],
    shuffle: bool,
    **options: Any,
) -> Iterator[Trial]:
    for seed, (name, (truth, draw)), rows in product(seeds, shapes.items(), sizes):
        rng = np.random.default_rng([seed, rows])
        points = rng.permutation(draw(rows, rng)) if shuffle else draw(rows, rng)
        result = cw.cmpi(points, seed=seed, progress=False, **options)
        yield Trial(name, rows, seed, truth, result.betti, result.conclusive, result.sample_size)


def table_line(label: object, done: list[Trial], degree: int) -> str:
    def share(cases: list[bool]) -> str:
        return f"{sum(cases)}/{len(cases)}"

    right = share([trial.found == trial.truth for trial in done])
    alarms = share([trial.found > trial.truth for trial in done if trial.truth == (degree == 0)])
    sure = share([trial.found == trial.truth for trial in done if trial.conclusive])
    return f"| {label} | {right} | {alarms} | {sure} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bank", choices=BANKS, default="hard")
    parser.add_argument("--degree", type=int, choices=range(3), default=1)
    parser.add_argument("--shapes", help="a Python file that defines SHAPES")
    parser.add_argument("--only", default="", help="a regular expression for the shapes' names")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 400, 5000])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--metric", default="euclidean")
    parser.add_argument("--sampling", default="auto")
    parser.add_argument("--n-jobs", type=int, default=-1)
    parser.add_argument("--verbose", action="store_true", help="print right answers too")
    args = parser.parse_args()

    shapes = runpy.run_path(args.shapes)["SHAPES"] if args.shapes else BANKS[args.bank][args.degree]
    shapes = {name: shape for name, shape in shapes.items() if re.search(args.only, name)}
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    done = []
    options = {name: vars(args)[name] for name in ("degree", "metric", "sampling", "n_jobs")}
    for trial in trials(shapes, args.sizes, seeds, args.bank != "everyday", **options):
        done.append(trial)
        if args.verbose or trial.found != trial.truth:
            print(trial, flush=True)
    print("\n| Rows | Right | False alarms | Right when conclusive |\n|---|---|---|---|")
    for rows in args.sizes:
        print(table_line(rows, [trial for trial in done if trial.rows == rows], args.degree))
    print(table_line("all", done, args.degree))


if __name__ == "__main__":
    main()
