"""Which of two points born together is the elder, in degree 0: the one that Prim visits first."""

import math
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np

from cmpi_widget.core.cost import TILE_SECONDS
from cmpi_widget.geometry.patches import Patch
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.homology.edges import Vertices, all_vertices
from cmpi_widget.homology.trees import Tree, merged, prim_order, spanning_tree
from cmpi_widget.kernels.lanes import padded

_BLOCK_ROWS = 256  # the distances between two such blocks stay in the processor's cache


def prim_seniority(patch: Patch, n: int) -> Generator[None, None, np.ndarray]:
    """The seniority of each of a patch's n rows. Yields often, so that a job can be cancelled.

    An edge of the whole's spanning tree is also in the tree of its own block of distances, so
    each distance is computed once and few are kept.
    """
    size = min(max(math.isqrt(int(TILE_SECONDS / patch.seconds_per_distance)), 16), _BLOCK_ROWS)
    blocks = np.split(np.arange(n), range(size, n, size))
    sides = [patch.side(block) for block in blocks]
    across = np.full((2 * size, size + padded(size)), np.inf)  # no edge within either block
    trees: list[Tree] = []
    for j, block in enumerate(blocks):
        lengths, edges = spanning_tree(all_vertices(patch.square(block)))
        trees.append(Tree(lengths, block[edges]))
        rows = np.arange(size + len(block), dtype=np.uint32)
        for i in range(j):
            yield
            patch.fill(across, size, sides[i], sides[j])
            lengths, edges = spanning_tree(Vertices(across, rows))
            trees.append(Tree(lengths, np.concatenate([blocks[i], block])[edges]))
        trees = [merged(n, trees)]
    return prim_order(trees[0])


def summarise_subsets(matrix: np.ndarray, subsets: Sequence[np.ndarray], degree: int) -> list[Any]:
    """The summaries of subsets of one matrix, which in degree 0 agree on the elders."""
    module = in_degree(degree)
    squares = (matrix if len(s) == len(matrix) else matrix[np.ix_(s, s)] for s in subsets)
    if not module.NEEDS_ELDERS:
        return [module.summarise(square) for square in squares]
    order = prim_order(spanning_tree(all_vertices(matrix)))
    return [module.summarise(square, order[s]) for square, s in zip(squares, subsets, strict=True)]
