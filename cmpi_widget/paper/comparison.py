"""The persistence image, and images side by side on one grid."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.checks import check_bars, whole_number
from cmpi_widget.core.options import MAX_RESOLUTION, check_sigma
from cmpi_widget.core.record import Extent, Record
from cmpi_widget.core.surface import on_one_grid
from cmpi_widget.figures.image import Image
from cmpi_widget.inference.bootstrap import chance_distance
from cmpi_widget.inference.rerun import Rerun
from cmpi_widget.results.result import Result
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.workers import Progress, finish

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
    """The persistence image of a barcode (Adams et al.; the paper's Definition 2.1).

    Parameters
    ----------
    bars : array of shape (k, 2)
        Births and deaths. Infinite bars are left out.
    weights : array or callable, optional
        A value per bar, or a function of the arrays of births and persistences. The default is
        each bar's persistence.
    sigma : float or "auto", default "auto"
        The Gaussians' standard deviation.
    resolution : int, default 500
        Pixels a side.
    extent : sequence of 4 floats, optional
        First and last birth, lowest and highest persistence. By default it follows the bars.

    Returns
    -------
    Image
        Its `values` sum to 1, and its `integrals()` are not normalised.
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
    """What `compare` gives.

    Attributes
    ----------
    images : dict
        Each `Image` by name, all with one sigma and grid.
    """

    images: dict[Any, Image]
    _records: dict[Any, Record] = field(default_factory=dict)  # of those that `cmpi` made

    @property
    def notes(self) -> list[str]:
        """A sentence for each reason why a distance means less than it seems to."""
        degrees = sorted(
            {image.degree for image in self.images.values() if image.degree is not None}
        )
        notes = [
            f"“{name}” has no feature, so it has no distance to an image that has one."
            for name, image in self.images.items()
            if not image.values.any()
        ]
        if len(degrees) > 1:
            kinds = " and ".join(f"{FEATURE_NOUNS[degree]}s" for degree in degrees)
            notes.append(f"These images show {kinds}, so their distances compare unlike things.")
        return notes

    @cached_property
    def distances(self) -> pd.DataFrame:
        """The L1 distance between every two images: 0 if they are equal, 2 if they are disjoint.

        It is NaN if just one of the two is empty.
        """
        import pandas as pd

        values = [image.values for image in self.images.values()]
        table = np.zeros((len(values),) * 2)
        for i, j in combinations(range(len(values)), 2):
            comparable = values[i].any() == values[j].any()
            table[i, j] = table[j, i] = (
                np.abs(values[i] - values[j]).sum() if comparable else np.nan
            )
        return pd.DataFrame(table, index=list(self.images), columns=list(self.images))

    @cached_property
    def chance(self) -> pd.DataFrame:
        """The distance to expect between two data sets from one source, for every two images.

        It comes from resampling each result's rows, and is NaN unless one of the two has its data.
        """
        return finish(self.chance_steps())

    def chance_steps(self, cancel: Event | None = None) -> Iterator[Progress]:
        import pandas as pd

        own = pd.Series(np.nan, list(self.images))
        for place, name in enumerate(self.images):
            if name in self._records:
                with suppress(ValueError):  # its data is gone, has changed, or is a network
                    rerun = Rerun.of(self._records[name], "A chance distance", cancel)
                    own.iloc[place] = yield from chance_distance(rerun, self.images[name])
        table = pd.DataFrame(np.fmax.outer(own.to_numpy(), own.to_numpy()), own.index, own.index)
        yield Progress("Done", finished=True, result=lambda: table)

    def plot(self) -> Any:
        """A matplotlib figure of the images and their distances."""
        from cmpi_widget.figures.strips import plot_comparison

        return plot_comparison(self)

    def __repr__(self) -> str:
        table = self.distances.to_string(float_format="{:.3f}".format)
        chance = self.chance.to_string(float_format="{:.3f}".format)
        known = ["By chance alone, about", chance] if self.chance.notna().any(axis=None) else []
        return "\n".join(["L1 distances", table, *known, *self.notes])


def compare(
    images: Mapping[Any, Any] | Sequence[Any],
    *,
    sigma: float | str = "auto",
    resolution: int | None = None,
    extent: Sequence[float] | None = None,
) -> Comparison:
    """Redraw images, or the images of results, with one sigma on one grid.

    Parameters
    ----------
    images : list or dict
        Images or results; in a dict, by name.
    sigma : float or "auto", default "auto"
        By default, the largest among them.
    resolution : int, optional
        By default, the largest among them.
    extent : sequence of 4 floats, optional
        First and last birth, lowest and highest persistence. By default it holds them all.

    Returns
    -------
    Comparison
    """
    if not isinstance(images, Mapping | list | tuple):
        raise TypeError(
            f"compare takes a list or dict of images or results; got {type(images).__name__}."
        )
    given = images.items() if isinstance(images, Mapping) else list(enumerate(images))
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
    records = {name: item.record for name, item in given if isinstance(item, Result)}
    return Comparison(dict(zip(named, redrawn, strict=True)), records)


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
