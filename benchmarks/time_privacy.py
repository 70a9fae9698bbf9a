"""A private release and its embedding, beside the few lines of numpy and scipy that do the same."""

import tracemalloc
from functools import partial

import numpy as np
from scipy.sparse.linalg import eigsh

from benchmarks.harness import Row, seconds
from cmpi_widget import privacy

EPSILON = 1.0


def ours(graph):
    return privacy.spectral_embedding(privacy.edge_flip(graph, EPSILON), 3, epsilon=EPSILON)


def direct(adjacency, rng):
    """It starts from a boolean array and uses numpy's quick generator, both in its favour."""
    pi = 1 / (1 + np.exp(EPSILON))
    flips = np.triu(rng.random(adjacency.shape) < pi, 1)
    debiased = ((adjacency ^ (flips | flips.T)) - pi) / (1 - 2 * pi)
    np.fill_diagonal(debiased, 0)
    values, vectors = eigsh(debiased, 3, which="LM")
    return vectors * np.sqrt(np.abs(values))


def peak_gigabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e9


def rows(rng):
    for n in (1000, 10_000):
        graph = privacy.block_model(
            [n - n // 3 * 2, n // 3, n // 3], 0.1 + 0.4 * np.eye(3), seed=rng
        )
        array = graph.astype(bool).toarray()
        peer = seconds(partial(direct, array, rng))
        for kind, given in (("an array", array), ("a sparse matrix", graph)):
            work = f"edgeFlip and embedding of {n:,} vertices, as {kind}"
            yield Row(work, seconds(partial(ours, given)), peer, "numpy and scipy", target=0.5)
    held = (graph.data.nbytes + graph.indices.nbytes) / 1e9
    used = held + peak_gigabytes(partial(ours, graph))
    yield Row(f"{work}: peak memory, input included", used, 2, "budget", target=1, unit="GB")
