"""Valleys: gaps that only the tails of the noise on either side reach into, as between two moons.

A valley is told from a thin arc by its shortness: dense rows lie close by on both sides.
"""

from __future__ import annotations

import numpy as np

from cmpi_widget.geometry.patches import Patch
from cmpi_widget.verdict import constants as c

_COUNTED, _BLOCK_ROWS = 1500, 256


def depths(patch: Patch, own: np.ndarray, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """For steps between the patch's `own` points, how many times denser both sides are; or 0."""
    counted = own[:: -(-len(own) // _COUNTED)]
    ranks = np.unique(
        np.minimum([c.VALLEY_ROWS, max(c.VALLEY_ROWS, len(counted) // 25)], len(counted) - 1)
    )
    radii = np.median(np.partition(patch.between(counted[::8], counted), ranks)[:, ranks], axis=0)
    return np.max([_depths(patch, own, counted, 2 * r, tails, heads) for r in radii], axis=0)


def _depths(
    patch: Patch,
    own: np.ndarray,
    counted: np.ndarray,
    reach: float,
    tails: np.ndarray,
    heads: np.ndarray,
) -> np.ndarray:
    counts, near = [], []
    for block in np.array_split(own, -(-len(own) // _BLOCK_ROWS)):
        distances = patch.between(block, counted)
        counts.append(np.count_nonzero(distances < reach / 3, axis=1))
        near.append(distances < reach)
    density, close, at = np.concatenate(counts), np.concatenate(near), own.searchsorted(counted)
    # A point's summit is the densest point close to it.
    densest = np.argsort(-density[at], kind="stable")
    summit = densest[close.take(densest, axis=1).argmax(axis=1)]
    height = density[at[summit]] * close.any(axis=1)
    apart = ~close[at[summit[tails]], summit[heads]]
    lowest = np.minimum(density[tails], density[heads]) + 1
    return apart * np.minimum(height[tails], height[heads]) / lowest
