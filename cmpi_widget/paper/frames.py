"""A sequence of clouds, held as one cloud and the rows of each frame in it."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.checks import name_list
from cmpi_widget.files.groups import as_given, values_of
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.geometry.cloud import Cloud


class Frames(NamedTuple):
    cloud: Cloud
    rows: list[np.ndarray]  # of each frame in `cloud`, increasing
    given_rows: list[np.ndarray]  # the same points, numbered as the user has them
    names: list[Any]


def each_cloud(clouds: Any, remedy: str = "", precomputed: bool = False) -> dict[Any, Cloud]:
    """The checked clouds of a list, a dict or a 3-D array, by name or number."""
    single = isinstance(clouds, str | os.PathLike | Cloud) or getattr(clouds, "ndim", 0) == 2
    if single or not np.iterable(clouds):
        raise TypeError(
            f"Expected a list of clouds, each with a row per point; got one "
            f"{type(clouds).__name__}. {remedy}".strip()
        )
    checked = {}
    for name, X in clouds.items() if isinstance(clouds, Mapping) else enumerate(clouds):
        try:
            checked[name] = as_cloud(X, precomputed=precomputed)
        except (ValueError, TypeError) as error:
            kind = ValueError if isinstance(error, ValueError) else TypeError
            raise kind(f"Cloud {name!r}: {error}") from error
    if not checked:
        raise ValueError("The list of clouds is empty.")
    return checked


def stack(clouds: Any, sample_size: int | None, seed: int) -> Frames:
    """Separate clouds, or a sample of each, on top of one another."""
    named = each_cloud(clouds, "To split one cloud into frames, use by=.")
    (first_name, first), *_ = named.items()
    for name, cloud in named.items():
        reordered = first.columns and cloud.columns and first.columns != cloud.columns
        if cloud.shape[1] != first.shape[1] or reordered:
            raise ValueError(
                f"Frames must have the same columns, but {first_name!r} has "
                f"{_columns(first)} and {name!r} has {_columns(cloud)}."
            )
    given = _thinned([np.arange(len(cloud)) for cloud in named.values()], sample_size, seed)
    parts = zip(named.values(), given, strict=True)
    if any(cloud.is_sparse for cloud in named.values()):
        from scipy.sparse import vstack

        points = vstack([cloud.take_sparse(rows) for cloud, rows in parts], format="csr")
    else:
        points = np.vstack([cloud.take(rows) for cloud, rows in parts])
    return Frames(Cloud(points), _runs(given), given, list(named))


def split(
    cloud: Cloud, by: Any, n_frames: int | None, sample_size: int | None, seed: int
) -> Frames:
    """One cloud's rows, grouped by a label, a coordinate or a value per row."""
    values, column = values_of(cloud, by)
    groups, names = _groups(values, n_frames)
    groups = _thinned(groups, sample_size, seed)
    if column is None:
        return Frames(cloud, groups, groups, names)
    # Time or depth would hold the frames apart, so it is no coordinate.
    take = cloud.take_sparse if cloud.is_sparse else cloud.take
    points = take(np.concatenate(groups))[:, np.arange(cloud.shape[1]) != column]
    return Frames(Cloud(points), _runs(groups), groups, names)


def _columns(cloud: Cloud) -> str:
    return name_list(cloud.columns) if cloud.columns else str(cloud.shape[1])


def _thinned(groups: list[np.ndarray], size: int | None, seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    return [
        rows if size is None or len(rows) <= size else np.sort(rng.choice(rows, size, False))
        for rows in groups
    ]


def _runs(groups: list[np.ndarray]) -> list[np.ndarray]:
    ends = np.cumsum([len(rows) for rows in groups])
    return np.split(np.arange(ends[-1]), ends[:-1])


def _groups(values: Any, n_frames: int | None) -> tuple[list[np.ndarray], list[Any]]:
    """The rows of each distinct value, or of runs of values with about equally many rows."""
    from cmpi_widget.files.label_order import in_order

    codes, distinct = in_order(values)
    if codes.min() < 0:
        raise ValueError(f"Row {codes.argmin()} has no value in by=. Drop such rows.")
    counts = np.bincount(codes)
    firsts = np.arange(len(counts))
    if n_frames is not None and n_frames < len(counts):
        middles = (np.cumsum(counts) - counts / 2) / len(codes)
        firsts = np.unique((middles * n_frames).astype(int), return_index=True)[1]
    elif n_frames is None and counts.mean() < 2:
        raise ValueError(
            f"by= has {len(counts):,} different values in {len(codes):,} rows. Set n_frames to "
            "slice them into ranges."
        )
    ends = np.cumsum(np.add.reduceat(counts, firsts))
    groups = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    return [np.sort(rows) for rows in groups], as_given(distinct[firsts])
