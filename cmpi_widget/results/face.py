"""What the results of `cmpi` and of `prevalence` have in common."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.core.record import Scored
from cmpi_widget.figures.image import Image

if TYPE_CHECKING:
    import pandas as pd


class Face[Kind: Scored]:
    def __init__(self, record: Kind) -> None:
        self.record = record

    @property
    def options(self) -> dict[str, Any]:
        """The options as used, with each automatic choice. Functions and arrays are in <>."""
        return self.record.options

    @property
    def degree(self) -> int:
        """0 for clusters, 1 for loops, 2 for voids."""
        return self.record.degree

    @property
    def n_rows(self) -> int:
        """How many rows the data has."""
        return self.record.n_rows

    @property
    def sample_size(self) -> int:
        """Rows per sample."""
        return self.record.sample_size

    @property
    def samples(self) -> list[np.ndarray]:
        """Each sample's row numbers, as drawn."""
        return self.record.samples

    @property
    def barcodes(self) -> list[np.ndarray]:
        """Each sample's finite bars."""
        return self.record.barcodes

    @cached_property
    def features(self) -> pd.DataFrame:
        """A row for each feature, real ones first and then by falling prevalence."""
        import pandas as pd

        return pd.DataFrame(self.record.feature_columns())

    @cached_property
    def image(self) -> Image:
        """The prevalence image."""
        return Image.showing(self.record)
