"""Some rows name a feature and its hole, and the others say whether that is filled in."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.layout import principal_coordinates
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.spikes import directions_above_noise
from cmpi_widget.inference import balls
from cmpi_widget.inference.balls import Balls, Tally
from cmpi_widget.inference.rerun import Rerun
from cmpi_widget.workers import Progress

_MOST_NAMING, _MOST_COUNTED, _MOST_PLACING = 20_000, 6000, 1500
_SAMPLES, _MEMBERS = 20, 6
_LANDMARKS, _MOST_AXES = 400, 30


class Split(NamedTuple):
    naming: np.ndarray  # increasing rows
    counted: np.ndarray
    blocks: np.ndarray  # where each block of the counted rows starts

    @classmethod
    def of(cls, rows: np.ndarray | int, block: int, rng: np.random.Generator) -> Split:
        """A third of the rows, or of that many, and the rest. In time, the first quarter names."""
        n = rows if isinstance(rows, int) else len(rows)
        if block == 1:
            drawn = rng.choice(rows, min(n, _MOST_NAMING + _MOST_COUNTED), replace=False)
            naming, counted = np.split(drawn, [max(len(drawn) // 3, len(drawn) - _MOST_COUNTED)])
            return cls(np.sort(naming), np.sort(counted), np.arange(len(counted)))
        rows = np.arange(n) if isinstance(rows, int) else rows
        naming, counted = (
            _thinned(rows[: n // 4], _MOST_NAMING),
            _thinned(rows[n // 4 :], _MOST_COUNTED),
        )
        return cls(naming, counted, np.unique(counted // block, return_index=True)[1])


class Finding(NamedTuple):
    tally: Tally
    looks: float  # Bonferroni's factor for the feature's rank among those that were named


def hold_out(
    rerun: Rerun, features: np.ndarray, split: Split, size: int, seed: int
) -> Generator[Progress, None, dict[int, Finding]]:
    """A finding for each of the features that the naming rows show too."""
    named = yield from rerun.among(split.naming, size, _SAMPLES, seed)
    same = yield from rerun.find(features, named, len(features))
    if not same:
        return {}
    space, degree = rerun.filtration.space, named.degree
    placing = _thinned(split.naming, _MOST_PLACING)
    rows = np.unique(np.concatenate([placing, split.counted, *named.samples]))
    coordinates = _coordinates(space, _thinned(placing, _LANDMARKS), rows, degree)
    points, counted = (coordinates[rows.searchsorted(own)] for own in (placing, split.counted))
    blocks = split.blocks
    if len(blocks) == len(counted):  # a copy of a row is no further evidence
        firsts = np.unique(np.vstack([points, counted]).round(9), axis=0, return_index=True)[1]
        counted = counted[firsts[firsts >= len(points)] - len(points)]
        blocks = np.arange(len(counted))
    strength = named.table["prevalence"] * np.log(
        named.table["death"] / named.table["birth"].clip(1e-300)
    )
    ranks = np.argsort(-strength, kind="stable").argsort() + 1
    looks = ranks * (1 / ranks).sum()  # their reciprocals sum to 1
    found: dict[int, Finding] = {}
    for k, own in sorted(same.items()):
        yield Progress("Counting the other rows", len(found), len(same))
        options = _placements(named, named.graph.members(own)[:_MEMBERS], coordinates, rows, points)
        best = min(options, key=lambda one: _promise(one, points), default=None)
        if best is None or balls.crosses_gap(best, np.vstack([points, counted])):
            continue
        found[k] = Finding(balls.tally(best, counted, blocks), float(looks[own]))
    return found


def _promise(placed: Balls, points: np.ndarray) -> float:
    seen = balls.tally(placed, points, np.arange(len(points)))
    return (seen.inside - seen.on) / np.sqrt(seen.on + seen.inside + 1)


def _placements(
    named: Record,
    members: np.ndarray,
    coordinates: np.ndarray,
    rows: np.ndarray,
    points: np.ndarray,
) -> list[Balls]:
    graph = named.graph
    found: list[Balls] = []
    for vertex in members:
        i = graph.sample[vertex]
        own = coordinates[rows.searchsorted(np.unique(named.samples[i]))]
        values = named.own("A test").square(i)
        last = balls.death_simplex(values, graph.death[vertex], named.degree)
        outline: np.ndarray | list[np.ndarray]
        if named.degree:
            outline = coordinates[rows.searchsorted(named.cycle_of(vertex))]
        else:
            outline = [own[side] for side in balls.joined_groups(values, last)]
        found += balls.placements(own[last], outline, points)
    return found


def _coordinates(space: Space, landmarks: np.ndarray, rows: np.ndarray, degree: int) -> np.ndarray:
    """Coordinates that keep the distances, but for axes that hold only noise."""
    above = directions_above_noise(space, landmarks)
    distances = space.between(rows, landmarks)
    found = principal_coordinates(
        distances, rows.searchsorted(landmarks), above if above > degree else _MOST_AXES
    )
    return found / (np.abs(found).max(initial=0) or 1)


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return (
        rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, False))
    )
