"""The user's ways to point at rows: by number, name, mask or label, or with another table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cmpi_widget.checks import check_rows, name_list
from cmpi_widget.geometry.cloud import Cloud


def index_of(cloud: Cloud) -> pd.Index:
    return pd.RangeIndex(len(cloud)) if cloud.row_names is None else cloud.row_names


def matched_rows(cloud: Cloud, names: pd.Index | None, count: int, what: str) -> np.ndarray:
    """The cloud's row for each of another table's `count` rows, or -1 where it has none.

    Rows are matched by name if both sides have names of one kind, and otherwise by position.
    """
    own = cloud.row_names
    if own is None and cloud.source and names is not None and names.isin(index_of(cloud)).all():
        own = index_of(cloud)  # as pandas numbers the rows when it reads the same file
    if own is not None and names is not None and not own.equals(names):
        if not names.isin(own).any() and not (_counts_rows(own) or _counts_rows(names)):
            raise ValueError(
                f"No row of {what} has the name of an analysed row: it has "
                f"{name_list(list(names[:3]))}, and they are {name_list(list(own[:3]))} and so on."
            )
        if names.isin(own).any():
            if not own.is_unique:
                raise ValueError(
                    f"The analysed rows' names repeat, such as {own[own.duplicated()][0]!r}, so "
                    f"{what} must have the same rows in the same order."
                )
            return own.get_indexer(names)
    if count != len(cloud):
        raise ValueError(
            f"{what} has {count:,} rows and the analysed data has {len(cloud):,}, with no names "
            "in common by which to match them."
        )
    return np.arange(count)


def chosen_rows(cloud: Cloud, choice: Any, option: str) -> np.ndarray:
    """Row numbers, from numbers, names, a mask, a label's value or {label: value}."""
    if isinstance(choice, Mapping):
        masks = [_with_value(cloud, label, value, option) for label, value in choice.items()]
        rows = np.flatnonzero(np.all(masks, axis=0)) if masks else np.array([], int)
    elif isinstance(choice, pd.Index):
        rows = _named(cloud, choice, option)
    elif isinstance(choice, pd.Series) and pd.api.types.is_bool_dtype(choice):
        own = matched_rows(cloud, choice.index, len(choice), option)
        rows = own[choice.to_numpy(bool, na_value=False) & (own >= 0)]
    else:
        rows = _listed(cloud, np.atleast_1d(choice), option)
    if not len(rows):
        raise ValueError(f"{option} chooses no row.")
    return rows


def _counts_rows(names: pd.Index) -> bool:
    return names.equals(pd.RangeIndex(len(names)))


def _listed(cloud: Cloud, values: np.ndarray, option: str) -> np.ndarray:
    if values.dtype == bool:
        if values.shape != (len(cloud),):
            raise ValueError(
                f"As a mask, {option} needs a value for each of {len(cloud):,} rows. For the rows "
                f"where a label is true, use {option}={{'label': True}}."
            )
        return np.flatnonzero(values)
    names = index_of(cloud)
    if values.dtype.kind in "iu":
        if names.dtype.kind in "iu" and np.isin(values, names).all():
            numbers = values.clip(0, len(cloud) - 1)
            if (numbers != values).any():
                return _named(cloud, pd.Index(values), option)
            if not np.isin(names[numbers], values).all():
                raise ValueError(
                    f"{option} could be row numbers or values of the data's index, which differ. "
                    "Give pd.Index([...]) for values of the index, or a mask."
                )
        return check_rows(option, values, len(cloud))
    if pd.Index(values).isin(names).all():
        return _named(cloud, pd.Index(values), option)
    labels = pd.DataFrame() if cloud.labels is None else cloud.labels
    holders = [name for name in labels if pd.Index(values).isin(labels[name]).all()]
    if not holders:
        where = f"the labels ({name_list(list(labels))})" if labels.shape[1] else "any label"
        raise ValueError(
            f"{option} is {name_list(list(map(repr, values.tolist())), 3)}, which is not among the "
            f"rows' names or the values of {where}."
        )
    masks = [labels[name].isin(values).to_numpy() for name in holders]
    if not (np.array(masks) == masks[0]).all():
        raise ValueError(
            f"{option} is a value of several labels: {name_list(holders)}. Say which, as in "
            f"{option}={{{holders[0]!r}: {values.tolist()[0]!r}}}."
        )
    return np.flatnonzero(masks[0])


def _named(cloud: Cloud, names: pd.Index, option: str) -> np.ndarray:
    own = index_of(cloud)
    if len(unknown := names[~names.isin(own)]):
        raise ValueError(f"{option} holds {unknown.tolist()[0]!r}, which names no analysed row.")
    return np.flatnonzero(own.isin(names))


def _with_value(cloud: Cloud, label: str, value: Any, option: str) -> np.ndarray:
    known = [] if cloud.labels is None else list(cloud.labels)
    if cloud.labels is None or label not in known:
        raise ValueError(f"{option} names {label!r}. The labels are: {name_list(known) or 'none'}.")
    return cloud.labels[label].isin(np.atleast_1d(value)).to_numpy()
