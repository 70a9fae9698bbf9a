"""A record's features by falling strength, with the measurements that their scores rest on.

Lengths are log(death / birth), so nothing here depends on the data's units. A match's shared length
runs from the later of its two births to its death in the union. A feature's strength is the shared
length of its own matches, averaged over all pairs of samples.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cmpi_widget.core.graph import Graph
from cmpi_widget.core.record import Record
from cmpi_widget.geometry.spectral import METRICS as SPECTRAL
from cmpi_widget.verdict.spacings import cluster_births

_MOST_REJOINED = 100
_LONGEST = 10.0  # stands in for the length of a bar that is born at zero
_OVERLAP_PAIRS, _OVERLAP_ROWS = 4, 200


class Sampling(NamedTuple):
    overlap: float  # the share of a sample's distinct points that another sample has too
    points: float  # distinct points in a sample
    spacing: float  # the median value of the edge from one of them to the nearest other
    width: float  # the median value of all their edges

    @property
    def blur(self) -> float:
        """Near 0 on a clean curve, and near 1 where noise puts all rows equally far apart."""
        return self.spacing / self.width if self.width else 0.0


class Ranking:
    """Arrays over features are in the order of `order`. The record must have features."""

    def __init__(self, record: Record, sampling: Sampling, rejoin: bool = True) -> None:
        graph, samples = record.graph, len(record.samples)
        self.degree, self.pairs, self.sampling = record.degree, record.pairs, sampling
        self.fitted = _fitted(record, sampling)
        births, self.deaths = np.concatenate(record.barcodes).T
        if record.degree == 0:
            births = cluster_births(record)
        lengths = _length(births, self.deaths)
        bar = np.cumsum([0, *map(len, record.barcodes)])[graph.sample] + graph.bar
        shared = _length(births[bar][graph.edges].max(axis=1), graph.image_death) / record.pairs
        owner = _rejoined(graph, samples)[graph.feature] if rejoin else graph.feature
        a, b = owner[graph.edges].T
        strength = _by_feature(graph, a, shared * (a == b))
        self.order = np.argsort(-strength, kind="stable")
        self.strength, self.births = strength[self.order], record.table["birth"][self.order]

        def beyond(owners: np.ndarray, values: np.ndarray, total: float) -> np.ndarray:
            """What is left of a total without the strongest feature, the two strongest, etc."""
            return (total - _by_feature(graph, owners, values)[self.order].cumsum()).clip(0)

        self.rest = beyond(np.append(a, b), np.tile(shared, 2) / 2, shared.sum())
        self.other_bars = beyond(owner, np.ones(len(owner)), len(lengths)) / samples
        self.other_length = beyond(owner, lengths[bar], lengths.sum()) / samples
        self.showing_all = _showing_all(graph, owner, self.order) / samples
        # A pair's longest shared length on average, its second longest, and so on, to one more.
        left, right = graph.sample[graph.edges].T
        ranks, size = _ranks_within(left * samples + right, -shared), len(self.order) + 1
        self.within_pairs = np.bincount(ranks, shared, size)[:size]


def sampling_of(record: Record) -> Sampling:
    """Equal rows count as one point: repeats and rounding make noise recur as shared rows do."""
    filtration, samples, found = record.data("A verdict"), record.samples[: _OVERLAP_PAIRS + 1], []
    rows = np.unique(np.concatenate(samples))
    plain, edges = filtration.space.restrict(rows), filtration.restrict(rows)
    for first, second in pairwise(np.unique(rows.searchsorted(own)) for own in samples):
        some = first[:: -(-len(first) // _OVERLAP_ROWS)]
        own, shared = (
            (plain.between(some, other) == 0) | (some[:, None] == other)
            for other in (first, second)
        )
        weight = 1 / own.sum(axis=1)
        overlap = weight @ shared.any(axis=1) / weight.sum()
        values = edges.between(some, first)
        nearest = np.where(own, np.inf, values).min(axis=1)
        found.append((overlap, weight.mean() * len(first), np.median(nearest), np.median(values)))
    return Sampling(*np.mean(found, axis=0).tolist())


def _fitted(record: Record, sampling: Sampling) -> float:
    """From 0 to 1, how much the edge values owe to all the rows rather than to their two ends."""
    filtration = record.data("A verdict")
    if filtration.space.metric in SPECTRAL:
        return 1.0
    entries = filtration.square(np.unique(record.samples[0][:_OVERLAP_ROWS])).diagonal()
    return min(np.ptp(entries) / sampling.spacing, 1.0)


def _showing_all(graph: Graph, owner: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each k, how many samples show all of the first k features."""
    members = _by_feature(graph, graph.feature, np.ones(len(graph.feature)))
    mean = _by_feature(graph, graph.feature, graph.centrality) / members
    firm = (graph.feature >= 0) & (graph.centrality >= mean[graph.feature] / 2)
    place = np.argsort(order)[owner[firm]]
    sample, place = np.divmod(np.unique(graph.sample[firm] * len(mean) + place), len(mean))
    return np.bincount(place[place == _ranks_within(sample, place)], minlength=len(order))


def _rejoined(graph: Graph, samples: int) -> np.ndarray:
    """Each feature's number, or that of the earlier one that it is a piece of; last comes -1.

    The greedy grouping can cut a feature in two. The pieces lie in different samples, and most
    pairs of their bars are matched.
    """
    whole = np.append(np.arange(graph.feature.max() + 1), -1)
    top = min(len(whole) - 1, _MOST_REJOINED)
    label = np.where(graph.feature < 0, top, np.minimum(graph.feature, top))
    present = np.zeros((top + 1, samples))
    present[label, graph.sample] = 1
    a, b = label[graph.edges].T
    links = np.bincount(a * (top + 1) + b, minlength=(top + 1) ** 2).reshape(top + 1, -1)
    sizes = present.sum(axis=1)
    apart = present @ present.T <= sizes[:, None] / 4
    pieces = np.tril(apart & (links + links.T >= np.outer(sizes, sizes) / 2), -1)[:top]
    for piece in np.flatnonzero(pieces.any(axis=1)):
        whole[piece] = whole[pieces[piece].argmax()]
    return whole


def _length(births: np.ndarray, deaths: np.ndarray) -> np.ndarray:
    return np.log(deaths / np.maximum(births, deaths * np.exp(-_LONGEST))).clip(0)


def _by_feature(graph: Graph, owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(owners + 1, values, graph.feature.max() + 2)[1:]


def _ranks_within(groups: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each key, how many of its group come before it."""
    order = np.lexsort((keys, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks
