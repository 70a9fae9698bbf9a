"""How often does cmpi count the loops right under clutter, plain and with each weighting?

    python -m benchmarks.clutter [--rows 2000] [--share 0.45] [--seeds 3]

The shapes are the standard clouds that have no clutter of their own.
"""

import argparse

import numpy as np

import cmpi_widget as cw
from benchmarks.standard import STANDARD
from cmpi_widget import robust

WEIGHTS = {"plain": None, **robust.WEIGHTINGS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=2000, help="the clutter included")
    parser.add_argument("--share", type=float, default=0.45)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--n-jobs", type=int, default=-1)
    args = parser.parse_args()
    shapes = {name: shape for name, shape in STANDARD.items() if "clutter" not in name}

    print(f"| Shape | Loops | {' | '.join(WEIGHTS)} |\n|{'---|' * (2 + len(WEIGHTS))}")
    right = dict.fromkeys(WEIGHTS, 0)
    for name, (truth, draw) in shapes.items():
        answers: dict[str, list[str]] = {method: [] for method in WEIGHTS}
        for seed in range(args.seeds):
            rng = np.random.default_rng([seed, args.rows])
            clean = draw(round(args.rows * (1 - args.share)), rng)
            X = rng.permutation(robust.add_clutter(clean, args.share, seed=rng))
            for method, weights in WEIGHTS.items():
                result = cw.cmpi(X, weights=weights, seed=seed, n_jobs=args.n_jobs, progress=False)
                right[method] += result.betti == truth
                answers[method].append(f"{result.betti}{'' if result.conclusive else '?'}")
        print(f"| {name} | {truth} | {' | '.join(map(' '.join, answers.values()))} |", flush=True)
    totals = (f"**{count}/{len(shapes) * args.seeds}**" for count in right.values())
    print(f"| **Right** | | {' | '.join(totals)} |")


if __name__ == "__main__":
    main()
