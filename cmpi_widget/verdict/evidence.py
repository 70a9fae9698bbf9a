"""How far each feature stands above the noise of the same run. docs/verdict.md gives the reasons.

Lengths are log(death / birth), so nothing here depends on the data's units. A match's shared length
runs from the later of its two births to its death in the union. A feature's strength is the shared
length of its own matches, averaged over all pairs of samples.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cmpi_widget.core.graph import Graph
from cmpi_widget.core.record import Record
from cmpi_widget.geometry.spectral import METRICS as SPECTRAL

# By degree, the typical length of noise where it is longest: in a space of one dimension more.
_FLAT_LENGTH = {1: 0.15, 2: 0.07}
_PRIOR_BARS = 2  # of that length are counted in, since a few bars say little about the noise
_RUNNERS_UP, _MOST_REJOINED = 6, 100
_LONGEST = 10.0  # stands in for the length of a bar that is born at zero
_FEWEST_IN_CLUSTER, _FEW_PLACES = 4, 10
_OVERLAP_PAIRS, _OVERLAP_ROWS = 4, 200


class Sampling(NamedTuple):
    overlap: float  # the share of a sample's distinct points that another sample has too
    points: float  # distinct points in a sample
    spacing: float  # the median distance from one of them to the nearest other


class Evidence(NamedTuple):
    features: np.ndarray  # feature numbers, the strongest first
    scores: np.ndarray  # strength over the noise level, with all weaker features taken as noise
    sampling: Sampling


def weigh(record: Record) -> Evidence:
    sampling = _sampling(record)
    if not record.n_features:
        return Evidence(np.empty(0, int), np.empty(0), sampling)
    ranking = _Ranking(record)
    scores = (_hole_scores if record.degree else _gap_scores)(ranking, record, sampling)
    return Evidence(ranking.order, scores, sampling)


class _Ranking:
    """The features by falling strength. Arrays over features are in that order."""

    def __init__(self, record: Record) -> None:
        graph = self.graph = record.graph
        self.samples = len(record.samples)
        births, self.deaths = np.concatenate(record.barcodes).T
        if record.degree == 0:
            births = np.concatenate([_spacings(record.summaries[i]) for i in range(self.samples)])
        self.lengths = _length(births, self.deaths)
        self.bar = np.cumsum([0, *map(len, record.barcodes)])[graph.sample] + graph.bar
        later = births[self.bar][graph.edges].max(axis=1)
        self.shared = _length(later, graph.image_death) / record.pairs
        self.owner = _rejoined(graph, self.samples)[graph.feature]
        a, b = self.owner[graph.edges].T
        strength = _by_feature(graph, a, self.shared * (a == b))
        self.order = np.argsort(-strength, kind="stable")
        self.strength = strength[self.order]
        self.rest = self.beyond(np.append(a, b), np.tile(self.shared, 2) / 2, self.shared.sum())

    def beyond(self, owners: np.ndarray, values: np.ndarray, total: float) -> np.ndarray:
        """What is left of a total without the strongest feature, the strongest two, and so on."""
        return (total - _by_feature(self.graph, owners, values)[self.order].cumsum()).clip(0)

    def seen_together(self) -> np.ndarray:
        """For each k, whether a fifth of the samples show all of the first k features.

        Neighbouring loops can be matched as their sum, which makes more features than loops.
        """
        graph = self.graph
        members = _by_feature(graph, graph.feature, np.ones(len(graph.feature)))
        mean = _by_feature(graph, graph.feature, graph.centrality) / members
        firm = (graph.feature >= 0) & (graph.centrality >= mean[graph.feature] / 2)
        place = np.argsort(self.order)[self.owner[firm]]
        sample, place = np.divmod(np.unique(graph.sample[firm] * len(mean) + place), len(mean))
        unbroken = place == _ranks_within(sample, place)
        return np.bincount(place[unbroken], minlength=len(self.order)) >= self.samples / 5

    def within_pairs(self) -> np.ndarray:
        """A pair's longest shared length on average, its second longest, and so on, to one more."""
        a, b = self.graph.sample[self.graph.edges].T
        ranks, size = _ranks_within(a * self.samples + b, -self.shared), len(self.order) + 1
        return np.bincount(ranks, self.shared, size)[:size]


def _hole_scores(ranking: _Ranking, record: Record, sampling: Sampling) -> np.ndarray:
    owners, lengths, flat = ranking.owner, ranking.lengths, _FLAT_LENGTH[record.degree]
    # The number of noise bars in a sample, and their mean length.
    bars = ranking.beyond(owners, np.ones(len(owners)), len(lengths)) / ranking.samples
    total = ranking.beyond(owners, lengths[ranking.bar], lengths.sum()) / ranking.samples
    bars += _PRIOR_BARS
    typical = (total + _PRIOR_BARS * flat) / bars

    runners_up = sliding_window_view(np.pad(ranking.strength[1:], (0, _RUNNERS_UP)), _RUNNERS_UP)
    # The largest of n exponential values grows as their mean times log n.
    observed = runners_up.mean(axis=1) + ranking.rest / bars * np.log(bars) / 3
    # Holes coincide by chance in few dimensions, through shared rows, and among few pairs.
    luck = np.minimum(0.3 * typical / flat, 0.4) + 0.7 * sampling.overlap**4 + 2 / record.pairs
    # Long after the points have joined up, the first edges between far parts close brief loops.
    floor = np.log(np.clip(record.table["birth"][ranking.order] / sampling.spacing, 1, 8)) / 100
    weighted = record.options["weights"] is not None
    floor *= not weighted  # weights delay every birth, and the spacing leaves them out
    as_features = ranking.strength / np.maximum(observed + luck * typical, floor)
    as_features *= ranking.seen_together()

    # Equal loops that touch swap places from pair to pair, which breaks up their features.
    longest = ranking.within_pairs()
    luck = 0.5 + sampling.overlap**2 + 2 / record.pairs
    as_pairs = longest[:-1] / np.maximum(longest[1:] + luck * typical, floor)

    # A Rips complex has brief voids of its own just before it fills in, and a metric or weights
    # fitted to the rows give all samples the same chance gaps.
    fitted = record.options["metric"] in SPECTRAL or weighted
    return np.maximum(as_features, as_pairs) / (1.5 if record.degree == 2 or fitted else 1)


def _gap_scores(ranking: _Ranking, record: Record, sampling: Sampling) -> np.ndarray:
    spread = max(np.log(ranking.deaths).std(), 0.02)  # it is zero on a lattice
    level = ranking.rest / 10 + (0.25 + 0.55 * sampling.overlap**2 + 2 / record.pairs) * spread
    return ranking.strength / level * ranking.seen_together()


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


def _spacings(summary: Any) -> np.ndarray:
    """In degree 0, a birth for each bar: the mean edge within the looser of the two parts it joins.

    A part of a few points is an outlier and no cluster; its bar gets no length.
    """
    deaths = summary.bars[:, 1]
    if len(deaths) < min(_FEW_PLACES, len(summary.ranks) / _FEWEST_IN_CLUSTER):
        return np.zeros(len(deaths))  # a few places, each repeated
    spacings = deaths.copy()
    sizes, totals = [1] * len(summary.ranks), [0.0] * len(summary.ranks)
    order = len(deaths) - 1 - np.argsort(deaths[::-1], kind="stable")  # ties: the younger first
    for bar, (a, b) in zip(order.tolist(), summary.points[order].tolist(), strict=True):
        if min(sizes[a], sizes[b]) >= _FEWEST_IN_CLUSTER:
            spacings[bar] = max(totals[a] / (sizes[a] - 1), totals[b] / (sizes[b] - 1))
        sizes[b] += sizes[a]
        totals[b] += totals[a] + deaths[bar]
    return spacings


def _sampling(record: Record) -> Sampling:
    """Equal rows count as one point: repeats and rounding make noise recur as shared rows do."""
    space, found = record.data("A verdict").space, []
    for first, second in zip(record.samples[:_OVERLAP_PAIRS], record.samples[1:], strict=False):
        first = np.unique(first)
        some = first[:: -(-len(first) // _OVERLAP_ROWS)]
        rows, own = np.concatenate([first, second]), len(first)
        distances = space.between(some, rows)
        equal = (distances == 0) | (some[:, None] == rows)
        weight = 1 / equal[:, :own].sum(axis=1)
        overlap = np.average(equal[:, own:].any(axis=1), weights=weight)
        nearest = np.where(equal, np.inf, distances)[:, :own].min(axis=1)
        found.append((overlap, weight.mean() * own, np.median(nearest)))
    return Sampling(*np.mean(found, axis=0).tolist())
