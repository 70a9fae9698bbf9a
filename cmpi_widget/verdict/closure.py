"""Closed or bridged: whether the rows go all the way round a feature, in steps of their own.

Each place of the pool belongs to the cell of the sample's point that is the shortest walk away. An
edge of the sample can be walked if steps join its cells. The sample's edges are then sorted anew,
those that can be walked first, and the feature is closed if it is born among them.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.homology.loops.circular import chart, extend
from cmpi_widget.verdict import constants as c
from cmpi_widget.verdict.coils import Coil, coil
from cmpi_widget.verdict.neighbours import ROUNDING
from cmpi_widget.verdict.paths import is_path
from cmpi_widget.verdict.pool import Pool

_VOTERS = 3
_SURELY_CLOSED, _CLOSED, _BRIDGED, _SURELY_BRIDGED = range(4)
_DETOUR = 6  # a cell reaches over an empty step only if there is no other way
_PATH_STEPS, _MANY_PASSES, _MOST_VALUES = 64, 8, 1 << 22


class Closure(NamedTuple):
    gaps: list[list[int]]  # pairs of rows; a closed feature has none
    doubt: str  # a key of `doubts.FLAWS`, or nothing


class _Cells(NamedTuple):
    rows: np.ndarray
    values: np.ndarray  # of the filtration
    grades: np.ndarray  # for each edge, the first grade of closure at which it can be walked
    places: np.ndarray  # for each row, the nearest place


class Closures:
    """Judges the `features` of a record by the same few samples, which show them best."""

    def __init__(self, record: Record, pool: Pool, features: np.ndarray, fine: bool) -> None:
        self._record, self._pool, graph = record, pool, record.graph
        self._filtration = record.data("A verdict")
        sharp = fine and len(pool.places) >= c.FEWEST_POINTS and not pool.is_blurred
        # A signal's windows coil whenever its rhythm swells or fades, and it is a rhythm still.
        self._may_coil = sharp and record.degree == 1 and not self._filtration.cloud.signal
        self._coils: list[Coil] = []
        weights = graph.centrality * np.isin(graph.feature, features)
        self._merit = np.bincount(graph.sample, weights, len(record.samples))
        self._steps = pool.steps(c.EMPTINESS[record.degree])
        _, _, lengths, emptiness = self._steps
        detours = np.maximum(emptiness / c.EMPTINESS[record.degree][0], 0.7) ** _DETOUR
        self._web = self._steps.web(lengths * detours, len(pool.places))
        self._cells: dict[int, _Cells] = {}

    def of(self, feature: int) -> Closure:
        graph, votes = self._record.graph, []
        members = graph.members(feature)
        voters = members[np.argsort(-self._merit[graph.sample[members]])][:_VOTERS]
        for vertex in voters:
            votes.append(self._vote(graph.sample[vertex], graph.death[vertex]))
            if votes[0][0] == _SURELY_CLOSED or (len(votes) == 2 and votes[0][0] == votes[1][0]):
                break
        grade, gaps = sorted(votes)[(len(votes) - 1) // 2]
        doubt = "thin"
        if self._may_coil and grade < _SURELY_BRIDGED:
            coiled, between_laps = self._coiled(voters[0])
            if coiled > grade:
                grade, gaps, doubt = coiled, between_laps, "coiled"
        return Closure(gaps, doubt * (grade in (_CLOSED, _BRIDGED)))

    def _coiled(self, vertex: int) -> tuple[int, list[list[int]]]:
        """The grade that unrolling the rows gives to this bar, and its gap between two laps."""
        pool, cycle = self._pool.thinned, self._record.cycle_of(vertex)
        ends = pool.nearest_places(cycle.ravel()).reshape(-1, 2)
        # A hole between two laps shares the grade of the coil, which a stronger feature found.
        found = next((known for known in self._coils if known.crossed_by(ends).any()), None)
        if (found := found or self._unrolled(vertex, cycle)) is None:
            return _SURELY_CLOSED, []
        self._coils.append(found)
        grade = sum(found.broken <= most for most in c.BROKEN_TIES)
        # A few laps of a recorded rhythm may miss each other, and lie in order by chance.
        if is_path(self._filtration.space, pool.rows):
            grade = min(grade, sum(found.layered >= least for least in c.LAYERED_PATH))
        gap = cycle[found.crossed_by(ends).argmax()].tolist()
        return grade, [gap] if grade > _CLOSED else []

    def _unrolled(self, vertex: int, cycle: np.ndarray) -> Coil | None:
        graph, space, pool = self._record.graph, self._filtration.space, self._pool.thinned
        rows, values, *_ = self._cells[graph.sample[vertex]]
        death = graph.death[vertex] * (1 - ROUNDING)
        if (dial := chart(values, space.distances(rows), death, rows.searchsorted(cycle))) is None:
            return None
        phases = extend(np.ascontiguousarray(space.between(rows, pool.places)), *dial)
        return coil(pool.nearest, pool.lengths, np.angle(phases) / (2 * np.pi) % 1)

    def _vote(self, sample: int, death: float) -> tuple[int, list[list[int]]]:
        if sample not in self._cells:
            self._cells[sample] = self._cells_of(sample)
        cells, homology = self._cells[sample], in_degree(self._record.degree)
        grades = cells.grades
        death = cells.values.flat[np.abs(cells.values - death).argmin()]  # to the last digit
        if self._lies_between_values(cells, death):
            grades = np.where(cells.values > 0, _SURELY_BRIDGED, grades)
        # Only the order below the death changes, so the feature still dies on the same edge.
        unit = death / 2**_SURELY_BRIDGED / 2
        order = unit * 2.0**grades * (1 + cells.values / death / 2)
        values = np.where(cells.values < death, order, cells.values)
        np.fill_diagonal(values, 0)
        summary = homology.summarise(values)
        # Of bars that die together, as on a lattice, the youngest stands for all.
        bar = np.flatnonzero(summary.bars[:, 1] == death)[-1:]
        birth_edge = np.argwhere(values == summary.bars[bar[0], 0])[:1]
        grade = int(grades[*birth_edge[0]])
        if grade <= _CLOSED:
            return grade, []
        if self._record.degree == 2:
            return grade, cells.rows[birth_edge].tolist()
        [cycle] = homology.representatives(values, summary, bar)
        gaps = cycle[grades[*cycle.T] > _CLOSED]
        width = cells.values[*birth_edge[0]]
        # Groups that follow closely enough are themselves the steps, as repeated rows would be.
        fine = width <= c.NARROW_GAP * death and self._has_many_groups(cells, cycle, width)
        if fine or len(gaps) >= c.MANY_GROUPS or self._path_crosses(cells, width, death):
            return _SURELY_CLOSED, []
        if grade == _BRIDGED and all(self._is_walked(ends, death) for ends in cells.rows[gaps]):
            return _CLOSED, []
        return grade, cells.rows[gaps].tolist()

    def _cells_of(self, sample: int) -> _Cells:
        from scipy.sparse.csgraph import dijkstra

        degree, pool = self._record.degree, self._pool
        rows = np.unique(self._record.samples[sample])
        values = self._record.own("A verdict").square(sample)
        tails, heads, _, emptiness = self._steps
        places = pool.nearest_places(rows)
        seeds, seed_of = np.unique(places, return_inverse=True)
        owner = dijkstra(self._web, False, seeds, return_predecessors=True, min_only=True)[2]
        cell = np.where(owner < 0, len(seeds), seeds.searchsorted(owner))
        borders, grades = (
            cell[tails] * (len(seeds) + 1) + cell[heads],
            np.zeros((len(seeds),) * 2, int),
        )
        for limit in c.EMPTINESS[degree]:
            touching = np.eye(len(seeds) + 1, dtype=np.float32)
            touching.ravel()[borders[emptiness <= limit]] = 1
            touching = (touching + touching.T)[:-1, :-1]
            grades += np.linalg.matrix_power(touching, c.CELLS_PER_EDGE[degree]) == 0
        return _Cells(rows, values, grades[np.ix_(seed_of, seed_of)], places)

    def _lies_between_values(self, cells: _Cells, death: float) -> bool:
        """Whether the rows take a few values over and over, and the hole is the room between."""
        pool = self._pool
        repeated = np.median(pool.copies[cells.places]) > max(c.REPEATED * len(pool.rows), 2)
        return bool(repeated and death <= c.LATTICE_CELL * pool.spacing)

    def _path_crosses(self, cells: _Cells, width: float, death: float) -> bool:
        """Whether the rows are a path that goes round in steps as wide as the gaps."""
        space = self._filtration.space
        rows = cells.rows[:: -(-len(cells.rows) // _PATH_STEPS)].clip(max=len(space) - 2)
        usual, long = np.quantile(space.between(rows, rows + 1).diagonal(), [0.5, 0.9])
        return bool(usual > width / 2 and long < (death if space.cloud.signal else death / 2))

    def _is_walked(self, ends: np.ndarray, death: float) -> bool:
        """Whether the rows are a path that often passes this thin place, as over a barrier."""
        space = self._filtration.space
        if space.cloud.on_disk or space.cloud.shape[1] * len(space) > _MOST_VALUES:
            return False
        some = np.linspace(0, len(space) - 2, _PATH_STEPS).astype(int)
        if np.quantile(space.between(some, some + 1).diagonal(), 0.9) >= death:
            return False
        distances = space.between(ends, np.arange(len(space)))
        near, side = distances.min(axis=0) < death / 2, distances.argmin(axis=0)
        return bool(np.sum(near[1:] & near[:-1] & (side[1:] != side[:-1])) >= _MANY_PASSES)

    def _has_many_groups(self, cells: _Cells, cycle: np.ndarray, width: float) -> bool:
        """Whether many tight groups lie along the cycle."""
        from scipy.sparse.csgraph import connected_components

        web = self._steps.web(self._steps.emptiness <= c.WITHIN_GROUP, len(self._pool.places))
        web.eliminate_zeros()
        groups = connected_components(web, directed=False)[1][cells.places]
        return (
            len(np.unique(groups[cells.values[cycle[:, 0]].min(axis=0) <= width])) >= c.MANY_GROUPS
        )
