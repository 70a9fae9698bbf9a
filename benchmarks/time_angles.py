"""Circular coordinates on 20,000 rows beside DREiMac's: time, and error against the true angles."""

import warnings
from collections.abc import Iterator

import numpy as np

import cmpi_widget as cw
from benchmarks.harness import Row, seconds

LANDMARKS = 300  # DREiMac's


def agreement(found: np.ndarray, true: np.ndarray) -> float:
    """The mean resultant length of the difference, up to rotation and reflection."""
    return max(abs(np.exp(1j * (np.asarray(found) + sign * true)).mean()) for sign in (1, -1))


def clouds(n: int, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, list[np.ndarray]]]:
    """A name, a noisy cloud and its true angles."""

    def ring(angles: np.ndarray) -> np.ndarray:
        return np.column_stack([np.cos(angles), np.sin(angles)])

    a, b = rng.uniform(0, 2 * np.pi, (2, n))
    uneven = rng.vonmises(0, 1, n)
    doughnut = np.column_stack([ring(a) * (2 + np.cos(b))[:, None], np.sin(b)])
    for name, points, noise, angles in [
        ("circle", ring(a), 0.1, [a]),
        ("circle", ring(a), 0.2, [a]),
        ("uneven circle", ring(uneven), 0.1, [uneven]),
        ("circle in R^50", np.pad(ring(a), [(0, 0), (0, 48)]), 0.1, [a]),
        ("flat torus", np.hstack([ring(a), ring(b)]), 0.1, [a, b]),
        ("doughnut", doughnut, 0.05, [a, b]),
    ]:
        yield f"{name}, sd {noise}", points + rng.normal(0, noise, points.shape), angles


def dreimac_angles(X: np.ndarray, loops: int) -> list[np.ndarray]:
    from dreimac import ToroidalCoords

    with warnings.catch_warnings(action="ignore"):
        coordinates, wanted = ToroidalCoords(X, LANDMARKS), list(range(loops))
        try:
            return coordinates.get_coordinates(cocycle_idxs=wanted)
        except Exception:  # it raises a bare Exception for a short bar, and advises this
            return coordinates.get_coordinates(cocycle_idxs=wanted, standard_range=False)


def compare(name: str, X: np.ndarray, true: list[np.ndarray]) -> Iterator[Row]:
    result = cw.cmpi(X, sample_size=150 * len(true), n_jobs=1, progress=False)
    ours: list[np.ndarray] = []
    theirs: list[np.ndarray] = []

    def run_ours() -> None:
        ours[:] = [result.angles(k)["angle"].to_numpy() for k in range(len(true))]

    def run_theirs() -> None:
        theirs[:] = dreimac_angles(X, len(true))

    yield Row(f"angles, {name}", seconds(run_ours), seconds(run_theirs), "DREiMac", 0.5)
    errors = [
        np.mean([1 - max(agreement(angles, angle) for angles in found) for angle in true])
        for found in (ours, theirs)
    ]
    yield Row(f"angles' error, {name}", *errors, "DREiMac", 1, unit="(1 − R)")


def rows(rng: np.random.Generator) -> Iterator[Row]:
    list(compare(*next(clouds(1000, rng))))  # compiles and imports on both sides
    for name, X, true in clouds(20_000, rng):
        yield from compare(name, X, true)
