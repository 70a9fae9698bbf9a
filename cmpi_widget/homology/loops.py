"""Degree 1: bars and image bars from one sweep over the edges, with no triangle listed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmpi_widget.compiled import kernel
from cmpi_widget.homology.annotations import NO_CHAINS, Chains, annotate
from cmpi_widget.homology.edges import (
    ROUNDING,
    Vertices,
    all_vertices,
    last_birth,
    lasts,
    length,
    sorted_edges,
)
from cmpi_widget.homology.links import Sweep, add_edges, empty_graph
from cmpi_widget.homology.matching import Deaths
from cmpi_widget.homology.paths import birth_cycles, in_walking_order, short_cycles
from cmpi_widget.homology.reduction import by_death, image_pivots, killers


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
            births, vectors = annotate(n, sweep, NO_CHAINS)
            killer = killers(vectors, len(sweep.forks), len(births))
            del vectors
            if not (killer < 0).any():
                break
        above = limit
    ends = sweep.edges[np.column_stack([births, sweep.forks[killer, 0]])]
    bars = distances[ends[..., 0], ends[..., 1]]
    lasting = bars[:, 1] - bars[:, 0] > ROUNDING * bars[:, 1]
    return bars[lasting], sweep, births[lasting]


def bars(distances: np.ndarray) -> np.ndarray:
    return _all_bars(distances)[0]


def summarise(distances: np.ndarray) -> Summary:
    bars, sweep, births = _all_bars(distances)
    return Summary(bars, Chains(*birth_cycles(len(distances), sweep.edges, sweep.apex, births)))


def images(
    distances: np.ndarray | Vertices,
    members: Sequence[tuple[np.ndarray, Summary]],
    limit: float = np.inf,
    edges: np.ndarray | None = None,
) -> list[Deaths]:
    """The deaths, up to `limit`, of the images of each member's bars. One sweep serves them all.

    A member is a subset's increasing vertex numbers and its summary. A caller that has the sorted
    `edges` up to the limit may pass them.
    """
    vertices = distances if isinstance(distances, Vertices) else all_vertices(distances)
    if limit == np.inf:  # an image dies no later than its bar
        limit = max(summary.bars.max(initial=0) for _, summary in members)
    sweep = sweep_up_to(vertices, limit, edges)
    chains, firsts = NO_CHAINS, []
    for positions, (bars, cycles) in members:
        firsts.append(len(sweep.forks) + len(chains.starts) - 1)
        chains = Chains(*_append_cycles(*chains, *cycles, positions, bars, limit))
    births, vectors = annotate(len(vertices.rows), sweep, chains)
    killer = killers(vectors, len(sweep.forks), len(births))
    order = by_death(vectors, len(sweep.forks), killer)
    deaths = _deaths_in_order(*vertices, sweep.edges, sweep.forks, killer, order)
    return [
        Deaths(*_image_deaths(vectors, first, len(births), *deaths, summary.bars, limit))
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


@kernel
def _deaths_in_order(
    matrix: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    forks: np.ndarray,
    killer: np.ndarray,
    order: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The values at which the union's bars die, and the forks that kill them."""
    values, causes = np.empty(len(order)), np.empty((len(order), 2), np.int64)
    count = 0
    while count < len(order) and killer[order[count]] >= 0:
        fork = killer[order[count]]
        e = forks[fork, 0]
        values[count] = length(Vertices(matrix, rows), edges[e, 0], edges[e, 1])
        causes[count, 0], causes[count, 1] = e, forks[fork, 1]
        count += 1
    return values[:count], causes


@kernel
def _image_deaths(
    vectors: np.ndarray,
    first: int,
    loops: int,
    values: np.ndarray,
    causes: np.ndarray,
    bars: np.ndarray,
    limit: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    floors = np.empty(len(bars), np.int64)
    count = dead = 0
    while count < len(bars) and bars[count, 0] < limit:
        while dead < len(values) and not lasts(bars[count, 0], values[dead]):
            dead += 1
        floors[count] = dead
        count += 1
    pivots = image_pivots(vectors, first, floors[:count], loops)
    value = np.empty(len(bars))
    edge, simplex = np.empty(len(bars), np.int64), np.empty(len(bars), np.int64)
    for i in range(len(bars)):
        value[i], edge[i], simplex[i] = np.nan, -1, -1
        if i < count and 0 <= pivots[i] < len(values):
            value[i], edge[i], simplex[i] = (
                values[pivots[i]],
                causes[pivots[i], 0],
                causes[pivots[i], 1],
            )
    return value, edge, simplex


def representatives(distances: np.ndarray, summary: Summary, bars: np.ndarray) -> list[np.ndarray]:
    """For each bar, a short cycle that is born with it and becomes a boundary when it dies.

    A cycle's (k, 2) edges are in walking order, starting with the birth edge.
    """
    n = len(distances)
    sweep = sweep_up_to(all_vertices(distances), summary.bars[bars, 1].max())
    lengths = distances[*sweep.edges.T]
    edges = sweep.edges[: lengths.searchsorted(summary.bars[bars, 0].max(), "right")]
    births, vectors = annotate(n, sweep, Chains(np.arange(len(edges) + 1), edges))
    born = births[
        by_death(vectors, len(sweep.forks), killers(vectors, len(sweep.forks), len(births)))
    ]
    bit_of = {tuple(edge): bit for bit, edge in enumerate(sweep.edges[born].tolist())}
    birth_edges = summary.cycles.edges[summary.cycles.starts[bars]].tolist()
    bits = np.array([bit_of[tuple(edge)] for edge in birth_edges])
    starts, found = short_cycles(n, edges, lengths, vectors[len(sweep.forks) :], born, bits)
    return [in_walking_order(edges[cycle]) for cycle in np.split(found, starts[1:-1])]
