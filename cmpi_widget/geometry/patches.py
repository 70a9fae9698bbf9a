"""A patch is some rows of a cloud, ready to be compared and small enough to send to a worker.

Its methods take increasing positions in the patch. Every kind gives an edge the same length in
whichever block it is asked for, because matching identifies edges across samples.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from cmpi_widget.geometry import euclidean, wide
from cmpi_widget.geometry.gram import squared_distances, squared_norms
from cmpi_widget.kernels.lanes import padded
from cmpi_widget.kernels.stopping import interruptible_if
from cmpi_widget.workers import require_memory

WIDE_COLUMNS = 256
_STEP_SECONDS = 0.08
_SLAB_VALUES = 1 << 21


def blank_table(rows: int, columns: int) -> np.ndarray:
    """Zeros for that many distances, with room for the kernels' padding."""
    return np.zeros((rows + wide.GROUP, columns + wide.GROUP))


class Patch(ABC):
    gains_from_threads = False

    @property
    @abstractmethod
    def seconds_per_distance(self) -> float:
        """Roughly what one distance costs."""

    @abstractmethod
    def subset(self, positions: np.ndarray) -> Patch:
        """A patch that holds only these rows."""

    @abstractmethod
    def side(self, positions: np.ndarray) -> Any:
        """These rows in the form that `fill` takes, to be used for many blocks."""

    @abstractmethod
    def fill(self, out: np.ndarray, offset: int, a: Any, b: Any) -> None:
        """Write the distances between two sides to the top of `out`, from column `offset` on.

        Columns may be overwritten up to `padded(len(b))`. If `a is b`, the upper triangle and the
        diagonal are enough.
        """

    def detached(self) -> Patch:
        """This patch, safe from what the user does to the data while a job runs."""
        return self

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.towards(b)(a)

    def towards(self, b: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """`between`, for many blocks with the same second side."""
        side = self.side(b)

        def between(a: np.ndarray) -> np.ndarray:
            out = np.empty((len(a), padded(len(b))))
            self.fill(out, 0, self.side(a), side)
            return out[:, : len(b)]

        return between

    def square(self, positions: np.ndarray) -> np.ndarray:
        out = np.empty((len(positions), padded(len(positions))))
        side = self.side(positions)
        self.fill(out, 0, side, side)
        return euclidean.mirrored(out)

    def tabulate(
        self, positions: np.ndarray, count: int, threads: int
    ) -> Generator[float, None, np.ndarray]:
        """The distances from the first `count` of these rows to all of them, in short steps.

        Yields the share that is done. The table has padding, and only its upper triangle is right.
        """
        n, table = len(positions), blank_table(count, len(positions))
        step = min(max(math.isqrt(int(_STEP_SECONDS / self.seconds_per_distance)), 16), 1024)
        borders = [*range(0, count, step), *range(count, n, step), n]
        sides = [self.side(positions[start:stop]) for start, stop in pairwise(borders)]

        def fill(j: int, i: int) -> None:
            self.fill(table[borders[i] :], borders[j], sides[i], sides[j])

        down, done, at_once = borders.index(count), 0, threads if self.gains_from_threads else 1
        with ThreadPoolExecutor(at_once) as pool:
            for j in range(len(sides)):  # from left to right, since a block spills its padding
                for top in range(0, end := min(j + 1, down), at_once):
                    yield done / (down * len(sides) - math.comb(down, 2))
                    some = range(top, min(top + at_once, end))
                    done += len(list((pool.map if at_once > 1 else map)(partial(fill, j), some)))
        return table[:count]


@dataclass(frozen=True, eq=False)
class Euclidean(Patch):
    points: np.ndarray
    unit: float = 1.0  # a power of two that the points were divided by, lest squares overflow
    squared: bool = False

    @classmethod
    def of(cls, points: np.ndarray, squared: bool = False) -> Euclidean:
        exponent = int(np.frexp(max(float(points.max()), -float(points.min())))[1])
        if exponent > (500 if squared else 1000) or (squared and exponent < -450):
            raise ValueError(
                f"The distances of values near 1e{exponent * 0.30103:.0f} are beyond the range of "
                "floating point. Rescale the data."
            )
        some = points[:: len(points) // 32 + 1]
        some = np.abs(some[..., :: some.shape[-1] // 1024 + 1], dtype=float)
        usual = int(np.frexp(np.median(some[some > 0]))[1]) if some.any() else exponent
        if max(abs(exponent), abs(usual)) < 300:
            return cls(points, 1.0, squared)
        # The largest square then lies just below overflow, which leaves most room for the least.
        shift = max(exponent - 490, -500 if squared else -1000)
        if usual - (0 if squared else shift) < -450:
            raise ValueError(
                f"The data has a value near 1e{exponent * 0.30103:.0f} among others near "
                f"1e{usual * 0.30103:.0f}, too far apart for floating point. If it marks a missing "
                "value, drop its row."
            )
        return cls(np.ldexp(points, -shift), 2.0**shift, squared)

    @property
    def seconds_per_distance(self) -> float:
        return 1e-9 + 1e-10 * self.points.shape[1]

    def subset(self, positions: np.ndarray) -> Patch:
        return replace(self, points=self.points[positions])

    def side(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = self.points[positions]
        return points, euclidean.panels(points)

    def fill(self, out: np.ndarray, offset: int, a: Any, b: Any) -> None:
        euclidean.fill(out, offset, a[0], b[1], self.unit, self.squared, a is b)


@dataclass(frozen=True, eq=False)
class WideEuclidean(Euclidean):
    """Points of any real type, or well-filled sparse ones, which are made dense piece by piece."""

    points: Any

    @property
    def seconds_per_distance(self) -> float:
        return 3e-9 + 2.5e-11 * self.points.shape[1]

    def side(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return positions, wide.panels(_dense(self.points[positions]))

    def fill(self, out: np.ndarray, offset: int, a: Any, b: Any) -> None:
        down, across = len(a[0]), len(b[0])
        sums = blank_table(down, across)
        wide.add_squares(sums, down, a[1], b[1], self.points.shape[1], a is b, 0, 1)
        self._lengths(sums[:down, :across], out[:down, offset : offset + across])

    def tabulate(
        self, positions: np.ndarray, count: int, threads: int
    ) -> Generator[float, None, np.ndarray]:
        columns, table = self.points.shape[1], blank_table(count, len(positions))
        width = wide.CHUNK * (1 + _SLAB_VALUES // wide.CHUNK // len(positions))
        with ThreadPoolExecutor(threads) as pool:
            for start in range(0, columns, width):
                yield start / columns
                slab = _dense(self.points[positions, start : start + width])
                packed = wide.panels(slab)
                add = partial(wide.add_squares, table, count, packed, packed, slab.shape[1], True)
                list((pool.map if threads > 1 else map)(add, range(threads), [threads] * threads))
        for top in range(0, count, 256):
            self._lengths(*[table[top : top + 256, top:]] * 2)
        return table[:count]

    def _lengths(self, sums: np.ndarray, out: np.ndarray) -> None:
        if self.squared:
            np.multiply(sums, self.unit * self.unit, out=out)
            return
        np.sqrt(sums, out=out)
        if self.unit != 1:
            out *= self.unit


def _dense(points: Any) -> np.ndarray:
    return points if isinstance(points, np.ndarray) else points.toarray()


class _Blockwise(Patch):
    """A patch whose distances come as a new array."""

    @abstractmethod
    def block(self, a: np.ndarray, b: np.ndarray) -> np.ndarray: ...

    def side(self, positions: np.ndarray) -> np.ndarray:
        return positions

    def fill(self, out: np.ndarray, offset: int, a: Any, b: Any) -> None:
        out[: len(a), offset : offset + len(b)] = self.block(a, b)


@dataclass(frozen=True, eq=False)
class Tabulated(_Blockwise):
    """All distances, held in memory."""

    matrix: np.ndarray
    seconds_per_distance = 2e-9

    def subset(self, positions: np.ndarray) -> Patch:
        return Tabulated(self.block(positions, positions))

    def block(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.matrix.take(a, axis=0).take(b, axis=1)


@dataclass(frozen=True, eq=False)
class Stored(_Blockwise):
    """Rows of a large matrix of distances, read from it as they are needed."""

    read: Callable[[np.ndarray, np.ndarray], np.ndarray]
    rows: np.ndarray
    may_change: bool = False  # whether the matrix is an array of the user's
    seconds_per_distance = 1e-8

    def detached(self) -> Patch:
        # Kernels trust an edge to keep its length, and index out of range if it does not.
        if not self.may_change:
            return self
        n = len(self.rows)
        if (size := 8 * n * n) > 1e8:
            require_memory(size, f"A copy of {n:,} rows' distances", "Lower sample_size.")
        return self.subset(np.arange(n))

    def subset(self, positions: np.ndarray) -> Patch:
        return Tabulated(self.block(positions, positions))

    def block(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.read(self.rows[a], self.rows[b])


@dataclass(frozen=True, eq=False)
class Measured(_Blockwise):
    """Dense or sparse points under one of scipy's metrics, or a function of two points."""

    points: Any
    rows: np.ndarray  # of the cloud, for messages
    metric: str | Callable[..., float]

    @property
    def seconds_per_distance(self) -> float:
        return (5e-6 if callable(self.metric) else 2e-9) + 6e-10 * self.points.shape[1]

    def subset(self, positions: np.ndarray) -> Patch:
        return replace(self, points=self.points[positions], rows=self.rows[positions])

    def _is_long_in_scipy(self, a: np.ndarray, b: np.ndarray) -> bool:
        return not callable(self.metric) and self.seconds_per_distance * len(a) * len(b) > 0.2

    @interruptible_if(_is_long_in_scipy)
    def block(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist, pdist, squareform

        x, y = _dense(self.points[a]), _dense(self.points[b])
        if a is b:
            block = squareform(pdist(x, self.metric))
        elif callable(self.metric) or self.metric == "jensenshannon":
            # These may round differently for (x, y) and (y, x), so the lower row goes first.
            block = np.empty((len(a), len(b)))
            for i, split in enumerate(np.searchsorted(b, a)):
                block[i, :split] = cdist(y[:split], x[i : i + 1], self.metric)[:, 0]
                block[i, split:] = cdist(x[i : i + 1], y[split:], self.metric)[0]
        else:
            block = cdist(x, y, self.metric)
        if not (block.min() >= -1e-12 and block.max() < np.inf):
            i, j = np.argwhere(~(np.isfinite(block) & (block >= -1e-12)))[0]
            raise ValueError(
                f"The metric gives {block[i, j]} for rows {self.rows[a[i]]} and {self.rows[b[j]]}, "
                "but a distance must be finite and not negative. Use a metric that suits the data."
            )
        return np.maximum(block, 0, out=block)


@dataclass(frozen=True, eq=False)
class SparseEuclidean(Patch):
    """Sparse points, compared through their products, which touch only shared columns."""

    points: Any  # CSR with sorted indices
    unit: float = 1.0
    squared: bool = False
    gains_from_threads = True

    @property
    def seconds_per_distance(self) -> float:
        filled = self.points.nnz / self.points.shape[0]
        return 1.5e-8 + 1.5e-10 * filled

    def subset(self, positions: np.ndarray) -> Patch:
        return replace(self, points=self.points[positions])

    def side(self, positions: np.ndarray) -> tuple[Any, np.ndarray]:
        points = self.points[positions]
        return points, squared_norms(points)

    def fill(self, out: np.ndarray, offset: int, a: Any, b: Any) -> None:
        squares = squared_distances(a[0], b[0], a[1], b[1])
        block = squares * self.unit**2 if self.squared else np.sqrt(squares) * self.unit
        out[: len(block), offset : offset + block.shape[1]] = block
