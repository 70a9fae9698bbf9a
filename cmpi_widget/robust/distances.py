"""The distance to a cloud, and the distance to its measure (Chazal, Cohen-Steiner and Mérigot)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cmpi_widget.checks import whole_number
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.robust.arguments import fraction
from cmpi_widget.robust.filter import Filter, builder
from cmpi_widget.robust.neighbours import nearest, thinned

_DEFAULT_MASS = 0.02
_FEWEST_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False, repr=False)
class DistanceToMeasure(Filter):
    """The root mean square distance to the nearest share `mass` of the rows."""

    mass: float

    @property
    def neighbours(self) -> int:
        # The slack keeps 0.29 × 100 from being rounded down to 28.
        return max(1, int(self.mass * len(self.cloud) * (1 + 1e-12)))

    def describe(self) -> str:
        if self.neighbours == 1:
            return "Distance to the nearest row"
        return f"Distance to measure, {self.neighbours:,} neighbours"

    def _values(self, points: np.ndarray) -> np.ndarray:
        batches = nearest(points, self.cloud, self.neighbours)
        return np.sqrt(np.concatenate([squares.mean(axis=1) for squares in batches]))

    def with_points(self, points: np.ndarray) -> Self:
        return replace(self, cloud=self._cloud_with(points))


@builder()
def distance(X: Any) -> DistanceToMeasure:
    """The distance to the nearest row of X. One outlier can change it by any amount.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.

    Returns
    -------
    Filter
    """
    return DistanceToMeasure(as_cloud(X), 0.0)


@builder()
def distance_to_measure(
    X: Any, mass: float | None = None, *, neighbours: int | None = None
) -> DistanceToMeasure:
    """The root mean square distance to the nearest rows of X, a row itself included.

    Parameters
    ----------
    X : array-like, DataFrame or path
        A row per point.
    mass : float, optional
        The share of the rows to use. By default 2% and at least five rows, and a cloud of more than
        20,000 rows is represented by that many.
    neighbours : int, optional
        Their number, in place of `mass`.

    Returns
    -------
    Filter
    """
    cloud = as_cloud(X)
    if neighbours is not None:
        if mass is not None:
            raise ValueError("Give mass or neighbours, not both: each sets the other.")
        mass = whole_number("neighbours", neighbours, 1, len(cloud)) / len(cloud)
    elif mass is None:
        cloud = thinned(cloud)
        mass = min(1, max(_DEFAULT_MASS, _FEWEST_NEIGHBOURS / len(cloud)))
    return DistanceToMeasure(cloud, fraction("mass", mass))
