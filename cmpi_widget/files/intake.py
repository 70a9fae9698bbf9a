"""The one door for data: anything that a user holds becomes a checked `Cloud`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.files.forms import checked
from cmpi_widget.files.network_files import is_edge_frame
from cmpi_widget.files.networks import as_network, is_adjacency, is_graph
from cmpi_widget.files.series import is_flat
from cmpi_widget.geometry.cloud import Cloud

if TYPE_CHECKING:
    from cmpi_widget.geometry.metrics import Metric, Space

_USUAL = (None, "euclidean")


def as_cloud(X: Any, *, precomputed: bool | None = False) -> Cloud:
    """Check X as points or, if `precomputed`, as a distance matrix; None accepts either.

    X is a path, an array of any real type, nested lists, a data frame, a sparse matrix, a stack of
    images or an AnnData. Arrays in memory are checked whole and not copied. Arrays on disk stay
    there, and their rows are checked as they are taken.
    """
    if isinstance(X, str | os.PathLike):
        from cmpi_widget.files.read import read

        X = read(X, distances=precomputed or None)
    return checked(X, precomputed=precomputed)


def as_data(X: Any, metric: Any = None) -> Cloud:
    """Whatever can be analysed: as `as_cloud`, and also a network or the values of a signal."""
    if metric == "shortest_path" and isinstance(X, str | os.PathLike):
        from cmpi_widget.files.read import read

        return read(X, network=True)
    if metric == "shortest_path" or is_graph(X) or (metric in _USUAL and is_edge_frame(X)):
        return as_network(X)
    if metric != "precomputed" and is_flat(X):
        from cmpi_widget.files.distances import judged

        return judged(checked(np.asanyarray(X)[:, None]))
    cloud = as_cloud(X, precomputed=metric == "precomputed" or None)
    told = any(cloud.choices.get(name) is not None for name in ("network", "distances"))
    left_open = metric == "euclidean" and not (told or cloud.network)
    return as_network(cloud) if left_open and is_adjacency(cloud) else cloud


def metric_for(cloud: Cloud, metric: Metric) -> Metric:
    """A cloud that was read as distances needs no metric to say so."""
    return "precomputed" if cloud.precomputed and not cloud.network and metric in _USUAL else metric


def as_space(X: Any, *, metric: Metric = "euclidean", **view: Any) -> Space:
    from cmpi_widget.geometry.metrics import Space, metric_name

    if metric_name(metric) == "shortest_path" or is_graph(X):
        return Space(as_data(X, "shortest_path"), metric=metric, **view)
    cloud = as_cloud(X, precomputed=metric_name(metric) == "precomputed" or None)
    return Space(cloud, metric=metric_for(cloud, metric), **view)
