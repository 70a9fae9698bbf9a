"""An order for vertex labels that depends on nothing but the set of labels.

A graph built from its edges lists its vertices as they first appeared, so its first two vertices
are neighbours: that order must never reach a release.
"""

from collections.abc import Hashable, Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Real
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

LISTED = "listed"  # as `vertices=`: those that the graph names are public

_PRINTED = (bytes, date, time, timedelta, Decimal, Enum, PurePath, UUID, np.datetime64)


def canonical(labels: Iterable[Hashable]) -> list[Any]:
    """The distinct labels, as plain values, in sorted order."""
    return sorted({_plain(label) for label in labels}, key=_rank)


def public_vertices(vertices: Any) -> list[Any] | None:
    """The user's `vertices=` in order, or None if it is no list of them."""
    if isinstance(vertices, str) and vertices != LISTED:
        raise ValueError(f'vertices must be a list of them all, or "{LISTED}"; got {vertices!r}.')
    return None if vertices is None or isinstance(vertices, str) else canonical(vertices)


def _plain(label: Any) -> Any:
    """Of equal labels, such as 1 and 1.0, a graph keeps whichever an edge gave first."""
    if isinstance(label, np.number | np.bool_ | np.str_):
        label = label.item()
    if isinstance(label, bool) or (isinstance(label, float) and label.is_integer()):
        return int(label)
    if type(label) is tuple:
        return tuple(map(_plain, label))
    if isinstance(label, frozenset):
        return frozenset(canonical(label))
    return label


def _rank(label: Any) -> tuple:
    if isinstance(label, Real) and label == label:
        return 0, label
    if isinstance(label, str):
        return 1, label
    if isinstance(label, tuple):
        return 2, tuple(map(_rank, label))
    if isinstance(label, frozenset):
        return 3, sorted(map(_rank, label))
    if isinstance(label, _PRINTED):
        return 4, repr(label)
    # Any other object might print its address, which tells when it was made, or carry its edges.
    raise TypeError(
        f"A vertex is labelled by this {type(label).__name__}: {label!r:.60}. It has no order that "
        "is sure to be independent of the edges. Give the vertices public numbers or strings, "
        "with networkx.relabel_nodes."
    )
