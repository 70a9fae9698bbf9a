"""A cloud's rows by group, and some of its rows as a cloud of their own."""

from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from cmpi_widget.checks import name_list, whole_number
from cmpi_widget.files.forms import only_rows
from cmpi_widget.formatting import label_texts
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.stores import Part

_MOST_NAMES = 5  # a longer list of text is a value per row


class Groups(NamedTuple):
    cloud: Cloud  # without any coordinate that the groups were made by
    by: Any  # a name for what they were made by
    rows: dict[Any, np.ndarray]  # increasing, by group
    notes: tuple[str, ...]


def part_of(cloud: Cloud, rows: np.ndarray) -> Cloud:
    """These increasing rows. They keep their names, or else take their old numbers as names."""
    if cloud.signal is not None:
        raise ValueError("These rows are windows of a signal. Take part of the signal itself.")
    if not (cloud.network or cloud.is_distance_matrix):
        return only_rows(cloud, rows)
    among = cloud.points[rows][:, rows] if cloud.is_sparse else cloud.block(rows, rows)
    named = only_rows(replace(cloud, points=np.empty((len(cloud), 0)), columns=None), rows)
    return replace(named, points=among)


def without_column(cloud: Cloud, column: int) -> Cloud:
    kept = [other for other in range(cloud.shape[1]) if other != column]
    points = Part(cloud.points, columns=kept) if cloud.on_disk else cloud.points[:, kept]
    return replace(cloud, points=points, columns=cloud.columns and [cloud.columns[i] for i in kept])


def values_of(cloud: Cloud, by: Any) -> tuple[Any, int | None]:
    """A value per row, and the coordinate that they are, if they are one."""
    if not isinstance(by, str | Integral):
        if np.shape(by) != (len(cloud),):
            raise ValueError(
                f"by needs a value for each of {len(cloud):,} rows; got shape {np.shape(by)}."
            )
        return by, None
    labels = [] if cloud.labels is None else list(cloud.labels.columns)
    if cloud.labels is not None and isinstance(by, str) and by in labels:
        return cloud.labels[by], None
    if cloud.is_distance_matrix or cloud.shape[1] < 2:
        raise ValueError(
            "No column of this data can be used to split it. Give by= a value for each row."
        )
    names = cloud.columns or []
    if isinstance(by, str) and by not in names:
        known = name_list([*labels, *names]) or "none"
        raise ValueError(f"The data has no column {by!r}. Its named columns are: {known}.")
    column = names.index(by) if isinstance(by, str) else by
    column = whole_number("by, as a column's number,", column, 0, cloud.shape[1] - 1)
    return np.concatenate([block[:, column].copy() for _, block in cloud.chunks()]), column


def as_given(values: Any) -> list[Any]:
    """As Python's own values. A float32's 0.1 stays 0.1."""
    return list(map(float, label_texts(values))) if values.dtype.kind == "f" else values.tolist()


def groups_of(cloud: Cloud, by: Any) -> Groups:
    """`by` is as for `values_of`, or a list of names, whose combinations are the groups."""
    from cmpi_widget.files.label_order import in_order

    names = isinstance(by, list | tuple) and all(isinstance(one, str) for one in by)
    several = names and 0 < len(by) < len(cloud) and len(by) <= _MOST_NAMES
    codes, levels = [], []
    for one in by if several else [by]:
        values, column = values_of(cloud, one)
        cloud = cloud if column is None else without_column(cloud, column)
        own, distinct = in_order(values, sequence=False)
        codes.append(own)
        levels.append(as_given(distinct))
    order = np.lexsort(codes[::-1])
    order = order[(np.array(codes)[:, order] >= 0).all(axis=0)]
    if not len(order):
        raise ValueError("No row has a value in by=.")
    starts = np.flatnonzero(np.diff(np.array(codes)[:, order]).any(axis=0)) + 1
    if 2 * (len(starts) + 1) > len(order):
        raise ValueError(
            f"by= has {len(starts) + 1:,} different values in {len(order):,} rows, so it forms no "
            "groups. Cut a measured value into ranges first, as by pandas.cut."
        )
    rows = {}
    for members in np.split(order, starts):
        key = tuple(level[own[members[0]]] for level, own in zip(levels, codes, strict=True))
        rows[key if len(key) > 1 else key[0]] = members
    name = ", ".join(by) if several else by if isinstance(by, str) else getattr(by, "name", None)
    note = f"Left out {len(cloud) - len(order):,} of {len(cloud):,} rows, which are in no group."
    return Groups(cloud, name or "group", rows, (note,) * (len(order) < len(cloud)))
