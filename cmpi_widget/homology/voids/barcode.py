"""Degree 2: bars and image bars from the links of the edges, with no tetrahedron listed.

The forks are generators and the filled spheres are relations. docs/algorithm-voids.md says why.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.edges import (
    ROUNDING,
    Vertices,
    all_vertices,
    has_many_vertices,
    sorted_edges,
)
from cmpi_widget.homology.matching import Deaths
from cmpi_widget.homology.voids.echelon import Echelon
from cmpi_widget.homology.voids.flow import flow, lift
from cmpi_widget.homology.voids.link_shapes import (
    BATCH,
    Adjacency,
    Batch,
    Links,
    find_links,
    lone_vertices,
    next_spheres,
)
from cmpi_widget.homology.voids.surfaces import shrink
from cmpi_widget.kernels.stopping import interruptible_if

NEEDS_ELDERS, USES_SORTED_EDGES = False, False


class Summary(NamedTuple):
    bars: np.ndarray  # (k, 2), in order of birth
    cycles: list[Batch]  # chain i % 64 of batch i // 64 lives exactly as long as bar i


class _Sweep:
    """The links of the edges up to a limit, and the relations that have been drawn from them."""

    def __init__(self, vertices: Vertices, limit: float, first_word: int = 0) -> None:
        self.vertices, self.first_word = vertices, first_word
        self.links: Links = find_links(len(vertices.rows), sorted_edges(vertices, limit))
        self.graph: Adjacency = lone_vertices(len(vertices.rows))
        self.bits = BATCH * first_word + len(self.links.forks)
        self.reduced = Echelon(self.bits)
        self._filled_by = [np.empty(0, np.int64)]

    def vectors(self, batch: Batch) -> np.ndarray:
        return flow(self.links, self.graph, batch, self.first_word)

    def relations(self) -> Iterator[np.ndarray]:
        """The vectors of the filled spheres, in order and reduced, a batch at a time."""
        cursor = np.zeros(2, np.int64)
        while cursor[0] < len(self.links.bent):
            *batch, filled_by = next_spheres(self.links, self.graph, cursor)
            vectors = self.vectors(Batch(*batch))[: len(filled_by)]
            self.reduced.add(vectors)
            self._filled_by.append(filled_by)
            yield vectors

    def edges_of(self, relations: np.ndarray) -> np.ndarray:
        return np.concatenate(self._filled_by)[relations]

    def lengths(self, edges: np.ndarray) -> np.ndarray:
        a, b = self.vertices.rows[self.links.edges[edges].T]
        return self.vertices.matrix[np.minimum(a, b), np.maximum(a, b)]


def _all_bars(distances: np.ndarray) -> tuple[np.ndarray, _Sweep, np.ndarray]:
    """The bars, the sweep and the forks that the bars are born at."""
    # At the enclosing radius the complex is a cone. By then each edge with an empty link has joined
    # two components, or given birth to a loop that a fork has killed. The other forks are voids.
    sweep = _Sweep(all_vertices(distances), distances.max(axis=1).min())
    links, killer, relations = sweep.links, sweep.reduced.owner, sweep.relations()
    loops = np.count_nonzero(links.apex < 0) - (len(distances) - 1)
    while sweep.reduced.rank < len(links.forks) - loops:
        next(relations)
    forks = np.flatnonzero(killer >= 0)
    births = sweep.lengths(links.first_fork.searchsorted(forks, "right") - 1)
    deaths = sweep.lengths(sweep.edges_of(killer[forks]))
    lasting = deaths - births > ROUNDING * deaths
    return np.column_stack([births, deaths])[lasting], sweep, forks[lasting]


@interruptible_if(has_many_vertices)
def bars(distances: np.ndarray) -> np.ndarray:
    return _all_bars(distances)[0]


@interruptible_if(has_many_vertices)
def summarise(distances: np.ndarray, seniority: np.ndarray | None = None) -> Summary:
    bars, sweep, forks = _all_bars(distances)
    masks = (sweep.reduced.masks(forks[i : i + BATCH]) for i in range(0, len(forks), BATCH))
    return Summary(bars, [lift(sweep.links, fork_masks) for fork_masks in masks])


@interruptible_if(has_many_vertices)
def images(
    distances: np.ndarray | Vertices,
    members: Sequence[tuple[np.ndarray, Summary]],
    limit: float = np.inf,
    edges: np.ndarray | None = None,
) -> list[Deaths]:
    """One sweep serves all the members."""
    vertices = distances if isinstance(distances, Vertices) else all_vertices(distances)
    # An image dies no later than its bar.
    limit = min(limit, max(summary.bars.max(initial=0) for _, summary in members))
    most = max(len(summary.cycles) for _, summary in members)
    sweep = _Sweep(vertices, limit, first_word=most)
    followed = [_Image(sweep, positions, summary, limit) for positions, summary in members]
    relations = sweep.relations()
    while living := [image for image in followed if image.is_alive]:
        if (vectors := next(relations, None)) is None:
            break
        for image in living:
            image.reduced.add(vectors.copy())
    return [image.deaths(sweep) for image in followed]


class _Image:
    """A member's cycles born before the limit, eliminated together with the whole's relations.

    Cycle i carries bit i as a tag, below all forks. A vector that is reduced to tags alone names a
    sum of cycles that has become a boundary, and its pivot is the youngest of them.
    """

    def __init__(
        self, sweep: _Sweep, positions: np.ndarray, summary: Summary, limit: float
    ) -> None:
        self.births = summary.bars[:, 0]
        self.count = int(self.births.searchsorted(limit))
        self.reduced = Echelon(sweep.bits)
        renumbered = positions.astype(np.uint16)
        for word, (triangles, masks) in enumerate(summary.cycles[: -(-self.count // BATCH)]):
            tags = 1 << np.arange(min(self.count - BATCH * word, BATCH))
            vectors = sweep.vectors(Batch(renumbered.take(triangles), masks & tags.sum()))
            vectors[: len(tags), word] = tags
            self.reduced.add(vectors[: len(tags)])

    @property
    def is_alive(self) -> bool:
        return self.reduced.owner[: self.count].min(initial=0) < 0

    def deaths(self, sweep: _Sweep) -> Deaths:
        # The cycles were offered before the relations. One that owns a tag was dead at birth.
        killer = self.reduced.owner[: self.count] - self.count
        dead = np.flatnonzero(killer >= 0)
        edge = sweep.edges_of(killer[dead])
        value = sweep.lengths(edge)
        lasting = value - self.births[dead] > ROUNDING * value
        deaths = Deaths(*(np.full(len(self.births), none) for none in (np.nan, -1, -1)))
        for field, found in zip(deaths, (value, edge, killer[dead]), strict=True):
            field[dead[lasting]] = found[lasting]
        return deaths


@interruptible_if(has_many_vertices)
def representatives(distances: np.ndarray, summary: Summary, bars: np.ndarray) -> list[np.ndarray]:
    """For each bar the (k, 3) triangles of a small cycle that lives exactly as long."""
    cycles = []
    for bar in map(int, bars):
        triangles, masks = summary.cycles[bar // BATCH]
        own = triangles[masks >> bar % BATCH & 1 == 1].astype(np.int64)
        cycles.append(shrink(distances, own, summary.bars[bar, 0]))
    return cycles
