"""What every filter function offers: values at query points, on a grid, and after a change."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.robust.neighbours import default_sigma, typical_radius

Axes = Sequence[np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Filter(ABC):
    """A function built from a cloud. Call it on (m, columns) points for their m values.

    Unless it is a density, it is small near the data and serves as `weights=`.

    Attributes
    ----------
    cloud : Cloud
        The rows that it was built from.
    is_density : bool
    """

    cloud: Cloud

    is_density: ClassVar[bool] = False

    def __call__(self, points: Any) -> np.ndarray:
        return np.concatenate([self._values(block) for _, block in self.queries(points).chunks()])

    def __repr__(self) -> str:
        return f"<{self.describe()}, from {len(self.cloud):,} rows>"

    @abstractmethod
    def describe(self) -> str:
        """Its name and settings."""

    @abstractmethod
    def _values(self, points: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def with_points(self, points: np.ndarray) -> Self:
        """The same filter, its bandwidth or block count held, on its cloud plus these points."""

    @property
    def kernel_sigma(self) -> float | None:
        """The bandwidth of the kernel metric that its values are in; None for the data's units."""
        return None

    @property
    def detail(self) -> float:
        """The widest grid spacing that still shows its shape."""
        return typical_radius(self.cloud) / 2

    def bounds(self) -> np.ndarray:
        """The (columns, 2) box that a grid should cover."""
        return padded_box((block for _, block in self.cloud.chunks()), default_sigma(self.cloud))

    def on_grid(self, axes: Axes) -> np.ndarray:
        """Its values on the product of `axes`, an array axis per column."""
        nodes = np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1)
        return self._values(nodes.reshape(-1, len(axes))).reshape(nodes.shape[:-1])

    def bootstrap(self, axes: Axes, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Its values on the grid after each of `count` refits to rows drawn with replacement."""
        n = len(self.cloud)
        for _ in range(count):
            resample = Cloud(self.cloud.take(rng.integers(n, size=n)))
            yield replace(self, cloud=resample).on_grid(axes)

    def queries(self, points: Any) -> Cloud:
        """Check `points`, or one point, against the cloud's columns."""
        if isinstance(points, list | tuple | np.ndarray) and np.ndim(points[:1]) == 1:
            points = np.reshape(points, (-1, 1) if self.cloud.shape[1] == 1 else (1, -1))
        queries = as_cloud(points, precomputed=None)
        if queries.shape[1] != self.cloud.shape[1]:
            raise ValueError(
                f"The points have {queries.shape[1]} columns, but the filter was built on "
                f"{self.cloud.shape[1]}. Pass a row per point, with the cloud's columns."
            )
        return queries

    def _cloud_with(self, points: np.ndarray) -> Cloud:
        return Cloud(np.vstack([np.asarray(self.cloud, dtype=float), points]))


def padded_box(blocks: Iterator[np.ndarray], sigma: float) -> np.ndarray:
    """The (columns, 2) box round all the blocks of points, 3σ wider on every side."""
    corners = np.vstack([(block.min(axis=0), block.max(axis=0)) for block in blocks])
    return np.column_stack([corners.min(axis=0) - 3 * sigma, corners.max(axis=0) + 3 * sigma])


def builder[Builder: Callable[..., Any]](
    *, is_density: bool = False
) -> Callable[[Builder], Builder]:
    """Mark a function from a cloud to a filter, so that `weights=` knows to call it on X."""

    def mark(function: Builder) -> Builder:
        vars(function).update(builds_filter=True, is_density=is_density)
        return function

    return mark


def require_filter(function: Any) -> None:
    if not isinstance(function, Filter):
        raise TypeError(
            "Expected a filter function built from a cloud, such as robust_kde(X) or "
            f"mom_distance(X); got {type(function).__name__}."
        )
