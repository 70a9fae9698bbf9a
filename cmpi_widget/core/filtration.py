"""The edge values that an analysis runs on: a space's distances, weighted if the user asks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.geometry.patches import Patch
from cmpi_widget.homology.weighted import kernel_lengths, weighted_lengths

_BLOCK_VALUES = 2**22
_ALL_AT_ONCE = 4000  # rows, whose weights then do not depend on what was sampled before


@dataclass(frozen=True, eq=False)
class Weighted(Patch):
    """The weighted Rips filtration, p=1, of another patch."""

    patch: Patch
    radii: np.ndarray
    kernel_sigma: float | None

    @property
    def seconds_per_distance(self) -> float:
        return self.patch.seconds_per_distance + 4e-9

    def subset(self, positions: np.ndarray) -> Patch:
        return replace(self, patch=self.patch.subset(positions), radii=self.radii[positions])

    def detached(self) -> Patch:
        return replace(self, patch=self.patch.detached())

    def side(self, positions: np.ndarray) -> tuple[Any, np.ndarray]:
        return self.patch.side(positions), self.radii[positions]

    def fill(self, out: np.ndarray, offset: int, a: Any, b: Any) -> None:
        block = out[: len(a[1]), offset : offset + len(b[1])]
        block[:] = 0  # the inner patch may leave the lower triangle unwritten
        self.patch.fill(out, offset, a[0], b[0])
        lengths = block if self.kernel_sigma is None else kernel_lengths(block, self.kernel_sigma)
        block[:] = weighted_lengths(lengths, a[1], b[1])


@dataclass(frozen=True, eq=False)
class RowRadii:
    """The weights of some rows only, such as the sampled ones that a saved result holds."""

    rows: np.ndarray
    radii: np.ndarray
    kernel_sigma: float | None

    def of(self, rows: np.ndarray) -> np.ndarray:
        if not np.isin(rows, self.rows).all():
            raise ValueError(
                "The saved result has weights for its sampled rows only. Give weights."
            )
        return self.radii[np.searchsorted(self.rows, rows)]


class Filtration:
    """A space with the user's `weights`: None, a radius per row, a filter or a filter's builder."""

    def __init__(self, space: Space, weights: Any = None) -> None:
        self.space, self.given = space, weights
        if getattr(weights, "is_density", False):
            raise ValueError(
                "weights must be distances, large for outliers, and this filter is a density. Use "
                "a distance filter such as robust.mom_distance."
            )
        if callable(weights) and space.metric != "euclidean":
            raise ValueError(
                'A filter function measures Euclidean distances, so it needs metric="euclidean". '
                "With other metrics, give weights as an array with a value per row."
            )
        self._points = space.cloud.take
        if getattr(weights, "builds_filter", False):
            weights, self._points = weights(space.mapped_cloud()), space.coordinates
        elif not (weights is None or callable(weights) or isinstance(weights, RowRadii)):
            weights = _check_radii(weights, np.arange(len(space)))
        self._weights = weights
        self._known: dict[int, float] = {}

    @property
    def cloud(self) -> Cloud:
        return self.space.cloud

    def restrict(self, rows: np.ndarray) -> Patch:
        """These increasing rows as a patch."""
        patch = self.space.restrict(rows)
        if self._weights is None:
            return patch
        weights = self.radii_of(rows)
        return Weighted(patch, weights.radii, weights.kernel_sigma)

    def radii_of(self, rows: np.ndarray) -> RowRadii:
        return RowRadii(rows, self._radii(rows), getattr(self._weights, "kernel_sigma", None))

    def square(self, rows: np.ndarray) -> np.ndarray:
        return self.restrict(rows).square(np.arange(len(rows)))

    def _radii(self, rows: np.ndarray) -> np.ndarray:
        if isinstance(self._weights, RowRadii):
            return self._weights.of(rows)
        if not callable(self._weights):
            return self._weights[rows]
        # A filter may round differently in another block of rows, and an edge must have one value.
        asked = range(len(self.space)) if len(self.space) <= _ALL_AT_ONCE else rows.tolist()
        new = np.array([row for row in asked if row not in self._known], int)
        step = max(1, _BLOCK_VALUES // self.cloud.shape[1])
        for block in (new[start : start + step] for start in range(0, len(new), step)):
            radii = _check_radii(self._weights(self._points(block)), block)
            self._known.update(zip(block.tolist(), radii.tolist(), strict=True))
        return np.array([self._known[row] for row in rows.tolist()])


def _check_radii(values: Any, rows: np.ndarray) -> np.ndarray:
    radii = np.asarray(values)
    if radii.dtype.kind not in "iuf":
        raise TypeError(
            f"weights must be real numbers or a filter function; got {type(values).__name__} of "
            f"{radii.dtype}."
        )
    if radii.shape != rows.shape:
        raise ValueError(f"weights needs a value for each of {len(rows)} rows; got {radii.shape}.")
    if (bad := np.flatnonzero(~(np.isfinite(radii) & (radii >= 0)))).size:
        raise ValueError(
            f"The weight of row {rows[bad[0]]} is {radii[bad[0]]}. Weights are radii: finite and "
            "not negative."
        )
    return radii.astype(np.float64)
