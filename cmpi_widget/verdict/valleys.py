"""Valleys: gaps that only the tails of the noise on either side reach into, as between two moons.

A valley is told from a thin arc by its shortness: dense rows lie close by on both sides.
"""

import numpy as np

from cmpi_widget.verdict import constants as c
from cmpi_widget.verdict.neighbours import Neighbourhoods

_COUNTED = 1500


def depths(points: Neighbourhoods, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """For steps that cross a valley, how many times denser both its sides are; for others 0."""
    counted = np.arange(0, len(points), -(-len(points) // _COUNTED))
    ranks = np.unique(
        np.minimum([c.VALLEY_ROWS, max(c.VALLEY_ROWS, len(counted) // 25)], len(counted) - 1)
    )
    reaches = 2 * np.median(np.sort(points.between(counted[::8], counted))[:, ranks], axis=0)
    densities, close = np.zeros((len(ranks), len(points)), int), []
    for block, near, distances in points.within(reaches[-1], counted):
        densities[:, block] = (distances < reaches[:, None, None] / 3).sum(axis=2, dtype=np.int16)
        close.append((block, near, distances < reaches[:, None, None]))
    found = np.zeros(len(tails))
    for scale, (reach, density) in enumerate(zip(reaches, densities, strict=True)):
        # A point's summit is the densest point close to it.
        rising = counted[np.argsort(-density[counted], kind="stable")[::-1]]
        place, best = np.zeros((2, len(points)), np.int16)
        place[rising] = np.arange(1, len(rising) + 1)
        for block, near, is_close in close:
            best[block] = (is_close[scale] * place[near]).max(axis=1)
        summit = rising[best - 1]
        height = density[summit] * (best > 0)
        low = height > c.DOUBTFUL_VALLEY * (density + 1)
        steps = np.flatnonzero(low[tails] | low[heads])
        if len(steps):
            ends = np.array([tails[steps], heads[steps]])
            summits, which = np.unique(summit, return_inverse=True)
            apart = points.between(summits, summits)[*which[ends]] >= reach
            depth = apart * height[ends].min(axis=0) / (density[ends].min(axis=0) + 1)
            found[steps] = np.maximum(found[steps], depth)
    return found
