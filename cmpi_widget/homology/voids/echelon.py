"""Z/2 elimination of vectors that come a batch at a time, with the highest bit as pivot.

Only the words that are not zero are kept. Voids are numerous and their vectors sparse, so a full
matrix would outgrow everything else.
"""

import numpy as np

from cmpi_widget.kernels.bits import highest_bit, lowest_bit
from cmpi_widget.kernels.compiled import kernel

_OWNER, _START, _STOP = range(3)


class Echelon:
    def __init__(self, bits: int) -> None:
        self._pivots = np.full((bits, 3), -1)
        self._words = np.empty((0, 2), np.int64)  # position and value
        self._used = self._offered = self.rank = 0

    @property
    def owner(self) -> np.ndarray:
        """For each bit, which of the vectors offered so far has it as pivot, or -1."""
        return self._pivots[:, _OWNER]

    def add(self, vectors: np.ndarray) -> None:
        """Reduce rows of bits in place, and keep those that do not vanish."""
        if self._used + vectors.size > len(self._words):
            kept = self._words[: self._used]
            self._words = np.empty((2 * (self._used + vectors.size), 2), np.int64)
            self._words[: self._used] = kept
        self._used = _add(self._pivots, self._words, self._used, vectors, self._offered)
        self._offered += len(vectors)
        self.rank += int(vectors.any(axis=1).sum())

    def masks(self, pivots: np.ndarray) -> np.ndarray:
        """The vectors of up to 64 pivots, transposed: a word for each of their bits."""
        return _transpose(self._pivots, self._words, pivots)


@kernel
def _add(pivots: np.ndarray, words: np.ndarray, used: int, vectors: np.ndarray, first: int) -> int:
    for row in range(len(vectors)):
        at = vectors.shape[1] - 1
        while at >= 0:
            if not vectors[row, np.uint64(at)]:
                at -= 1
                continue
            pivot = 64 * at + highest_bit(vectors[row, np.uint64(at)])
            if pivots[pivot, _OWNER] < 0:
                pivots[pivot, _OWNER], pivots[pivot, _START] = first + row, used
                for k in range(at + 1):
                    words[used, 0], words[used, 1] = k, vectors[row, k]
                    used += vectors[row, k] != 0
                pivots[pivot, _STOP] = used
                break
            for k in range(np.uint64(pivots[pivot, _START]), np.uint64(pivots[pivot, _STOP])):
                vectors[row, np.uint64(words[k, 0])] ^= words[k, 1]
    return used


@kernel
def _transpose(pivots: np.ndarray, words: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    masks = np.zeros(len(pivots), np.int64)
    for j in range(len(chosen)):
        for k in range(pivots[chosen[j], _START], pivots[chosen[j], _STOP]):
            bits = words[k, 1]
            while bits:
                masks[64 * words[k, 0] + lowest_bit(bits)] |= 1 << j
                bits &= bits - 1
    return masks
