"""A result's own copy of its sampled rows, so that nothing done to X later can change it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cmpi_widget.core.filtration import Filtration, RowRadii, Weighted
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.layout import Layout, labels_of, landmark_distances, positions_in, scaled
from cmpi_widget.geometry.patches import Patch, Stored, Tabulated


class Sampled:
    """`patch` holds the increasing `rows`, and each of `samples` is increasing positions in it."""

    def __init__(
        self, cloud: Cloud, rows: np.ndarray, patch: Patch, samples: list[np.ndarray]
    ) -> None:
        self.rows, self._labels, self.radii = rows, labels_of(cloud, rows), None
        plain = patch
        if isinstance(patch, Weighted):
            plain, self.radii = patch.patch, RowRadii(rows, patch.radii, patch.kernel_sigma)
        self._positions = partial(positions_in, plain, len(rows))
        if isinstance(plain, Stored | Tabulated):  # keep the least that serves
            self._positions = partial(scaled, landmark_distances(plain, len(rows)))
            if len(rows) ** 2 > sum(len(own) ** 2 for own in samples):
                self._parts = [(patch.subset(own), np.arange(len(own))) for own in samples]
                return
            patch = patch.subset(np.arange(len(rows))) if isinstance(plain, Stored) else patch
        self._parts = [(patch, own) for own in samples]

    def square(self, sample: int) -> np.ndarray:
        """The edge values among a sample's distinct rows, in increasing order."""
        patch, positions = self._parts[sample]
        return patch.square(positions)

    def layout(self) -> Layout:
        return Layout(self.rows, self._positions(), self._labels)


def copy_of(filtration: Filtration, samples: Sequence[np.ndarray]) -> Sampled:
    rows = np.unique(np.concatenate(samples))
    positions = [np.searchsorted(rows, np.unique(own)) for own in samples]
    return Sampled(filtration.cloud, rows, filtration.restrict(rows), positions)
