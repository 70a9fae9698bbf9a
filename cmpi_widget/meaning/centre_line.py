"""A closed curve through the middle of a loop, on which a point's place is a share of the length.

The curve follows the rows' means by their topological angle. It is never refitted to the rows'
projections, as a principal curve is: that makes it meander wherever the loop is fat.
"""

from dataclasses import dataclass

import numpy as np

from cmpi_widget.meaning.smoothing import Smoother

_NODES, _KNOTS, _ROUNDS = 192, 48, 3
_TURNS = np.arange(_NODES + 1) / _NODES
# For local averages over about 20 degrees either way.
_WINDOW = np.exp(8 * (np.cos(2 * np.pi * (_TURNS[:-1] - _TURNS[:-1, None])) - 1))


@dataclass(frozen=True, eq=False)
class CentreLine:
    nodes: np.ndarray  # (nodes, dimensions)
    turns: np.ndarray  # the share of the length before each node, and a last 1
    metric: np.ndarray  # a linear map that shrinks the directions in which rows scatter most
    noise: np.ndarray  # at each node, the variance of rows in one direction, under the metric
    thickness: np.ndarray  # at each node, the rows' mean squared distance, under the metric

    def turns_of(self, points: np.ndarray) -> np.ndarray:
        """Each point's turn in [0, 1]."""
        return self._project(points)[0]

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's turn, and its standard error in radians."""
        turns, nearest, shift, squares = self._project(points)
        nodes, points = self.nodes @ self.metric, points @ self.metric

        # Noise along the line cannot be seen, so it is taken to equal the noise across it.
        # A point that lies unusually far off is taken to be noisier in proportion.
        off = np.square(points - nodes[nearest] - shift[:, None] * _steps(nodes)[nearest]).sum(1)
        noise = self.noise[nearest] * np.maximum(off / (4 * self.thickness[nearest]), 1)
        speed = np.linalg.norm(_steps(nodes), axis=1) / (2 * np.pi * np.diff(self.turns))
        # In the hole, or between two strands, distant nodes are nearly as likely as the nearest.
        # Single precision is enough for a weight, and its exponential is several times quicker.
        squares -= squares[np.arange(len(points)), nearest][:, None]
        squares *= -0.5 / noise[:, None]
        odds = np.exp(squares.clip(-50, out=squares), dtype=np.float32)
        angles = 2 * np.pi * self.turns[:-1]
        terms = np.diff(self.turns) * [np.cos(angles), np.sin(angles), np.ones(_NODES)]
        x, y, total = (odds.astype(float) @ terms.T).T
        mean = np.hypot(x, y) / total
        return turns, np.maximum(np.sqrt(noise) / speed[nearest], deviation(mean))

    def width(self) -> float:
        """The least distance between opposite nodes."""
        return np.linalg.norm(self.nodes - np.roll(self.nodes, _NODES // 2, 0), axis=1).min()

    def plane(self) -> np.ndarray:
        """(dimensions, 2) orthonormal axes in which the line goes round once, anticlockwise."""
        angles = 2 * np.pi * self.turns[:-1]
        waves = np.column_stack([np.cos(angles), np.sin(angles)])
        left, _, right = np.linalg.svd((self.nodes - self.nodes.mean(axis=0)).T @ waves)
        return left[:, :2] @ right

    def _project(self, points: np.ndarray) -> tuple[np.ndarray, ...]:
        """The turns, nearest nodes, shares of a step past them, and relative squared distances."""
        nodes = self.nodes @ self.metric
        squares = points @ (-2 * self.metric @ nodes.T)
        squares += np.square(nodes).sum(axis=1)
        nearest, own = squares.argmin(axis=1), np.arange(len(points))
        before, least, after = (squares[own, (nearest + step) % _NODES] for step in (-1, 0, 1))
        shift = (before - after) / (2 * (before - 2 * least + after)).clip(1e-300)
        turns = np.interp((nearest + shift) / _NODES % 1, _TURNS, self.turns)
        return turns, nearest, shift, squares


def deviation(resultant: np.ndarray) -> np.ndarray:
    """The circular standard deviation of angles with this mean resultant length."""
    return np.sqrt(2 * np.log(1 / resultant.clip(1e-300, 1)))


def centre_line(points: np.ndarray, turns: np.ndarray, weights: np.ndarray) -> CentreLine:
    """The line through weighted points in the order of their `turns`."""
    for _ in range(_ROUNDS):  # the smoothing is even only once the turns follow length
        bins = np.rint(turns * _NODES).astype(int) % _NODES
        nodes, metric = _smoothed(points, bins, weights)
        residuals = points - nodes[bins]
        lengths = np.append(0, _lengths(nodes, residuals, bins, weights).cumsum())
        turns = np.interp(turns, _TURNS, lengths / lengths[-1])
    residuals = residuals @ metric
    off = np.square(residuals).sum(axis=1)
    thickness = _local_means(off, bins, weights)
    # The weights would trim a fat stretch's fringe, and so understate its noise.
    near = np.where(off < 9 * thickness[bins], 1, weights)
    noise = _across(nodes @ metric, residuals, bins, near)[0]
    floor = 1e-12 * nodes.var(axis=0).sum()
    return CentreLine(nodes, lengths / lengths[-1], metric, noise + floor, thickness + floor)


def _smoothed(
    points: np.ndarray, bins: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes, and the metric under which to find the nearest."""
    from scipy.linalg import eigh

    masses, mean = np.bincount(bins, weights, _NODES), weights @ points / weights.sum()
    sums = np.column_stack([np.bincount(bins, weights * x, _NODES) for x in (points - mean).T])
    smoother = Smoother(_TURNS[:-1], masses, _KNOTS)
    rough = smoother.basis @ smoother.rough(sums).coefficients
    residuals = points - mean - rough[bins]

    # Every stretch of the loop counts alike here, however crowded.
    even = weights / ((_WINDOW @ masses)[bins] + 1)
    signal = np.cov(rough.T)
    scatter = (residuals.T * even) @ residuals / even.sum()
    scatter += 1e-6 * np.trace(signal) * np.eye(len(signal))
    # Smoothing each discriminant direction by itself keeps noisy ones from shaking the line.
    axes = eigh(signal, scatter)[1]
    variances = weights @ np.square(residuals @ axes) / weights.sum()
    fit = smoother.best(sums @ axes, variances)
    nodes = mean + smoother.basis @ fit.coefficients @ axes.T @ scatter

    usual = np.trace(signal @ scatter) / np.trace(signal)
    spreads, directions = np.linalg.eigh(scatter)
    return nodes, directions * np.sqrt(usual / spreads.clip(usual))


def _lengths(
    nodes: np.ndarray, residuals: np.ndarray, bins: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """From each node to the next. Noise pushes a bend's means outwards, which is taken off."""
    noise, bends = _across(nodes, residuals, bins, weights)
    steps = np.linalg.norm(_steps(nodes), axis=1)
    curvatures = bends / (steps.sum() / 8) ** 2
    return (steps + 1e-9 * steps.mean()) / (1 + noise * curvatures**2)


def _across(
    nodes: np.ndarray, residuals: np.ndarray, bins: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows' variance in the direction that the line bends to, and the size of that bend."""
    bends = np.roll(nodes, _NODES // 8, 0) + np.roll(nodes, -_NODES // 8, 0) - 2 * nodes
    sizes = np.linalg.norm(bends, axis=1).clip(1e-150)
    offsets = (residuals * bends[bins]).sum(axis=1) / sizes[bins]
    return _local_means(offsets**2, bins, weights), sizes


def _local_means(values: np.ndarray, bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums, masses = (np.bincount(bins, terms, _NODES) for terms in (weights * values, weights))
    return _WINDOW @ sums / (_WINDOW @ masses)


def _steps(nodes: np.ndarray) -> np.ndarray:
    return np.roll(nodes, -1, 0) - nodes
