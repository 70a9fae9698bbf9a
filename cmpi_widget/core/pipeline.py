"""The blocking call."""

import os
from collections.abc import Iterable
from typing import Any

from cmpi_widget import workers
from cmpi_widget.core.analysis import Analysis, Progress
from cmpi_widget.core.options import Options
from cmpi_widget.core.result import Result
from cmpi_widget.inputs.metrics import Metric


def cmpi(
    X: Any,
    *,
    sample_size: int | str = "auto",
    n_samples: int = 50,
    samples: Any = None,
    sampling: str = "auto",
    degree: int = 1,
    metric: Metric = "euclidean",
    pca: int | None = None,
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

    X: a row per point, as an array, data frame, sparse matrix, image stack, AnnData or path.
    sample_size: rows per sample, drawn with replacement. "auto" searches for a size that answers
        the question; "paper" is the paper's early-stopping rule.
    n_samples: how many samples. Every pair of them is matched.
    samples: a list of arrays of row numbers, in place of the random draw.
    sampling: "uniform" is the paper's. "even" spreads each sample evenly over the cloud, whatever
        its density. "auto" is uniform, unless sample_size="auto" finds that only even samples tell.
    degree: 0 for clusters, 1 for loops, 2 for voids.
    metric: one of scipy's, "diffusion", "effective_resistance", "precomputed", or a function of
        two points.
    pca: how many principal components to keep before the metric is applied. With None,
        sample_size="auto" still projects a shape that only noise in many columns hides.
    weights: a radius per row, or a filter from `robust`, for a weighted Rips filtration.
    affinity: "A" is the paper's equation 2; "B", "C" and "D" also compare the image bars.
    sigma, resolution: the width of the image's spots, in the data's units, and its pixels a side.
    seed: the same data and seed give the same result, wherever the pairs are computed.
    n_jobs: worker processes. 1 is this thread; -1 is every core, if the job is long enough to gain.
    executor: a `concurrent.futures.Executor` or Dask `Client`, in place of the built-in pool.
    checkpoint: a file that keeps finished pairs, from which the same call resumes.
    progress: True, False, or "auto" for a bar on long calls.
    """
    options = Options(
        sample_size=sample_size,
        n_samples=n_samples,
        samples=samples,
        sampling=sampling,
        degree=degree,
        metric=metric,
        pca=pca,
        weights=weights,
        affinity=affinity,
        sigma=sigma,
        resolution=resolution,
        seed=seed,
        n_jobs=n_jobs,
        executor=executor,
        checkpoint=checkpoint,
    )
    return finish(Analysis(X).run(options), progress)


def finish(steps: Iterable[Progress], progress: bool | str = "auto") -> Any:
    """Drive a run to its end under a progress bar, and return its result."""
    with workers.interruptible(), workers.progress_bar(None, progress, "") as bar:
        for step in steps:
            bar.set_description_str(step.stage, refresh=False)
            bar.total = step.total
            bar.update(step.done - bar.n)
    return step.result()
