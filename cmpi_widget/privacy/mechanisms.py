"""Randomised response on every pair of vertices."""

import math
import os
import warnings
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from cmpi_widget.checks import require_positive, whole_number
from cmpi_widget.privacy.graphs import Network, releasable, tiles

_LARGEST_EPSILON = 200  # beyond it, either mechanism's probability is far below 2⁻⁶⁴


class PrivacyWarning(UserWarning):
    """A release protects less than its ε suggests."""


class NotPrivateArray(np.ndarray):
    """A matrix flipped with a seed. Anyone who guesses the seed can undo the flips."""

    private = False


def edge_flip(
    graph: Any, epsilon: float, *, vertices: Any = None, insecure_seed: int | None = None
) -> Any:
    """Release a graph under ε-edge differential privacy.

    Every pair of vertices, joined or not, is flipped with probability 1/(1 + e^ε), by the operating
    system's random bytes. The vertices are public; attributes and self-loops are dropped.

    Parameters
    ----------
    graph : networkx graph, adjacency matrix, or an edge list in a DataFrame or file
        Undirected and unweighted.
    epsilon : float
        Lower is more private. Each release of one graph spends its ε again.
    vertices : iterable or "listed", optional
        All the vertices, or "listed" if those in the graph are public. An edge list needs it.
    insecure_seed : int, optional
        For tests: the output repeats, is **not private**, and has `.private` False.

    Returns
    -------
    graph
        Of the kind given.

    Notes
    -----
    After Vishwanath and Hehir, "The Shape of Edge Differential Privacy" (2021).
    """
    return _release(_threshold(epsilon, "edge_flip"), releasable(graph, vertices), insecure_seed)


def laplace_flip(
    graph: Any, epsilon: float, *, vertices: Any = None, insecure_seed: int | None = None
) -> Any:
    """As `edge_flip`, with probability e^(−ε/2)/2: Laplace noise of scale 1/ε, cut at ½.

    That is never less noise for the same ε, so it serves as a baseline.

    Parameters
    ----------
    graph, epsilon, vertices, insecure_seed
        As in `edge_flip`.

    Returns
    -------
    graph
        Of the kind given.
    """
    return _release(_threshold(epsilon, "laplace_flip"), releasable(graph, vertices), insecure_seed)


def flip_probability(epsilon: float, mechanism: str = "edge_flip") -> float:
    """π, the chance that the mechanism flips a pair.

    Parameters
    ----------
    epsilon : float
    mechanism : {"edge_flip", "laplace_flip"}

    Returns
    -------
    float
    """
    return _threshold(epsilon, mechanism) / 2**64


def _threshold(epsilon: float, mechanism: str) -> int:
    """π·2⁶⁴ rounded up, in more digits than a float has, so that rounding never spends privacy."""
    budget = Decimal(min(require_positive("epsilon", epsilon, or_zero=True), _LARGEST_EPSILON))
    with localcontext(Context(prec=60)):
        if mechanism == "edge_flip":
            return math.ceil(2**64 / (1 + budget.exp()))
        if mechanism == "laplace_flip":
            return math.ceil(2**63 * (-budget / 2).exp())
    raise ValueError(f'mechanism must be "edge_flip" or "laplace_flip", not {mechanism!r}.')


def _below(threshold: int, count: int, random_bytes: Callable[[int], bytes]) -> np.ndarray:
    """Whether each of `count` uniform 64-bit integers is below the threshold.

    The top byte settles all but one in 256, and only those draw their other 56 bits.
    """
    top, rest = divmod(threshold, 2**56)
    first = np.frombuffer(random_bytes(count), np.uint8)
    below, ties = first < top, (first == top).nonzero()[0]
    below[ties] = np.frombuffer(random_bytes(8 * len(ties)), "<u8") >> 8 < rest
    return below


def _release(threshold: int, network: Network, seed: int | None) -> Any:
    random_bytes: Callable[[int], bytes] = os.urandom
    if seed is not None:
        random_bytes = np.random.default_rng(whole_number("insecure_seed", seed, 0)).bytes
    edges = network.full()
    for rows, columns in tiles(len(edges)):
        tile = edges[rows, columns]
        flips = _below(threshold, tile.size, random_bytes).reshape(tile.shape)
        if rows == columns:
            flips = np.triu(flips, 1)
            tile ^= flips | flips.T
        else:
            tile ^= flips
            edges[columns, rows] = tile.T
    release = network.rebuild(edges)
    return release if seed is None else _marked_not_private(release)


def _marked_not_private(release: Any) -> Any:
    warnings.warn("A release with insecure_seed is NOT private.", PrivacyWarning, stacklevel=4)
    if isinstance(release, np.ndarray):
        return release.view(NotPrivateArray)
    if hasattr(release, "nodes") and isinstance(release.graph, dict):
        release.graph["private"] = False  # this one is saved with the graph
    object.__setattr__(release, "private", False)
    return release
