"""A network as a cloud: its rows are vertices, and their distances are shortest paths.

Samples are drawn from a bounded set of hubs, which in a small network are all the vertices. Paths
are searched from the hubs alone, so every bar is exact and no table grows with the network.
"""

from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.projection import fitting_rows
from cmpi_widget.workers import Cancelled, require_memory

_FEWEST_HUBS, _MOST_HUBS = 1000, 3000
_STEPS = 3e8  # edges to follow in all, which decides between those two
_BLOCK_ENTRIES = 1 << 21


@dataclass(frozen=True, eq=False)
class Paths:
    """The matrix of path lengths. A path from any vertex but a hub goes by its nearest hub."""

    hubs: np.ndarray  # increasing rows
    table: np.ndarray  # among the hubs; its last row and column are for vertices that reach none
    hub_of: np.ndarray  # each vertex's place in the table
    detour: np.ndarray  # and how far it is from that hub
    piece_of: np.ndarray
    usual_edge: float  # the median length
    dtype = np.dtype(float)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.hub_of), len(self.hub_of)

    def block(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        block = self.table[np.ix_(self.hub_of[a], self.hub_of[b])]
        if self.detour[a].any() or self.detour[b].any():
            block += self.detour[a, None] + self.detour[b]
            block[a[:, None] == b] = 0
        return block

    def are_apart(self, rows: np.ndarray, vertex: int) -> np.ndarray:
        """Which rows no path joins to this vertex."""
        return self.piece_of[rows] != self.piece_of[vertex]

    def __getitem__(self, rows: Any) -> np.ndarray:
        everyone = np.arange(len(self.hub_of))
        return self.block(everyone[rows], everyone)


def as_paths(cloud: Cloud, metric: Any, others: dict[str, Any]) -> Cloud:
    """A network with its paths. `others` are the options that only coordinates can serve."""
    if not cloud.network:
        raise ValueError('metric="shortest_path" is for one network at a time, as in cw.cmpi.')
    check_network_options(metric, others)
    return cloud if cloud.precomputed else with_paths(cloud)


def check_network_options(metric: Any, others: dict[str, Any]) -> None:
    others = others | {"this metric": metric not in ("euclidean", "shortest_path", "precomputed")}
    if name := next((name for name, value in others.items() if value), None):
        raise ValueError(f"A network has no coordinates, which {name} needs. Drop {name}.")


def with_paths(
    network: Cloud, sampled: np.ndarray | None = None, cancel: Event | None = None
) -> Cloud:
    """A cloud of edges as one of distances. `sampled` are the rows of the user's own samples."""
    from scipy.sparse.csgraph import connected_components, dijkstra

    edges, notes = network.points, [*network.notes]
    hubs = fitting_rows(network, int(np.clip(_STEPS / edges.nnz, _FEWEST_HUBS, _MOST_HUBS)))
    if len(hubs) < len(network) and sampled is not None:
        hubs = np.unique(sampled)
    elif len(hubs) < len(network):
        notes.append(f"Samples are drawn from {len(hubs):,} of the vertices, chosen at random.")
    require_memory(16 * len(hubs) ** 2, "The table of paths", "Give fewer or smaller samples.")
    table = np.pad(_lengths_among(edges, hubs, cancel), (0, 1), constant_values=np.inf)
    detour, _, nearest = dijkstra(edges, indices=hubs, min_only=True, return_predecessors=True)
    nearest[hubs] = hubs  # also beside an edge of no length
    hub_of = np.where(nearest < 0, len(hubs), np.searchsorted(hubs, nearest))

    # Beyond every real path, all that is apart joins at once, which closes no loop and no void.
    apart = 3 * table.max(where=np.isfinite(table), initial=0) or 1.0
    table[np.isinf(table)], table[-1, -1], detour[nearest < 0] = 0, 0, apart
    pieces, piece_of = connected_components(edges, directed=False)
    if pieces > 1:
        table[:-1, :-1][piece_of[hubs, None] != piece_of[hubs]] = apart
        notes.append(f"It falls into {pieces:,} pieces, which count as {apart:g} apart.")
    paths = Paths(hubs, table, hub_of, detour, piece_of, float(np.median(edges.data)))
    return replace(network, points=paths, precomputed=True, notes=tuple(notes))


def _lengths_among(edges: Any, hubs: np.ndarray, cancel: Event | None) -> np.ndarray:
    from scipy.sparse.csgraph import dijkstra, reverse_cuthill_mckee

    # With neighbours close together in memory, a search is much quicker.
    order = reverse_cuthill_mckee(edges, symmetric_mode=True)
    edges, hubs = edges[order][:, order], np.argsort(order)[hubs]
    batches = np.array_split(hubs, len(hubs) * len(order) // _BLOCK_ENTRIES + 1)
    blocks = []
    for batch in batches:
        if cancel is not None and cancel.is_set():
            raise Cancelled
        blocks.append(dijkstra(edges, indices=batch)[:, hubs])
    table = np.vstack(blocks)
    return np.minimum(table, table.T)  # a sum rounds differently from its other end
