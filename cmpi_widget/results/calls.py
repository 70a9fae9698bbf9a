"""The calls that return a `Result`."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.core.options import Options, documents_options
from cmpi_widget.geometry.metrics import Metric
from cmpi_widget.results.result import Result
from cmpi_widget.workers import Progress, finish


@documents_options
def cmpi(
    X: Any,
    *,
    sample_size: int | str = "auto",
    n_samples: int = 50,
    samples: Any = None,
    sampling: str = "auto",
    rare: bool | str = "auto",
    degree: int = 1,
    metric: Metric = "euclidean",
    prepare: str | None = "auto",
    pca: int | None = None,
    wrap: Any = None,
    weights: Any = None,
    affinity: str = "A",
    sigma: float | str = "auto",
    resolution: int = 500,
    seed: int = 0,
    n_jobs: int = -1,
    executor: Any = None,
    checkpoint: str | os.PathLike | None = None,
    progress: bool | str = "auto",
) -> Result:
    """Find the real clusters, loops or voids of a point cloud, and its prevalence image.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix, AnnData, networkx graph or path
        A row per point. In degrees 1 and 2 a single column is a time series; see `delays`.
    {options}
    progress : bool or "auto", default "auto"
        Whether to show a bar. "auto" shows it on long calls only.

    Returns
    -------
    Result
        Print it, or see its `answer`, `features` and `plot`.
    """
    options = Options.among(locals())
    return Result(finish(Analysis(X, options.metric).run(options), progress))


def result_steps(
    analysis: Analysis, options: Options, cancel: Event | None = None
) -> Iterator[Progress]:
    """The steps of a run, with results in place of its records."""

    def result(step: Progress) -> Result | None:
        return None if (record := step.result()) is None else Result(record)

    return (replace(step, result=partial(result, step)) for step in analysis.run(options, cancel))


def load(path: str | os.PathLike, data: Any = None, *, metric: Metric | None = None) -> Result:
    """Open a saved result.

    Parameters
    ----------
    path : str or path
        A file that `Result.save` wrote.
    data : array-like, optional
        The same data again. Only what concerns all the rows, such as `angles`, needs it.
    metric : callable, optional
        With `data`, the same function again, if the result's metric was one.

    Returns
    -------
    Result
    """
    from cmpi_widget.results import storage

    record, places = storage.read(path)
    if data is not None:
        record = storage.with_data(record, data, metric)
    return Result(record, places.of(record))
