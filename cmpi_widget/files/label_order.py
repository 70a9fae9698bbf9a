"""The order that a column of labels means, also where a file has left dates or numbers as text."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from cmpi_widget.formatting import label_texts

# Spellings that pandas does not guess.
_DAYS = [day.replace("/", mark) for day in ("%d/%m/%y", "%m/%d/%y", "%d/%b/%y") for mark in "/.-"]
_UNGUESSED = [*_DAYS, *(f"{day} %H:%M" for day in _DAYS), "%b %Y", "%B %Y", "%m/%Y"]
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?")


def in_order(values: Any, *, sequence: bool = True) -> tuple[np.ndarray, pd.Index]:
    """Each value's place among the distinct ones, or -1 if it is missing; and those, in order.

    Numbers, dates and ordered categories are sorted, and so is text that spells them or differs in
    one number, like "day 2" and "day 10". Other categories keep their own order, and other text
    its order of appearance.

    A `sequence` is followed step by step, unlike a legend. So it passes over categories that are
    merely alphabetical, and raises a ValueError for dates whose order depends on whether the day or
    the month comes first.
    """
    values = pd.Series(values)
    if getattr(values.dtype, "ordered", False):
        return pd.factorize(values, sort=True)
    codes, distinct = distinct_labels(values)
    try:
        order = _order(distinct)
    except ValueError:
        if sequence:
            raise
        order = None
    own = getattr(values.dtype, "categories", None)
    if order is None and own is not None and not (sequence and own.is_monotonic_increasing):
        order = own.get_indexer(distinct).argsort()
    if order is None:
        return codes, distinct
    return np.append(np.argsort(order), -1)[codes], distinct[order]


def distinct_labels(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """`pd.factorize`, also for values such as lists that cannot be hashed."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        codes, distinct = pd.factorize(pd.Series(label_texts(values)).where(values.notna().array))
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.astype(distinct.categories.dtype)
    return codes, distinct


def date_readings(distinct: pd.Index) -> list[pd.DatetimeIndex]:
    """Each way in which all these labels can be read as dates: with the day or month first."""
    if distinct.dtype.kind == "M":
        return [distinct]
    texts = pd.Index(label_texts(distinct), dtype=object).str.strip()
    if distinct.dtype.kind != "O" or not len(texts) or _NUMBER.fullmatch(texts[0]):
        return []
    with warnings.catch_warnings(action="ignore"):  # it warns where it overrules `dayfirst`
        guessed = [guess_datetime_format(texts[0], dayfirst=first) for first in (False, True)]
    # "May" is both a whole name and a short one.
    spellings = {each.replace("%B", month) for each in guessed if each for month in ("%B", "%b")}
    for formats in (["ISO8601"], sorted(spellings.union(_UNGUESSED))):
        readings = []
        for each in formats:
            with suppress(ValueError):
                readings.append(pd.to_datetime(texts, format=each, utc=True))
        if readings := [dates for dates in readings if not dates.hasnans]:
            return readings
    return []


def _order(distinct: pd.Index) -> np.ndarray | None:
    if distinct.inferred_type != "string":
        with suppress(TypeError):  # values of several types have no order
            return distinct.argsort()
        return None
    if readings := date_readings(distinct):
        first, *others = orders = [dates.argsort(kind="stable") for dates in readings]
        if any((np.diff(order) == 1).all() for order in orders):
            return np.arange(len(distinct))  # rows in time order settle how to read them
        if any((other != first).any() for other in others):
            raise ValueError(
                f"Dates such as {distinct[0]!r} may have the day or the month first, and their "
                "order depends on which. Write them as year-month-day, or convert them with "
                "pd.to_datetime(dates, dayfirst=...)."
            )
        return first
    numbers = [_NUMBER.findall(text) for text in distinct]
    if len({_NUMBER.sub("0", text) for text in distinct}) == 1:
        table = np.array(numbers, float)
        varying = table[:, np.ptp(table, axis=0) > 0]
        if varying.shape[1] == 1:
            return varying[:, 0].argsort(kind="stable")
    return None
