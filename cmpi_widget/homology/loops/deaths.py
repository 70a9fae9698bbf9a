"""When the loops of a sweep die, and when the images of a subset's cycles die among them."""

from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.edges import Vertices, lasts, length
from cmpi_widget.homology.links import Sweep
from cmpi_widget.homology.loops.annotations import Network
from cmpi_widget.homology.loops.reduction import pair_off
from cmpi_widget.kernels.stopping import stoppable


class Basis(NamedTuple):
    """A basis of cocycles, each of which lasts as long as one loop's bar."""

    additions: np.ndarray  # what turns the loops' own cocycles into these
    order: np.ndarray  # the loops: first those that never die, then by falling death
    killer: np.ndarray  # for each loop, the fork that kills it, or -1
    death: np.ndarray  # for each loop; infinite if none does


def basis_of(vertices: Vertices, sweep: Sweep, loops: int, network: Network) -> Basis:
    return Basis(*_kill_loops(*vertices, sweep.edges, sweep.forks, loops, *network))


@stoppable
def _kill_loops(
    matrix: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    forks: np.ndarray,
    loops: int,
    sides: np.ndarray,
    starts: np.ndarray,
    terms: np.ndarray,
    stop: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """A fork kills the youngest loop whose cocycle is not zero on its triangle."""
    order, killer, death = np.empty(loops, np.uint32), np.empty(loops, np.int64), np.empty(loops)
    reach, none = np.empty(loops, np.int64), np.empty((0, 2), np.uint32)
    for loop in range(loops):
        order[loop], reach[loop] = loops - 1 - loop, len(forks)
        killer[loop], death[loop] = -1, np.inf
    network = Network(sides, starts, terms)
    victim, additions = pair_off(network, none, np.int64(0), len(forks), order, reach, stop)
    count = loops
    for fork, loop in enumerate(victim):
        if loop >= 0:
            count -= 1
            u, v = edges[forks[fork, 0], 0], edges[forks[fork, 0], 1]
            order[count], killer[loop] = loop, fork
            death[loop] = length(Vertices(matrix, rows), u, v)
    for loop in range(loops):
        if killer[loop] < 0:
            count -= 1
            order[count] = loop
    return additions, order, killer, death


@stoppable
def image_deaths(
    sides: np.ndarray,
    starts: np.ndarray,
    terms: np.ndarray,
    additions: np.ndarray,
    order: np.ndarray,
    killer: np.ndarray,
    death: np.ndarray,
    forks: np.ndarray,
    first: int,
    bars: np.ndarray,
    limit: float,
    stop: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An image dies with the longest-lived loop that pairs with its cycle after its birth."""
    cycles = 0
    while cycles < len(bars) and bars[cycles, 0] < limit:
        cycles += 1
    older, count = np.empty(len(order), np.int64), cycles
    for loop in order:
        while count and killer[loop] >= 0 and not lasts(bars[count - 1, 0], death[loop]):
            count -= 1
        older[loop] = count
    network = Network(sides, starts, terms)
    partner, _ = pair_off(network, additions, first, cycles, order, older, stop)
    value = np.empty(len(bars))
    edge, simplex = np.empty(len(bars), np.int64), np.empty(len(bars), np.int64)
    for i in range(len(bars)):
        value[i], edge[i], simplex[i] = np.nan, -1, -1
        if i < cycles and partner[i] >= 0 and killer[partner[i]] >= 0:
            fork = killer[partner[i]]
            value[i], edge[i], simplex[i] = death[partner[i]], forks[fork, 0], forks[fork, 1]
    return value, edge, simplex
