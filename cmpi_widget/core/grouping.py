"""Algorithm 2: greedy groups of the cross-matched graph, with at most one bar of each sample."""

import numpy as np

from cmpi_widget.homology.edges import shell_sort
from cmpi_widget.kernels.compiled import kernel

_GAIN = 1e-12  # a swap must gain more than the rounding error of the running sums


def group(sample: np.ndarray, edges: np.ndarray, affinity: np.ndarray) -> np.ndarray:
    """Each vertex's group, numbered by the queue place of its first vertex, or -1."""
    n = len(sample)
    degree = np.bincount(edges.ravel(), np.repeat(affinity, 2), n)
    queue = np.argsort(-degree, kind="stable")
    place = np.empty(n, np.int64)
    place[queue] = np.arange(n)
    return _greedy(sample[queue], sample.max(initial=0) + 1, place[edges], affinity)[place]


@kernel
def _greedy(
    sample: np.ndarray, samples: int, edges: np.ndarray, affinity: np.ndarray
) -> np.ndarray:
    """Group vertices that are numbered in queue order."""
    n = len(sample)
    starts = np.zeros(n + 2, np.int64)
    for e in range(len(edges)):
        starts[edges[e, 0] + 2] += 1
        starts[edges[e, 1] + 2] += 1
    for v in range(n):
        starts[v + 2] += starts[v + 1]
    other, weight = np.empty(2 * len(edges), np.int64), np.empty(2 * len(edges))
    for e in range(len(edges)):
        for end in range(2):
            arc = starts[edges[e, end] + 1]
            other[arc], weight[arc] = edges[e, 1 - end], affinity[e]
            starts[edges[e, end] + 1] += 1

    # These arrays hold a vertex plus one, so that zero means none.
    label, listed = np.zeros(n, np.int64), np.zeros(n, np.int64)
    member = np.zeros(samples, np.int64)
    pull = np.empty(n)  # a listed vertex's affinity to the current group
    candidates = np.empty(n, np.int64)
    for x in range(n):
        if label[x]:
            continue
        # The queue is now the vertices after x that have no label.
        count, pull[x] = 0, 0.0
        for arc in range(starts[x] - 1, starts[x + 1]):
            v = x if arc < starts[x] else other[arc]
            if v >= x and not label[v]:
                member[sample[v]] = v + 1
                for far in range(starts[v], starts[v + 1]):
                    y = other[far]
                    if y > x and not label[y] and listed[y] != x + 1:
                        listed[y], pull[y], candidates[count] = x + 1, 0.0, y
                        count += 1
                    pull[y] += weight[far]
        shell_sort(candidates, candidates, np.int64(0), count)
        for i in range(count):
            y = candidates[i]
            v = member[sample[y]] - 1
            if v >= 0 and pull[y] > pull[v] + _GAIN:
                member[sample[y]] = y + 1
                for far in range(starts[v], starts[v + 1]):
                    pull[other[far]] -= weight[far]
                for far in range(starts[y], starts[y + 1]):
                    pull[other[far]] += weight[far]
        for arc in range(starts[x] - 1, starts[x + 1]):
            owner = sample[x if arc < starts[x] else other[arc]]
            if member[owner]:
                label[member[owner] - 1], member[owner] = x + 1, 0
    for v in range(n):
        label[v] -= 1
    return label
