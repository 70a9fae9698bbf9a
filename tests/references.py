"""Slow, independent answers to compare the homology kernels with, and small clouds to ask about.

Every function takes a square matrix of edge lengths with the vertices' entry values on its
diagonal. Barcodes are (k, 2) arrays of the finite bars of positive length, in `in_order`.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

KINDS = ("random", "sphere", "grid", "repeated", "weighted", "non-metric", "few-values")

Simplex = tuple[int, ...]


def small_cloud(kind: str, n: int, seed: int) -> np.ndarray:
    """The matrix of n seeded points. All but the first two kinds and "non-metric" have ties."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    if kind in ("non-metric", "few-values"):
        entries = rng.random((n, n)) if kind == "non-metric" else rng.integers(1, 5, (n, n))
        upper = np.triu(entries, 1).astype(float)
        return upper + upper.T
    if kind == "grid":
        shape = (2,) * int(np.log2(n) + 1) if seed % 2 else (int(n ** (1 / 3)) + 1,) * 3
        cells = rng.choice(np.prod(shape), n, replace=False)
        points = np.column_stack(np.unravel_index(cells, shape))
    elif kind == "random":
        points = rng.normal(size=(n, rng.choice([3, 8, 30])))
    else:
        points = rng.normal(size=(n, rng.choice([3, 4, 6])))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    if kind == "repeated":
        points[rng.integers(n, size=n // 4)] = points[rng.integers(n, size=n // 4)]
    distances = cdist(points, points)
    if kind == "weighted":
        radii = rng.integers(0, 8, n) / 16 if seed % 2 else rng.random(n) / 2
        entry = 2 * np.maximum.outer(radii, radii)
        return np.maximum(distances + np.add.outer(radii, radii), entry)
    return distances


def small_clouds(n: int, seeds: int) -> Iterator[np.ndarray]:
    """`seeds` clouds of every kind."""
    return (small_cloud(kind, n, seed) for kind in KINDS for seed in range(seeds))


def restrict(distances: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(distances[np.ix_(positions, positions)])


def in_order(bars: Iterable) -> np.ndarray:
    """The finite bars of positive length, by birth and then death. Rows with NaN are dropped."""
    kept = sorted((birth, death) for birth, death in bars if birth < death < np.inf)
    return np.array(kept, dtype=float).reshape(-1, 2)


def gudhi_barcode(distances: np.ndarray, degree: int) -> np.ndarray:
    tree = pytest.importorskip("gudhi").SimplexTree.create_from_array(distances)
    tree.expansion(degree + 1)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    return in_order(tree.persistence_intervals_in_dimension(degree))


def oineus_image_barcode(distances: np.ndarray, positions: np.ndarray, degree: int) -> np.ndarray:
    """The image barcode of the points at `positions` in the whole."""
    oineus = pytest.importorskip("oineus")
    if len(positions) <= degree + 1:
        return in_order([])

    def filtration(vertices: Iterable[int]):
        cells = [
            oineus.Simplex(list(simplex), value)
            for size in range(1, degree + 3)
            for value, simplex in _simplices(distances, vertices, size)
        ]
        return oineus.Filtration(cells)

    wanted = oineus.KICRParams(kernel=False, image=True, cokernel=False)
    reduced = oineus.compute_kernel_image_cokernel_reduction(
        filtration(range(len(distances))), filtration(positions), wanted
    )
    return in_order(reduced.image_diagrams().in_dimension(degree))


def ranked_image_barcode(distances: np.ndarray, positions: np.ndarray, degree: int) -> np.ndarray:
    """The same from the definition; quick up to about 14 points.

    The bars born by s and alive at t number the rank of H(part at s) -> H(whole at t), which is
    how far the part's cycles raise the dimension of the whole's boundaries.
    """
    chains, scales = _Chains(), np.unique(distances)
    cycles = list(_cycle_basis(distances, positions, degree, chains))
    fillers = _simplices(distances, range(len(distances)), degree + 2)
    ranks = np.zeros((len(scales) + 1, len(scales)), dtype=int)  # row 0: before any scale
    boundaries: dict[int, int] = {}
    for t, scale in enumerate(scales):
        while fillers and fillers[0][0] <= scale:
            _extend(boundaries, chains.boundary(fillers.pop(0)[1]))
        span = dict(boundaries)
        for birth, cycle in cycles:
            if birth <= scale and _extend(span, cycle):
                ranks[1 + np.searchsorted(scales, birth) :, t] += 1
    counts = -np.diff(np.diff(ranks, axis=0), axis=1)  # born at scale s, dead at scale t + 1
    ends = np.argwhere(np.triu(counts))
    return in_order((scales[s], scales[t + 1]) for s, t in ends for _ in range(counts[s, t]))


def is_cycle(chain: np.ndarray) -> bool:
    """Whether the simplices in the rows are distinct and have no (reduced) boundary over Z/2."""
    simplices = _as_simplices(chain)
    chains, boundary = _Chains(), 0
    for simplex in simplices:
        boundary ^= chains.boundary(simplex)
    proper = all(len(set(simplex)) == len(simplex) for simplex in simplices)
    return proper and boundary == 0 and len(set(simplices)) == len(simplices) > 0


def lifetime(distances: np.ndarray, cycle: np.ndarray) -> tuple[float, float]:
    """The scale at which a cycle's last simplex enters, and at which it becomes a boundary."""
    simplices, chains = _as_simplices(cycle), _Chains()
    birth = max(_value(distances, simplex) for simplex in simplices)
    remainder = sum(chains.unit(simplex) for simplex in simplices)
    boundaries: dict[int, int] = {}
    for value, filler in _simplices(distances, range(len(distances)), len(simplices[0]) + 1):
        _extend(boundaries, chains.boundary(filler))
        remainder = _reduce(boundaries, remainder)
        if not remainder:
            return birth, max(birth, value)
    return birth, np.inf


class _Chains:
    """Z/2 chains as Python integers, with a bit for each simplex met so far."""

    def __init__(self) -> None:
        self.bits: dict[Simplex, int] = {}

    def unit(self, simplex: Simplex) -> int:
        return 1 << self.bits.setdefault(simplex, len(self.bits))

    def boundary(self, simplex: Simplex) -> int:
        return sum(self.unit(face) for face in combinations(simplex, len(simplex) - 1))


def _as_simplices(chain: np.ndarray) -> list[Simplex]:
    return [tuple(sorted(row)) for row in np.asarray(chain).tolist()]


def _value(distances: np.ndarray, simplex: Simplex) -> float:
    return float(max(distances[u, v] for u in simplex for v in simplex if u <= v))


def _simplices(
    distances: np.ndarray, vertices: Iterable[int], size: int
) -> list[tuple[float, Simplex]]:
    """Every simplex on `size` of the vertices, with its value, in order of value."""
    simplices = list(combinations(map(int, vertices), size))
    corners = np.array(simplices, dtype=int).reshape(-1, size)
    values = distances[corners[:, :, None], corners[:, None, :]].max(axis=(1, 2))
    return sorted(zip(values.tolist(), simplices, strict=True))


def _cycle_basis(
    distances: np.ndarray, vertices: Iterable[int], degree: int, chains: _Chains
) -> Iterator[tuple[float, int]]:
    """Cycles with their births; those born by any scale are a basis of the cycles there."""
    fillings: dict[int, tuple[int, int]] = {}
    for value, simplex in _simplices(distances, vertices, degree + 1):
        chain, boundary = chains.unit(simplex), chains.boundary(simplex) if degree else 0
        while boundary.bit_length() in fillings:
            other_chain, other_boundary = fillings[boundary.bit_length()]
            chain, boundary = chain ^ other_chain, boundary ^ other_boundary
        if boundary:
            fillings[boundary.bit_length()] = chain, boundary
        else:
            yield value, chain


def _reduce(basis: dict[int, int], vector: int) -> int:
    while vector.bit_length() in basis:
        vector ^= basis[vector.bit_length()]
    return vector


def _extend(basis: dict[int, int], vector: int) -> bool:
    """Add a vector to an echelon basis; whether it was independent."""
    vector = _reduce(basis, vector)
    if vector:
        basis[vector.bit_length()] = vector
    return bool(vector)
