"""Time series: which column is the time, whether it is even, and `delays`."""

import re
import warnings
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.signal import Clock

_TIME_NAME = re.compile(
    r"(?i)(.*[ _.-])?(t|time|times|timestamp|date|datetime|years?|yr|quarter|months?|weeks?|days?"
    r"|hours?|minutes?|seconds?|secs?|ms|frame|step|index|sample)([ _.(\[-].*)?"
)
_CALENDAR = ("year", "month", "day", "hour", "minute")
_DATE = re.compile(
    r"\d{4}[-/ ]?[QM]?\d\d?|\d\d?[-/.: ]\w+[-/.: ]\d+|[A-Za-z]{3,9}[-. ]+\d+|\d+:\d\d"
)
_SLACK = 0.3  # of a step: months, and times that were rounded, differ by less


def is_flat(X: Any) -> bool:
    """Whether X is a bare list or 1-D array of numbers."""
    if isinstance(X, list | tuple):
        return bool(X) and isinstance(X[0], Real)
    return isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "biuf"


def is_series(cloud: Cloud) -> bool:
    """Whether there is one column of measurements, with no coordinate beside it but its time."""
    return cloud.signal is None and not cloud.precomputed and _measured(cloud).sum() == 1


def series_windows(cloud: Cloud, window: int | str = "auto") -> Cloud:
    """The cloud of a signal's windows, with its times, if it has any, as the names of the rows."""
    from cmpi_widget.geometry.delays import windows_of

    cloud = _without_times(cloud)
    times, clock = _times(cloud)
    named = cloud if times is None else replace(cloud, row_names=times)
    return windows_of(named, window, clock)


def _measured(cloud: Cloud) -> np.ndarray:
    """Which coordinates are no times. Those have the name of one, and keep rising."""
    measured = np.ones(cloud.shape[1], bool)
    if cloud.columns is None or cloud.shape[1] > 20:
        return measured
    names = [name.lower() for name in cloud.columns]
    for j, name in enumerate(names):
        if len(names) > 1 and _TIME_NAME.fullmatch(name):
            steps = np.diff(cloud.take(np.arange(min(len(cloud), 1000)))[:, j])
            measured[j] = not (steps >= 0).all()
    labels = [] if cloud.labels is None else [str(name).lower() for name in cloud.labels]
    if "year" in labels or ("year" in names and not measured[names.index("year")]):
        measured &= ~np.isin(names, _CALENDAR)
    return measured if measured.any() else ~measured


def _without_times(cloud: Cloud) -> Cloud:
    if (measured := _measured(cloud)).all() or cloud.columns is None:
        return cloud
    import pandas as pd

    table = pd.DataFrame(np.asarray(cloud), columns=cloud.columns)
    labels = pd.concat([table.loc[:, ~measured], cloud.labels], axis=1)
    kept = table.loc[:, measured]
    return replace(cloud, points=kept.to_numpy(), columns=[*kept.columns], labels=labels)


def _times(cloud: Cloud) -> tuple[Any, Clock]:
    """The first index or label that rises evenly. If there are times but none does, it raises."""
    refusal = None
    for times in _candidates(cloud):
        try:
            return times, _clock(times)
        except ValueError as error:
            refusal = refusal or error
    if refusal:
        raise refusal
    return None, Clock()


def _candidates(cloud: Cloud) -> list[Any]:
    if cloud.labels is None and cloud.row_names is None:
        return []
    import pandas as pd

    labels = pd.DataFrame() if cloud.labels is None else cloud.labels
    columns = [pd.Index(labels[name]) for name in labels]
    index = [] if cloud.row_names is None or cloud.row_names.nlevels > 1 else [cloud.row_names]
    found = [dates for column in (*index, *columns) for dates in _as_dates(column)]
    parts = labels.rename(columns=lambda name: str(name).lower()).filter(_CALENDAR)
    if {"year", "month"} <= {*parts}:
        dates = pd.to_datetime(parts.assign(day=parts.get("day", 1)), errors="coerce")
        found += [pd.Index(dates, name="date")] if dates.notna().all() else []
    named = [column for column in columns if _TIME_NAME.fullmatch(str(column.name))]
    named = [
        pd.to_numeric(each, errors="coerce") if each.dtype.kind == "O" else each for each in named
    ]
    numbers = [column for column in (*named, *index) if column.dtype.kind in "iuf"]
    # A date without its hour, or a year without its month, cannot tell whether rows are even.
    kept = [times for times in (*found, *numbers) if 2 * times.nunique() > len(times)]
    # With nothing finer beside them, though, times that repeat are a fault.
    if len({times.name or "index" for times in (*found, *named)}) == 1:
        alone = [*found, *(times for times in named if times.dtype.kind in "iuf")]
        kept += [times for times in alone[:1] if found or str(times.name).lower() in ("t", "time")]
    # Row numbers that are even say nothing for times that are not.
    dates = [times for times in kept if times.dtype.kind not in "iuf"]
    return dates or [times for times in kept if not _counts_rows(times)] or kept[:1]


def _counts_rows(times: Any) -> bool:
    return bool((np.diff(times) == 1).all())


def _as_dates(column: Any) -> list[Any]:
    """A column as dates or durations, in each way in which it can be read so."""
    import pandas as pd

    if column.dtype.kind in "mM" or isinstance(column, pd.PeriodIndex):
        return [column]
    if column.dtype.kind != "O" or not _DATE.match(str(column[0])):
        return []
    readings = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # pandas says which format it took
        for dayfirst in (False, True):
            text = column.astype(str)
            zoned = bool(re.search(r":\d\d.*([+-]\d\d:?\d\d|Z)$", text[0]))
            dates = pd.to_datetime(text, dayfirst=dayfirst, utc=zoned, errors="coerce")
            if dates.notna().mean() > 0.9:
                readings.append(dates)
    return readings


def _clock(times: Any) -> Clock:
    """How far apart the times are. They must be even, in either direction."""
    import pandas as pd

    where = "the index" if times.name is None else repr(times.name)
    if times.hasnans:
        raise ValueError(
            f"Row {times.isna().argmax()} (from 0) has no time in {where}. Fill it in."
        )
    moments = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    dated = moments.dtype.kind in "mM"
    values = np.asarray((moments - moments[0]).total_seconds() if dated else moments, float)
    steps = np.diff(values)
    if (
        moments.dtype.kind == "M"
        and np.median(abs(steps)) == 86_400
        and moments.day_of_week.max() < 5
    ):
        days = moments.tz_localize(None).to_numpy("datetime64[D]")
        steps = np.busday_count(days[:-1], days[1:]).astype(float)  # a series of working days
    usual = np.median(steps) if len(steps) else 1
    if (odd := np.flatnonzero(abs(steps - usual) >= _SLACK * abs(usual))).size:
        row, ratio = odd[0], steps[odd[0]] / (usual or 1)
        fault = f"is {ratio:.3g} times the usual one" if ratio > 0 else "does not go forward"
        raise ValueError(
            f"A time series needs evenly spaced times, but in {where} the step from {times[row]} "
            f"to {times[row + 1]} {fault} ({len(odd):,} of {len(steps):,} steps are uneven). Sort "
            "the rows and fill the gaps, as by series.resample(step).mean().interpolate(); or, to "
            "take the rows as evenly spaced, give the values alone. For several series in one "
            "table, use scan."
        )
    step = abs(values[-1] - values[0]) / max(len(steps), 1)
    if dated:
        return Clock(step)
    return Clock() if step == 1 else Clock(step, str(times.name or "index"))
