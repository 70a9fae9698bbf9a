"""Circular coordinates on 20,000 rows beside DREiMac's: time, and error against the true angles."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import cmpi_widget as cw
from benchmarks.harness import Row, seconds
from cmpi_widget.results.result import Result

LANDMARKS = 300  # DREiMac's


def agreement(found: np.ndarray, true: np.ndarray) -> float:
    """The mean resultant length of the difference, up to rotation and reflection."""
    return max(abs(np.exp(1j * (np.asarray(found) + sign * true)).mean()) for sign in (1, -1))


def even_agreement(found: np.ndarray, true: np.ndarray) -> float:
    """The same with each of 24 sectors of the true angle weighted alike, however crowded."""
    sectors = (true % (2 * np.pi) / (2 * np.pi) * 24).astype(int)
    weights = 1 / np.bincount(sectors)[sectors]
    differences = (np.exp(1j * (np.asarray(found) + sign * true)) for sign in (1, -1))
    return max(abs(np.average(each, weights=weights)) for each in differences)


def ring(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def clouds(n: int, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, list[np.ndarray]]]:
    """A name, a noisy cloud and its true angles."""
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


def hard_clouds(n: int, rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """One loop each, on which topology alone or two principal components give a distorted angle."""
    a = rng.uniform(0, 2 * np.pi, n)
    crowded = np.where(rng.random(n) < 0.75, rng.vonmises(0, 2, n), a)
    for name, points, noise, true in [
        ("fat-sided", ring(a), 0.03 + 0.15 * (1 + np.cos(a)), a),
        ("uneven", ring(crowded), 0.1, crowded),
        ("fat and crowded", ring(crowded), 0.03 + 0.13 * (1 + np.cos(crowded)), crowded),
        ("wound", np.hstack([ring(a), 0.6 * ring(3 * a)]), 0.1, a),
        ("coiled", np.hstack([0.5 * ring(a), ring(3 * a)]), 0.05, a),
    ]:
        yield name, points + rng.normal(size=points.shape) * np.reshape(noise, (-1, 1)), true
    for name, options in {
        "head direction": {},
        "head direction, low rates": {"cells": 60, "rate": 7},
        "head direction, changing gain": {"gain": 0.5},
    }.items():
        spikes, truth = cw.datasets.head_direction(n, seed=rng, **options)
        yield name, np.sqrt(spikes.to_numpy()), truth["heading"].to_numpy()


def principal_angles(X: np.ndarray) -> np.ndarray:
    return np.arctan2(*np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, :2].T)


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
        fresh = Result(replace(result.record))  # a result remembers its angles
        ours[:] = [fresh.angles(k)["angle"].to_numpy() for k in range(len(true))]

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
    for name, X, truth in hard_clouds(6000, rng):
        found = cw.cmpi(X, n_jobs=1, progress=False).angles(0)["angle"]
        peers = {"DREiMac": dreimac_angles(X, 1)[0], "two components": principal_angles(X)}
        for peer, theirs in peers.items():
            errors = (1 - even_agreement(angles, truth) for angles in (found, theirs))
            yield Row(f"angles' error, {name}", *errors, peer, 1, unit="(1 − R)")
