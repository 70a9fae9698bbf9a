"""Balls of one radius on a feature and in its hole, placed with some rows and counted with others.

If the hole is filled in, it is at least as full as the thinnest place on the way round it. So a row
in just one of those two balls is at least as likely to be in the hole's, which is a coin's law.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.special import bdtrc

_RADII = (0.45, 0.6, 0.75, 0.9)  # of the hole's own
_THIN = 0.2
_SHIFTS, _FARTHEST_SHIFT = 3, 0.8
_MOST_BALLS, _SHEET_PLACES = 4000, 50
_GAP = 1 / 5  # of a ball's radius


class Balls(NamedTuple):
    round: np.ndarray  # (m, k) centres on the feature
    hole: np.ndarray  # (k,), on the first k axes
    radius: float
    edges: np.ndarray  # (e, 2) neighbouring centres


class Tally(NamedTuple):
    """Rows, or blocks of them, that favour the feature's thinnest ball and the hole's."""

    on: int
    inside: int

    @property
    def p_value(self) -> float:
        return float(bdtrc(self.on - 1, self.on + self.inside, 0.5))


def tally(balls: Balls, points: np.ndarray, blocks: np.ndarray) -> Tally:
    """The least convincing of the balls against the hole. `blocks` are where each block starts."""
    points = points[:, : len(balls.hole)]
    within = cdist(np.vstack([balls.hole, balls.round]), points, "sqeuclidean") <= balls.radius**2
    counts = (
        np.add.reduceat(within, blocks, axis=1, dtype=np.int32)
        if len(blocks) < len(points)
        else within
    )
    on, inside = (counts[1:] > counts[0]).sum(axis=1), (counts[1:] < counts[0]).sum(axis=1)
    weakest = bdtrc(on - 1, on + inside, 0.5).argmax()
    return Tally(int(on[weakest]), int(inside[weakest]))


def crosses_gap(balls: Balls, points: np.ndarray) -> bool:
    """Whether the rows nearest two neighbouring balls have empty space between them."""
    points = points[:, : len(balls.hole)]
    nearest = cdist(balls.round, points, "sqeuclidean").argmin(axis=1)
    ends = points[np.unique(np.sort(nearest[balls.edges], axis=1), axis=0)]
    long = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) > 2 * _GAP * balls.radius
    distances = cdist(ends[long].mean(axis=1), points)
    distances = distances[distances.min(axis=1) > _GAP * balls.radius]
    # Among twice as many edges, the widest chance gap holds room for about one more row.
    neighbours = 4 + len(ends).bit_length()
    around = np.sort(cdist(points[distances.argmin(axis=1)], points), axis=1)
    return bool((distances.min(axis=1) > around[:, min(neighbours, len(points) - 1)]).any())


def death_simplex(values: np.ndarray, death: float, degree: int) -> np.ndarray:
    """The edge that a bar dies on, with as many far common neighbours as make its last simplex."""
    gaps = np.abs(values - death)
    np.fill_diagonal(gaps, np.inf)
    simplex = list(np.unravel_index(gaps.argmin(), gaps.shape))
    for _ in range(degree):
        joined = values[simplex].max(axis=0) <= death
        joined[simplex] = False
        simplex.append(np.where(joined, values[simplex].min(axis=0), -1).argmax())
    return np.array(simplex)


def joined_groups(values: np.ndarray, edge: np.ndarray) -> list[np.ndarray]:
    """In degree 0, the two groups of points that an edge joins."""
    _, group = connected_components(values < values[*edge], directed=False)
    return [np.flatnonzero(group == group[end]) for end in edge]


def placements(
    corners: np.ndarray, outline: np.ndarray | list[np.ndarray], points: np.ndarray
) -> Iterator[Balls]:
    """Balls of several radii for one bar, from the `corners` of its last simplex.

    `outline` is its cycle as (m, degree + 1, k) coordinates or, in degree 0, its two groups.
    """
    # Axes that are thin beside the hole cannot fill it, and their noise would empty the balls.
    wide = np.flatnonzero(points.std(axis=0) >= _THIN * _size(corners))
    axes = max(len(corners), wide.max(initial=0) + 1)
    corners, points = corners[:, :axes], points[:, :axes]
    outline = (
        [own[:, :axes] for own in outline] if isinstance(outline, list) else outline[..., :axes]
    )
    centre, size = corners.mean(axis=0), _size(corners)
    for radius in np.multiply(_RADII, size) if size else ():
        if isinstance(outline, list):
            fullest = [(cdist(own, points) <= radius).sum(axis=1).argmax() for own in outline]
            simplices = np.array([own[[i]] for own, i in zip(outline, fullest, strict=True)])
        else:
            simplices = _divided(outline, radius)
        if len(simplices) > _MOST_BALLS:
            continue
        vertices, back = np.unique(simplices.reshape(-1, len(centre)), axis=0, return_inverse=True)
        moved = _drawn_to_rows(vertices, points, radius, _FARTHEST_SHIFT * size)
        # Dividing again puts balls into any gap that the vertices have moved out of.
        simplices = _divided(moved[back.ravel()].reshape(simplices.shape), radius / 1.5)
        centres, back = np.unique(simplices.reshape(-1, len(centre)), axis=0, return_inverse=True)
        edges = back.reshape(simplices.shape[:2])[:, _sides(simplices)].reshape(-1, 2)
        if len(centres) <= _MOST_BALLS and _surrounds(simplices, corners, radius):
            yield Balls(centres, _onto_sheet(corners, points, radius, size), radius, edges)


def _surrounds(simplices: np.ndarray, corners: np.ndarray, radius: float) -> bool:
    """Whether a ray from the simplex's centre, in its plane, leaves the cycle.

    Dropping axes and shifting can pull a small cycle off its hole.
    """
    if len(corners) == 2:  # two clusters need only lie apart
        return bool(np.linalg.norm(simplices[0] - simplices[1]) > 2 * radius)
    flat = (simplices - corners.mean(axis=0)) @ _plane(corners).T
    if flat.shape[1] != flat.shape[2]:
        return False
    flat = flat[np.abs(np.linalg.det(flat)) > 1e-14].transpose(0, 2, 1)
    ray = np.sqrt(np.arange(2, 2 + flat.shape[1]))[:, None]  # irrational, so it meets no vertex
    return bool(np.count_nonzero((np.linalg.solve(flat, ray) > 0).all(axis=(1, 2))) % 2)


def _plane(corners: np.ndarray) -> np.ndarray:
    return np.linalg.svd(corners - corners.mean(axis=0), full_matrices=False)[2][: len(corners) - 1]


def _size(corners: np.ndarray) -> float:
    return float(np.linalg.norm(corners - corners.mean(axis=0), axis=1).mean())


def _sides(simplices: np.ndarray) -> np.ndarray:
    return np.array(list(combinations(range(simplices.shape[1]), 2)), int).reshape(-1, 2)


def _divided(simplices: np.ndarray, longest: float) -> np.ndarray:
    """The simplices, halved until no edge is longer than this, or until there are too many."""
    ends = _sides(simplices)
    while len(ends) and len(simplices) <= _MOST_BALLS:
        lengths = np.linalg.norm(simplices[:, ends[:, 0]] - simplices[:, ends[:, 1]], axis=2)
        if not (long := np.flatnonzero(lengths.max(axis=1) > longest)).size:
            break
        a, b = ends[lengths[long].argmax(axis=1)].T
        simplices, halves = simplices.copy(), simplices[long]
        middles = (simplices[long, a] + simplices[long, b]) / 2
        simplices[long, a] = halves[np.arange(len(long)), b] = middles
        simplices = np.concatenate([simplices, halves])
    return simplices


def _drawn_to_rows(start: np.ndarray, points: np.ndarray, radius: float, most: float) -> np.ndarray:
    """A cycle hugs its hole. Mean shift moves it to the rows, but never across the hole."""
    places = start
    for _ in range(_SHIFTS):
        near = cdist(places, points, "sqeuclidean") <= radius**2
        means = (near @ points + places) / (near.sum(axis=1, keepdims=True) + 1)
        allowed = np.linalg.norm(means - start, axis=1, keepdims=True) <= most
        places = np.where(allowed, means, places)
    return places


def _onto_sheet(corners: np.ndarray, points: np.ndarray, radius: float, size: float) -> np.ndarray:
    """The simplex's centre or, if that is fuller, the place on a curved sheet that spans it."""
    centre = corners.mean(axis=0)
    plane = _plane(corners)
    offsets = points - centre
    along = offsets @ plane.T
    above = offsets - along @ plane
    over = (np.linalg.norm(along, axis=1) <= radius / 2) & (np.linalg.norm(above, axis=1) <= size)
    places = np.vstack([centre, centre + above[over][:_SHEET_PLACES]])
    return places[(cdist(places, points) <= radius).sum(axis=1).argmax()]
