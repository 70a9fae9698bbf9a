"""Up to a few thousand rows of a cloud, and how empty the step between two neighbours is.

A step's emptiness compares it with the rows' own spacing, by counting the rows that lie nearer to
its ends than they lie to each other. So it needs no units, and it allows for uneven density.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.patches import Patch
from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.verdict import constants as c
from cmpi_widget.verdict.neighbours import ROUNDING, Neighbourhoods
from cmpi_widget.verdict.valleys import depths

_NEIGHBOURS = 64
_SECONDS = 1.0  # a slow metric gets a smaller pool


class Steps(NamedTuple):
    """Pairs of near places, as positions in `Pool.places`. The tails increase."""

    tails: np.ndarray
    heads: np.ndarray
    lengths: np.ndarray
    emptiness: np.ndarray

    def web(self, weights: np.ndarray, n_places: int) -> Any:
        """The steps as a sparse matrix."""
        from scipy.sparse import csr_array

        starts = self.tails.searchsorted(np.arange(n_places + 1))
        ends = self.heads.astype(np.int32), starts.astype(np.int32)
        return csr_array((weights, *ends), (n_places, n_places))


class Pool:
    """Rows that are equal make one place."""

    def __init__(self, space: Space, rows: np.ndarray) -> None:
        self.rows, self._space, patch = rows, space, space.restrict(rows)
        own, self.copies = np.unique(self._measure(patch, np.arange(len(rows))), return_counts=True)
        if len(own) < len(rows):
            self._measure(patch, own)
        self.places = rows[own]

    def _measure(self, patch: Patch, own: np.ndarray) -> np.ndarray:
        self._points = Neighbourhoods(patch, own)
        self.nearest, self.lengths, first = self._points.nearest(min(_NEIGHBOURS, len(own) - 1))
        return first

    @cached_property
    def thinned(self) -> Pool:
        """With no more than the usual number of rows."""
        rows = self.rows[_spread(len(self.rows), c.POOL_ROWS[1])]
        return self if len(rows) == len(self.rows) else Pool(self._space, rows)

    def nearest_places(self, rows: np.ndarray) -> np.ndarray:
        """For each row, the position of the nearest place. Most are places themselves."""
        found = self.places.searchsorted(rows).clip(max=len(self.places) - 1)
        if (others := self.places[found] != rows).any():
            found[others] = self._space.between(rows[others], self.places).argmin(axis=1)
        return found

    @property
    def spacing(self) -> float:
        return float(np.median(self.lengths[:, 0]))

    @cached_property
    def is_blurred(self) -> bool:
        """Whether noise sets the distance between neighbours, so that more rows add no detail."""
        some = self.lengths[:, :4]
        return not some.size or bool(np.median(some[:, -1] / self.lengths[:, -1]) > c.BLURRED)

    def steps(self, limits: tuple[float, float, float]) -> Steps:
        """Those whose emptiness is within the last of a degree's limits."""
        n, k = self.nearest.shape
        nearer, back = (
            np.zeros((n, k), np.uint8),
            np.empty((n, k), np.float32),
        )
        _count_nearer(self.nearest, self.lengths, ROUNDING, nearer, back)
        # On an evenly drawn curve, a gap has j nearer rows at its two ends with chance (2/3)^j.
        emptiness = (nearer + back) / (math.log(c.GAP_CHANCE / n) / math.log(2 / 3))
        # Where a thin stretch meets a dense one, only the thin end can tell.
        friends = np.bincount(self.nearest[nearer < c.THIN_NEIGHBOURS], minlength=n)
        trusted = (friends[:, None] >= c.FEWEST_FRIENDS) | (nearer == 0)
        np.minimum(emptiness, (nearer + 1) / c.THIN_NEIGHBOURS, out=emptiness, where=trusted)
        kept = np.flatnonzero(emptiness <= limits[-1])
        tails, heads = kept // k, self.nearest.take(kept).astype(np.intp)
        emptiness = emptiness.take(kept).astype(float)
        if not self.is_blurred:
            depth = depths(self._points, tails, heads)
            for deep, least in zip((c.DOUBTFUL_VALLEY, c.VALLEY), limits[1:], strict=True):
                np.maximum(emptiness, least, out=emptiness, where=depth > deep)
        return Steps(tails, heads, self.lengths.take(kept), emptiness)


def pool_of(record: Record, fine: bool) -> Pool:
    """Of the sampled rows. A `fine` pool holds more of them, to show narrower gaps."""
    space, rows = record.data("A verdict").space, np.unique(np.concatenate(record.samples))
    if record.options["sampling"] == "even":  # such samples favour the strays in a gap
        rows = _spread(len(space), c.POOL_ROWS[-1])
    seconds = space.restrict(rows[:2]).seconds_per_distance
    most = min(max(math.isqrt(int(_SECONDS / seconds)), c.POOL_ROWS[0]), len(rows))
    few, usual, many = (rows[_spread(len(rows), min(count, most))] for count in c.POOL_ROWS)
    if_clean, if_blurred = (many, usual) if fine else (usual, few)
    pool = Pool(space, few if len(if_clean) > len(if_blurred) else if_clean)
    wanted = if_blurred if pool.is_blurred else if_clean
    return Pool(space, wanted) if len(wanted) > len(pool.rows) else pool


def _spread(n_rows: int, count: int) -> np.ndarray:
    """A random row from each of `count` equal stretches, since a fixed stride can meet a period."""
    if n_rows <= count:
        return np.arange(n_rows)
    ends = np.arange(count + 1) * n_rows // count
    return np.random.default_rng(0).integers(ends[:-1], ends[1:])


@kernel
def _count_nearer(
    nearest: np.ndarray, lengths: np.ndarray, rounding: float, nearer: np.ndarray, back: np.ndarray
) -> None:
    """For each step, fill in how many of its tail's steps are shorter, and how many of its head's.

    Ties do not count. `nearer` starts at 0, and `back` is infinite if the head has no such step.
    """
    n, k = nearest.shape
    for i in range(n):
        for rank in range(k):
            back[i, rank] = np.inf
            if rank:
                rises = lengths[i, rank] - lengths[i, rank - 1] > rounding * lengths[i, rank]
                nearer[i, rank] = rank if rises else nearer[i, rank - 1]
            j = nearest[i, rank]
            if j < i:
                at = 0
                for other in range(k):  # with no early exit, this runs in vector lanes
                    at += (other + 1) * (nearest[j, other] == i)
                if at:
                    back[i, rank], back[j, at - 1] = nearer[j, at - 1], nearer[i, rank]
