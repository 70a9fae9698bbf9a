"""Data made without the structure in question, in the ways that several fields already use."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Maker = Callable[[np.ndarray, np.random.Generator], np.ndarray]
_MATCHING_ROUNDS = 10


def shuffled(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(X, axis=0)


def shifted(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shifts = np.asarray(rng.integers(len(X), size=X.shape[1]))
    return np.column_stack([np.roll(column, by) for column, by in zip(X.T, shifts, strict=True)])


def gaussian(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mean = X.mean(axis=0)
    factor = X - mean if len(X) <= X.shape[1] else np.linalg.qr(X - mean, mode="r")
    return mean + rng.standard_normal((len(X), len(factor))) @ factor / np.sqrt(len(X) - 1)


def surrogate(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """New phases, the same for all columns; then each column's values and spectrum, in turn."""
    spectrum, values = np.fft.rfft(X, axis=0), np.sort(X, axis=0)
    turns, series = np.exp(2j * np.pi * rng.random((len(spectrum), 1))), np.empty_like(X)
    for _ in range(_MATCHING_ROUNDS):
        smooth = np.fft.irfft(spectrum * turns, len(X), axis=0)
        np.put_along_axis(series, smooth.argsort(axis=0), values, axis=0)
        agreement = (np.fft.rfft(series, axis=0) * spectrum.conj()).sum(axis=1, keepdims=True)
        turns = np.exp(1j * np.angle(agreement))
    return series


class Null(NamedTuple):
    make: Maker
    hypothesis: str
    copies: str
    columns: int = 1  # the fewest for which it changes anything


NULLS = {
    "shuffle": Null(
        shuffled,
        "the rows are independent and so are the columns",
        "copies with each column shuffled",
    ),
    "shift": Null(
        shifted,
        "the columns are independent stationary time series",
        "copies with each column shifted cyclically in time",
        columns=2,
    ),
    "gaussian": Null(
        gaussian,
        "the rows are independent draws from one Gaussian distribution",
        "Gaussian clouds of the same mean and covariance",
    ),
    "surrogate": Null(
        surrogate,
        "the series is a stationary linear Gaussian process, seen through a monotone function",
        "surrogate series with the same values and nearly the same spectra",
    ),
}
