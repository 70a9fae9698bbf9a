"""Clusters are all born at 0, so their gaps are measured against the spacing inside them."""

from typing import Any

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.verdict.constants import FEWEST_IN_CLUSTER

_FEW_PLACES, _ROWS, _ROUNDING = 10, 400, 1e-4
_MOST_COLUMNS = 100  # among more, one step is small beside the distance between any two rows
_FEWEST_LEVELS = 3  # two values are a yes and a no, which do make clusters
_SLACK = 1.1  # the other columns add a little to a step


def cluster_births(record: Record) -> np.ndarray:
    """A birth for each bar of each sample. A gap that rounding would leave gets no length."""
    births = np.concatenate([spacings(record.summaries[i]) for i in range(len(record.samples))])
    space, rows = record.data("A verdict").space, np.unique(np.concatenate(record.samples)[:_ROWS])
    deaths = np.concatenate(record.barcodes)[:, 1]
    if space.metric == "precomputed":
        steps = _lattice_steps(space.distances(rows), record.barcodes[0][:, 1])
    else:
        steps = _column_steps(space, rows)
    for step in steps:
        births = np.maximum(births, _SLACK * step * (deaths > step * (1 - _ROUNDING)))
    return births


def spacings(summary: Any) -> np.ndarray:
    """For each bar, the mean edge within the looser of the two parts that it joins.

    A part of a few points is an outlier and no cluster; its bar gets no length.
    """
    deaths = summary.bars[:, 1]
    if len(deaths) < min(_FEW_PLACES, len(summary.ranks) / FEWEST_IN_CLUSTER):
        return np.zeros(len(deaths))  # a few places, each repeated
    births = deaths.copy()
    sizes, totals = [1] * len(summary.ranks), [0.0] * len(summary.ranks)
    order = len(deaths) - 1 - np.argsort(deaths[::-1], kind="stable")  # ties: the younger first
    for bar, (a, b) in zip(order.tolist(), summary.points[order].tolist(), strict=True):
        if min(sizes[a], sizes[b]) >= FEWEST_IN_CLUSTER:
            births[bar] = max(totals[a] / (sizes[a] - 1), totals[b] / (sizes[b] - 1))
        sizes[b] += sizes[a]
        totals[b] += totals[a] + deaths[bar]
    return births


def _column_steps(space: Space, rows: np.ndarray) -> list[float]:
    """For each column that takes a few evenly spaced values, how far one step moves a row."""
    if space.cloud.shape[1] > _MOST_COLUMNS:
        return []
    points, moved = space.cloud.take(rows), []
    for axis, column in enumerate(points.T):
        rises = np.diff(np.unique(column))
        if _FEWEST_LEVELS - 1 <= len(rises) < len(rows) / 4:
            least = np.isclose(rises, rises.min(), _ROUNDING, 0)
            if (least[1:] & least[:-1]).any():
                moved.append(points[0] + rises.min() * (np.arange(points.shape[1]) == axis))
    return space.to_points(np.array(moved), rows[:1])[:, 0].tolist() if moved else []


def _lattice_steps(distances: np.ndarray, deaths: np.ndarray) -> list[float]:
    """Without columns: the lengths at which three repeated rows lie evenly spaced on a line."""
    places = np.unique((distances == 0).argmax(axis=1))
    if len(places) > len(distances) / 2:
        return []
    distances, steps = distances[np.ix_(places, places)], []
    deaths = np.sort(deaths)
    for step in np.unique(deaths[1:][np.isclose(deaths[1:], deaths[:-1], _ROUNDING, 0)]):
        one, two = (np.isclose(distances, n * step, _ROUNDING, 0) for n in (1, 2))
        if (one.astype(float) @ one)[two].any():
            steps.append(step)
    return steps
