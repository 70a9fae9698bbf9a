"""The paper's section 5: raise the sample size until the image's row sums get worse."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.core.comparison import compare
from cmpi_widget.core.image import Image, Peak

if TYPE_CHECKING:
    import pandas as pd

PAPER_SIZES = range(25, 226, 25)
CRITERIA = {
    1: "the most prevalent feature lost persistence",
    2: "the most persistent feature lost prevalence, and is not the most prevalent",
}


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """A sweep of sample sizes, and where the paper's rule stops it."""

    results: dict[int, Any]  # by sample size
    images: dict[int, Image]  # theirs, on the grid where they were judged
    sample_size: int  # the last before a criterion fired, or else the last of all
    criterion: int | None
    fired_at: int | None

    @classmethod
    def of(cls, results: dict[int, Any]) -> Selection:
        # Row sums are comparable only with one sigma and one height of pixel.
        images = compare(results).images
        peaks = {size: image.peaks() for size, image in images.items()}
        for before, size in pairwise(images):
            if criterion := fired(peaks[before], peaks[size]):
                return cls(results, images, before, criterion, size)
        return cls(results, images, max(results), None, None)

    @property
    def result(self) -> Any:
        """The result at the size chosen."""
        return self.results[self.sample_size]

    @property
    def reason(self) -> str:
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
        from cmpi_widget.figures.comparison import plot_film

        return plot_film(self)

    def __int__(self) -> int:
        return self.sample_size

    def __repr__(self) -> str:
        return f"{self.reason}\n{self.table.to_string(float_format='{:.3g}'.format)}"


def fired(before: tuple[Peak, Peak] | None, after: tuple[Peak, Peak] | None) -> int | None:
    """The first criterion that holds between the `peaks` of two images, if any."""
    if before is None:
        return None
    if after is None or after[0][0] < before[0][0]:
        return 1
    return 2 if after[1][1] < before[1][1] and after[1] != after[0] else None


def search(
    at_size: Callable[[int], Generator[Any, None, Any]],
    n_rows: int,
    sizes: Sequence[int] | None = None,
    stop: bool = True,
) -> Generator[Any, None, Selection]:
    """Try increasing sizes. `at_size` yields its progress, and returns a result with an image."""
    results = {}
    for size in sizes or [size for size in PAPER_SIZES if size <= n_rows] or [n_rows]:
        results[size] = yield from at_size(size)
        if stop and Selection.of(results).criterion:
            break
    return Selection.of(results)
