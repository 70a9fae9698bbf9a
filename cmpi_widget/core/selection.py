"""`select_sample_size`: the paper's rule, for either kind of image."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from cmpi_widget.core.analysis import Analysis, Progress
from cmpi_widget.core.options import MAX_SAMPLE_SIZE, Options, fewest_points, whole_number
from cmpi_widget.core.pipeline import finish
from cmpi_widget.core.reference import ReferenceRun
from cmpi_widget.core.stopping import Selection, search
from cmpi_widget.inputs.cloud import as_cloud

METHODS = ("cmpi", "reference")


def select_sample_size(
    X: Any,
    *,
    method: str = "cmpi",
    sizes: Sequence[int] | None = None,
    stop: bool = True,
    progress: bool | str = "auto",
    **options: Any,
) -> Selection:
    """The sample size that the paper's early-stopping rule (section 5) chooses, and why.

    method: "cmpi" watches the cross-matched image, "reference" the image of `prevalence`.
    sizes: increasing sizes to try. The default is the paper's 25, 50, ..., 225, up to len(X).
    stop: False goes on through every size after a criterion has fired.
    options: the other keywords of `cmpi`.
    """
    if given := options.keys() & {"sample_size", "samples"}:
        raise ValueError(f"This function draws its own samples: give sizes, not {given.pop()}.")
    return finish(selection_steps(X, Options(**options), method, sizes, stop), progress)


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
    cloud, options = as_cloud(X, precomputed=None), replace(options, samples=None)
    if sizes is not None:
        if np.ndim(sizes) != 1 or not len(sizes):
            raise ValueError(f"sizes must be a list of sample sizes; got {sizes!r}.")
        limits = fewest_points(options.degree), MAX_SAMPLE_SIZE[options.degree]
        sizes = [whole_number("Each of sizes", size, *limits) for size in sizes]
        if sizes != sorted(set(sizes)):
            raise ValueError(f"sizes must increase; got {sizes}.")
    at_size: Any
    if method == "cmpi":
        at_size = partial(_analysed, Analysis(cloud), options, cancel)
    else:
        at_size = ReferenceRun(cloud, options, cancel).at_size
    selection = yield from search(at_size, len(cloud), sizes, stop)
    yield Progress("Done", finished=True, result=lambda: selection)


def _analysed(
    analysis: Analysis, options: Options, cancel: Event | None, size: int
) -> Generator[Progress, None, Any]:
    """The result of `cmpi` at one size. Its progress is passed on without the partial results."""
    for step in analysis.run(replace(options, sample_size=size), cancel):
        if not step.finished:
            yield Progress(step.stage, step.done, step.total)
    return step.result()
