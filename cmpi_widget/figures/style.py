"""Colours, words and small pieces of geometry that the still figures and the live views share."""

from itertools import combinations
from typing import Any

import numpy as np

from cmpi_widget.core.record import Record

# Okabe and Ito's colour-blind-safe set, with Tol's wine for their yellow, which fades on white.
FEATURE_COLOURS = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#AA4499")
FAINT = "#9AA0A6"
PREVALENT = "#3D9BE9"
PERSISTENT = "#E8613C"
# The paper calls these the most prevalent and the most persistent feature, but noise can pile up to
# make either.
PEAKS = {"largest row sum": PREVALENT, "topmost peak": PERSISTENT}
COLOUR_MAPS = ("magma", "viridis", "cividis", "Blues", "Greys")
GAP = "#d62728"
COMPONENTS = ("component 1", "component 2")


def feature_colours(features: Any) -> np.ndarray:
    """A colour per feature number: its own for the leaders, grey for the rest and for -1."""
    numbers = np.asarray(features, dtype=int)
    leading = (numbers >= 0) & (numbers < len(FEATURE_COLOURS))
    return np.array([*FEATURE_COLOURS, FAINT])[np.where(leading, numbers, -1)]


def featured(record: Record, selected: int | None) -> list[int]:
    """The features to show: the selected one, or else the leading significant ones."""
    if selected is not None:
        return [selected]
    return list(record.verdict.significant[: len(FEATURE_COLOURS)])


def on_cloud(record: Record, selected: int | None) -> list[int]:
    """The `featured` ones, or failing those the leading bridged ones."""
    return featured(record, selected) or list(record.verdict.gaps)[: len(FEATURE_COLOURS)]


def gap_edges(record: Record, features: list[int]) -> np.ndarray:
    """The (m, 2) rows on either side of the gaps of those features that are bridged."""
    edges = [edge for k in features for edge in record.verdict.gaps.get(k, ())]
    return np.array(edges, int).reshape(-1, 2)


def simplex_edges(simplices: np.ndarray) -> np.ndarray:
    """The distinct (k, 2) edges of (m, degree + 1) simplices; none for bare vertices."""
    sides = list(combinations(range(simplices.shape[1]), 2))
    edges = simplices[:, np.array(sides, dtype=int).reshape(-1, 2)].reshape(-1, 2)
    return np.unique(np.sort(edges, axis=1), axis=0)


def sample_bars(record: Record) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every bar of every sample: (k, 2) births and deaths, its sample, and its feature or -1."""
    counts = [len(bars) for bars in record.barcodes]
    starts = np.cumsum([0, *counts])
    features = np.full(starts[-1], -1)
    features[starts[record.graph.sample] + record.graph.bar] = record.graph.feature
    bars = np.concatenate([np.empty((0, 2)), *record.barcodes])
    return bars, np.repeat(np.arange(len(counts)), counts), features
