"""What is each term of the verdict's noise level worth, and would other weights do better?

    python -m benchmarks.refit [--seeds 3] [--first-seed 0] [--fit] [--cache FILE]

Every shape is probed at three sample sizes, as the search does, and its count is the highest of
the probes'. The probes are computed once; a rule is then scored on all of them in a moment.
"""

import argparse
import pickle
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import cmpi_widget as cw
from benchmarks import everyday, shapes
from benchmarks.standard import STANDARD
from cmpi_widget.verdict.constants import CERTAIN, REAL, RULE, Rule
from cmpi_widget.verdict.evidence import flaws_of
from cmpi_widget.verdict.ranking import Ranking, sampling_of
from cmpi_widget.verdict.roaming import roams
from cmpi_widget.verdict.scores import scores

SPHERES = {name: shape for name, shape in everyday.GAPS.items() if "sphere" in name}
BANKS = shapes.CLUSTERS, shapes.LOOPS | STANDARD | SPHERES, shapes.VOIDS
ROWS = (100, 400, 3000), (100, 400, 3000), (400, 3000)
PROBES = {40: 24, 160: 24, 320: 14}, {80: 24, 160: 20, 320: 12}, {80: 14, 160: 10}
LOOKED_AT = 4  # the strongest features, whose flaws are found ahead of any rule


class Probe(NamedTuple):
    rankings: dict[bool, Ranking]  # by whether pieces of a feature are rejoined
    flawed: list[int]
    roaming: set[int]


class Case(NamedTuple):
    truth: int  # without the cluster that never dies
    probes: list[Probe]


def probed(points: np.ndarray, degree: int, seed: int) -> Iterator[Probe]:
    for size, count in PROBES[degree].items():
        options = {"sample_size": size, "n_samples": count, "degree": degree, "seed": seed}
        record = cw.cmpi(points, **options, n_jobs=1, progress=False).record
        if record.n_features:
            sampling = sampling_of(record)
            rankings = {rejoin: Ranking(record, sampling, rejoin) for rejoin in (True, False)}
            leaders = rankings[True].order[:LOOKED_AT]
            flaws = flaws_of(record, leaders, fine=False)
            roaming = {k for k in leaders[:1] if degree == 1 and roams(record, k)}
            yield Probe(rankings, [*flaws.gaps, *flaws.excursions], roaming)


def cases_of(seed: int) -> Iterator[Case]:
    for degree, bank in enumerate(BANKS):
        for (truth, draw), rows in product(bank.values(), ROWS[degree]):
            rng = np.random.default_rng([seed, rows])
            probes = list(probed(rng.permutation(draw(rows, rng)), degree, seed))
            yield Case(truth - (degree == 0), probes)


def errors(cases: list[Case], rule: Rule, rejoin: bool = True) -> np.ndarray:
    """How many counts are too low, too high, and too high with a score that is called certain.

    Last comes how many would be too high if bridged features counted, as the answer names those.
    """
    found = np.zeros(4, int)
    for truth, probes in cases:
        counts = [(0, 0, 0)]
        for rankings, flawed, roaming in probes:
            own = scores(rankings[rejoin], roaming.__contains__, rule)
            sound = own[~np.isin(rankings[rejoin].order, flawed)]
            counts.append((sum(sound >= REAL), sum(sound >= CERTAIN), sum(own >= REAL)))
        most = np.max(counts, axis=0)
        found += most[0] < truth, *(most > truth)
    return found


def fitted(cases: list[Case]) -> Rule:
    """Scale one weight at a time, for as long as that saves more than a few errors."""
    best, least = RULE, errors(cases, RULE)[:3].sum()
    for _, name, factor in product(range(2), Rule._fields, (0.7, 1.4)):
        rule = best._replace(**{name: round(getattr(best, name) * factor, 3)})
        if (total := errors(cases, rule)[:3].sum()) < least - len(cases) / 500:
            best, least = rule, total
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--fit", action="store_true", help="search for better weights")
    parser.add_argument("--cache", type=Path, help="a file of your own that keeps the probes")
    args = parser.parse_args()

    kept = pickle.loads(args.cache.read_bytes()) if args.cache and args.cache.exists() else {}
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    for seed in sorted(set(seeds) - set(kept)):
        kept[seed] = list(cases_of(seed))
        if args.cache:
            args.cache.write_bytes(pickle.dumps(kept))
    cases = [case for seed in seeds for case in kept[seed]]

    print(f"| {len(cases)} clouds | Too few | Too many | And sure | Or bridged |\n{'|---' * 5}|")
    rules = {"The rule": RULE} | {f"Without `{n}`": RULE._replace(**{n: 0}) for n in Rule._fields}
    table = {label: errors(cases, rule) for label, rule in rules.items()}
    table["Without rejoining"] = errors(cases, RULE, rejoin=False)
    if args.fit:
        best = fitted(cases)
        table[str(best)] = errors(cases, best)
    for label, counts in table.items():
        print("|", " | ".join([label, *map(str, counts)]), "|")


if __name__ == "__main__":
    main()
