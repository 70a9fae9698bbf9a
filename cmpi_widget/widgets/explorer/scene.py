"""The cloud as the Explorer draws it: some of its rows, their places in the plane, and colours."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cmpi_widget.figures.along import PLANE
from cmpi_widget.figures.style import COMPONENTS
from cmpi_widget.figures.tint import Ramp, Tint, label_tint, shades
from cmpi_widget.files.label_order import distinct_labels
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.pca import principal_components
from cmpi_widget.geometry.projection import fitting_rows, row_entries
from cmpi_widget.meaning.angles import along
from cmpi_widget.meaning.overview import column_title, overview
from cmpi_widget.widgets.explorer.source import Source

MOST_ROWS = 4000
_MOST_ENTRIES = 1 << 24  # read from a wide cloud for one picture
_FEWEST_ROWS = 500

Projection = str | tuple[int, int]  # "pca", "embedding", "loop", or two column numbers


@dataclass(frozen=True)
class Column:
    """As `colour_by`: one of the columns that `drivers` ranks."""

    name: Hashable


@dataclass(frozen=True, eq=False)
class Scene:
    """`rows` of the cloud at (m, 2) `points`. `place` gives the points of any other rows."""

    rows: np.ndarray
    points: np.ndarray
    axes: tuple[str, str]
    place: Callable[[np.ndarray], np.ndarray]
    labels: pd.DataFrame | None  # a row for each of `rows`
    equal_units: bool = True


def place_rows(source: Source, projection: Projection, prepared: Cloud | None = None) -> Scene:
    """A seeded subsample of the source's rows. PCA is of the `prepared` columns, if given."""
    place: Callable[[np.ndarray], np.ndarray]
    cloud = source.unchanged("Drawing the cloud") if source.analysis else Cloud(source.embedding)
    if isinstance(projection, tuple):
        names, (x, y) = column_names(cloud), projection
        place, axes = _columns(cloud, [x, y]), (names[x], names[y])
    elif projection == "embedding":
        place, axes = source.embedding.__getitem__, ("embedding 1", "embedding 2")
    else:
        place, axes = (
            principal_components(cloud if prepared is None else prepared, 2).rows,
            COMPONENTS,
        )
    rows = _shown_rows(cloud)
    points = place(rows)
    # Two columns may be in different units; equal axes would then flatten the picture to a line.
    spans = np.ptp(points, axis=0)
    equal = not isinstance(projection, tuple) or spans.max() <= 5 * spans.min()
    labels = None if source.labels is None else source.labels.iloc[rows]
    if projection != "embedding":
        place = _Places(source, place, dict(zip(rows.tolist(), points, strict=True)))
    return Scene(rows, points, axes, place, labels, equal)


def loop_scene(source: Source, result: Any, feature: int) -> Scene:
    """The same rows in the plane of one loop, which the leading components may hide."""
    found = along(result.record, feature)

    def place(rows: np.ndarray) -> np.ndarray:
        return found.at(rows).positions

    rows = _shown_rows(found.space.cloud)
    points, labels = place(rows), None if source.labels is None else source.labels.iloc[rows]
    known = dict(zip(rows.tolist(), points, strict=True))
    return Scene(rows, points, PLANE, _Places(source, place, known), labels)


def _shown_rows(cloud: Cloud) -> np.ndarray:
    most = np.clip(_MOST_ENTRIES // row_entries(cloud), _FEWEST_ROWS, MOST_ROWS)
    return fitting_rows(cloud, int(most))


@dataclass(frozen=True, eq=False)
class _Places:
    """Remembers where rows lie. Once the data has changed, further rows have no place."""

    source: Source
    find: Callable[[np.ndarray], np.ndarray]
    known: dict[int, np.ndarray]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        new = sorted(set(rows.tolist()) - self.known.keys())
        if new and not self.source.outdated:
            self.known.update(zip(new, self.find(np.array(new)), strict=True))
        return np.reshape([self.known.get(row, (np.nan, np.nan)) for row in rows.tolist()], (-1, 2))


def result_scene(result: Any, labels: pd.DataFrame | None) -> Scene:
    """The sampled rows where the result placed them, for when there are no coordinates."""
    layout = result.layout
    shown = fitting_rows(Cloud(layout.positions), MOST_ROWS)
    index, rows = pd.Index(layout.rows), layout.rows[shown]
    if labels is not None:
        labels = labels.iloc[rows]
    elif layout.labels is not None:
        labels = layout.labels.iloc[shown].rename(columns=str)
    # Rows that the result never sampled get index -1, and so no place.
    positions = np.vstack([layout.positions, [np.nan, np.nan]])

    def place(wanted: np.ndarray) -> np.ndarray:
        return positions[index.get_indexer(wanted)]

    return Scene(rows, positions[shown], COMPONENTS, place, labels)


def first_label(labels: pd.DataFrame, asked: str | None) -> str | None:
    """The label asked for, or else the first worth colouring by: no identifier, and no constant."""
    if asked in labels:
        return asked
    for name, values in labels.items():
        distinct = distinct_labels(values)[1]
        measured = distinct.dtype.kind == "M" or (
            distinct.dtype.kind == "f" and (distinct.to_numpy(float) % 1).any()
        )
        if len(distinct) > 1 and (measured or 2 * len(distinct) <= values.count()):
            return str(name)
    return None


def angle_tint(result: Any, feature: int, rows: np.ndarray) -> Tint:
    """A cyclic ramp for the rows' angles along a loop, fainter where they are uncertain."""
    turns, spreads, _ = along(result.record, feature).at(rows)
    opacity = np.where(spreads < 1, 0.9, 0.3)
    title, ramp = f"Angle round loop {feature}", Ramp("cyclic", "0", "2π")
    return Tint(shades(turns, "cyclic", 0, 1), opacity, title, ramp)


def column_tint(by: Column, labels: Any, result: Any, feature: int, rows: np.ndarray) -> Tint:
    course = overview(result.record, feature, labels).course
    title = column_title(by.name) + ", log count" * (bool(course.depth) and by.name in course.names)
    return label_tint(pd.Series(course.values(by.name, rows), name=title))


def column_names(cloud: Cloud) -> list[str]:
    return cloud.columns or [f"column {number}" for number in range(cloud.shape[1])]


def _columns(cloud: Cloud, pair: list[int]) -> Callable[[np.ndarray], np.ndarray]:
    if cloud.is_sparse:
        return lambda rows: cloud.take_sparse(rows)[:, pair].toarray()
    return lambda rows: cloud.take(rows)[:, pair]
