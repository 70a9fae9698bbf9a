"""Excursions: loops that a wandering path makes by crossing itself.

A loop of a path is real if the path has a rhythm, or passes it often, or does little else, or
follows it smoothly. Chance does the last two now and then, so they leave doubt unless the path also
lies close along its loops. Rows in any other order make no path.
"""

from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.patches import Patch
from cmpi_widget.verdict import constants as c

_BLOCK_ROWS, _MOST_ROWS = 32, 2000


class Excursion(NamedTuple):
    rows: list[int]  # the first and the last
    rough: bool  # whether the path is as rough as a random walk


class Wandering(NamedTuple):
    excursions: dict[int, Excursion]
    doubtful: set[int]  # the features that count, but may be excursions


class _Loop(NamedTuple):
    turns: np.ndarray  # for each vertex of its cycle, the share of the way round
    nearest: np.ndarray  # for each row of the path, the nearest vertex
    away: np.ndarray  # its distance
    on: np.ndarray  # and whether the row lies on the loop


def wandering(record: Record, rows: np.ndarray, features: np.ndarray) -> Wandering:
    """Those of the features that are excursions of the path through these increasing rows."""
    space, rows = record.data("A verdict").space, rows[:: -(-len(rows) // _MOST_ROWS)]
    if not is_path(space, rows):
        return Wandering({}, set())
    patch, deaths, signal = space.restrict(rows), record.table["death"], space.cloud.signal
    if _has_rhythm(patch, len(rows)):
        return Wandering({}, set())
    steps, found, planned, doubtful = _steps(patch, len(rows), 1), {}, {}, set()
    traced = {k: _trace(record, k, rows) for k in features.tolist()}
    on_any = np.any([loop.on for loop in traced.values()], axis=0)
    beyond = np.min([loop.away - c.CLOSE * deaths[k] for k, loop in traced.items()], axis=0)
    for k, loop in traced.items():
        jumps, visits = steps > deaths[k], _visits(loop)
        # One pulse, or what removing a trend leaves of it, also runs once round a closed curve.
        if signal and not signal.periods and np.median(visits) < c.SIGNAL_VISITS and loop.on.any():
            found[k], planned[k] = Excursion(rows[_shortest_lap(loop)].tolist(), False), False
            continue
        if not loop.on[:-1].any() or jumps[loop.on[:-1]].mean() > c.MOST_JUMPS:
            continue
        if np.quantile(visits, 0.25) >= c.MANY_VISITS:
            continue
        pieces = np.append(0, jumps.cumsum())
        path = np.isin(pieces, pieces[loop.on])
        # Noise moves a row off its loop by up to a step.
        if np.mean(beyond[path] < np.median(steps[loop.on[:-1]])) < c.CLOSE_ROWS:
            doubtful.add(k)
        if loop.on[path].mean() >= c.ON_THE_LOOP or on_any[path].mean() >= c.ON_ANY_LOOP:
            continue
        lag = max(int(loop.on.sum() / max(np.median(visits), 1) / 32), 1)
        on = np.flatnonzero(loop.on)
        step, short, long = (
            np.median(_steps(patch, len(rows), n).take(on, mode="clip") / deaths[k]) ** 2
            for n in (1, lag + 1, 4 * lag + 1)
        )
        # Noise adds the same to all three, so their differences are free of it.
        rough = short - step > c.SMOOTH * (long - step)
        if step <= c.SLOW * long:
            found[k] = Excursion(rows[_shortest_lap(loop)].tolist(), bool(rough))
            planned[k] = bool(not rough and on_any[path].mean() >= c.SMOOTH_ON_ANY_LOOP)
    # A path that wanders in its large loops made its small, smooth ones by chance too.
    found = {} if all(planned.values()) else found
    return Wandering(found, doubtful - set(found))


def is_path(space: Space, rows: np.ndarray | None = None) -> bool:
    """Whether each row, or each of these, lies much nearer to the next than to most others."""
    some = np.linspace(0, len(space if rows is None else rows) - 2, 2 * _BLOCK_ROWS).astype(int)
    pairs = (some, some + 1) if rows is None else (rows[some], rows[some + 1])
    distances = space.between(*pairs)
    return bool(np.median(distances.diagonal()) < np.sqrt(c.SLOW) * np.median(distances))


def _has_rhythm(patch: Patch, n: int) -> bool:
    """Whether the path keeps coming back after one same time. A walk only gets farther away."""
    lags = np.arange(1, n // c.FEWEST_BEATS + 2)
    starts = np.unique(np.linspace(0, n - 1 - lags[-1], 4 * _BLOCK_ROWS).astype(int))
    distances = np.take_along_axis(patch.between(starts, np.arange(n)), starts[:, None] + lags, 1)
    away = np.median(distances, axis=0)
    return bool((away < c.RETURN * np.maximum.accumulate(away)).any())


def _steps(patch: Patch, n: int, lag: int) -> np.ndarray:
    """The distance from each row to the one `lag` later."""
    blocks = np.array_split(np.arange(n - lag), n // _BLOCK_ROWS + 1)
    return np.concatenate([patch.between(block, block + lag).diagonal() for block in blocks])


def _trace(record: Record, k: int, rows: np.ndarray) -> _Loop:
    space, cycle = record.data("A verdict").space, record.cycle_of(record.graph.members(k)[0])[:, 0]
    lengths = space.between(cycle, np.roll(cycle, -1)).diagonal()
    distances = space.between(cycle, rows)
    reach = max(record.table["birth"][k], record.table["death"][k] / 2)
    turns = (lengths.cumsum() - lengths) / lengths.sum()
    away = distances.min(axis=0)
    return _Loop(turns, distances.argmin(axis=0), away, away < reach)


def _visits(loop: _Loop) -> np.ndarray:
    """For each vertex, how often the path comes to it after being a quarter turn away."""
    visits = []
    for vertex, turn in enumerate(loop.turns):
        here = loop.on & (loop.nearest == vertex)
        away = np.abs((loop.turns[loop.nearest] - turn + 0.5) % 1 - 0.5) >= 0.25
        visits.append(np.count_nonzero(np.diff(here[here | away].astype(int), prepend=0) > 0))
    return np.array(visits)


def _shortest_lap(loop: _Loop) -> list[int]:
    """The ends of the shortest stretch of the path that passes every part of the loop."""
    now = np.arange(len(loop.on))
    at = loop.on & (loop.nearest == np.unique(loop.nearest[loop.on])[:, None])
    start = np.maximum.accumulate(np.where(at, now, -len(now)), axis=1).min(axis=0)
    end = int(np.argmin(now - start))
    return [int(start[end]), end]
