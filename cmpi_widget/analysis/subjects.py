"""What is analysed when the data is no cloud of points: a signal's windows, a network's paths."""

from collections.abc import Sequence
from dataclasses import replace
from threading import Event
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
from cmpi_widget.geometry.signal import Signal
from cmpi_widget.homology.degrees import in_degree

_WHOLE_NETWORK = 1500  # vertices, up to which the bars of all of them are quick to find
_WIDE = 4  # edges across: a mesh's own cells are narrower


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
        of each channel from row i on, in standard deviations, without slow trends
        and without the memory of red noise.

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
    cloud: Cloud,
    kind: str | None,
    metric: Any,
    samples: Sequence[np.ndarray] | None,
    cancel: Event | None = None,
) -> Cloud:
    """The cloud whose rows are sampled. Its row i belongs to row i of a signal, or to vertex i."""
    if kind != "network":
        return series_windows(cloud) if kind else cloud
    network = as_network(cloud)
    check_network_options(metric, {})
    sampled = None if samples is None else check_rows("samples", np.hstack(samples), len(network))
    return with_paths(network, sampled, cancel)


def subject_again(record: Record, cloud: Cloud) -> Cloud:
    """What a saved record was made from, given the same data."""
    options = record.options
    kind = subject_kind(cloud, options["metric"], record.degree, options["wrap"])
    if kind == "signal" and record.columns == cloud.columns:  # release 0.1.0 took it as points
        return cloud
    return subject(cloud, kind, options["metric"], options["samples"] and record.samples)


def with_remarks(record: Record, given: Cloud) -> Record:
    """A judged record with a signal's periods, and with the doubts that its kind of data raises."""
    cloud, verdict = record.data("A verdict").cloud, record.verdict
    if cloud.network:
        doubt = _network_doubt(record)
    else:
        angles = wrap_doubt(given, record.options["wrap"], np.hstack(record.samples))
        doubt = (not given.signal and angles) or _signal_doubt(record, cloud.signal)
    if doubt:
        verdict = replace(verdict, conclusive=False, advice=f"{doubt} {verdict.advice}".strip())
    remarks = f"{_periods(record, cloud.signal)} {verdict.remarks}".strip()
    named = cloud.network and cloud.row_names is not None
    return replace(record, verdict=replace(verdict, remarks=remarks), named_vertices=named)


def _periods(record: Record, signal: Signal | None) -> str:
    if signal is None or not signal.periods:
        return ""
    spans = " and ".join(map(signal.clock.span, signal.periods))
    if record.degree != 1 or record.betti != len(signal.periods):
        return f"The signal repeats every {spans}."
    return f"Its period is {spans}." if record.betti == 1 else f"Their periods are {spans}."


def _signal_doubt(record: Record, signal: Signal | None) -> str:
    if signal is None or record.degree != 1:
        return ""
    if record.betti < len(signal.periods):
        return "The signal has more steady rhythms than that. More laps would tell."
    if record.betti and not (signal.periods or signal.faint):
        return "The signal has no rhythm, and smooth noise can trace a loop by chance."
    if signal.faint and not record.betti:
        return (
            f"The signal swings about every {signal.clock.span(signal.faint)}, but not steadily "
            "in these windows. A clean stretch of it may show a loop."
        )
    return ""


def _network_doubt(record: Record) -> str:
    """A network is no noisy sample, so a wide loop is there even if it is one of many."""
    space = record.data("A verdict").space
    paths = space.cloud.points
    if record.betti or record.degree != 1 or len(space) > min(_WHOLE_NETWORK, len(paths.hubs)):
        return ""
    bars = in_degree(1).summarise(space.distances(paths.hubs)).bars
    if not len(bars) or bars[:, 1].max() < _WIDE * paths.usual_edge:
        return ""
    return (
        f"Taken exactly, the network has {len(bars):,} loop{'s' * (len(bars) > 1)}, and paths of "
        f"length {bars[:, 1].max():.3g} fill in the widest; but none stands out in samples of its "
        "vertices. cw.barcode lists them all."
    )
