"""Time every feature beside its peer and print the ratios, worst first.

    python -m benchmarks [TOPIC ...] [--seed N]

A topic is a file `time_TOPIC.py` here, whose `rows(rng)` yields `harness.Row`s.
"""

import argparse
import importlib
import secrets
import sys
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row


def table_line(row: Row) -> str:
    verdict = "" if row.target is None else f"{row.target:.3g}"
    if row.target is not None and row.ratio > row.target:
        verdict += " missed"
    costs = f"{row.ours:.3g} {row.unit} | {row.peer:.3g} {row.unit}, {row.peer_name}"
    return f"| {row.work} | {costs} | {row.ratio:.3g} | {verdict} |"


def main() -> None:
    known = sorted(path.stem[len("time_") :] for path in Path(__file__).parent.glob("time_*.py"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("topics", nargs="*", help=f"any of: {', '.join(known)}")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    args = parser.parse_args()

    rows = []
    for topic in args.topics or known:
        module = importlib.import_module(f"benchmarks.time_{topic}")
        with threadpool_limits(1):
            for row in module.rows(np.random.default_rng(args.seed)):
                print(table_line(row), file=sys.stderr, flush=True)
                rows.append(row)

    print(f"\nSeed {args.seed}\n\n| Work | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for row in sorted(rows, key=lambda row: row.ratio / (row.target or np.inf), reverse=True):
        print(table_line(row))


if __name__ == "__main__":
    main()
