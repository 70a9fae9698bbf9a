"""Which feature of one record is which of another: a few typical samples of each are matched."""

from typing import NamedTuple

import numpy as np

from cmpi_widget.core.graph import Graph
from cmpi_widget.core.record import Record


class Bank(NamedTuple):
    """One side of a bridge: a record, and the numbers of its samples that are matched across."""

    record: Record
    numbers: list[int]

    @classmethod
    def typical(cls, record: Record, features: np.ndarray, count: int) -> Bank:
        """The samples that show these features best."""
        graph = record.graph
        weight = graph.centrality * np.isin(graph.feature, features)
        totals = np.bincount(graph.sample, weight, len(record.samples))
        return cls(record, np.argsort(-totals, kind="stable")[:count].tolist())

    @property
    def samples(self) -> list[np.ndarray]:
        return [self.record.samples[i] for i in self.numbers]


def counterparts(
    ours: Bank, theirs: Bank, bridge: Graph, features: np.ndarray
) -> dict[int, tuple[int, float]]:
    """For those of our features that have one: their feature, and its mean affinity to ours.

    `bridge` is the graph of our samples followed by theirs.
    """
    feature, split = np.full(len(bridge.sample), -1), len(ours.numbers)
    sources = [(bank.record.graph, i) for bank in (ours, theirs) for i in bank.numbers]
    for number, (graph, i) in enumerate(sources):
        # Bars are told by their deaths: in degree 0 their order differs from run to run.
        own, here = graph.sample == i, bridge.sample == number
        known = dict(zip(graph.death[own], graph.feature[own], strict=True))
        feature[here] = [known.get(death, -1) for death in bridge.death[here]]
    (a, b), (left, right) = feature[bridge.edges].T, bridge.sample[bridge.edges].T
    across = (left < split) & (right >= split) & np.isin(a, features) & (b >= 0)
    votes = np.zeros((np.max(features, initial=0) + 1, theirs.record.n_features))
    np.add.at(votes, (a[across], b[across]), bridge.affinity[across])
    found = {}
    while votes.any():
        k, other = map(int, np.unravel_index(votes.argmax(), votes.shape))
        found[k] = other, votes[k, other] / (split * len(theirs.numbers))
        votes[k], votes[:, other] = 0, 0
    return found
