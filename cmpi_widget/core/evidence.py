"""How far each feature stands above the noise of the same run. docs/verdict.md gives the reasons.

Lengths are log(death / birth), so nothing here depends on the data's units. A match's shared length
runs from the later of its two births to its death in the union. A feature's strength is the shared
length of its own matches, averaged over all pairs of samples.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cmpi_widget.core.graph import Graph
from cmpi_widget.inputs.spectral import METRICS as SPECTRAL

if TYPE_CHECKING:
    from cmpi_widget.core.result import Result

# By degree, the typical length of noise where it is longest: in a space of one dimension more.
_FLAT_LENGTH = {1: 0.15, 2: 0.07}
_PRIOR_BARS = 2  # of that length are counted in, since a few bars say little about the noise
_RUNNERS_UP = 6
_LONGEST = 10.0  # stands in for the length of a bar that is born at zero
_FEWEST_IN_CLUSTER, _FEW_PLACES = 4, 10
_OVERLAP_PAIRS, _OVERLAP_ROWS = 4, 200


class Evidence(NamedTuple):
    features: np.ndarray  # feature numbers, the strongest first
    scores: np.ndarray  # strength over the noise level, with all weaker features taken as noise
    overlap: float  # the share of a sample's distinct points that another sample has too
    points: float  # distinct points in a sample


def weigh(result: Result) -> Evidence:
    overlap, points = _overlap(result)
    if not len(result.table["support"]):
        return Evidence(np.empty(0, int), np.empty(0), overlap, points)
    ranking = _Ranking(result)
    scores = (_hole_scores if result.degree else _gap_scores)(ranking, result, overlap)
    return Evidence(ranking.order, scores, overlap, points)


class _Ranking:
    """The features by falling strength. Arrays over features are in that order."""

    def __init__(self, result: Result) -> None:
        graph = self.graph = result.graph
        self.samples = len(result.samples)
        births, self.deaths = np.concatenate(result.barcodes).T
        if result.degree == 0:
            births = np.concatenate([_spacings(result.summaries[i]) for i in range(self.samples)])
        self.lengths = _length(births, self.deaths)
        self.bar = np.cumsum([0, *map(len, result.barcodes)])[graph.sample] + graph.bar
        later = births[self.bar][graph.edges].max(axis=1)
        self.shared = _length(later, graph.image_death) / result.pairs
        a, b = graph.cluster[graph.edges].T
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
        members = _by_feature(graph, graph.cluster, np.ones(len(graph.cluster)))
        mean = _by_feature(graph, graph.cluster, graph.centrality) / members
        firm = (graph.cluster >= 0) & (graph.centrality >= mean[graph.cluster] / 2)
        place = np.argsort(self.order)[graph.cluster[firm]]
        unbroken = place == _ranks_within(graph.sample[firm], place)
        return np.bincount(place[unbroken], minlength=len(self.order)) >= self.samples / 5

    def within_pairs(self) -> np.ndarray:
        """A pair's longest shared length on average, its second longest, and so on, to one more."""
        a, b = self.graph.sample[self.graph.edges].T
        ranks, size = _ranks_within(a * self.samples + b, -self.shared), len(self.order) + 1
        return np.bincount(ranks, self.shared, size)[:size]


def _hole_scores(ranking: _Ranking, result: Result, overlap: float) -> np.ndarray:
    owners, lengths, flat = result.graph.cluster, ranking.lengths, _FLAT_LENGTH[result.degree]
    # The number of noise bars in a sample, and their mean length.
    bars = ranking.beyond(owners, np.ones(len(owners)), len(lengths)) / ranking.samples
    total = ranking.beyond(owners, lengths[ranking.bar], lengths.sum()) / ranking.samples
    bars += _PRIOR_BARS
    typical = (total + _PRIOR_BARS * flat) / bars

    runners_up = sliding_window_view(np.pad(ranking.strength[1:], (0, _RUNNERS_UP)), _RUNNERS_UP)
    # The largest of n exponential values grows as their mean times log n.
    observed = runners_up.mean(axis=1) + ranking.rest / bars * np.log(bars) / 3
    # Holes coincide by chance in few dimensions, through shared rows, and among few pairs.
    luck = np.minimum(0.3 * typical / flat, 0.4) + 0.7 * overlap**4 + 2 / result.pairs
    as_features = ranking.strength / (observed + luck * typical) * ranking.seen_together()

    # Equal loops that touch swap places from pair to pair, which breaks up their features.
    longest = ranking.within_pairs()
    as_pairs = longest[:-1] / (longest[1:] + (0.5 + overlap**2 + 2 / result.pairs) * typical)

    # A Rips complex has brief voids of its own just before it fills in, and a metric or weights
    # fitted to the rows give all samples the same chance gaps.
    fitted = result.options["metric"] in SPECTRAL or result.options["weights"] is not None
    return np.maximum(as_features, as_pairs) / (1.5 if result.degree == 2 or fitted else 1)


def _gap_scores(ranking: _Ranking, result: Result, overlap: float) -> np.ndarray:
    spread = max(np.log(ranking.deaths).std(), 0.02)  # it is zero on a lattice
    level = ranking.rest / 10 + (0.25 + 0.55 * overlap**2 + 2 / result.pairs) * spread
    return ranking.strength / level * ranking.seen_together()


def _length(births: np.ndarray, deaths: np.ndarray) -> np.ndarray:
    return np.log(deaths / np.maximum(births, deaths * np.exp(-_LONGEST))).clip(0)


def _by_feature(graph: Graph, owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(owners + 1, values, graph.cluster.max() + 2)[1:]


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


def _overlap(result: Result) -> tuple[float, float]:
    """Equal rows count as one point: repeats and rounding make noise recur as shared rows do."""
    space, shares, points = result.data("A verdict").space, [], []
    for first, second in zip(result.samples[:_OVERLAP_PAIRS], result.samples[1:], strict=False):
        first = np.unique(first)
        some = first[:: -(-len(first) // _OVERLAP_ROWS)]
        rows = np.concatenate([first, second])
        equal = (space.between(some, rows) == 0) | (some[:, None] == rows)
        weight = 1 / equal[:, : len(first)].sum(axis=1)
        shares.append(np.average(equal[:, len(first) :].any(axis=1), weights=weight))
        points.append(weight.mean() * len(first))
    return float(np.mean(shares)), float(np.mean(points))
