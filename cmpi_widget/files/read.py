"""`read`: a file of any supported format, as a checked cloud."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.files import containers
from cmpi_widget.files.forms import checked, from_anndata, is_table, wrap
from cmpi_widget.files.keys import SeveralArrays
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.stores import Columns, Transposed

__all__ = ["SUFFIXES", "SeveralArrays", "read"]

_CONTAINERS = {
    ".npz": containers.read_npz,
    ".mat": containers.read_mat,
    ".zarr": containers.read_zarr,
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".h5ad"), containers.read_hdf5),
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TRIANGLES = (".lower_distance_matrix", ".upper_distance_matrix")
_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xyz", ".off", ".distance_matrix", *_TRIANGLES)
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")
SUFFIXES = (
    *(".npy", ".parquet", ".pq", ".feather", ".mtx", ".mtx.gz", *_CONTAINERS, *_WORKBOOKS, *_TEXT),
    *(table + packing for table in (".csv", ".tsv", ".txt") for packing in _COMPRESSED),
)
_ELSEWHERE = {
    ".cmpi": "This is a saved result. Open it with load, or with `cmpi lab`.",
    **dict.fromkeys(
        (".pkl", ".pickle", ".pt", ".joblib"),
        "Pickles can run code, so they are not read. Load it yourself and pass the array.",
    ),
    **dict.fromkeys((".rds", ".rdata", ".rda"), "Save it from R with write.csv, and read that."),
    ".json": "Load it with json or pandas, and pass the rows.",
}

Names = str | int | Sequence[str | int]


def read(
    source: Any,
    *,
    key: str | None = None,
    columns: Names | None = None,
    labels: Names = (),
    transpose: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Cloud:
    """Read a file of points or distances; or choose columns of data that is already in memory.

    key: the array or sheet, in a file with several.
    columns: the coordinates, by name or position from 0. A table's other columns become labels.
    labels: columns that are no coordinates, although they hold numbers.
    transpose: each column of the file is a point. `columns` and `labels` then refer to its rows.
    header, decimal: whether the first row names the columns, and "." or ",". By default both are
        read off the data, and the cloud's `notes` tell what was decided.
    encoding: of a text file, if it is not UTF-8.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    finish = partial(
        _finish,
        columns=None if columns is None else _listed(columns),
        labels=_listed(labels),
        transpose=transpose,
    )
    if not isinstance(source, str | os.PathLike):
        return finish(source if key is None else _member(source, key))
    path = Path(source).expanduser()
    path.stat()
    try:
        return replace(finish(_open(path, key, header, decimal, encoding)), source=path)
    except (SeveralArrays, MemoryError, PermissionError):
        raise
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{path.name}: {error}") from None
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise ValueError(
            f"{path.name} cannot be read ({error}). Check that it is complete, and that its suffix "
            "is right."
        ) from error


def _listed(names: Names) -> list[str | int]:
    return [names] if isinstance(names, str | int | np.integer) else list(names)


def _member(data: Any, key: str) -> Cloud:
    if not hasattr(data, "obsm"):
        raise ValueError("The key option applies to files and to AnnData.")
    return from_anndata(data, key)


def _open(
    path: Path, key: str | None, header: bool | None, decimal: str | None, encoding: str | None
) -> Any:
    """The file's content: an array, a frame, a Table or a Cloud."""
    suffix = path.suffix.lower()
    inner = Path(path.stem).suffix.lower() if suffix in _COMPRESSED else suffix
    if suffix in _ELSEWHERE:
        raise ValueError(_ELSEWHERE[suffix])
    if path.is_dir() and suffix not in (".zarr", ".parquet"):
        raise ValueError("This is a folder. Choose a file in it.")
    if path.is_file() and not path.stat().st_size:
        raise ValueError("It is empty.")
    if suffix in _CONTAINERS:
        return _CONTAINERS[suffix](path, key)
    if suffix in _WORKBOOKS:
        from cmpi_widget.files.sheets import read_sheet

        return read_sheet(path, key, header=header, decimal=decimal)
    if key is not None:
        raise ValueError("This format holds one table, so it takes no key. Use the columns option.")
    if suffix == ".npy":
        return np.lib.format.open_memmap(path, mode="r")
    if suffix in (".parquet", ".pq", ".feather"):
        from pyarrow import feather, parquet

        return (feather if suffix == ".feather" else parquet).read_table(path)
    if inner == ".mtx":
        from scipy.io import mmread

        return mmread(path, spmatrix=False)

    from cmpi_widget.files import text

    data = text.load_text(path, encoding)
    if inner in _TRIANGLES or text.is_triangle(data):
        matrix = text.read_triangle(data, upper=inner == ".upper_distance_matrix")
        return checked(matrix, precomputed=True)
    return text.read_table(data, header=header, decimal=decimal)


def _finish(
    content: Any, *, columns: list[str | int] | None, labels: list[str | int], transpose: bool
) -> Cloud:
    choosing = columns is not None or bool(labels)
    if is_table(content) and not transpose:
        from cmpi_widget.files.data_frames import from_frame

        cloud, choosing = from_frame(content, columns, labels), False
    else:
        cloud = content if isinstance(content, Cloud) else wrap(content)
    if transpose:
        cloud = _transposed(cloud)
    if choosing:
        cloud = _chosen(cloud, columns, labels)
    small_map = (
        isinstance(cloud.points, np.ndarray) and cloud.points.nbytes <= containers.LOAD_BYTES
    )
    if (small_map or not cloud.on_disk) and not is_table(content):
        cloud.check_whole()
    rows, width = cloud.shape
    if rows <= 20 and width >= 10 * rows and not transpose:
        advice = f"There are only {rows} rows. If each column is a point, use the transpose option."
        cloud = replace(cloud, notes=(*cloud.notes, advice))
    return cloud


def _transposed(cloud: Cloud) -> Cloud:
    """The last axis becomes the points; names of columns and of rows change places."""
    from cmpi_widget.files.tables import label_frame

    points = cloud.points
    if cloud.is_sparse:
        points = points[:].T
    elif isinstance(points, np.ndarray):
        points = np.moveaxis(points.reshape(len(cloud), *(cloud.image_shape or [-1])), -1, 0)
    else:
        points = points.store if isinstance(points, Transposed) else Transposed(points)
    names = None if cloud.labels is None else [*map(str, cloud.labels.iloc[:, 0])]
    named = [("name", np.array(cloud.columns, dtype=object))] if cloud.columns else []
    labels = label_frame(named)
    row_names = None if labels is None else labels.set_index("name").index
    turned = replace(wrap(points), labels=labels, notes=cloud.notes, row_names=row_names)
    return turned if turned.image_shape else replace(turned, columns=names)


def _chosen(cloud: Cloud, columns: list[str | int] | None, labels: list[str | int]) -> Cloud:
    from cmpi_widget.files.tables import label_frame, positions

    if len(cloud.points.shape) > 2:
        raise ValueError("Columns cannot be chosen from a stack of images that stays on disk.")
    width = cloud.shape[1]
    names = cloud.columns or [f"column {j}" for j in range(width)]
    labelled = positions(labels, cloud.columns, width)
    wanted = range(width) if columns is None else positions(columns, cloud.columns, width)
    kept = [j for j in wanted if j not in labelled]
    points = Columns(cloud.points, kept) if cloud.on_disk else cloud.points[:, kept]
    frame = cloud.labels
    if labelled:
        values = Columns(cloud.points, labelled)
        table = np.vstack([block for _, block in Cloud(values).chunks()])
        extra = label_frame([(names[j], table[:, k]) for k, j in enumerate(labelled)])
        frame = extra if frame is None else frame.assign(**extra)
    return replace(
        cloud,
        points=wrap(points).points,
        columns=[names[j] for j in kept],
        labels=frame,
        image_shape=None,
    )
