"""Gaussian elimination over Z/2 that pairs loops with chains, 512 chains at a time.

A loop's row holds its cocycle's values on the chains, and the first chain is the pivot. The matrix
is never held whole: the additions of rows so far, which are few, are repeated on each new block.
"""

import numpy as np

from cmpi_widget.homology.loops.annotations import Network, empty_slots, flow
from cmpi_widget.kernels.bits import lowest_bit
from cmpi_widget.kernels.compiled import inlined, step
from cmpi_widget.kernels.lanes import BITS, load, occupied, store
from cmpi_widget.kernels.stopping import is_raised, stoppable


@inlined
def _add(held: np.ndarray, target: int, source: int) -> None:
    store(held, target, 0, load(held, target, 0) ^ load(held, source, 0))


@inlined
def _evaluate(
    network: Network, held: np.ndarray, loops: int, first: int, stop: int, additions: np.ndarray
) -> None:
    """Leave in each loop's slot its cocycle's values on the next block of the chains."""
    flow(network, held, loops, first, min(first + BITS, stop))
    for i in range(len(additions)):
        _add(held, additions[i, 0], additions[i, 1])


@step
def _with_room(additions: np.ndarray, count: int) -> np.ndarray:
    larger = np.empty((2 * count + 8 * BITS, 2), np.uint32)
    for i in range(count):
        larger[i, 0], larger[i, 1] = additions[i, 0], additions[i, 1]
    return larger


@step
def pair_off(
    network: Network,
    earlier: np.ndarray,
    first: int,
    chains: int,
    order: np.ndarray,
    reach: np.ndarray,
    stop: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each of some chains' loop or -1, and the `earlier` additions followed by those made here.

    A loop is changed only by those before it in `order`, and sees only the first `reach[loop]`
    chains, a number that may not grow along the order.
    """
    loops = len(order)
    held, partner = empty_slots(network), np.empty(chains, np.int64)
    partner[:] = -1
    count, paired = len(earlier), 0
    additions = _with_room(earlier, count)  # rows of (target loop, source loop)
    taken, busy = np.zeros(loops, np.bool_), np.empty(loops + 1, np.uint32)
    for base in range(0, chains, BITS):
        _evaluate(network, held, loops, first + base, first + chains, additions[:count])
        active = 0
        for loop in order:
            busy[np.uint64(active)] = loop
            active += ~taken[loop] & (occupied(load(held, loop, 0)) != 0) & (reach[loop] > base)
        done = 0
        while done < active:
            if count + BITS > len(additions):
                additions = _with_room(additions, count)
            while done < active and count + BITS <= len(additions):
                loop, done = busy[np.uint64(done)], done + 1
                mask = occupied(load(held, loop, 0))
                while mask:
                    word = lowest_bit(mask)
                    pivot = base + 64 * word + lowest_bit(held[loop, np.uint64(word)])
                    if pivot >= reach[loop]:
                        break
                    other = partner[np.uint64(pivot)]
                    if other < 0:
                        partner[np.uint64(pivot)], taken[loop] = loop, True
                        paired += 1
                        break
                    _add(held, loop, np.uint32(other))
                    additions[np.uint64(count), 0], additions[np.uint64(count), 1] = loop, other
                    count, mask = count + 1, occupied(load(held, loop, 0))
        if paired == loops or is_raised(stop):
            break
    return partner, additions[:count]


@stoppable
def windings(
    sides: np.ndarray,
    starts: np.ndarray,
    terms: np.ndarray,
    additions: np.ndarray,
    first: int,
    order: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """A row for each chain from `first` on, whose bit i is the value of the cocycle `order[i]`."""
    network, chains = Network(sides, starts, terms), len(starts) - 1 - first
    held, rows = empty_slots(network), np.zeros((chains, len(order) // 64 + 1), np.int64)
    for base in range(0, chains, BITS):
        if is_raised(stop):
            break
        _evaluate(network, held, len(order), first + base, first + chains, additions)
        for i, loop in enumerate(order):
            for word in range(held.shape[1]):
                bits = held[loop, word]
                while bits:
                    rows[base + 64 * word + lowest_bit(bits), i >> 6] |= 1 << (i & 63)
                    bits &= bits - 1
    return rows
