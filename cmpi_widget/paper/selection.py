"""`select_sample_size`: the paper's rule, for either kind of image."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.analysis.pipeline import Analysis
from cmpi_widget.analysis.stopping import Stop, sweep
from cmpi_widget.checks import whole_number
from cmpi_widget.core.options import MAX_SAMPLE_SIZE, Options, documents_options, fewest_points
from cmpi_widget.figures.image import Image
from cmpi_widget.files.intake import as_data, metric_for
from cmpi_widget.formatting import measured_table
from cmpi_widget.geometry.metrics import Metric
from cmpi_widget.paper.comparison import compare
from cmpi_widget.paper.reference import Reference, ReferenceRun
from cmpi_widget.results.result import Result
from cmpi_widget.workers import Progress, finish

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("cmpi", "reference")
CRITERIA = {
    1: "the most prevalent feature lost persistence",
    2: "the most persistent feature lost prevalence, and is not the most prevalent",
}


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """A sweep of sample sizes, and where the paper's rule stops it.

    Attributes
    ----------
    results : dict
        The result at each sample size.
    images : dict
        Their images, on the grid where they were judged.
    sample_size : int
        The last before a criterion fired, or else the last of all.
    criterion, fired_at : int or None
        Which criterion fired, and at what size.
    """

    results: dict[int, Any]
    images: dict[int, Image]
    sample_size: int
    criterion: int | None
    fired_at: int | None

    @property
    def result(self) -> Any:
        """The result at the size chosen."""
        return self.results[self.sample_size]

    @property
    def reason(self) -> str:
        """The size chosen and why, in a sentence."""
        if self.criterion is None:
            return f"s = {self.sample_size}, the largest size tried: neither criterion fired."
        return (
            f"s = {self.sample_size}, because criterion {self.criterion} fired at "
            f"s = {self.fired_at}: {CRITERIA[self.criterion]}."
        )

    @property
    def table(self) -> pd.DataFrame:
        """For each size, the persistence and row sum of the two features that the rule watches."""
        import pandas as pd

        return pd.DataFrame(
            [np.ravel(image.peaks() or np.full(4, np.nan)) for image in self.images.values()],
            index=pd.Index(list(self.images), name="sample_size"),
            columns=[
                f"{feature}_{quantity}"
                for feature in ("prevalent", "persistent")
                for quantity in ("persistence", "row_sum")
            ],
        )

    def plot(self) -> Any:
        """The film strip: a matplotlib figure with a frame for each size."""
        from cmpi_widget.figures.strips import plot_film

        return plot_film(self)

    def __int__(self) -> int:
        return self.sample_size

    def __repr__(self) -> str:
        return f"{self.reason}\n{measured_table(self.table).to_string()}"


@documents_options
def select_sample_size(
    X: Any,
    *,
    method: str = "cmpi",
    sizes: Sequence[int] | None = None,
    stop: bool = True,
    n_samples: int = 50,
    sampling: str = "auto",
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
) -> Selection:
    """The sample size that the paper's early-stopping rule (section 5) chooses, and why.

    Parameters
    ----------
    X : array-like, DataFrame, sparse matrix, AnnData or path
        A row per point.
    method : "cmpi" or "reference", default "cmpi"
        Whether to watch the cross-matched image, or the image of `prevalence`.
    sizes : list of int, optional
        Increasing sizes to try. The default is the paper's 25, 50, ..., 225, up to len(X).
    stop : bool, default True
        False goes on through every size after a criterion has fired.
    {options}
    progress : bool or "auto", default "auto"
        Whether to show a bar. "auto" shows it on long calls only.

    Returns
    -------
    Selection
    """
    return finish(selection_steps(X, Options.among(locals()), method, sizes, stop), progress)


def selection_steps(
    X: Any,
    options: Options,
    method: str = "cmpi",
    sizes: Sequence[int] | None = None,
    stop: bool = True,
    cancel: Event | None = None,
) -> Iterator[Progress]:
    if method not in METHODS:
        raise ValueError(f'method must be "cmpi" or "reference"; got {method!r}.')
    cloud = as_data(X, options.metric)
    options = replace(options, samples=None, metric=metric_for(cloud, options.metric))
    if sizes is not None:
        if np.ndim(sizes) != 1 or not len(sizes):
            raise ValueError(f"sizes must be a list of sample sizes; got {sizes!r}.")
        limits = fewest_points(options.degree), MAX_SAMPLE_SIZE[options.degree]
        sizes = [whole_number("Each of sizes", size, *limits) for size in sizes]
        if sizes != sorted(set(sizes)):
            raise ValueError(f"sizes must increase; got {sizes}.")
    analysis = Analysis(cloud)
    if method == "reference" and options.sampling == "auto":
        options = replace(options, sampling="uniform")  # as in `prevalence`
    options = yield from analysis.settle(options, cancel)

    def analysed(size: int) -> Generator[Progress, None, Any]:
        return analysis.record(replace(options, sample_size=size), cancel)

    at_size: Any = analysed if method == "cmpi" else ReferenceRun(cloud, options, cancel).at_size
    records = yield from sweep(at_size, len(cloud), sizes, stop)
    face: Any = Result if method == "cmpi" else Reference
    results = {size: face(record) for size, record in records.items()}
    selection = Selection(results, compare(results).images, *Stop.of(records))
    yield Progress("Done", finished=True, result=lambda: selection)
