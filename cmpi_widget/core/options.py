"""The options of an analysis, each defined once with its check and its help."""

import inspect
import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

import numpy as np

from cmpi_widget.checks import check_rows, one_of, whole_number
from cmpi_widget.geometry.metrics import Metric, metric_name
from cmpi_widget.geometry.periodic import check_wrap
from cmpi_widget.geometry.preparation import OWN_PCA, PREPARATIONS
from cmpi_widget.homology.matching import AFFINITIES
from cmpi_widget.workers import check_n_jobs

MAX_SAMPLE_SIZE = {0: 10_000, 1: 10_000, 2: 2_000}  # by degree
MAX_SAMPLES = 5_000
MAX_RESOLUTION = 4_096
SAMPLINGS = ("auto", "uniform", "even")
_HOW_IT_RUNS = ("n_jobs", "executor", "checkpoint")


def _option(
    default: Any, kind: str, text: str, check: Callable[[Any, Options], Any] | None = None
) -> Any:
    """`check` is given the value and all the options, and returns the value's standard form."""
    return field(default=default, metadata={"kind": kind, "help": text, "check": check})


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The keywords of `cmpi`. Docstrings, the command line and the controls are made from this."""

    sample_size: int | str = _option(
        "auto",
        'int, "auto" or "paper"',
        'Rows per sample, drawn with replacement. Larger samples see fainter features. "auto" '
        'searches for a size that answers the question; "paper" is the paper\'s stopping rule.',
        lambda size, options: _check_sample_size(size, check_degree(options.degree)),
    )
    n_samples: int = _option(
        50,
        "int",
        "How many samples. Every pair of them is matched.",
        lambda count, _: whole_number("n_samples", count, 2, MAX_SAMPLES),
    )
    samples: Any = _option(
        None,
        "list of arrays",
        "The row numbers of each sample, in place of the random draw.",
        lambda samples, options: _check_samples(samples, check_degree(options.degree)),
    )
    sampling: str = _option(
        "auto",
        '"auto", "uniform" or "even"',
        '"uniform" draws rows at random. "even" spreads each sample over the cloud, whatever its '
        'density. "auto" is uniform, unless the search finds that even samples show more.',
        lambda sampling, _: one_of("sampling", sampling, SAMPLINGS),
    )
    rare: bool | str = _option(
        "auto",
        '"auto", True or False',
        "Whether to look into the parts of a cloud of 5000 rows or more for loops that few rows "
        'lie on. "auto" does so if the sample size is "auto" too.',
        lambda rare, _: _check_rare(rare),
    )
    degree: int = _option(
        1,
        "int",
        "0 for clusters, 1 for loops, 2 for voids.",
        lambda degree, _: check_degree(degree),
    )
    metric: Metric = _option(
        "euclidean",
        "str or callable",
        'The distance between rows: one of scipy\'s, "precomputed", or a function of two points. '
        '"diffusion" and "effective_resistance" see through heavy noise. "shortest_path" reads '
        "the data as a network's adjacency matrix or edge list.",
        lambda metric, _: metric_name(metric),
    )
    prepare: str | None = _option(
        "auto",
        '"auto", "standardise", "counts", "X_pca" or None',
        '"standardise" gives every column the same spread. "counts" scales each row to the median '
        "total, takes log(1 + x) and keeps `pca` components, or 20. "
        '"X_pca" takes that array of an AnnData. None leaves the columns as given. "auto" '
        "chooses among these, unless the sample size is fixed.",
        lambda prepare, _: _check_prepare(prepare),
    )
    pca: int | None = _option(
        None,
        "int",
        "How many principal components to keep before the metric is applied. If it is not given, "
        "the default search uses PCA where noise in many columns hides the shape.",
        lambda count, _: whole_number("pca", count, 1),
    )
    wrap: Any = _option(
        None,
        "number, list or dict",
        "The full turn of periodic columns, such as 360, 24 or 2pi: one number for all columns, a "
        "list with None for the others, or turns by name. False says that none is periodic.",
        lambda wrap, _: check_wrap(wrap),
    )
    weights: Any = _option(
        None,
        "array or filter",
        "A radius per row, or a filter from `robust`. Rows of high weight, such as outliers, are "
        "joined to the others late.",
    )
    affinity: str = _option(
        "A",
        '"A", "B", "C" or "D"',
        'How a match is scored. "A" is the paper\'s equation 2; the rest also use image bars.',
        lambda affinity, _: check_affinity(affinity),
    )
    sigma: float | str = _option(
        "auto",
        'float or "auto"',
        "The width of the image's spots, in the data's units.",
        lambda sigma, _: check_sigma(sigma),
    )
    resolution: int = _option(
        500,
        "int",
        "The number of pixels along each side of the image.",
        lambda pixels, _: whole_number("resolution", pixels, 1, MAX_RESOLUTION),
    )
    seed: int = _option(
        0,
        "int",
        "Fixes the random samples. The same data and seed give the same result, wherever it runs.",
        lambda seed, _: whole_number("seed", seed, 0),
    )
    n_jobs: int = _option(
        -1,
        "int",
        "Worker processes. 1 is this thread; -1 is every core, if the job is long enough to gain.",
        lambda count, _: check_n_jobs(count),
    )
    executor: Any = _option(
        None,
        "Executor or Client",
        "Runs the pairs in place of the built-in pool, as on a Dask cluster.",
    )
    checkpoint: str | os.PathLike | None = _option(
        None, "path", "A file that keeps finished pairs, from which the same call resumes."
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, check = getattr(self, option.name), option.metadata["check"]
            if check and not (value is None and option.default is None):
                object.__setattr__(self, option.name, check(value, self))
        if self.samples is not None:
            object.__setattr__(self, "n_samples", len(self.samples))

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Options:
        """The options among a public function's arguments, as from its `locals()`."""
        return cls(**{name: value for name, value in arguments.items() if name in OPTIONS})

    def plain(self) -> dict[str, Any]:
        """What decides the result, as JSON values; functions and arrays are described in <>."""
        plain = {name: _plain(getattr(self, name)) for name in OPTIONS if name not in _HOW_IT_RUNS}
        return plain | {"wrap": self.wrap}


OPTIONS = {option.name: option for option in fields(Options)}


def documents_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Replace the docstring's line `{options}` by the entries that the docstring lacks."""
    text, entries = inspect.cleandoc(function.__doc__ or ""), []
    for name, parameter in inspect.signature(function).parameters.items():
        if name in OPTIONS and f"\n{name} : " not in text:
            about, default = OPTIONS[name].metadata, parameter.default
            usual = "optional" if default is None else f"default {json.dumps(default)}"
            entries += [f"{name} : {about['kind']}, {usual}", f"    {about['help']}"]
    function.__doc__ = text.replace("{options}", "\n".join(entries))
    return function


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    return f"<{getattr(value, '__name__', type(value).__name__)}>"


def fewest_points(degree: int) -> int:
    """A Rips complex needs a cross-polytope's vertices to have a bar."""
    return 2 * degree + 2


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


def _check_prepare(prepare: Any) -> str | None:
    if prepare is None:
        return None
    name = {"standardize": "standardise"}.get(str(prepare), prepare)
    return one_of("prepare, unless None,", name, ("auto", *PREPARATIONS, OWN_PCA))


def _check_rare(rare: Any) -> bool | str:
    if isinstance(rare, bool | np.bool_):
        return bool(rare)
    return one_of("rare, unless True or False,", rare, ("auto",))


def _check_sample_size(size: Any, degree: int) -> int | str:
    if isinstance(size, str) and size in ("auto", "paper"):
        return size
    name = f'sample_size in degree {degree}, unless "auto" or "paper",'
    return whole_number(name, size, fewest_points(degree), MAX_SAMPLE_SIZE[degree])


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
