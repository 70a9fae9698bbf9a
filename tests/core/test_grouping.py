import numpy as np
import pytest

from cmpi_widget.core.grouping import group


def algorithm_2(sample, edges, affinity):
    """The paper's pseudocode, line by line."""
    weight = [{} for _ in sample]
    for (u, v), w in zip(edges.tolist(), affinity, strict=True):
        weight[u][v] = weight[v][u] = w

    def degree(members):
        return sum(weight[u].get(v, 0) for u in members for v in members) / 2

    queue = sorted(range(len(sample)), key=lambda v: (-sum(weight[v].values()), v))
    clusters, swaps = [], 0
    while len(queue) > 1:
        x = queue.pop(0)
        near = [v for v in weight[x] if v in queue]
        members = {x, *near}
        for n in [y for y in queue if any(y in weight[v] for v in near)]:
            for v in [v for v in members if sample[v] == sample[n]]:
                if degree(members) < degree(members - {v} | {n}):
                    members, swaps = members - {v} | {n}, swaps + 1
        queue = [v for v in queue if v not in members]
        clusters.append(members)
    return {frozenset(members) for members in clusters if len(members) > 1}, swaps


@pytest.mark.parametrize("levels", [2, 1024])
def test_clusters_are_those_of_the_pseudocode(levels):
    swaps = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        samples, bars = 7, 5
        edges = np.array(
            [
                (i * bars + a, j * bars + b)
                for i in range(samples)
                for j in range(i)
                for a, b in enumerate(rng.permutation(bars))
                if rng.random() < 0.6
            ]
        )
        affinity = rng.integers(1, levels + 1, len(edges)) / levels
        sample = np.arange(samples * bars) // bars
        label = group(sample, edges, affinity)
        found = {frozenset(np.flatnonzero(label == k).tolist()) for k in set(label) - {-1}}
        expected, count = algorithm_2(sample, edges, affinity)
        assert {members for members in found if len(members) > 1} == expected
        swaps += count
    assert swaps > 20
