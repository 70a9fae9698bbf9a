"""Part of the data, opened as data of its own: a group, or the rows inside a lasso."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cmpi_widget.core.options import Options
from cmpi_widget.files.groups import part_of
from cmpi_widget.geometry.projection import row_entries
from cmpi_widget.results.scan import FEWEST_ROWS, options_for
from cmpi_widget.widgets.explorer.code import placeholder
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.scene import Scene
from cmpi_widget.widgets.explorer.source import Source

_BLOCK_ROWS, _BLOCK_ENTRIES = 50_000, 1 << 22
_OF_ROWS = ("weights", "samples", "checkpoint")
_OF_COLUMNS = ("metric", "prepare", "pca", "wrap")


@dataclass(eq=False, kw_only=True)
class PartSource(Source):
    """`rows` of the `whole`. `choice` is Python for them, as `cw.part` takes it."""

    whole: Source
    rows: np.ndarray
    name: str
    choice: str
    left: dict[str, Any] = field(default_factory=dict)  # the options that fit the whole alone

    @property
    def outdated(self) -> bool:
        return self.whole.outdated

    def holds(self, data: Any) -> bool:
        return self.whole.holds(data)

    def again(self, reading: dict[str, Any] | None = None) -> Source:
        """Once the data has changed, the same rows are no longer the same part."""
        return self.whole.again(reading)

    def read_code(self, data: str) -> str:
        return f"cw.part({self.whole.read_code(data)}, {self.choice})"


def whole_of(model: Model) -> tuple[Source | None, Options]:
    """The source of all the rows, and the present options as they apply to it."""
    if not isinstance(model.source, PartSource):
        return model.source, model.options
    left = dict(model.source.left)
    if not np.ndim(model.options.weights):  # a filter that is fitted anew suits any rows
        left["weights"] = model.options.weights
    return model.source.whole, replace(model.options, **left)


def open_part(model: Model, rows: np.ndarray, name: str, choice: str = placeholder("rows")) -> None:
    """Analyse these increasing rows of the whole by themselves."""
    whole, options = whole_of(model)
    assert whole is not None
    if len(rows) < FEWEST_ROWS:
        raise ValueError(f"A part needs {FEWEST_ROWS} rows, and this one has {len(rows)}.")
    source = PartSource(
        lambda: part_of(whole.unchanged("Opening a part"), rows),
        whole.code,
        None if whole.labels is None else whole.labels.iloc[rows],
        None if whole.embedding is None else whole.embedding[rows],
        whole=whole,
        rows=rows,
        name=name,
        choice=choice,
        left={option: getattr(options, option) for option in _OF_ROWS},
    )
    _open(model, source, options_for(options, rows))


def open_whole(model: Model) -> None:
    whole, options = whole_of(model)
    assert whole is not None
    _open(model, whole.again() if whole.outdated else whole, options)


def _open(model: Model, source: Source, options: Options) -> None:
    names = (*_OF_ROWS, *_OF_COLUMNS)
    if isinstance(model.colour_by, str):
        source.asked_label = model.colour_by
    model.open_related(source, **{name: getattr(options, name) for name in names})


def rows_like(model: Model, scene: Scene, chosen: np.ndarray) -> np.ndarray:
    """All the rows whose nearest row on show is among the `chosen` positions in the scene."""
    from scipy.spatial import KDTree

    inside = np.zeros(len(scene.rows), bool)
    inside[chosen] = True
    if len(scene.rows) == model.n_rows:
        return scene.rows[inside]
    if model.has_points or model.projection == "embedding":
        tree, place = KDTree(scene.points), getattr(scene.place, "find", scene.place)
        step = min(_BLOCK_ROWS, _BLOCK_ENTRIES // row_entries(model.cloud) + 1)

        def nearest(rows: np.ndarray) -> np.ndarray:
            return tree.query(place(rows))[1]
    else:
        space, step = model.result.record.data("A lasso").space, _BLOCK_ENTRIES // len(inside)

        def nearest(rows: np.ndarray) -> np.ndarray:
            return space.between(scene.rows, rows).argmin(axis=0)

    blocks = np.array_split(np.arange(model.n_rows), model.n_rows // step + 1)
    return np.concatenate([rows[inside[nearest(rows)]] for rows in blocks])
