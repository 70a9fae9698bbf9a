"""Loops that lie somewhere else in each sample, as round the last gaps of a noisy sphere.

All such loops are homologous, so they are matched far more often than noise in as many columns is.
"""

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.verdict import constants as c

_CYCLES, _ROWS = 10, 300


def roams(record: Record, feature: int) -> bool:
    """Whether the loop is matched in few pairs, and its cycles lie in no one plane."""
    graph, space = record.graph, record.data("A verdict").space
    if space.cloud.network:  # a lattice's equal loops tie, and swap places without roaming
        return False
    if (graph.feature[graph.edges] == feature).all(axis=1).sum() > c.OFTEN_MATCHED * record.pairs:
        return False
    rows, planes = np.unique(np.concatenate(record.samples)[:_ROWS]), []
    for vertex in graph.members(feature)[:_CYCLES]:
        cycle = record.cycle_of(vertex)[:, 0]
        # Differences of squared distances are linear, so these are coordinates in its plane.
        distances = space.between(cycle, rows)
        turn = np.exp(2j * np.pi * np.arange(len(cycle)) / len(cycle))
        plane = turn @ np.square(distances / distances.max())
        planes.append((plane - plane.mean()) / (plane.std() or 1))
    _, second, third, *_ = np.linalg.svd([*np.real(planes), *np.imag(planes)], compute_uv=False)
    return bool(third**2 > c.OFF_PLANE * second**2)
