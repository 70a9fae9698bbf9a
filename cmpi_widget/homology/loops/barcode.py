"""Degree 1: bars and image bars from one sweep over the edges, with no triangle listed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.edges import (
    ROUNDING,
    Vertices,
    all_vertices,
    has_many_vertices,
    last_birth,
    sorted_edges,
)
from cmpi_widget.homology.links import Sweep, add_edges, empty_graph
from cmpi_widget.homology.loops.annotations import NO_CHAINS, Chains, network_of
from cmpi_widget.homology.loops.deaths import basis_of, image_deaths
from cmpi_widget.homology.loops.paths import birth_cycles, in_walking_order, short_cycles
from cmpi_widget.homology.loops.reduction import windings
from cmpi_widget.homology.matching import Deaths
from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.kernels.stopping import interruptible_if

NEEDS_ELDERS, USES_SORTED_EDGES = False, True


class Summary(NamedTuple):
    bars: np.ndarray  # (k, 2), in order of birth
    cycles: Chains  # for each bar, its birth edge and then a path of older edges


def sweep_up_to(vertices: Vertices, limit: float, edges: np.ndarray | None = None) -> Sweep:
    edges = sorted_edges(vertices, limit) if edges is None else edges
    return Sweep(edges, *add_edges(*empty_graph(len(vertices.rows)), edges))


def _all_bars(distances: np.ndarray) -> tuple[np.ndarray, Sweep, np.ndarray]:
    """The bars, the sweep and the bars' birth edges in it.

    The sweep passes the last birth, then goes on in growing stages until no loop is left.
    """
    n, vertices = len(distances), all_vertices(distances)
    graph = empty_graph(n)
    stride = n // 32 + 1
    lengths = np.sort(distances[::stride, stride // 2 :: stride], axis=None)
    above, limit = -1.0, last_birth(distances)
    stages: list[Sweep] = []
    while True:
        passed = int(lengths.searchsorted(limit, "right"))
        goal = passed + min(passed // 4, len(lengths) // 16) + 1
        limit = lengths[goal] if goal < len(lengths) else np.inf
        edges = sorted_edges(vertices, limit, above)
        apex, forks = add_edges(*graph, edges)
        forks[:, 0] += sum(len(stage.edges) for stage in stages)
        stages.append(Sweep(edges, apex, forks))
        if len(forks) or above < 0:
            sweep = Sweep(*map(np.concatenate, zip(*stages, strict=True)))
            stages = [sweep]
            births, network = network_of(n, sweep, NO_CHAINS)
            deaths = basis_of(vertices, sweep, len(births), network).death
            if deaths.max(initial=0) < np.inf:
                break
        above = limit
    bars = np.column_stack([distances[*sweep.edges[births].T], deaths])
    lasting = bars[:, 1] - bars[:, 0] > ROUNDING * bars[:, 1]
    return bars[lasting], sweep, births[lasting]


@interruptible_if(has_many_vertices)
def bars(distances: np.ndarray) -> np.ndarray:
    return _all_bars(distances)[0]


@interruptible_if(has_many_vertices)
def summarise(distances: np.ndarray, seniority: np.ndarray | None = None) -> Summary:
    bars, sweep, births = _all_bars(distances)
    return Summary(bars, Chains(*birth_cycles(len(distances), sweep.edges, sweep.apex, births)))


@interruptible_if(has_many_vertices)
def images(
    distances: np.ndarray | Vertices,
    members: Sequence[tuple[np.ndarray, Summary]],
    limit: float = np.inf,
    edges: np.ndarray | None = None,
) -> list[Deaths]:
    """One sweep serves all the members."""
    vertices = distances if isinstance(distances, Vertices) else all_vertices(distances)
    if limit == np.inf:  # an image dies no later than its bar
        limit = max(summary.bars.max(initial=0) for _, summary in members)
    sweep = sweep_up_to(vertices, limit, edges)
    chains, firsts = NO_CHAINS, []
    for positions, (bars, cycles) in members:
        firsts.append(len(sweep.forks) + len(chains.starts) - 1)
        chains = Chains(*_append_cycles(*chains, *cycles, positions, bars, limit))
    births, network = network_of(len(vertices.rows), sweep, chains)
    basis = basis_of(vertices, sweep, len(births), network)
    return [
        Deaths(*image_deaths(*network, *basis, sweep.forks, first, summary.bars, limit))
        for first, (_, summary) in zip(firsts, members, strict=True)
    ]


@kernel
def _append_cycles(
    starts: np.ndarray,
    edges: np.ndarray,
    own_starts: np.ndarray,
    own_edges: np.ndarray,
    positions: np.ndarray,
    bars: np.ndarray,
    limit: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Append a member's cycles born before the limit to chains in the union's vertex numbers."""
    count = 0
    while count < len(bars) and bars[count, 0] < limit:
        count += 1
    all_starts = np.empty(len(starts) + count, np.int64)
    all_edges = np.empty((len(edges) + own_starts[count], 2), np.uint16)
    for i in range(len(starts)):
        all_starts[i] = starts[i]
    for i in range(count):
        all_starts[len(starts) + i] = len(edges) + own_starts[i + 1]
    for i in range(len(edges)):
        all_edges[i, 0], all_edges[i, 1] = edges[i, 0], edges[i, 1]
    for i in range(own_starts[count]):
        all_edges[len(edges) + i, 0] = positions[own_edges[i, 0]]
        all_edges[len(edges) + i, 1] = positions[own_edges[i, 1]]
    return all_starts, all_edges


@interruptible_if(has_many_vertices)
def representatives(distances: np.ndarray, summary: Summary, bars: np.ndarray) -> list[np.ndarray]:
    """For each bar, a short cycle that is born with it and becomes a boundary when it dies.

    A cycle's (k, 2) edges are in walking order, starting with the birth edge.
    """
    n, vertices = len(distances), all_vertices(distances)
    sweep = sweep_up_to(vertices, summary.bars[bars, 1].max())
    lengths = distances[*sweep.edges.T]
    edges = sweep.edges[: lengths.searchsorted(summary.bars[bars, 0].max(), "right")]
    births, network = network_of(n, sweep, Chains(np.arange(len(edges) + 1), edges))
    additions, order, *_ = basis_of(vertices, sweep, len(births), network)
    by_death = order[::-1].copy()
    born, wound = births[by_death], windings(*network, additions, len(sweep.forks), by_death)
    bit_of = {tuple(edge): bit for bit, edge in enumerate(sweep.edges[born].tolist())}
    birth_edges = summary.cycles.edges[summary.cycles.starts[bars]].tolist()
    bits = np.array([bit_of[tuple(edge)] for edge in birth_edges])
    starts, found = short_cycles(n, edges, lengths, wound, born, bits)
    return [in_walking_order(edges[cycle]) for cycle in np.split(found, starts[1:-1])]
