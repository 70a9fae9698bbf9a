"""What is analysed when the data is no cloud of points yet: a signal's windows, a network's paths."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.files.intake import as_cloud
from cmpi_widget.files.networks import as_network
from cmpi_widget.files.series import is_series, series_windows
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.networks import with_paths
from cmpi_widget.geometry.periodic import wrap_doubt


def delays(series: Any, window: int | str = "auto") -> Cloud:
    """A time series as a cloud, in which each row stands for a window of values.

    `cmpi` does this by itself for a single column. Call it for several channels of one recording,
    or to choose the window.

    Parameters
    ----------
    series : array-like, Series, DataFrame or path
        A row per time, evenly spaced, and a column per channel.
    window : int or "auto", default "auto"
        "auto" looks for steady rhythms, and gives each row the cosine and sine part of each one.
        If there is none, or `window` is a number of rows, row i holds up to 12 evenly spaced values
        of each channel from row i on, in standard deviations and without slow trends.

    Returns
    -------
    Cloud
        For `cmpi` or `explore`. Its `notes` say what was done.
    """
    return series_windows(as_cloud(series), window)


def is_network(cloud: Cloud, metric: Any) -> bool:
    return cloud.network or metric == "shortest_path"


def is_signal(cloud: Cloud, degree: int, wrap: Any) -> bool:
    """A line has clusters, but no loop and no void, unless it is wrapped."""
    return degree > 0 and not wrap and is_series(cloud)


def subject(
    cloud: Cloud, metric: Any, degree: int, wrap: Any, samples: Sequence[np.ndarray] | None = None
) -> Cloud:
    """The cloud whose rows are sampled. Its row i is, or starts at, row i of the signal."""
    if is_network(cloud, metric):
        sampled = None if samples is None else np.concatenate(samples)
        return cloud if cloud.network and cloud.precomputed else with_paths(as_network(cloud), sampled)
    return series_windows(cloud) if is_signal(cloud, degree, wrap) else cloud


def with_remarks(record: Record, given: Cloud) -> Record:
    """A judged record with its signal's periods, and with any doubt about periodic columns."""
    cloud, verdict = record.data("A verdict").cloud, record.verdict
    if not cloud.network and given.signal is None and (doubt := wrap_doubt(given, record.options["wrap"])):
        verdict = replace(verdict, conclusive=False, advice=f"{doubt} {verdict.advice}".strip())
    if cloud.signal is not None and (periods := cloud.signal.periods):
        spans = " and ".join(map(cloud.signal.clock.span, periods))
        if record.degree == 1 and record.betti == len(periods):
            remark = f"Its period is {spans}." if len(periods) == 1 else f"Their periods are {spans}."
        else:
            remark = f"The signal repeats every {spans}."
        verdict = replace(verdict, remarks=f"{remark} {verdict.remarks}".strip())
    return replace(record, verdict=verdict)
