"""How far each feature stands above the noise of the same run. docs/verdict.md gives the reasons.

Lengths are log(death / birth), so nothing here depends on the data's units.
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
_RUNNERS_UP = 6
_PRIOR_BARS = 2  # of that length are counted in, since a few bars say little about the noise
_LONGEST = 10.0  # stands in for the length of a bar that is born at zero
_FEWEST_IN_CLUSTER, _FEW_PLACES = 4, 10
_OVERLAP_PAIRS, _OVERLAP_ROWS = 4, 200


class Evidence(NamedTuple):
    features: np.ndarray  # feature numbers, the strongest first
    scores: np.ndarray  # shared length over the noise level, with all weaker features as noise
    overlap: float  # the share of a sample's distinct points that another sample has too
    points: float  # distinct points in a sample


def weigh(result: Result) -> Evidence:
    overlap, points = _overlap(result)
    graph, count = result.graph, len(result.samples)
    if not len(result.table["support"]):
        return Evidence(np.empty(0, int), np.empty(0), overlap, points)
    births, deaths = np.concatenate(result.barcodes).T
    if result.degree == 0:
        births = np.concatenate([_spacings(result.summaries[i]) for i in range(count)])
    bar = np.cumsum([0, *map(len, result.barcodes)])[graph.sample] + graph.bar

    # A match's shared length runs from the later birth to the death in the union.
    shared = _length(births[bar][graph.edges].max(axis=1), graph.image_death) / result.pairs
    a, b = graph.cluster[graph.edges].T
    strength = _by_feature(graph, a, shared * (a == b))
    order = np.argsort(-strength, kind="stable")
    strength = strength[order]

    def beyond(owners: np.ndarray, values: np.ndarray, total: float) -> np.ndarray:
        """What is left of a total without the strongest feature, the strongest two, and so on."""
        return (total - _by_feature(graph, owners, values)[order].cumsum()).clip(0)

    rest = beyond(np.append(a, b), np.tile(shared, 2) / 2, shared.sum())
    few_pairs = 2 / result.pairs
    if result.degree == 0:
        spread = max(np.log(deaths).std(), 0.02)  # it is zero on a lattice
        level = rest / 10 + (0.25 + 0.55 * overlap**2 + few_pairs) * spread
    else:
        lengths, flat = _length(births, deaths), _FLAT_LENGTH[result.degree]
        bars = _PRIOR_BARS + beyond(graph.cluster, np.ones(len(bar)), len(lengths)) / count
        total = _PRIOR_BARS * flat + beyond(graph.cluster, lengths[bar], lengths.sum()) / count
        typical = total / bars
        runners_up = sliding_window_view(np.pad(strength[1:], (0, _RUNNERS_UP)), _RUNNERS_UP)
        # The largest of n exponential values grows as their mean times log n.
        observed = runners_up.mean(axis=1) + rest / bars * np.log(bars) / 3
        # Holes coincide by chance in few dimensions, through shared rows, and among few pairs.
        luck = np.minimum(0.3 * typical / flat, 0.4) + 0.7 * overlap**4 + few_pairs
        level = observed + luck * typical
        # A Rips complex has brief voids of its own just before it fills in, and a metric or
        # weights fitted to the rows give all samples the same chance gaps.
        fitted = result.options["metric"] in SPECTRAL or result.options["weights"] is not None
        if result.degree == 2 or fitted:
            level *= 1.5
    scores = strength / level * _seen_together(graph, order, count)
    return Evidence(order, scores, overlap, points)


def _length(births: np.ndarray, deaths: np.ndarray) -> np.ndarray:
    return np.log(deaths / np.maximum(births, deaths * np.exp(-_LONGEST))).clip(0)


def _by_feature(graph: Graph, owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(owners + 1, values, graph.cluster.max() + 2)[1:]


def _seen_together(graph: Graph, order: np.ndarray, count: int) -> np.ndarray:
    """For each k, whether a fifth of the samples show all of the first k features.

    Neighbouring loops can be matched as their sum, which makes more clusters than there are loops.
    """
    members = _by_feature(graph, graph.cluster, np.ones(len(graph.cluster)))
    mean = _by_feature(graph, graph.cluster, graph.centrality) / members
    firm = (graph.cluster >= 0) & (graph.centrality >= mean[graph.cluster] / 2)
    # A sample counts up to the first feature that it lacks.
    place, sample = np.argsort(order)[graph.cluster[firm]], graph.sample[firm]
    by_place = np.lexsort((place, sample))
    place, sample = place[by_place], sample[by_place]
    unbroken = place == np.arange(len(place)) - np.searchsorted(sample, sample)
    return np.bincount(place[unbroken], minlength=len(order)) >= count / 5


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
