"""One loop, fitted so that any point gets its place from its distances to some landmark rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cmpi_widget.core.phases import Member, agreed, landmarks_of, members_of, phases_at, spans
from cmpi_widget.core.record import Record
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.projection import fitting_rows, row_entries
from cmpi_widget.meaning.centre_line import CentreLine, centre_line, deviation
from cmpi_widget.meaning.smoothing import splines
from cmpi_widget.meaning.strands import along_strands

_FITTING_ROWS, _STRETCHES, _SECTORS, _MANY_LANDMARKS = 3000, 48, 12, 100
_IN_CACHE = 64  # landmarks' distances to a block of points
# The line is used if it is this wide, in units of the hole, and agrees this well with the samples.
_OPEN, _FAITHFUL = 0.5, 0.85
# A few landmarks stand in for all if they move the fitted rows by less than this, in turns.
_FEW_LANDMARKS, _SAME_TURN = 80, 0.001


class Placed(NamedTuple):
    turns: np.ndarray  # in [0, 1], or NaN far from a rare loop
    spreads: np.ndarray  # in radians
    positions: np.ndarray  # (points, 2), in the loop's own plane


@dataclass(frozen=True, eq=False)
class Frame:
    """Coordinates from distances, by landmark multidimensional scaling (de Silva and Tenenbaum).

    For Euclidean distances it is the projection on the span of some means of landmarks. In many
    noisy columns a landmark is far nearer to itself than to any other row, which would give each
    mean an axis of its own. So no point counts as nearer to a landmark than its next one is.
    """

    unit: float
    power: int  # that makes a distance a squared length
    floors: np.ndarray  # (landmarks, 1), in units
    axes: np.ndarray  # (dimensions, landmarks), the widest first
    origin: np.ndarray

    @classmethod
    def spanning(cls, shares: np.ndarray, distances: np.ndarray, unit: float) -> Frame:
        """Each row of `shares` weighs the landmarks, among which are these `distances`."""
        shares = shares[shares.any(axis=1)]
        shares = shares / shares.sum(axis=1, keepdims=True)
        shares, middle = shares - shares.mean(axis=0), shares.mean(axis=0)
        power = 1 if _are_squares(distances) else 2
        floors = np.zeros((len(distances), 1))
        if shares.any(axis=0).sum() >= _MANY_LANDMARKS:  # few are far apart without noise
            floors = np.partition(distances, 1, axis=1)[:, 1:2] / unit
        squares = _mixed(shares, distances, unit, floors, power)
        values, vectors = np.linalg.eigh(-squares @ shares.T / 2)
        # Negative values show how far the metric is from Euclidean; smaller ones mean nothing.
        kept = np.flatnonzero(values > max(-values[0], 1e-9 * values[-1]))[::-1]
        scaled = -(vectors[:, kept] / np.sqrt(values[kept])).T / 2
        scaled = np.pad(scaled, [(0, max(2 - len(kept), 0)), (0, 0)])
        return cls(unit, power, floors, scaled @ shares, scaled @ squares @ middle)

    def __call__(self, distances: np.ndarray) -> np.ndarray:
        return _mixed(self.axes, distances, self.unit, self.floors, self.power).T - self.origin

    def imitating(self, distances: np.ndarray, points: np.ndarray) -> Frame:
        """The affine image of this frame that puts these `distances` nearest to these `points`."""
        own = self(distances)
        own, middle = own - own.mean(axis=0), own.mean(axis=0)
        linear = np.linalg.lstsq(own.T @ own, own.T @ points)[0].T
        origin = linear @ (self.origin + middle) - points.mean(axis=0)
        return replace(self, axes=linear @ self.axes, origin=origin)


@dataclass(frozen=True, eq=False)
class Loop:
    """Without a `line`, as round a doughnut's tube, the samples' own angles are averaged."""

    members: list[Member]
    landmarks: np.ndarray
    frame: Frame
    line: CentreLine | None
    on_cycles: np.ndarray  # which landmarks lie on the samples' cycles, if there is a limit
    limit: float  # how far from them a point may lie and still have an angle

    def place(self, blocks: Iterable[np.ndarray]) -> Placed:
        """Points, from blocks of (landmarks, points) distances."""
        return Placed(*map(np.concatenate, zip(*map(self._place, blocks), strict=True)))

    def _place(self, distances: np.ndarray) -> Placed:
        points, unit = self.frame(distances), self.frame.unit ** (self.frame.power / 2)
        if self.line is not None:
            (turns, spreads), positions = self.line.place(points), points @ self.line.plane()
        else:
            means = phases_at(self.members, self.landmarks, distances).mean(axis=0)
            turns, spreads, positions = _turns(means), deviation(np.abs(means)), points[:, :2]
        if self.limit < np.inf:
            far = distances[self.on_cycles].min(axis=0) > self.limit
            turns[far] = spreads[far] = np.nan
        return Placed(turns, spreads, positions * unit)


def fit_loop(record: Record, k: int) -> Loop:
    space = record.data("An angle").space
    members = agreed(space, members_of(record, k))
    landmarks = landmarks_of(members)
    among, reach = space.distances(landmarks), float(np.median([m.reach for m in members]))
    cycles = [np.searchsorted(landmarks, member.cycle) for member in members]
    on_cycles = np.unique(np.concatenate(cycles))
    birth = float(np.median([among[*cycle.T].max() for cycle in cycles]))
    # Nearly all the rows have nothing to do with a rare loop.
    limit = max(birth, reach / 2) if k in record.rare else np.inf

    turns = _turns(phases_at(members, landmarks, among).mean(axis=0))
    strands = along_strands(among, turns)
    turns = turns if strands is None else strands
    # Half by rank, so that a crowded stretch gets its share of the frame's axes.
    frame = Frame.spanning(splines((turns + _ranks(turns)) / 2, _STRETCHES).T, among, reach)
    few = np.unique(np.linspace(0, len(landmarks) - 1, _FEW_LANDMARKS, dtype=int))

    def describe(distances: np.ndarray) -> tuple[np.ndarray, ...]:
        if limit < np.inf:
            distances = distances[:, distances[on_cycles].min(axis=0) <= limit]
        places = frame(distances), distances[few].T
        if strands is not None:  # the samples' cycles cut across them
            return *places, strands[distances.argmin(axis=0)], 0 * distances[0]
        means = phases_at(members, landmarks, distances).mean(axis=0)
        # The second nearest, since a cycle's own row is nearest to itself.
        remoteness = np.partition(distances[on_cycles], 1, axis=0)[1] / reach
        return *places, _turns(means), remoteness**frame.power

    others = np.setdiff1d(fitting_rows(space.cloud, _FITTING_ROWS), landmarks)
    parts = [describe(among), *map(describe, distances_to(space, landmarks, others))]
    points, to_few, turns, remoteness = map(np.concatenate, zip(*parts, strict=True))
    weights = _belonging(remoteness, turns)
    line = centre_line(points, turns, weights)

    # The line may stretch the samples' angles, but must keep the rows in their order.
    on_line = line.turns_of(points)
    shifts = _ranks(on_line) - _ranks(turns)
    agreement = abs(weights @ np.exp(2j * np.pi * shifts)) / weights.sum()
    is_open = strands is not None or line.width() ** 2 > _OPEN**2 * (
        1 - (birth / reach) ** frame.power
    )
    if is_open and agreement > _FAITHFUL:
        if limit == np.inf and len(space) > len(points):
            # With few dimensions, a few landmarks place the other rows as well as all of them do.
            quick = Frame.spanning(np.eye(len(few)), among[np.ix_(few, few)], reach)
            quick = quick.imitating(to_few.T, points)
            moves = (line.turns_of(quick(to_few.T)) - on_line + 0.5) % 1 - 0.5
            if np.quantile(abs(moves), 0.99) < _SAME_TURN:
                landmarks, frame = landmarks[few], quick
        return Loop(members, landmarks, frame, line, on_cycles, limit)
    corners = np.unique(cycles[0])[:, None] == np.arange(len(landmarks))
    return Loop(members, landmarks, Frame.spanning(corners, among, reach), None, on_cycles, limit)


def distances_to(space: Space, landmarks: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    entries = 1 if space.metric == "precomputed" else row_entries(space.cloud)
    return (space.between(landmarks, rows[span]) for span in spans(len(rows), entries))


def _mixed(
    weights: np.ndarray, distances: np.ndarray, unit: float, floors: np.ndarray, power: int
) -> np.ndarray:
    """`weights` times the squared lengths."""
    mixed = np.zeros((len(weights), distances.shape[1]))
    used = np.flatnonzero(weights.any(axis=0))
    for start in range(0, len(used), _IN_CACHE):
        own = used[start : start + _IN_CACHE]
        squares = distances[own]
        squares *= 1 / unit
        np.maximum(squares, floors[own], out=squares)
        squares **= power
        mixed += weights[:, own] @ squares
    return mixed


def _ranks(turns: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(turns), turns - 1e-9) / len(turns)


def _turns(phases: np.ndarray) -> np.ndarray:
    return np.angle(phases) / (2 * np.pi) % 1


def _belonging(remoteness: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Weights near 1 on the loop, and near 0 on a branch or another loop that touches it.

    `remoteness` is a squared distance from the samples' cycles. What is usual is judged sector by
    sector, since a branch may hold most of the rows but lies in few sectors.
    """
    sectors = (turns * _SECTORS).astype(int) % _SECTORS
    low, high = np.transpose(
        [np.quantile(remoteness[sectors == sector], [0.25, 0.75]) for sector in np.unique(sectors)]
    )
    excess = np.maximum(remoteness - np.median(high), 0) / (2 * np.median(high - low) + 0.01)
    return 1 / (1 + excess**2) ** 2


def _are_squares(distances: np.ndarray) -> bool:
    """Whether a detour is often much shorter than the direct way, as under the cosine metric."""
    step = len(distances) // 60 + 1
    some = distances[::step, ::step]
    return bool((some > 1.2 * (some[:, :, None] + some[None]).min(axis=1)).mean() > 0.1)
