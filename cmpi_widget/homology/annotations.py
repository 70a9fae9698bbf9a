"""Chains of edges written as Z/2 vectors over the loops that a sweep gave birth to.

A tree edge is zero, a birth edge is its loop's unit vector, and any other edge is the sum of the
two sides of the triangle to its apex. Only edges that some chain depends on are evaluated.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.compiled import kernel, step
from cmpi_widget.homology.links import BIRTH, Sweep
from cmpi_widget.lanes import LANES, load, repeated, store

MAX_BYTES = 2**31


class Chains(NamedTuple):
    """Chain i is `edges[starts[i] : starts[i + 1]]`, each edge a pair of vertices."""

    starts: np.ndarray  # int64
    edges: np.ndarray  # (k, 2) uint16


NO_CHAINS = Chains(np.zeros(1, np.int64), np.empty((0, 2), np.uint16))


def annotate(n: int, sweep: Sweep, chains: Chains) -> tuple[np.ndarray, np.ndarray]:
    """The birth edges, and a bit matrix with a row for each fork's triangle and then each chain."""
    # The large arrays come from numpy, which asks for huge pages and so saves most page faults.
    number = np.empty(n * (n - 1) // 2, np.uint32)
    births, starts, terms, sums = _plan(number, *sweep, *chains)
    if len(starts) * len(births) // 8 > MAX_BYTES:
        raise ValueError(
            f"These {n} points hold {len(births)} loops, too many to follow in "
            f"{MAX_BYTES >> 30} GB. Use fewer points, or a smaller sample_size."
        )
    vectors = np.empty((len(starts) - 1, (len(births) // (64 * LANES) + 1) * LANES), np.int64)
    _evaluate(vectors, len(births), starts, terms, sums)
    return births, vectors


@step
def _cell(u: int, v: int) -> np.uint64:
    """Where an edge lies in a triangular table."""
    low, high = np.int64(min(u, v)), np.int64(max(u, v))
    return np.uint64((high * (high - 1) >> 1) + low)


@kernel
def _plan(
    number: np.ndarray,
    edges: np.ndarray,
    apex: np.ndarray,
    forks: np.ndarray,
    chain_starts: np.ndarray,
    chain_edges: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A straight-line program over slots: 0 is zero, then the loops, then the `sums` of two slots.

    Output i adds the slots `terms[starts[i] : starts[i + 1]]`. `number` is room for a
    triangular table of the edges' numbers.
    """
    m = len(edges)
    births = np.empty(m + 1, np.int64)
    loops = 0
    for e in range(m):
        number[_cell(edges[e, 0], edges[e, 1])] = e
        births[np.uint64(loops)] = e
        loops += apex[e] == BIRTH

    in_forks = 3 * len(forks)
    starts = np.empty(len(forks) + len(chain_starts), np.int64)
    terms = np.empty(in_forks + len(chain_edges), np.uint32)
    for i in range(len(forks)):
        e, w = forks[i, 0], forks[i, 1]
        starts[i] = 3 * i
        terms[3 * i] = e
        terms[3 * i + 1] = number[_cell(edges[e, 0], w)]
        terms[3 * i + 2] = number[_cell(edges[e, 1], w)]
    for i in range(len(chain_starts)):
        starts[len(forks) + i] = in_forks + chain_starts[i]
    for i in range(len(chain_edges)):
        terms[in_forks + i] = number[_cell(chain_edges[i, 0], chain_edges[i, 1])]

    # An edge depends on older ones only, so one backward pass finds all that is needed.
    slot = np.zeros(m, np.uint32)
    for term in terms:
        slot[term] = 1
    needed = np.empty((m, 3), np.uint32)
    count = 0
    for back in range(m):
        at = np.uint64(m - 1 - back)
        if slot[at]:
            slot[at] = 0
            if apex[at] >= 0:
                left = number[_cell(edges[at, 0], apex[at])]
                right = number[_cell(edges[at, 1], apex[at])]
                slot[left] = slot[right] = 1
                needed[count, 0], needed[count, 1], needed[count, 2] = at, left, right
                count += 1

    for loop in range(loops):
        slot[births[loop]] = 1 + loop
    sums = np.empty((count, 2), np.uint32)
    for i in range(count):
        k = count - 1 - i
        slot[needed[k, 0]] = 1 + loops + i
        sums[i, 0], sums[i, 1] = slot[needed[k, 1]], slot[needed[k, 2]]
    for i in range(len(terms)):
        terms[i] = slot[terms[i]]
    return births[:loops], starts, terms, sums


@kernel
def _evaluate(
    vectors: np.ndarray, loops: int, starts: np.ndarray, terms: np.ndarray, sums: np.ndarray
) -> None:
    """Run the program on 512 loops at a time, so that a slot is one cache line."""
    slots = np.empty((1 + loops + len(sums), LANES), np.int64)
    zero = repeated(np.int64(0))
    for block in range(0, vectors.shape[1], LANES):
        for i in range(1 + loops):
            store(slots, i, 0, zero)
        for loop in range(64 * block, min(64 * (block + LANES), loops)):
            slots[1 + loop, (loop >> 6) - block] = 1 << (loop & 63)
        for i in range(len(sums)):
            store(slots, 1 + loops + i, 0, load(slots, sums[i, 0], 0) ^ load(slots, sums[i, 1], 0))
        for i in range(len(vectors)):
            total = zero
            for k in range(starts[i], starts[i + 1]):
                total = total ^ load(slots, terms[np.uint64(k)], 0)
            store(vectors, i, block, total)
