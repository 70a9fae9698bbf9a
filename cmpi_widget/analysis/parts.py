"""The parts of a big cloud that may hold a rare loop. Some rows suggest them, others confirm."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.patches import Euclidean
from cmpi_widget.geometry.strands import strands
from cmpi_widget.homology.degrees import in_degree

# A fifth of the rows are searched, up to a number that holds 60 rows of a loop of 0.3%.
_SHARE, _MOST_SEARCHED = 5, 20_000
# A loop of more rows is a curve only among fewer, so the search is repeated on a third, and so on.
_THINNING, _FEWEST_SEARCHED = 3, 600
_STRANDS = 16  # are tried in each round
_COMMON = 0.08  # a loop with this share of the rows is left to the samples of the whole cloud
_SKETCH_COLUMNS, _BLOCK_ENTRIES = 64, 1 << 22
# A bar is a lead if its log(death / birth) is long. A short one serves for a hole that spans a
# wide share of the first points' width; a strand's later points may lie in a far crowd.
_LONG, _SHORT, _WIDE, _CORE = 0.8, 0.2, 0.7, 40
_MARGIN, _MOST_CHECKED, _FEWEST_CHECKED = 1.2, 200, 12


class Part(NamedTuple):
    rows: np.ndarray  # increasing row numbers of X
    share: float  # of the cloud's rows that lie on its loop, roughly


class Pools:
    """Two sets of random rows with none in common. The second is read only if it is needed."""

    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._rng = space, np.random.default_rng([seed, 0, 1])
        size = searched_rows(len(space))
        self.rows = self._rng.choice(len(space), size * 5 // 2, replace=False)
        columns = space.coordinates(self.rows[:1]).shape[1]
        self._step = max(1, _BLOCK_ENTRIES // columns)
        # A random projection keeps distances roughly, and unlike PCA is as fair to rare rows.
        wide = columns > _SKETCH_COLUMNS
        self._axes = self._rng.normal(size=(columns, _SKETCH_COLUMNS)) if wide else None
        self.first = self._read(self.rows[:size])

    @cached_property
    def second(self) -> np.ndarray:
        return self._read(self.rows[len(self.first) :])

    def _read(self, rows: np.ndarray) -> np.ndarray:
        order = np.argsort(rows)
        blocks = (
            self._space.coordinates(rows[order[start : start + self._step]])
            for start in range(0, len(rows), self._step)
        )
        points = np.vstack(
            [block if self._axes is None else block @ self._axes for block in blocks]
        )
        return points[np.argsort(order)]


def searched_rows(n_rows: int) -> int:
    return min(n_rows // _SHARE, _MOST_SEARCHED)


def parts_of(space: Space, seed: int) -> Iterator[Part | None]:
    """Each part whose loop shows in both pools. None is yielded between short steps."""
    pools = Pools(space, seed)
    points = pools.first
    mixed = points @ np.random.default_rng(0).normal(size=points.shape[1])
    distinct = np.sort(np.unique(mixed, return_index=True)[1])
    taken = np.zeros(len(points), bool)
    while len(distinct) >= _FEWEST_SEARCHED:
        yield None
        fresh = (distinct[strand] for strand in strands(points[distinct]))
        for strand in islice((rows for rows in fresh if taken[rows].mean() < 0.5), _STRANDS):
            for cycle, death in _leads(points[strand]):
                if taken[strand[cycle]].mean() < 0.5 and (
                    part := _confirmed(pools, points[strand[cycle]], death)
                ):
                    taken |= np.isin(pools.rows[: len(points)], part.rows)
                    yield part
            yield None
        distinct = distinct[: len(distinct) // _THINNING]


def _leads(points: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """The points on each cycle that stands out, and the length at which it fills in."""
    loops, matrix = in_degree(1), Euclidean.of(points, False).square(np.arange(len(points)))
    summary = loops.summarise(matrix)
    lengths = np.log(summary.bars[:, 1] / summary.bars[:, 0])
    wide = summary.bars[:, 1] >= _WIDE * np.quantile(matrix[:_CORE, :_CORE], 0.75)
    bars = np.flatnonzero(lengths >= np.where(wide, _SHORT, _LONG))
    cycles = loops.representatives(matrix, summary, bars) if len(bars) else []
    return [(np.unique(c), summary.bars[bar, 1]) for c, bar in zip(cycles, bars, strict=True)]


def _confirmed(pools: Pools, cycle: np.ndarray, death: float) -> Part | None:
    """The part round a cycle, if the rows that did not suggest it show a loop of its size too."""
    if len(_around(cycle, pools.first)) > _COMMON * len(pools.first):
        return None
    others = pools.second[_around(cycle, pools.second)[:_MOST_CHECKED]]
    leads = _leads(others) if len(others) >= _FEWEST_CHECKED else []
    alike = [others[own] for own, other in leads if 1 / 1.5 < other / death < 1.5]
    if not alike:
        return None
    # Each cycle may have rows where the other jumps.
    rows = pools.rows[_around(np.vstack([cycle, *alike]), np.vstack([pools.first, pools.second]))]
    return Part(np.sort(rows), len(rows) / len(pools.rows))


def _around(cycle: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The points in a ball round the cycle, thinned where the cycle runs through a crowd.

    A ball leaves out nothing that would fill the loop in, so it makes no hole of its own.
    """
    from scipy.spatial.distance import cdist

    centre = cycle.mean(axis=0, keepdims=True)
    inside = np.flatnonzero(cdist(centre, points)[0] <= _MARGIN * cdist(centre, cycle).max())
    distances = cdist(points[inside], cycle)
    nearest = distances.argmin(axis=1)
    most = 2 * int(np.quantile(np.bincount(nearest, minlength=len(cycle)), 1 / 3)) + 2
    kept = []
    for vertex in range(len(cycle)):
        own = np.flatnonzero(nearest == vertex)
        # The closest keep the loop whole, and random ones keep whatever lies inside it.
        kept += [own[np.argsort(distances[own, vertex])[:most]], own[:most]]
    return inside[np.unique(np.concatenate(kept))]
