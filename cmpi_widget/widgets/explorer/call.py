"""`explore`, the call that opens an Explorer."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

from cmpi_widget.core.options import documents_options
from cmpi_widget.geometry.metrics import Metric
from cmpi_widget.widgets.explorer.explorer import Explorer


def _opens_explorer[**Arguments](
    signature: Callable[Arguments, None],
) -> Callable[Arguments, Explorer]:
    """Pass on only the options that were given, since those alone override a result's own."""

    @wraps(signature)
    def call(*data: Any, **given: Any) -> Explorer:
        signature(*data, **given)
        given.pop("progress", None)
        return Explorer(*data, **given)

    call.__annotations__["return"] = Explorer
    return call


@_opens_explorer
@documents_options
def explore(
    X: Any = None,
    *,
    labels: Any = None,
    embedding: Any = None,
    sample_size: int | str = "auto",
    n_samples: int = 50,
    samples: Any = None,
    sampling: str = "auto",
    rare: bool | str = "auto",
    degree: int = 1,
    metric: Metric = "euclidean",
    prepare: str | None = "auto",
    pca: int | None = None,
    wrap: Any = None,
    weights: Any = None,
    affinity: str = "A",
    sigma: float | str = "auto",
    resolution: int = 500,
    seed: int = 0,
    n_jobs: int = -1,
    executor: Any = None,
    checkpoint: str | os.PathLike | None = None,
    progress: bool | str = "auto",
    key: str | None = None,
    columns: Any = None,
    ignore: Any = (),
    transpose: bool | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: str = "refuse",
    distances: bool | None = None,
    network: bool | None = None,
) -> None:
    """Explore a point cloud in a live widget. Returns at once, and computes in the background.

    Bad options raise here; errors in the data show in the widget.

    Parameters
    ----------
    X : anything that `cmpi` takes, or a Result, optional
        With none, the widget offers examples, the notebook's arrays and a file.
    labels : array-like, DataFrame or str, optional
        A value per row, a table of them, or a label's name, to colour the cloud by. Columns that
        are named here are left out of the analysis.
    embedding : array-like, optional
        A position in the plane per row, such as a UMAP. It affects only the picture.
    {options}
    progress : bool or "auto"
        Ignored: the widget has its own bar.
    key : str, optional
        The array or sheet. This and the rest are the options of `read`, and of the "Read as" panel.
    columns : str, int or list of them, optional
        The coordinates.
    ignore : str, int or list of them
        Columns to leave out.
    transpose : bool, optional
        Whether each column is a point.
    header : bool, optional
        Whether the first row names the columns.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        That of a text file which is not UTF-8.
    missing : {"refuse", "drop"}
        Whether a missing coordinate is an error, or its row is left out.
    distances : bool, optional
        Whether the numbers are distances between points, or their coordinates.
    network : bool, optional
        Whether this is an edge list or an adjacency matrix.

    Returns
    -------
    Explorer
    """
