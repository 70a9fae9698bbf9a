"""Degree 0: a point's bar dies at the spanning tree's edge that first joins it to an elder."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmpi_widget.homology.edges import ROUNDING, Vertices, all_vertices, has_many_vertices, lasts
from cmpi_widget.homology.matching import Deaths
from cmpi_widget.homology.trees import mergers, prim_order, spanning_tree
from cmpi_widget.kernels.compiled import kernel
from cmpi_widget.kernels.stopping import interruptible_if

NEEDS_ELDERS, USES_SORTED_EDGES = True, False


class Summary(NamedTuple):
    bars: np.ndarray  # (k, 2), the elders first, without the infinite bar
    points: np.ndarray  # (k, 2): the bar's point, and the eldest of the component that it joins
    ranks: np.ndarray  # per point: how many points are its elders


@interruptible_if(has_many_vertices)
def bars(distances: np.ndarray) -> np.ndarray:
    return summarise(distances, np.arange(len(distances))).bars


@interruptible_if(has_many_vertices)
def summarise(distances: np.ndarray, seniority: np.ndarray | None = None) -> Summary:
    """Of two points born together, the one of lower `seniority` is the elder.

    Samples that are to be matched must agree on it. The default is Prim's order on this matrix.
    """
    n, births = len(distances), distances.diagonal()
    tree = spanning_tree(all_vertices(distances))
    by_age = np.lexsort((prim_order(tree) if seniority is None else seniority, births))
    ranks, mortal = by_age.argsort(), by_age[1:]
    edge, elder = mergers(n, tree.edges, np.arange(n), ranks)[mortal].T
    deaths = tree.lengths[edge]
    lasting = deaths - births[mortal] > ROUNDING * deaths
    bars, points = np.column_stack([births[mortal], deaths]), np.column_stack([mortal, elder])
    return Summary(bars[lasting], points[lasting], ranks)


@interruptible_if(has_many_vertices)
def images(
    distances: np.ndarray | Vertices,
    members: Sequence[tuple[np.ndarray, Summary]],
    limit: float = np.inf,
    edges: np.ndarray | None = None,
) -> list[Deaths]:
    """The deaths of the images of each member's bars. One tree serves them all, past any `limit`.

    A member is a subset's increasing vertex numbers and its summary. An image dies when the whole
    joins its point to an elder of the same member.
    """
    vertices = distances if isinstance(distances, Vertices) else all_vertices(distances)
    lengths, tree = spanning_tree(vertices)
    return [
        Deaths(*_image_deaths(mergers(len(tree) + 1, tree, positions, ranks), lengths, bars, own))
        for positions, (bars, own, ranks) in members
    ]


@kernel
def _image_deaths(
    merged: np.ndarray, lengths: np.ndarray, bars: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    value, edge = np.empty(len(bars)), np.empty(len(bars), np.int64)
    for i in range(len(bars)):
        e = merged[points[i, 0], 0]
        value[i], edge[i] = (lengths[e], e) if lasts(bars[i, 0], lengths[e]) else (np.nan, -1)
    return value, edge, edge


@interruptible_if(has_many_vertices)
def representatives(distances: np.ndarray, summary: Summary, bars: np.ndarray) -> list[np.ndarray]:
    """For each bar a (2, 1) array: its point, and the eldest of the component that it joins."""
    return list(summary.points[bars, :, None])
