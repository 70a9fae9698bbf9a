"""Gaussian elimination over Z/2 on rows of bits, with the highest bit as pivot."""

import numpy as np

from cmpi_widget.compiled import kernel, step
from cmpi_widget.homology.bits import highest_bit, lowest_bit
from cmpi_widget.lanes import LANES, load, occupied, store


@step
def _reduce(vectors: np.ndarray, row: int, owner: np.ndarray, floor: int) -> int:
    """Add the owners of its pivots to a row until it has a new pivot, which it then owns.

    Returns that pivot, or -1 once no bit from `floor` upwards is left.
    """
    block = vectors.shape[1] - LANES
    while block >= 0:
        mask = occupied(load(vectors, row, block))
        if not mask:
            block -= LANES
            continue
        word = block + highest_bit(mask)
        pivot = 64 * word + highest_bit(vectors[np.uint64(row), np.uint64(word)])
        if pivot < floor:
            break
        other = owner[np.uint64(pivot)]
        if other < 0:
            owner[pivot] = row
            return pivot
        for k in range(0, block + 1, LANES):
            store(vectors, row, k, load(vectors, row, k) ^ load(vectors, other, k))
    return -1


@kernel
def killers(vectors: np.ndarray, forks: int, loops: int) -> np.ndarray:
    """Reduce the first `forks` rows in place. Returns the fork that kills each loop, or -1."""
    killer = np.empty(loops, np.int64)
    killer[:] = -1
    for fork in range(forks):
        _reduce(vectors, fork, killer, np.int64(0))
    return killer


@kernel
def by_death(vectors: np.ndarray, forks: int, killer: np.ndarray) -> np.ndarray:
    """Rewrite the rows after the reduced forks in the basis of bars, in place.

    Bit i then stands for the i-th bar to die, and bars that never die come last, so a cycle
    becomes a boundary when its highest bar dies. Returns the loop of each bit.
    """
    loops = len(killer)
    victim = np.zeros(forks, np.int64)
    for loop in range(loops):
        if killer[loop] >= 0:
            victim[killer[loop]] = 1 + loop
    order, rank = np.empty(loops, np.int64), np.empty(loops, np.int64)
    count = 0
    for i in range(forks + loops):
        loop = victim[i] - 1 if i < forks else i - forks
        if loop >= 0 and (i < forks or killer[loop] < 0):
            order[count], rank[loop] = loop, count
            count += 1

    # A bar's cycle is its own loop plus older ones, so the change of basis is triangular.
    basis = np.zeros((loops + 1, vectors.shape[1]), np.int64)
    for loop in range(loops):
        if killer[loop] >= 0:
            _combine(vectors, killer[loop], basis, loop)
        basis[loop, rank[loop] >> 6] ^= 1 << (rank[loop] & 63)
    for row in range(forks, len(vectors)):
        _combine(vectors, row, basis, loops)
        for k in range(0, vectors.shape[1], LANES):
            store(vectors, row, k, load(basis, loops, k))
            store(basis, loops, k, load(basis, loops, k) ^ load(basis, loops, k))
    return order


@step
def _combine(vectors: np.ndarray, row: int, basis: np.ndarray, target: int) -> None:
    """Add to basis[target] the earlier rows of `basis` that the bits of vectors[row] name."""
    words = vectors.shape[1]
    for block in range(0, words, LANES):
        mask = occupied(load(vectors, row, block))
        while mask:
            word = block + lowest_bit(mask)
            mask &= mask - 1
            bits = vectors[np.uint64(row), np.uint64(word)]
            while bits:
                source = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                if source < target:
                    for k in range(0, words, LANES):
                        store(basis, target, k, load(basis, target, k) ^ load(basis, source, k))


@step
def image_pivots(vectors: np.ndarray, first: int, floors: np.ndarray, loops: int) -> np.ndarray:
    """Reduce a subset's cycles, oldest first: each image dies with the bar that is its pivot.

    Bars below a cycle's floor were dead at its birth. Its pivot is -1 if only those are left.
    """
    owner = np.empty(loops, np.int64)
    owner[:] = -1
    pivots = np.empty(len(floors), np.int64)
    for i in range(len(floors)):
        pivots[i] = _reduce(vectors, first + i, owner, floors[i])
    return pivots
