"""Matches between two samples' bars (Definition 2.2), and their affinities."""

from typing import NamedTuple

import numpy as np

from cmpi_widget.kernels.compiled import kernel

AFFINITIES = ("A", "B", "C", "D")


class Deaths(NamedTuple):
    """Where the image of each of a subset's bars dies: NaN, -1, -1 if it has no image bar."""

    value: np.ndarray
    edge: np.ndarray  # int64, an id of the union's edge
    simplex: np.ndarray  # int64, tells apart the simplices that enter with that edge


@kernel
def last_overlap(a: np.ndarray, b: np.ndarray) -> float:
    """The last length at which both barcodes have a live bar, or 0. Nothing matches beyond it.

    That is because an image is born with its bar and dies no later.
    """
    limit = np.inf
    while True:
        before = limit
        for bars in (a, b):
            last = 0.0
            for i in range(len(bars)):
                last = max(last, bars[i, 1] if bars[i, 0] < limit else 0.0)
            limit = min(limit, last)
        if limit == before:
            return limit


def pair_deaths(a: Deaths, b: Deaths) -> np.ndarray:
    """Rows (bar of a, bar of b, image death) for the image bars that die together.

    They do so on the same edge or, if either side has several deaths there, on the same simplex.
    """
    return _pair(*a, b.edge, b.simplex)


@kernel
def _pair(
    value: np.ndarray,
    edge_a: np.ndarray,
    simplex_a: np.ndarray,
    edge_b: np.ndarray,
    simplex_b: np.ndarray,
) -> np.ndarray:
    # A chained hash table of both sides' deaths by edge; b's bars are numbered after a's.
    split, total = len(edge_a), len(edge_a) + len(edge_b)
    size = 2 * total + 1
    head, after = np.zeros(size, np.int64), np.empty(total, np.int64)
    for i in range(total):
        edge = edge_a[i] if i < split else edge_b[i - split]
        if edge >= 0:
            after[i], head[edge % size] = head[edge % size], i + 1

    matches = np.empty((split, 3))
    count = 0
    for a in range(split):
        if edge_a[a] < 0:
            continue
        deaths, partner, exact = 0, -1, -1
        i = head[edge_a[a] % size] - 1
        while i >= 0:
            if i < split:
                deaths += edge_a[i] == edge_a[a]
            elif edge_b[i - split] == edge_a[a]:
                deaths, partner = deaths + 1, i - split
                exact = partner if simplex_b[partner] == simplex_a[a] else exact
            i = after[i] - 1
        b = partner if deaths == 2 else exact
        if b >= 0:
            matches[count, 0], matches[count, 1], matches[count, 2] = a, b, value[a]
            count += 1
    return matches[:count]


def affinities(
    bars_a: np.ndarray, bars_b: np.ndarray, image_death: np.ndarray, kind: str = "A"
) -> np.ndarray:
    """The affinity of each match, a product of Jaccard indices. "A" is the paper's equation 2."""
    (birth_a, death_a), (birth_b, death_b) = bars_a.T, bars_b.T
    early, late = np.minimum(birth_a, birth_b), np.maximum(birth_a, birth_b)
    overlap = np.maximum(np.minimum(death_a, death_b) - late, 0)
    bars = overlap / (np.maximum(death_a, death_b) - early)
    images = (image_death - late) / (image_death - early)
    if kind == "D":
        return bars * images
    # An image bar starts with its bar and ends no later.
    kept_a = (image_death - birth_a) / (death_a - birth_a)
    kept_b = (image_death - birth_b) / (death_b - birth_b)
    return {"A": bars, "B": images, "C": bars * images}[kind] * kept_a * kept_b
