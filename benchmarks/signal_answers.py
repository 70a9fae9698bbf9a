"""How often the default call is right about simulated time series.

python -m benchmarks.signal_answers [KIND ...] [--seeds N] [--first SEED] [--window ROWS]
"""

import argparse

import numpy as np

import cmpi_widget as cw
from benchmarks.series import NOISES, RHYTHMS

_LENGTHS = (100, 300, 1000, 3000)  # of noise, in turn


def is_right(kind: str, seed: int, window: int | None) -> bool:
    rng = np.random.default_rng(seed)
    if kind in NOISES:
        rows = _LENGTHS[seed % len(_LENGTHS)]
        signal, periods = NOISES[kind](max(rows, 4 * (window or 0)), rng), []
    else:
        signal, periods = RHYTHMS[kind][0](rng), RHYTHMS[kind][1]
    windows = cw.delays(signal, window or "auto")
    if cw.cmpi(windows, n_jobs=1, progress=False).betti != len(periods):
        return False
    found = sorted(windows.signal.periods)
    return not periods or (
        len(found) == len(periods) and np.allclose(found, sorted(periods), rtol=0.1)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="*", default=[*RHYTHMS, *NOISES])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=5000)
    parser.add_argument("--window", type=int, help="for noise, in place of the automatic choice")
    args = parser.parse_args()
    for kind in args.kinds:
        seeds = range(args.first, args.first + args.seeds)
        wrong = [seed for seed in seeds if not is_right(kind, seed, args.window)]
        print(f"{kind}: {len(seeds) - len(wrong)} of {len(seeds)} right", wrong or "", flush=True)


if __name__ == "__main__":
    main()
