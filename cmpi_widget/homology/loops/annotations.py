"""Chains of edges written over the loops that a sweep gave birth to, with Z/2 coefficients.

A tree edge is zero, a birth edge is its own loop, and any other edge is the sum of the two older
sides of the triangle to its apex. So a chain flows down from edge to edge until it rests on births.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.links import BIRTH, Sweep
from cmpi_widget.kernels.compiled import inlined, kernel, step
from cmpi_widget.kernels.lanes import LANES, aligned, load, only_bit, repeated, store

MOST_ENTRIES = 2**36  # loops times chains


class Chains(NamedTuple):
    """Chain i is `edges[starts[i] : starts[i + 1]]`, each edge a pair of vertices."""

    starts: np.ndarray  # int64
    edges: np.ndarray  # (k, 2) uint16


NO_CHAINS = Chains(np.zeros(1, np.int64), np.empty((0, 2), np.uint16))


class Network(NamedTuple):
    """The edges that some chains flow through, as slots.

    The loops come first, oldest first. One slot for all tree edges follows, and then the other
    edges, oldest first. Chain i is `terms[starts[i] : starts[i + 1]]`.
    """

    sides: np.ndarray  # (slots, 2): where each of those other edges flows
    starts: np.ndarray
    terms: np.ndarray


def network_of(n: int, sweep: Sweep, chains: Chains) -> tuple[np.ndarray, Network]:
    """The birth edges, and the network of each fork's triangle and then of each chain."""
    # A large array is best had from numpy, which asks for huge pages and so saves page faults.
    births, *network = _trace(np.empty(n * (n - 1) // 2, np.uint32), *sweep, *chains)
    if len(births) * (len(sweep.forks) + len(chains.starts)) > MOST_ENTRIES:
        raise ValueError(
            f"These {n} points hold {len(births)} loops, too many to follow in minutes. "
            "Use fewer points, or a smaller sample_size."
        )
    return births, Network(*network)


@inlined
def _cell(u: int, v: int) -> np.uint64:
    """Where an edge lies in a triangular table."""
    low, high = np.int64(min(u, v)), np.int64(max(u, v))
    return np.uint64((high * (high - 1) >> 1) + low)


_UNSEEN, _QUEUED = 2**32 - 1, 2**32 - 2  # in place of a slot


@kernel
def _trace(
    number: np.ndarray,
    edges: np.ndarray,
    apex: np.ndarray,
    forks: np.ndarray,
    chain_starts: np.ndarray,
    chain_edges: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`number` is room for a triangular table of the edges. The loops avoid branches."""
    assert edges.shape[1] == forks.shape[1] == chain_edges.shape[1] == 2
    m = len(edges)
    bare, slot = np.empty(m + 1, np.int64), np.empty(m, np.uint32)
    count = 0
    for e in range(m):
        number[_cell(edges[e, 0], edges[e, 1])], slot[e] = e, _UNSEEN
        bare[np.uint64(count)] = e
        count += apex[e] < 0
    loops = 0
    for i in range(count):
        loops += apex[np.uint64(bare[i])] == BIRTH
    born = 0
    for i in range(count):
        at = np.uint64(bare[i])
        bare[np.uint64(born)], slot[at] = at, born if apex[at] == BIRTH else loops
        born += apex[at] == BIRTH

    in_forks = 3 * len(forks)
    starts = np.empty(len(forks) + len(chain_starts), np.int64)
    terms = np.empty(in_forks + len(chain_edges), np.uint32)
    for i in range(len(forks)):
        at, w = np.uint64(forks[i, 0]), forks[i, 1]
        starts[i] = 3 * i
        terms[3 * i] = at
        terms[3 * i + 1] = number[_cell(edges[at, 0], w)]
        terms[3 * i + 2] = number[_cell(edges[at, 1], w)]
    for i in range(len(chain_starts)):
        starts[len(forks) + i] = in_forks + chain_starts[i]
    for i in range(len(chain_edges)):
        terms[np.uint64(in_forks + i)] = number[_cell(chain_edges[i, 0], chain_edges[i, 1])]

    queue = np.empty((m + 1, 3), np.uint32)  # an edge and its two sides
    queued = done = 0
    for term in terms:
        queued = _enqueue(queue, queued, slot, term)
    while done < queued:
        row = np.uint64(done)
        edge = queue[row, 0]
        for end in range(2):
            side = queue[row, 1 + end] = number[_cell(edges[edge, end], apex[edge])]
            queued = _enqueue(queue, queued, slot, side)
        done += 1

    slots = loops + 1
    for e in range(m):
        needed = 1 * (slot[e] == _QUEUED)
        slot[e] ^= (_QUEUED ^ slots) & -needed
        slots += needed
    sides = np.empty((slots, 2), np.uint32)
    for i in range(queued):
        sides[slot[queue[i, 0]], 0] = slot[queue[i, 1]]
        sides[slot[queue[i, 0]], 1] = slot[queue[i, 2]]
    for i in range(len(terms)):
        terms[i] = slot[terms[i]]
    return bare[:loops], sides, starts, terms


@inlined
def _enqueue(queue: np.ndarray, queued: int, slot: np.ndarray, e: int) -> int:
    new = 1 * (slot[e] == _UNSEEN)
    queue[np.uint64(queued), 0] = e
    slot[e] -= new
    return queued + new


@step
def empty_slots(network: Network) -> np.ndarray:
    held = aligned(len(network.sides), np.int64(LANES))
    for slot in range(len(held)):
        store(held, slot, 0, repeated(np.int64(0)))
    return held


@inlined
def flow(network: Network, held: np.ndarray, loops: int, first: int, stop: int) -> None:
    """Leave in each loop's slot which of up to 512 chains hold it, a bit for each."""
    sides, starts, terms = network
    assert sides.shape[1] == 2
    zero = repeated(np.int64(0))
    for loop in range(loops):
        store(held, loop, 0, zero)
    youngest = 0
    for i in range(first, stop):
        bit = only_bit(i - first)
        for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            store(held, terms[k], 0, load(held, terms[k], 0) ^ bit)
            youngest = max(youngest, terms[k])
    for back in range(youngest - loops):
        slot = np.uint64(youngest - back)
        chains = load(held, slot, 0)
        store(held, slot, 0, zero)
        for end in range(2):
            store(held, sides[slot, end], 0, load(held, sides[slot, end], 0) ^ chains)
