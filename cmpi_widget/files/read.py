"""`read`: a file of any supported format, as a checked cloud."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cmpi_widget.files import containers
from cmpi_widget.files.annotated import is_anndata
from cmpi_widget.files.choices import READ_OPTIONS, Choices, SeveralArrays
from cmpi_widget.files.formats import ELSEWHERE
from cmpi_widget.files.forms import checked, is_table, with_arrays, without_gaps, wrap
from cmpi_widget.files.network_files import (
    edges_in_text,
    is_edge_table,
    lists_named_edges,
    network_in,
    with_edge_doubt,
)
from cmpi_widget.files.networks import is_graph
from cmpi_widget.files.series import is_flat
from cmpi_widget.geometry.cloud import Cloud, Doubt
from cmpi_widget.geometry.stores import Part, Transposed

__all__ = ["READ_OPTIONS", "SUFFIXES", "SeveralArrays", "read"]

_CONTAINERS = {
    ".npz": containers.read_npz,
    ".mat": containers.read_mat,
    ".zarr": containers.read_zarr,
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".h5ad"), containers.read_hdf5),
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TRIANGLES = (".lower_distance_matrix", ".upper_distance_matrix")
_EDGES = (".edgelist", ".edges")
_TEXT = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".xvg", ".xyz", ".off", ".obj", ".pts", ".pdb"),
    *(".dist", ".distance_matrix", *_TRIANGLES, *_EDGES),
)
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")
SUFFIXES = (
    *(".npy", ".parquet", ".pq", ".feather", ".mtx", ".mtx.gz", *_CONTAINERS, *_WORKBOOKS, *_TEXT),
    *(table + packing for table in (".csv", ".tsv", ".txt") for packing in _COMPRESSED),
)
_BARCODE = re.compile("[ACGT]{12}")
_GENE = re.compile(r"genes?([ _.]?(ids?|names?|symbols?|\d+))?|ENS[A-Z]*G\d+.*", re.I)

Names = str | int | Sequence[str | int]


def read(
    source: Any,
    *,
    key: str | None = None,
    columns: Names | None = None,
    labels: Names = (),
    ignore: Names = (),
    transpose: bool | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Literal["refuse", "drop"] = "refuse",
    distances: bool | None = None,
    network: bool | None = None,
) -> Cloud:
    """Read a file of points or distances, or choose columns of data that is already in memory.

    An option that is None is read off the data, and the cloud's `notes` tell what was decided.

    Parameters
    ----------
    source : path, array, table or AnnData
        A file, a 10x Genomics folder, or data in memory.
    key : str, optional
        The array or sheet, in a file with several. Of an AnnData, X is the default.
    columns : str, int or list of them, optional
        The coordinates, by name or position from 0. A table's other columns become labels.
    labels, ignore : str, int or list of them
        Columns that are not coordinates, to be kept as labels or left out.
    transpose : bool, optional
        Whether each column is a point. The three options above then refer to rows.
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
        Whether this is an edge list or an adjacency matrix. Of an edge list, `columns` names the
        two ends and maybe the length.

    Returns
    -------
    Cloud
        The points or distances, with their names and labels.

    Raises
    ------
    ValueError
        If the data is faulty or ambiguous. The message names the place, and the option to set.

    Examples
    --------
    >>> read({"u": [0.5, 1.5, None], "v": [2.5, 0.5, 1.5]}, missing="drop").shape
    (2, 2)
    """
    given = locals()
    return read_with(source, Choices(**{name: given[name] for name in READ_OPTIONS}))


def read_with(source: Any, choices: Choices) -> Cloud:
    if not isinstance(source, str | os.PathLike):
        if choices.key is not None and not is_anndata(source):
            raise ValueError("The key option applies to files and to AnnData.")
        return _finish(source, choices, from_file=False)
    path = Path(source).expanduser()
    reopen = partial(_reopen, path.absolute(), path.stat().st_mtime_ns)
    try:
        content = _open(path, choices)
        content = with_arrays(content, reopen) if isinstance(content, Cloud) else content
        return replace(_finish(content, choices, from_file=True), source=path)
    except SeveralArrays, MemoryError, PermissionError:
        raise
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{path.name}: {error}") from None
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise ValueError(
            f"{path.name} cannot be read ({error}). Check that it is complete, and that its suffix "
            "is right."
        ) from error


def _reopen(path: Path, modified: int, choices: Choices) -> Cloud:
    if not path.exists() or path.stat().st_mtime_ns != modified:
        raise ValueError(f"{path} has changed since it was read. Read it again.")
    return _open(path, choices)


def _open(path: Path, choices: Choices) -> Any:
    """The file's content: an array, a frame, a Table or a Cloud."""
    if path.is_dir() and path.suffix.lower() not in (".zarr", ".parquet"):
        if len(matrices := list(path.glob("*matrix.mtx*"))) != 1:
            raise ValueError(
                "This is a folder, and not one from 10x Genomics. Choose a file in it."
            )
        path = matrices[0]
    suffix = path.suffix.lower()
    inner = Path(path.stem).suffix.lower() if suffix in _COMPRESSED else suffix
    if inner in ELSEWHERE:
        raise ValueError(ELSEWHERE[inner])
    if path.is_file() and not path.stat().st_size:
        raise ValueError("It is empty.")
    if suffix in _CONTAINERS:
        return _CONTAINERS[suffix](path, choices)
    if suffix in _WORKBOOKS:
        from cmpi_widget.files.sheets import read_sheet

        return read_sheet(path, choices)
    if choices.key is not None:
        raise ValueError("This format holds one table, so it takes no key. Use the columns option.")
    if suffix == ".npy":
        return np.load(path, "r" if path.stat().st_size > containers.LOAD_BYTES else None)
    if suffix in (".parquet", ".pq", ".feather"):
        from pyarrow import feather, parquet

        return (feather if suffix == ".feather" else parquet).read_table(path)
    if inner == ".mtx":
        return containers.read_mtx(path, choices)
    from cmpi_widget.files.text import read_text

    if inner in _EDGES and choices.network is None and choices.distances is None:
        choices.network = True
    if choices.network:
        choices.encoding = choices.encoding or "utf-8"
        if edges := edges_in_text(path, choices):
            return edges
    header, content = choices.header, None
    try:
        content = read_text(path, inner, choices)
    except ValueError:
        if not lists_named_edges(path, choices):
            raise
    if content is not None and not is_edge_table(content, choices):
        return content
    choices.network, choices.header = True, header  # words give the usual rule nothing to go by
    return edges_in_text(path, choices) or content


def _finish(content: Any, choices: Choices, from_file: bool) -> Cloud:
    if choices.network or is_graph(content) or is_edge_table(content, choices):
        choices.network = True
        return replace(network_in(content, choices), choices=choices.made())
    if is_flat(content):
        content = np.asanyarray(content)[:, None]
    named = [*(choices.columns or ()), *choices.labels, *choices.ignore]
    if choices.transpose is None:
        names = (getattr(content, "names", None) or []) if from_file else []
        cells = len(names) > 3 and all(map(_BARCODE.search, names[-3:]))
        choices.transpose = cells and not {*named} & {*names}
        if choices.transpose:
            content.notes.append("The columns are named by cells' barcodes, so each is a point.")
    if is_table(content) and choices.transpose:
        cloud = wrap(content, Choices(missing=choices.missing, distances=False))
    else:
        cloud = wrap(content, choices)
    choices.untouched = cloud = _transposed(cloud) if choices.transpose else cloud
    if (named or choices.columns is not None) and choices.table is None:
        cloud = _chosen(cloud, choices)
    if (
        choices.distances is None
        and from_file
        and (len(cloud) == cloud.shape[1] or 1 in cloud.shape)
    ):
        from cmpi_widget.files.distances import judged

        cloud = judged(cloud)
    cloud = replace(cloud, choices={**cloud.choices, **choices.made()})
    if choices.missing == "drop" and not (choices.distances or cloud.is_distance_matrix):
        cloud = without_gaps(cloud)
    cloud = checked(cloud, precomputed=choices.distances or None)
    if from_file and choices.network is None and choices.distances is None:
        cloud = with_edge_doubt(cloud)

    rows, width = cloud.shape
    table = choices.table  # its first heading or name may tell that its rows are genes
    first = [table.name(0), str(np.asarray(table.columns[0][:1])[0])] if table and from_file else []
    if not choices.transpose and (
        (rows <= 20 and width >= 10 * rows) or (width > 3 and any(map(_GENE.fullmatch, first)))
    ):
        advice = (
            f"Its {rows:,} rows are taken as points. If the columns are, use the transpose option."
        )
        cloud = replace(cloud, notes=(*cloud.notes, Doubt(advice)))
    return cloud


def _transposed(cloud: Cloud) -> Cloud:
    """The last axis becomes the points; names of columns and of rows change places."""
    points = cloud.points
    if cloud.is_sparse:
        points = points[:].T
    elif isinstance(points, np.ndarray):
        points = np.moveaxis(points.reshape(len(cloud), *(cloud.image_shape or [-1])), -1, 0)
    else:
        points = points.store if isinstance(points, Transposed) else Transposed(points)
    turned = replace(wrap(points), notes=cloud.notes, precomputed=cloud.precomputed)
    if cloud.columns:
        import pandas as pd

        row_names = pd.Index(cloud.columns, name="name")
        turned = replace(turned, row_names=row_names, labels=row_names.to_frame(index=False))
    names = cloud.row_names
    if cloud.labels is not None and (names is None or names.dtype.kind == "i"):
        names = cloud.labels.iloc[:, 0]
    return (
        turned
        if names is None or turned.image_shape
        else replace(turned, columns=[*map(str, names)])
    )


def _chosen(cloud: Cloud, choices: Choices) -> Cloud:
    from cmpi_widget.files.tables import label_frame

    if len(cloud.points.shape) > 2 or cloud.precomputed:
        raise ValueError("Columns cannot be chosen from distances, or from images on disk.")
    names = cloud.columns or [f"column {j}" for j in range(cloud.shape[1])]
    kept, labelled = choices.split(cloud)
    points = Part(cloud.points, columns=kept) if cloud.on_disk else cloud.points[:, kept]
    frame = cloud.labels
    if labelled:
        blocks = (
            block for _, block in Cloud(Part(cloud.points, None, labelled)).unchecked_chunks()
        )
        table = np.vstack([block.toarray() if cloud.is_sparse else block for block in blocks])
        extra = label_frame([(names[j], table[:, k]) for k, j in enumerate(labelled)])
        frame = extra if frame is None else frame.assign(**extra)
    columns = [names[j] for j in kept]
    return replace(cloud, points=points, columns=columns, labels=frame, image_shape=None)
