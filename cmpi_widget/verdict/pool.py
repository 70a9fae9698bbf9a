"""Up to a few thousand rows of a cloud, and how empty the step between two neighbours is.

A step's emptiness compares it with the rows' own spacing, by counting the rows that lie nearer to
its ends than they lie to each other. So it needs no units, and it allows for uneven density.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.patches import Patch
from cmpi_widget.verdict import constants as c
from cmpi_widget.verdict.valleys import depths

_NEIGHBOURS, _BLOCK_ROWS = 64, 128
_SECONDS = 1.0  # a slow metric gets a smaller pool
_ROUNDING = 1e-9


class Steps(NamedTuple):
    """Pairs of near places, as positions in `Pool.places`."""

    tails: np.ndarray
    heads: np.ndarray
    lengths: np.ndarray
    emptiness: np.ndarray


class Pool:
    """Rows that are equal make one place."""

    def __init__(self, space: Space, rows: np.ndarray) -> None:
        self.rows, patch = rows, space.restrict(rows)
        own = np.arange(len(rows))
        self._nearest, self._lengths, first = _nearest(patch, own)
        own, self.copies = np.unique(first, return_counts=True)
        if len(own) < len(rows):
            self._nearest, self._lengths, _ = _nearest(patch, own)
        self.places, self._patch, self._own = rows[own], patch, own

    @property
    def spacing(self) -> float:
        return float(np.median(self._lengths[:, 0]))

    @property
    def is_blurred(self) -> bool:
        """Whether noise sets the distance between neighbours, so that more rows add no detail."""
        some = self._lengths[:, :4]
        return not some.size or bool(np.median(some[:, -1] / self._lengths[:, -1]) > c.BLURRED)

    def steps(self, limits: tuple[float, float, float]) -> Steps:
        """Those whose emptiness is within the last of a degree's limits."""
        n, k = self._nearest.shape
        nearer = _nearer(self._lengths)
        back = np.full((n, k), np.inf, np.float32)
        own = np.arange(n, dtype=np.int16)[:, None]
        for rank in range(k):
            others = self._nearest[:, rank]
            mutual, at = np.divmod(np.flatnonzero(self._nearest[others] == own), k)
            back[mutual, rank] = nearer[others[mutual], at]
        # On an evenly drawn curve, a gap has j nearer rows at its two ends with chance (2/3)^j.
        emptiness = (nearer + back) / (math.log(c.GAP_CHANCE / n) / math.log(2 / 3))
        # Where a thin stretch meets a dense one, only the thin end can tell.
        friends = np.bincount(self._nearest[nearer < c.THIN_NEIGHBOURS], minlength=n)
        trusted = (friends[:, None] >= c.FEWEST_FRIENDS) | (nearer == 0)
        np.minimum(emptiness, (nearer + 1) / c.THIN_NEIGHBOURS, out=emptiness, where=trusted)
        kept = emptiness <= limits[-1]
        tails, heads, emptiness = (
            kept.nonzero()[0],
            self._nearest[kept],
            emptiness[kept].astype(float),
        )
        if not self.is_blurred:
            depth = depths(self._patch, self._own, tails, heads)
            least = np.select([depth > c.VALLEY, depth > c.DOUBTFUL_VALLEY], limits[:0:-1])
            emptiness = np.maximum(emptiness, least)
        return Steps(tails, heads, self._lengths[kept], emptiness)


def pool_of(record: Record, fine: bool) -> Pool:
    """Of the sampled rows. A `fine` pool holds more of them, to show narrower gaps."""
    space, rows = record.data("A verdict").space, np.unique(np.concatenate(record.samples))
    if record.options["sampling"] == "even":  # such samples favour the strays in a gap
        rows = _spread(len(space), c.POOL_ROWS[-1])
    seconds = space.restrict(rows[:2]).seconds_per_distance
    most = min(max(math.isqrt(int(_SECONDS / seconds)), c.POOL_ROWS[0]), len(rows))
    few, usual, many = (rows[_spread(len(rows), min(count, most))] for count in c.POOL_ROWS)
    pool = Pool(space, few)
    wanted = ((many, usual) if fine else (usual, few))[pool.is_blurred]
    return Pool(space, wanted) if len(wanted) > len(few) else pool


def _spread(n_rows: int, count: int) -> np.ndarray:
    """A random row from each of `count` equal stretches, since a fixed stride can meet a period."""
    if n_rows <= count:
        return np.arange(n_rows)
    ends = np.arange(count + 1) * n_rows // count
    return np.random.default_rng(0).integers(ends[:-1], ends[1:])


def _nearest(patch: Patch, own: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's nearest others in order, their distances, and the first point that equals it."""
    k, found = min(_NEIGHBOURS, len(own) - 1), []
    for block in np.array_split(np.arange(len(own)), -(-len(own) // _BLOCK_ROWS)):
        distances = patch.between(own[block], own)
        tiny = _ROUNDING * np.median(distances[0])
        distances[np.arange(len(block)), block] = -1
        nearest = np.argpartition(distances, k, axis=1)[:, : k + 1]
        lengths = np.take_along_axis(distances, nearest, 1)
        first, repeated = block.copy(), (lengths <= tiny).sum(axis=1) > 1
        first[repeated] = (distances[repeated] <= tiny).argmax(axis=1)
        order = lengths.argsort(axis=1)[:, 1:]
        found.append((*(np.take_along_axis(a, order, 1) for a in (nearest, lengths)), first))
    nearest, lengths, first = map(np.concatenate, zip(*found, strict=True))
    return nearest.astype(np.int16), lengths, first


def _nearer(lengths: np.ndarray) -> np.ndarray:
    """For each of a row's increasing lengths, how many are shorter. Ties do not count."""
    rises = np.diff(lengths, axis=1, prepend=0) > _ROUNDING * lengths
    return np.maximum.accumulate(rises * np.arange(lengths.shape[1], dtype=np.uint8), axis=1)
