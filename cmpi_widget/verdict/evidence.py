"""What a record shows: the features that stand out, less those that the rows do not go round."""

from functools import partial
from math import comb
from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.verdict.closure import Closures
from cmpi_widget.verdict.constants import DOUBTFUL, MESH_CELLS, MESH_EDGES, REAL
from cmpi_widget.verdict.paths import Wandering, wandering
from cmpi_widget.verdict.pool import pool_of
from cmpi_widget.verdict.ranking import Ranking, Sampling, sampling_of
from cmpi_widget.verdict.roaming import roams
from cmpi_widget.verdict.scores import scores


class Flaws(NamedTuple):
    """By feature, why it does not count."""

    gaps: dict[int, list[list[int]]]
    excursions: dict[int, list[int]]
    doubts: dict[int, str]  # one that it might or might not have, as a key of `doubts.FLAWS`

    @property
    def unsure(self) -> set[int]:
        return set(self.doubts)


class Evidence(NamedTuple):
    features: np.ndarray  # the numbers of those without a flaw, the strongest first
    scores: np.ndarray  # theirs
    all_scores: np.ndarray  # by feature number
    flaws: Flaws  # of the features that stand out
    sampling: Sampling


def weigh(record: Record, fine: bool = False) -> Evidence:
    """A `fine` look for gaps takes longer, and is for the final run."""
    sampling = sampling_of(record)
    order, ranked = np.empty(0, int), np.empty(0)
    if record.n_features:
        ranking = Ranking(record, sampling)
        order, ranked = ranking.order, scores(ranking, partial(roams, record))
        order, ranked = _without_mesh(record, order, _one_per_rhythm(record, ranked))
    flaws = flaws_of(record, order[ranked >= DOUBTFUL], fine)
    kept = ~np.isin(order, [*flaws.gaps, *flaws.excursions])
    standing = set(order[ranked >= REAL].tolist())
    flaws = Flaws(
        {k: gaps for k, gaps in flaws.gaps.items() if k in standing},
        {k: rows for k, rows in flaws.excursions.items() if k in standing},
        {k: doubt for k, doubt in flaws.doubts.items() if k in standing},
    )
    return Evidence(order[kept], ranked[kept], ranked[np.argsort(order)], flaws, sampling)


def _one_per_rhythm(record: Record, ranked: np.ndarray) -> np.ndarray:
    """A signal's rhythms are circles by their making. Further holes lie between its few laps."""
    signal = record.data("A verdict").cloud.signal
    if not (signal and signal.periods and record.degree):
        return ranked
    return ranked * (np.arange(len(ranked)) < comb(len(signal.periods), record.degree))


def _without_mesh(
    record: Record, order: np.ndarray, ranked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Once samples hold all of a lattice, each of its cells recurs. They are its noise."""
    cloud = record.data("A verdict").cloud
    if not (cloud.network and record.degree):
        return order, ranked
    cells = record.table["death"][order] < (record.degree + MESH_EDGES) * cloud.points.usual_edge
    if np.count_nonzero(cells & (ranked >= DOUBTFUL)) < MESH_CELLS:
        return order, ranked
    last = np.argsort(cells, kind="stable")
    return order[last], np.where(cells, 0, ranked)[last]


def flaws_of(record: Record, features: np.ndarray, fine: bool) -> Flaws:
    flaws = Flaws({}, {}, {})
    # A network's edges are given, so none of them crosses a gap.
    if not (len(features) and record.degree) or record.data("A verdict").cloud.network:
        return flaws
    pool = pool_of(record, fine)
    path = wandering(record, pool.rows, features) if record.degree == 1 else Wandering({}, set())
    closures = Closures(record, pool, features, fine)
    for k in features.tolist():
        excursion = path.excursions.get(k)
        # Whether a rough path quite meets itself is chance, too.
        closure = None if excursion and excursion.rough else closures.of(k)
        if closure and closure.gaps:
            flaws.gaps[k] = closure.gaps
        elif excursion:
            flaws.excursions[k] = excursion.rows
        if closure and closure.doubt and not excursion:
            flaws.doubts[k] = closure.doubt
        elif k in path.doubtful and k not in flaws.gaps:
            flaws.doubts[k] = "wandering"
    return flaws
