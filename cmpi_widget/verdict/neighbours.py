"""The near neighbours of a few thousand points, without measuring most of the far ones."""

from collections.abc import Iterator

import numpy as np

from cmpi_widget.geometry.patches import Euclidean, Patch

ROUNDING = 1e-9
_BLOCK_ROWS, _CELL_ROWS = 192, 96
_INDEX = 2**13 - 1  # the last bits of a length, which lie far below ROUNDING; a pool has fewer rows


class Neighbourhoods:
    """A patch's `own` points, in blocks that each lie round one centre. Indices are into `own`."""

    def __init__(self, patch: Patch, own: np.ndarray) -> None:
        self._patch, self._own = patch, own
        # Only the triangle inequality can rule out a point that has not been measured.
        metric = isinstance(patch, Euclidean) and not patch.squared
        self._to_all = patch.towards(own)
        self._from_centres = self._to_all(own[::_CELL_ROWS]) if metric else np.zeros((1, len(own)))
        centres = self._from_centres.argmin(axis=0)
        self._blocks = [
            (centre, cell[start : start + _BLOCK_ROWS])
            for centre in range(len(self._from_centres))
            for cell in [np.flatnonzero(centres == centre)]
            for start in range(0, len(cell), _BLOCK_ROWS)
        ]

    def __len__(self) -> int:
        return len(self._own)

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """`b` increases. Under heavy noise it is always everyone."""
        if len(b) == len(self):
            return self._to_all(self._own[a])
        return self._patch.between(self._own[a], self._own[b])

    def within(self, reach: float, among: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Each block, those of `among` that may be within reach of it, and their distances."""
        for centre, block in self._blocks:
            away = self._from_centres[centre]
            near = among[away[among] <= (away[block].max() + reach) * (1 + ROUNDING)]
            if len(near):
                yield block, near, self.between(block, near)

    def nearest(self, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's k nearest others in order, their distances, and the first that equals it."""
        keys, first = np.empty((len(self), k + 1), np.int64), np.arange(len(self))
        radii = np.partition(self._from_centres, k)[:, k]
        tiny = ROUNDING * np.median(self.between(first[:1], first))
        for centre, block in self._blocks:
            away = self._from_centres[centre]
            bound = (2 * away[block].max() + radii[centre] + tiny) * (1 + ROUNDING)
            near = np.flatnonzero(away <= bound)
            distances = self.between(block, near)
            # Lengths sort as their bits do. An index in the last bits spares a slow argsort.
            packed = distances.view(np.int64) & (np.iinfo(np.int64).max ^ _INDEX)
            packed |= near
            packed[np.arange(len(block)), near.searchsorted(block)] = -1
            packed.partition(k)
            keys[block] = found = np.sort(packed[:, : k + 1])
            repeated = ((found[:, 1:2] & ~_INDEX).view(float) <= tiny).any(axis=1)
            if repeated.any():
                equal = near[(distances[repeated] <= tiny).argmax(axis=1)]
                first[block[repeated]] = equal
        return (keys[:, 1:] & _INDEX).astype(np.int16), (keys[:, 1:] & ~_INDEX).view(float), first
