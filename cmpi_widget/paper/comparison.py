"""The persistence image, and images side by side on one grid."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.checks import check_bars, whole_number
from cmpi_widget.core.options import MAX_RESOLUTION, check_sigma
from cmpi_widget.core.record import Extent
from cmpi_widget.core.surface import on_one_grid
from cmpi_widget.figures.image import Image

if TYPE_CHECKING:
    import pandas as pd


def persistence_image(
    bars: Any,
    *,
    weights: Callable[[np.ndarray, np.ndarray], Any] | Any = None,
    sigma: float | str = "auto",
    resolution: int = 500,
    extent: Sequence[float] | None = None,
) -> Image:
    """The persistence image (Adams et al.; the paper's Definition 2.1) of (k, 2) births and deaths.

    weights: a value per bar, or a function of the arrays of births and persistences. The default
        is each bar's persistence.
    extent: first and last birth, lowest and highest persistence. By default it follows the bars.

    Infinite bars are left out. `.values` sums to 1, and `.integrals()` is not normalised.
    """
    bars = check_bars(bars)
    finite = bars[:, 1] < np.inf
    spots = np.column_stack([bars[:, 0], bars[:, 1] - bars[:, 0]])[finite]
    if weights is None:
        weights = spots[:, 1]
    elif callable(weights):
        weights = _check_weights(weights(*spots.T.copy()), len(spots))
    else:
        weights = _check_weights(weights, len(bars))[finite]
    return Image.of(spots, weights, *check_grid(sigma, resolution, extent))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    images: dict[Any, Image]  # by name, all with one sigma and grid

    @cached_property
    def distances(self) -> pd.DataFrame:
        """The L1 distance between every two images: 0 if they are equal, 2 if they are disjoint."""
        import pandas as pd

        values = [image.values for image in self.images.values()]
        table = np.zeros((len(values),) * 2)
        for i, j in combinations(range(len(values)), 2):
            table[i, j] = table[j, i] = np.abs(values[i] - values[j]).sum()
        return pd.DataFrame(table, index=list(self.images), columns=list(self.images))

    def plot(self) -> Any:
        """A matplotlib figure of the images and their distances."""
        from cmpi_widget.figures.strips import plot_comparison

        return plot_comparison(self)

    def __repr__(self) -> str:
        return f"L1 distances\n{self.distances.to_string(float_format='{:.3f}'.format)}"


def compare(
    images: Mapping[Any, Any] | Sequence[Any],
    *,
    sigma: float | str = "auto",
    resolution: int | None = None,
    extent: Sequence[float] | None = None,
) -> Comparison:
    """Redraw images, or the images of results, with one sigma on one grid.

    `images` is a list, or a dict by name. By default sigma and resolution are the largest among
    them, and the extent holds them all.
    """
    if not isinstance(images, Mapping | list | tuple):
        raise TypeError(
            f"compare takes a list or dict of images or results; got {type(images).__name__}."
        )
    given = images.items() if isinstance(images, Mapping) else enumerate(images)
    named = {name: getattr(item, "image", item) for name, item in given}
    if not named:
        raise ValueError("There are no images to compare.")
    for name, image in named.items():
        if not isinstance(image, Image):
            raise TypeError(
                f"Item {name!r} is of type {type(image).__name__}. Compare the results of "
                "cw.cmpi, cw.prevalence or cw.persistence_image."
            )
    if resolution is None:
        resolution = max(image.resolution for image in named.values())
    redrawn = on_one_grid(list(named.values()), *check_grid(sigma, resolution, extent))
    return Comparison(dict(zip(named, redrawn, strict=True)))


def check_grid(sigma: Any, resolution: Any, extent: Any) -> tuple[float | str, int, Extent | None]:
    checked = check_sigma(sigma), whole_number("resolution", resolution, 1, MAX_RESOLUTION)
    if extent is None:
        return *checked, None
    ends = np.asarray(extent, float)
    if ends.shape != (4,) or not (np.isfinite(ends).all() and (ends[::2] < ends[1::2]).all()):
        raise ValueError(
            "extent must be (first birth, last birth, lowest persistence, highest persistence), "
            f"finite and each pair increasing; got {extent!r}."
        )
    return *checked, tuple(ends.tolist())


def _check_weights(values: Any, count: int) -> np.ndarray:
    weights = np.asarray(values, float)
    if weights.shape not in ((), (count,)):
        raise ValueError(f"weights needs a value for each of {count} bars; got {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("The bars' weights must be finite and not negative.")
    return np.full(count, weights)
