"""Which of two points born together is the elder, in degree 0: the one that Prim visits first."""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np

from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.inputs.patches import Patch
from cmpi_widget.lanes import padded


def prim_seniority(patch: Patch, n: int) -> Generator[None, None, np.ndarray]:
    """The seniority of each of a patch's n rows. Yields often, so that a job can be cancelled."""
    everyone, row = np.arange(n), np.empty((1, padded(n)))
    side = patch.side(everyone)

    def distances_from(vertex: int) -> np.ndarray:
        patch.fill(row, 0, patch.side(everyone[vertex : vertex + 1]), side)
        return row[0, :n]

    yield
    return in_degree(0).prim_order(n, distances_from)


def summarise_subsets(matrix: np.ndarray, subsets: Sequence[np.ndarray], degree: int) -> list[Any]:
    """The summaries of subsets of one matrix, which in degree 0 agree on the elders."""
    module = in_degree(degree)
    squares = (matrix if len(s) == len(matrix) else matrix[np.ix_(s, s)] for s in subsets)
    if degree:
        return [module.summarise(square) for square in squares]
    order = module.prim_order(len(matrix), matrix.__getitem__)
    return [module.summarise(square, order[s]) for square, s in zip(squares, subsets, strict=True)]
