"""What is analysed when the data is no cloud of points: a signal's windows, a network's paths."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmpi_widget.checks import check_rows
from cmpi_widget.core.record import Record
from cmpi_widget.files.intake import as_data
from cmpi_widget.files.networks import as_network
from cmpi_widget.files.series import is_series, series_windows
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.networks import check_network_options, with_paths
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
    return series_windows(as_data(series), window)


def subject_kind(cloud: Cloud, metric: Any, degree: int, wrap: Any) -> str | None:
    """Either "network" or "signal", or None if the cloud is analysed as it is."""
    if cloud.network or metric == "shortest_path":
        return None if cloud.network and cloud.precomputed else "network"
    # A line has clusters, but no loop and no void, unless it is wrapped.
    return "signal" if degree and not wrap and is_series(cloud) else None


def subject(
    cloud: Cloud, kind: str | None, metric: Any, samples: Sequence[np.ndarray] | None
) -> Cloud:
    """The cloud whose rows are sampled. Its row i belongs to row i of a signal, or to vertex i."""
    if kind != "network":
        return series_windows(cloud) if kind else cloud
    network = as_network(cloud)
    check_network_options(metric, {})
    sampled = None if samples is None else check_rows("samples", np.hstack(samples), len(network))
    return with_paths(network, sampled)


def subject_again(record: Record, cloud: Cloud) -> Cloud:
    """What a saved record was made from, given the same data."""
    options = record.options
    kind = subject_kind(cloud, options["metric"], record.degree, options["wrap"])
    if kind == "signal" and record.columns == cloud.columns:  # release 0.1.0 took it as points
        return cloud
    return subject(cloud, kind, options["metric"], options["samples"] and record.samples)


def with_remarks(record: Record, given: Cloud) -> Record:
    """A judged record with its signal's periods, and with any doubt about periodic columns."""
    cloud, verdict = record.data("A verdict").cloud, record.verdict
    if (
        not cloud.network
        and given.signal is None
        and (doubt := wrap_doubt(given, record.options["wrap"]))
    ):
        verdict = replace(verdict, conclusive=False, advice=f"{doubt} {verdict.advice}".strip())
    if cloud.signal is not None and (periods := cloud.signal.periods):
        spans = " and ".join(map(cloud.signal.clock.span, periods))
        if record.degree == 1 and record.betti == len(periods):
            remark = (
                f"Its period is {spans}." if len(periods) == 1 else f"Their periods are {spans}."
            )
        else:
            remark = f"The signal repeats every {spans}."
        verdict = replace(verdict, remarks=f"{remark} {verdict.remarks}".strip())
    named = cloud.network and cloud.row_names is not None
    return replace(record, verdict=verdict, named_vertices=named)
