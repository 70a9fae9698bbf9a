"""Whether two clouds differ in their bars.

Samples that share no row or unit are independent, so under the null their labels can be permuted.
The clouds' rows are never mixed, so a shift or a turn of one cloud is no difference.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from cmpi_widget.geometry.metrics import Space
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.workers import Progress

RANKS = 6  # how many of a sample's longest bars are compared
_FEW_BUNDLES, _MANY_BUNDLES, _MOST_BUNDLES = 8, 24, 100
_MOST_AVERAGED, _FEWEST_ROWS = 4, 20
_PERMUTATIONS = 9999


class Condition(NamedTuple):
    space: Space
    rows: np.ndarray
    units: np.ndarray  # a number for each of the rows; those of one unit stay together


class Permutation(NamedTuple):
    size: int
    lengths: tuple[np.ndarray, np.ndarray]  # (bundles, RANKS) for each condition
    observed: float
    permuted: np.ndarray

    @property
    def p_value(self) -> float:
        as_large = np.count_nonzero(self.permuted >= self.observed * (1 - 1e-9))
        return (1 + int(as_large)) / (1 + len(self.permuted))


def permutation_test(
    conditions: tuple[Condition, Condition], degree: int, size: int, rng: np.random.Generator
) -> Generator[Progress, None, Permutation]:
    """`size` is the sample size that is wanted. It is lowered if the rows or units are too few."""
    bundles = _bundles(conditions, size, rng)
    sizes = [len(bundle) for own in bundles for bundle in own]
    size = min(size, max(int(np.quantile(sizes, 0.1)), _FEWEST_ROWS))
    bundles = [[bundle for bundle in own if len(bundle) >= size] for own in bundles]
    if min(map(len, bundles)) < 2:
        raise ValueError(
            f"Each condition needs at least two separate samples of {size} rows that share no "
            "unit. With one donor or trial in a condition, no test can tell the condition from it."
        )
    averaged = min(min(len(bundle) for own in bundles for bundle in own) // size, _MOST_AVERAGED)
    found: list[np.ndarray] = []
    for (space, _, _), own in zip(conditions, bundles, strict=True):
        for bundle in own:
            yield Progress(
                "Finding the bars of separate samples", len(found), sum(map(len, bundles))
            )
            samples = rng.choice(bundle, (averaged, size), replace=False)
            found.append(np.mean([_lengths(space, rows, degree) for rows in samples], axis=0))

    lengths, first = np.array(found), len(bundles[0])
    scaled = (lengths - lengths.mean(axis=0)) / np.maximum(lengths.std(axis=0), 1e-9)
    labels = np.where(np.arange(len(lengths)) < first, 1 / first, -1 / (len(lengths) - first))
    permuted = rng.permuted(np.tile(labels, (_PERMUTATIONS, 1)), axis=1)
    observed, others = np.abs(labels @ scaled).max(), np.abs(permuted @ scaled).max(axis=1)
    return Permutation(size, (lengths[:first], lengths[first:]), float(observed), others)


def _bundles(
    conditions: tuple[Condition, Condition], size: int, rng: np.random.Generator
) -> list[list[np.ndarray]]:
    """Each condition's rows, in random bundles of equally many units."""
    codes = [np.unique(one.units, return_inverse=True)[1] for one in conditions]
    counts = [np.bincount(own) for own in codes]
    fewest, usual = min(map(len, counts)), min(float(np.median(own)) for own in counts)
    needed = math.ceil(size / usual)
    each = min(max(needed, fewest // _MANY_BUNDLES), max(fewest // _FEW_BUNDLES, 1))
    each = max(each, math.ceil(_FEWEST_ROWS / usual))
    found = []
    for condition, own, count in zip(conditions, codes, counts, strict=True):
        bundle = (rng.permutation(len(count)) // each)[own]
        kept = range(min(len(count) // each, _MOST_BUNDLES))
        found.append([condition.rows[bundle == number] for number in kept])
    return found if all(found) else [[np.empty(0, int)]] * 2


def _lengths(space: Space, rows: np.ndarray, degree: int) -> np.ndarray:
    """The longest bars' log(death / birth). A cluster is born at the sample's usual spacing."""
    births, deaths = in_degree(degree).bars(space.distances(np.sort(rows))).T
    if degree == 0 and len(deaths):
        births = np.median(deaths)
    lengths = np.log(deaths / np.maximum(births, 1e-4 * deaths))
    return np.sort(np.append(lengths, np.zeros(RANKS)))[: -RANKS - 1 : -1]
