"""What clusters, loops and voids have in common, so that the engine need not tell them apart."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from cmpi_widget.homology.clusters import barcode as clusters
from cmpi_widget.homology.edges import Vertices
from cmpi_widget.homology.loops import barcode as loops
from cmpi_widget.homology.matching import Deaths
from cmpi_widget.homology.voids import barcode as voids


class Degree(Protocol):
    """Each matrix holds the edges' values, with the vertices' values on its diagonal."""

    NEEDS_ELDERS: bool  # whether samples that are to be matched must agree on a `seniority`
    USES_SORTED_EDGES: bool  # whether `images` gains from being given its `edges`

    def bars(self, distances: np.ndarray) -> np.ndarray:
        """The (k, 2) finite bars."""

    def summarise(self, distances: np.ndarray, seniority: np.ndarray | None = None) -> Any:
        """The finite `.bars`, and what is needed to follow them into a larger complex."""

    def images(
        self,
        distances: np.ndarray | Vertices,
        members: Sequence[tuple[np.ndarray, Any]],
        limit: float = np.inf,
        edges: np.ndarray | None = None,
    ) -> list[Deaths]:
        """The deaths, up to `limit`, of the images of each member's bars.

        A member is a subset's increasing vertex numbers and its summary. A caller that has the
        sorted `edges` up to the limit may pass them.
        """

    def representatives(
        self, distances: np.ndarray, summary: Any, bars: np.ndarray
    ) -> list[np.ndarray]:
        """For each of the summary's `bars`, a cycle as (m, degree + 1) vertices."""


_DEGREES: tuple[Degree, ...] = (clusters, loops, voids)


def in_degree(degree: int) -> Degree:
    return _DEGREES[degree]
