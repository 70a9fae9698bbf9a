"""The options of an analysis, checked once, and their limits."""

import math
import os
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from cmpi_widget.homology.matching import AFFINITIES
from cmpi_widget.inputs.metrics import Metric, metric_name

MAX_SAMPLE_SIZE = {0: 10_000, 1: 10_000, 2: 2_000}  # by degree
MAX_SAMPLES = 5_000
MAX_RESOLUTION = 4_096
SAMPLINGS = ("auto", "uniform", "even")
_HOW_IT_RUNS = ("n_jobs", "executor", "checkpoint")


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The keywords of `cmpi`, which describes them."""

    sample_size: int | str = "auto"
    n_samples: int = 50
    samples: Any = None
    sampling: str = "auto"
    degree: int = 1
    metric: Metric = "euclidean"
    pca: int | None = None
    weights: Any = None
    affinity: str = "A"
    sigma: float | str = "auto"
    resolution: int = 500
    seed: int = 0
    n_jobs: int = -1
    executor: Any = None
    checkpoint: str | os.PathLike | None = None

    def __post_init__(self) -> None:
        degree = check_degree(self.degree)
        checked: dict[str, Any] = {
            "degree": degree,
            "n_samples": whole_number("n_samples", self.n_samples, 2, MAX_SAMPLES),
            "resolution": whole_number("resolution", self.resolution, 1, MAX_RESOLUTION),
            "seed": whole_number("seed", self.seed, 0),
            "metric": metric_name(self.metric),
            "affinity": check_affinity(self.affinity),
            "sigma": check_sigma(self.sigma),
        }
        if not (isinstance(self.sample_size, str) and self.sample_size in ("auto", "paper")):
            checked["sample_size"] = whole_number(
                f'sample_size in degree {degree}, unless "auto" or "paper",',
                self.sample_size,
                fewest_points(degree),
                MAX_SAMPLE_SIZE[degree],
            )
        if not isinstance(self.sampling, str) or self.sampling not in SAMPLINGS:
            raise ValueError(f"sampling must be one of {SAMPLINGS}; got {self.sampling!r}.")
        if self.pca is not None:
            checked["pca"] = whole_number("pca", self.pca, 1)
        if self.samples is not None:
            checked["samples"] = _check_samples(self.samples, degree)
            checked["n_samples"] = len(checked["samples"])
        if whole_number("n_jobs", self.n_jobs, -1024) == 0:
            raise ValueError("n_jobs cannot be 0. Use 1 for this process, or -1 for every core.")
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def plain(self) -> dict[str, Any]:
        """What decides the result, as JSON values; functions and arrays are described in <>."""
        names = (field.name for field in fields(self) if field.name not in _HOW_IT_RUNS)
        return {name: _plain(getattr(self, name)) for name in names}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def fewest_points(degree: int) -> int:
    """A Rips complex needs a cross-polytope's vertices to have a bar."""
    return 2 * degree + 2


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
    message = f"{name} must be a whole number {span}; got {value!r}."
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise (ValueError if isinstance(value, str | Real) else TypeError)(message)
    if not least <= int(value) <= most:
        raise ValueError(message)
    return int(value)


def check_degree(degree: Any) -> int:
    return whole_number("degree (0 for clusters, 1 for loops, 2 for voids)", degree, 0, 2)


def check_affinity(affinity: Any) -> str:
    if not isinstance(affinity, str) or affinity.upper() not in AFFINITIES:
        raise ValueError(f"affinity must be one of {', '.join(AFFINITIES)}; got {affinity!r}.")
    return affinity.upper()


def check_sigma(sigma: Any) -> float | str:
    if isinstance(sigma, str) and sigma == "auto":
        return sigma
    if isinstance(sigma, bool) or not isinstance(sigma, Real) or not 0 < float(sigma) < math.inf:
        raise ValueError(f'sigma must be "auto" or a positive length; got {sigma!r}.')
    return float(sigma)


def check_rows(name: str, rows: Any, n_rows: float = math.inf) -> np.ndarray:
    """Row numbers as a new int64 array."""
    array = np.asarray(rows)
    if array.ndim != 1 or not array.size:
        raise ValueError(
            f"{name} must be a non-empty list of row numbers; got shape {array.shape}."
        )
    if array.dtype.kind not in "iu":
        raise TypeError(
            f"{name} must hold whole row numbers, not {array.dtype}. For a mask, use "
            "np.flatnonzero(mask)."
        )
    if array.min() < 0 or array.max() >= n_rows:
        bad = array.min() if array.min() < 0 else array.max()
        last = "" if n_rows == math.inf else f" to {n_rows - 1}"
        raise ValueError(f"{name} holds row {bad}, but rows are numbered from 0{last}.")
    return array.astype(np.int64)


def _check_samples(samples: Any, degree: int) -> tuple[np.ndarray, ...]:
    if isinstance(samples, str) or not np.iterable(samples):
        raise TypeError(
            f"samples must be a list of arrays of row numbers; got {samples!r}. For their number, "
            "use n_samples."
        )
    checked = tuple(check_rows(f"samples[{i}]", rows) for i, rows in enumerate(samples))
    whole_number("The number of samples", len(checked), 2, MAX_SAMPLES)
    whole_number("The size of a sample", max(map(len, checked)), 1, MAX_SAMPLE_SIZE[degree])
    return checked
