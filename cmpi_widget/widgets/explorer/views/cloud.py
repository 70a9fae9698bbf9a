"""The cloud in the plane, with the cycles of its features drawn through it."""

import base64
from html import escape

import numpy as np
from PIL import Image

from cmpi_widget.figures.style import GAP, feature_colours, gap_edges, on_cloud, simplex_edges
from cmpi_widget.geometry.periodic import turns_of
from cmpi_widget.meaning.overview import column_title
from cmpi_widget.verdict.answer import FEATURE_NOUNS
from cmpi_widget.widgets.explorer.model import ANGLE, Model, cycle_rows
from cmpi_widget.widgets.explorer.scene import Column, column_names
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Control, box, show
from cmpi_widget.widgets.kit.plots import INK, PAPER, SOFT, Plot, next_after, png_bytes, tint_key

_REACH = 0.12  # of a click, in heights of the plot
_THUMBNAILS = 12
_THUMBNAIL_SIDE = 64
_UNCOLOURED = ("none",)  # a tuple, like ANGLE, so that no label's name can equal it


class CloudView(Card):
    """The cloud with the selected feature's cycle, or else those of the real features.

    Click a cycle to select it.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.plot = Plot()
        self._dots, self._halo = self.plot.layer(4), self.plot.layer(5)
        self._others = self.plot.layer(1.5)
        self._sides, self._corners = self.plot.layer(2.5), self.plot.layer(6)
        self._cut, self._gaps = self.plot.layer(5), self.plot.layer(2.5, line_style="dashed")
        self._film = self._words = ""
        self._projection = Control(light.Dropdown(tooltip="How to place the rows"), self._project)
        self._colour = Control(
            light.Dropdown(tooltip="Colour by a label, or by the angle along the selected loop"),
            lambda by: model.set_trait("colour_by", None if by == _UNCOLOURED else by),
        )
        self._columns = [
            Control(light.Dropdown(description=axis, tooltip=f"The column on {axis}"), self._choose)
            for axis in "xy"
        ]
        self._column_bar = box("cmpi-card-head", *(column.widget for column in self._columns))
        hint = "Your rows in two dimensions. Features are found in all dimensions."
        tools = self._projection.widget, self._colour.widget
        super().__init__("Cloud", self.plot, *tools, hint=hint, classes="cmpi-cloud")
        self.children = (*self.children[:2], self._column_bar, *self.children[2:])
        self.plot.on_click(self._pick)
        self.watch(model, "cloud scene projection result", self._draw_projection)
        self.watch(model, "scene colour_by result", self._draw_colour_choice)
        self.watch(model, "scene tint", self._draw_points)
        self.watch(model, "scene tint shown selected", self._draw_cycles)
        for runner in (model.placing, model.tinting):
            self.watch(runner, "status", self._write_caption)

    def _project(self, choice: str) -> None:
        model = self._model
        model.projection = (0, int(model.cloud.shape[1] > 1)) if choice == "columns" else choice

    def _choose(self, _: int) -> None:
        self._model.projection = tuple(column.widget.value for column in self._columns)

    def _draw_projection(self) -> None:
        model = self._model
        by_columns = isinstance(model.projection, tuple)
        names = {
            "pca": "PCA",
            "columns": "columns",
            "embedding": "embedding",
            "loop": "loop's plane",
        }
        choices = tuple((names[choice], choice) for choice in model.projections)
        self._projection.set("columns" if by_columns else model.projection, options=choices)
        show(self._projection.widget, len(choices) > 1)
        show(self._column_bar, by_columns and model.cloud.shape[1] > 2)
        if by_columns:
            columns = tuple((name, k) for k, name in enumerate(column_names(model.cloud)))
            for control, number in zip(self._columns, model.projection, strict=True):
                control.set(number, options=columns)

    def _draw_colour_choice(self) -> None:
        model = self._model
        choices = [("no colour", _UNCOLOURED)]
        choices += [(_colouring_name(by), by) for by in model.colourings]
        chosen = model.colour_by if model.colour_by in model.colourings else _UNCOLOURED
        self._colour.set(chosen, options=tuple(choices))
        show(self._colour.widget, len(choices) > 1)

    def _draw_points(self) -> None:
        scene, tint = self._model.scene, self._model.tint
        if scene is None:
            self._dots.clear()
        else:
            self.plot.fit(scene.points, equal=scene.equal_units)
            self.plot.label(*scene.axes)
            self._dots.mark.stroke_width = 3 if len(scene.rows) > 1500 else 4.5
            self._dots.dots(scene.points, tint.colours, tint.opacity)
        self._write_caption()

    def _draw_cycles(self) -> None:
        model = self._model
        result, scene, selected = model.shown, model.scene, model.selected
        # Cycles cost time and jump about, so a partial result shows one only on request.
        placed = scene is not None and result is not None
        leaders = on_cloud(result.record, None) if placed and result is model.result else []
        features = [selected] if placed and selected is not None else leaders
        cycles = [result.places.cycle(feature) for feature in features]
        self._strokes, self._owners = _strokes(model, sorted({*leaders, *features}))
        chosen = np.isin(self._owners, features)
        sides, owners = self._strokes[chosen], self._owners[chosen]
        corners = [scene.place(np.unique(cycle)) for cycle in cycles]
        points = np.vstack([np.empty((0, 2)), *corners])
        corner_owners = np.repeat(features, [len(own) for own in corners])
        # The other real features stay in sight, so that a click can move to one of them.
        self._others.mark.stroke_width = (9, 1.5, 0.5)[result.degree if placed else 1]
        self._others.segments(self._strokes[~chosen], SOFT, 0.45)

        loops = bool(features) and result.degree == 1
        plain = model.tint.is_plain  # on a coloured cloud, ink stands out best
        self._halo.segments(sides if loops and plain else [], PAPER, 0.8)
        self._sides.mark.stroke_width = (2.5 if plain else 1.5) if loops else 0.8
        self._sides.segments(sides, feature_colours(owners) if plain else INK)
        self._corners.mark.stroke_width = (
            12 if features and result.degree == 0 else 6 if plain else 4
        )
        self._corners.dots(points, feature_colours(corner_owners) if plain else INK)

        gaps = gap_edges(result.record, features) if features else np.empty((0, 2), int)
        ends = scene.place(gaps.ravel()) if len(gaps) else []
        self._cut.segments(ends, PAPER)
        self._gaps.segments(ends, GAP)

        self._words = self._film = ""
        if len(features) == 1:
            rows = cycle_rows(cycles[0])
            noun = FEATURE_NOUNS[result.degree].capitalize()
            where = f"{len(rows)} rows" if result.degree else "a row on each side of its gap"
            self._words = f"{noun} {features[0]}: {where}. "
            self._film = _thumbnails(model, rows)
        if len(gaps):
            self._words += "A dashed line crosses a gap with no rows, so this does not count. "
        if model.has_points and np.isnan(points).any():
            self._words += "The data has changed since it was opened, so no cycle can be drawn. "
        self._write_caption()

    def _write_caption(self) -> None:
        model, some = self._model, ""
        if model.scene is not None and len(model.scene.rows) < model.n_rows:
            some = f"Showing {len(model.scene.rows):,} of {model.n_rows:,} rows. "
        key = tint_key(model.tint)
        for status in (model.tinting.status, model.placing.status):
            if status.state in ("running", "failed") and status.message:
                key = escape(status.message)
        self.caption.value = f"{self._words}{some}<div>{key}</div>{self._film}"

    def _pick(self, x: float, y: float) -> None:
        along = np.linspace(0, 1, 5)[:, None, None]
        points = along * self._strokes[:, 0] + (1 - along) * self._strokes[:, 1]
        apart = self.plot.separations(points, x, y).reshape(len(along), -1).min(axis=0)
        selected = self._model.selected
        if not (apart <= _REACH).any():
            self._model.selected = None
            return
        # Where cycles run together, each click takes the next.
        near = np.unique(self._owners[apart <= np.nanmin(apart) + 0.005]).tolist()
        self._model.selected = next_after(selected, near)


def _colouring_name(by: object) -> str:
    if isinstance(by, Column):
        return column_title(by.name)
    return "loop angle" if by == ANGLE else str(by)


def _strokes(model: Model, features: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The (m, 2, 2) sides of these features' cycles, and whose each is. A cluster's are dots."""
    cycles = [model.shown.places.cycle(feature) for feature in features]
    pairs = [simplex_edges(cycle) if cycle.shape[1] > 1 else cycle.repeat(2, 1) for cycle in cycles]
    ends = [model.scene.place(rows.ravel()).reshape(-1, 2, 2) for rows in pairs]
    owners = np.repeat(features, [len(rows) for rows in pairs]).astype(int)
    sides = np.vstack([np.empty((0, 2, 2)), *ends])
    if features and isinstance(model.projection, tuple) and (wrap := model.shown.options["wrap"]):
        # A side that leaves by one edge of a periodic column returns by the other, not across.
        turns = turns_of(model.cloud, wrap)[[*model.projection]]
        within = ~((abs(sides[:, 1] - sides[:, 0]) > turns / 2) & (turns > 0)).any(axis=1)
        return sides[within], owners[within]
    return sides, owners


def _thumbnails(model: Model, rows: np.ndarray) -> str:
    """HTML of evenly spaced rows as pictures, on one scale of brightness."""
    cloud, source = model.cloud, model.source
    if cloud is None or cloud.image_shape is None or source is None or source.outdated:
        return ""
    rows = rows[np.linspace(0, len(rows), min(len(rows), _THUMBNAILS), False, dtype=int)]
    pictures = cloud.take(rows).reshape(-1, *cloud.image_shape)
    if pictures.ndim == 4 and pictures.shape[1] == 3 and pictures.shape[3] > 4:
        pictures = np.moveaxis(pictures, 1, 3)  # channels first
    if pictures.ndim == 4 and pictures.shape[3] in (3, 4):
        pictures = pictures[..., :3]
    else:
        while pictures.ndim > 3:  # one channel, or a volume: average over the shortest axis
            pictures = pictures.mean(axis=1 + int(np.argmin(pictures.shape[1:])))
    levels = ((pictures - pictures.min()) * (255 / (np.ptp(pictures) or 1))).astype(np.uint8)
    tags = []
    for number, values in zip(rows, levels, strict=True):
        picture = Image.fromarray(values)
        picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
        address = f"data:image/png;base64,{base64.b64encode(png_bytes(picture)).decode()}"
        tags.append(f'<img src="{address}" alt="row {number}" title="row {number}">')
    return f'<div class="cmpi-film">{"".join(tags)}</div>'
