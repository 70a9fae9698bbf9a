"""Plots that stay quick with thousands of marks: axes, a raster, and layers of dots and lines.

A bqplot `Scatter` makes an element per point and takes seconds for a large cloud. A `Layer`
draws the points of one colour as a single path of round-capped strokes instead. Clicks land on
the raster beneath, in data coordinates, and `nearest` finds what was meant.
"""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import escape
from typing import Any

import bqplot as bq
import numpy as np
from PIL import Image

from cmpi_widget.figures.diagram import DiagramFrame
from cmpi_widget.figures.style import COLOUR_MAPS, FAINT
from cmpi_widget.figures.tint import Tint, levels, palette, shades
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.runner import DRAWING

INK = "var(--cmpi-ink)"
SOFT = "var(--cmpi-soft)"
PAPER = "var(--cmpi-paper)"
ASPECT = 4 / 3  # of every plot, as theme.css sets it
# In proportion to ASPECT, so that the area inside the axes has that shape at any size.
_MARGINS = {"top": 8, "bottom": 37, "left": 50, "right": 10}
_STROKES_PER_PATH = 64
HAZE = "haze"  # as a raster's colour map: from clear to grey, which suits either theme
_FIXED = {"x": True, "y": True}  # limits are set here, so bqplot need not scan the data for them


class Layer:
    """Dots or segments of one width, in any colours. Colours that appear later lie on top."""

    def __init__(self, scales: dict[str, bq.Scale], width: float, **style: Any) -> None:
        self.mark = light.Lines(scales=scales, stroke_width=width, preserve_domain=_FIXED, **style)

    def dots(self, points: Any, colours: Any = FAINT, opacity: Any = 1.0) -> None:
        """Show (n, 2) points. `colours` and `opacity` are one value, or one for each point."""
        self._strokes(np.asarray(points, float).reshape(-1, 1, 2), colours, opacity)

    def segments(self, ends: Any, colours: Any = FAINT, opacity: Any = 1.0) -> None:
        """Show (n, 2, 2) segments: the two ends of each."""
        self._strokes(np.asarray(ends, float).reshape(-1, 2, 2), colours, opacity)

    def curves(self, curves: Sequence[Any], colours: Any = FAINT, opacity: Any = 1.0) -> None:
        """Show a few lines, each through its own (m, 2) points."""
        paths = np.full((len(curves), max([2, *map(len, curves)]), 2), np.nan)
        for path, curve in zip(paths, curves, strict=True):
            path[len(path) - len(curve) :] = curve
        self._send(paths, *(np.broadcast_to(v, len(curves)) for v in (colours, opacity)))

    def clear(self) -> None:
        self.curves([])

    def _strokes(self, strokes: np.ndarray, colours: Any, opacity: Any) -> None:
        from pandas import factorize

        count, length, _ = strokes.shape
        colours = np.broadcast_to(colours, count)
        opacity = np.broadcast_to(np.round(opacity, 2), count)
        styles = factorize(factorize(colours)[0] + 1j * opacity)[0]
        # bqplot wants paths of equal length that end on a point, so each style fills as many as
        # it needs, with the padding in front.
        per_path = min(_STROKES_PER_PATH, max(count, 1))
        order = np.argsort(styles, kind="stable")
        sizes = np.bincount(styles)
        n_paths = -(-sizes // per_path)
        padding = n_paths * per_path - sizes
        slots = np.arange(count) + np.cumsum(padding)[styles[order]]
        paths = np.full((n_paths.sum() * per_path, length + 1, 2), np.nan)  # NaN lifts the pen
        paths[slots, 1:] = strokes[order]
        lasts = order[slots % per_path == per_path - 1]
        paths = paths.reshape(-1, per_path * (length + 1), 2)
        self._send(paths, colours[lasts], opacity[lasts])

    def _send(self, paths: np.ndarray, colours: np.ndarray, opacity: np.ndarray) -> None:
        x, y = np.moveaxis(paths, 2, 0) if len(paths) else np.empty((2, 0))
        with self.mark.hold_sync():
            # An array with NaN never equals itself, so traitlets would send it again each time.
            for name, values in (("x", x), ("y", y)):
                if not np.array_equal(getattr(self.mark, name), np.squeeze(values), equal_nan=True):
                    setattr(self.mark, name, values)
            if len(paths):
                self.mark.colors, self.mark.opacities = colours.tolist(), opacity.tolist()


class Plot(light.Figure):
    """A pair of axes over a raster. Add layers once, then update them.

    `gutter` leaves that share of the x range free on the right, for a marginal curve.
    """

    marks: list[bq.Mark]

    def __init__(
        self, x_label: str = "", y_label: str = "", *, axes: bool = True, gutter: float = 0.0
    ) -> None:
        self._gutter = gutter
        self.x, self.y = (light.LinearScale(min=0, max=1, allow_padding=False) for _ in "xy")
        self._scales = {"x": self.x, "y": self.y}
        # bqplot repaints for another widget, not for a new value, so two pictures take turns.
        picture, self._spare = (light.Image(value=_clear_png()) for _ in range(2))
        self._raster = bq.Image(image=picture, scales=self._scales, pixelated=False)
        self._filled = False
        ticks = {"num_ticks": 5, "grid_lines": "none", "tick_format": "~g"}
        both = [
            light.Axis(scale=self.x, label=x_label, label_offset="31px", **ticks),
            light.Axis(scale=self.y, label=y_label, label_offset="39px", side="left", **ticks),
        ] if axes else []  # fmt: skip
        super().__init__(
            marks=[self._raster],
            axes=both,
            scale_x=self.x,
            scale_y=self.y,
            layout=light.Layout(),
            fig_margin=_MARGINS if axes else dict.fromkeys(_MARGINS, 0),
            padding_y=0,
            display_toolbar=False,
            _dom_classes=("cmpi-plot",),
        )

    def layer(self, width: float, **style: Any) -> Layer:
        """A new top layer, `width` pixels wide. `style` goes to bqplot's `Lines`."""
        layer = Layer(self._scales, width, **style)
        self.marks = [*self.marks, layer.mark]
        return layer

    def text_layer(self, **style: Any) -> Callable[[Any, Sequence[str], Any], None]:
        """A new top layer of text. Returns its `write(points, words, colours)`."""
        mark = light.Label(
            scales=self._scales, default_size=11, apply_clip=False, preserve_domain=_FIXED, **style
        )
        self.marks = [*self.marks, mark]

        def write(points: Any, words: Sequence[str], colours: Any) -> None:
            with mark.hold_sync():
                mark.x, mark.y = np.asarray(points, float).reshape(-1, 2).T
                mark.text = np.array(words, dtype=str)
                mark.colors = np.broadcast_to(colours, len(words)).tolist() or [INK]

        return write

    def label(self, x_label: str, y_label: str) -> None:
        self.axes[0].label, self.axes[1].label = x_label, y_label

    def name_ticks(self, names: Mapping[Any, str]) -> None:
        """Put these names, by position, on the x axis in place of numbers. Call `limits` next.

        bqplot writes the names that it had when the axis began to move, so they must come first.
        """
        self.axes[0].tick_labels = {str(place): name for place, name in names.items()}

    @property
    def extent(self) -> tuple[float, float, float, float]:
        return self.x.min, self.x.max, self.y.min, self.y.max

    def limits(self, x0: float, x1: float, y0: float, y1: float) -> None:
        for scale, low, high in ((self.x, x0, x1 + self._gutter * (x1 - x0)), (self.y, y0, y1)):
            with scale.hold_sync():
                scale.min, scale.max = float(low), float(high)
        for axis, span in zip(self.axes, ((x0, x1), (y0, y1)), strict=False):
            named = np.array([*(axis.tick_labels or ())], float)
            axis.tick_values = ticks = named if len(named) else _round_ticks(*span)
            # Far from zero, six digits may not tell the ticks apart.
            ratio = np.abs(ticks).max() / (np.ptp(ticks) or np.inf)
            axis.tick_format = f".{int(np.log10(max(ratio, 1e3))) + 3}~g"
        if not self._filled:
            self._place_raster(self.extent)

    def fit(self, points: Any, *, equal: bool = False, margin: float = 0.06) -> None:
        """Set the limits round (n, 2) points; `equal` gives both axes the same unit."""
        points = np.asarray(points, float).reshape(-1, 2)
        points = points[np.isfinite(points).all(axis=1)]
        low, high = (points.min(0), points.max(0)) if len(points) else (np.zeros(2), np.ones(2))
        middle, half = (low + high) / 2, (high - low) * (0.5 + margin)
        if equal:
            half = max(half[0] / ASPECT, half[1]) * np.array([ASPECT, 1])
        half = np.where(half > 0, half, np.where(middle == 0, 1, np.abs(middle) / 10))
        self.limits(*np.column_stack([middle - half, middle + half]).ravel())

    def raster(
        self,
        values: np.ndarray | None,
        extent: Sequence[float] = (0, 1, 0, 1),
        colour_map: str = COLOUR_MAPS[0],
        *,
        low: float | None = None,
        high: float | None = None,
    ) -> None:
        """Show values over (x0, x1, y0, y1), row 0 lowest, and set the limits. None clears."""
        self._filled = values is not None
        png = _clear_png() if values is None else raster_png(values, colour_map, low, high)
        with self._raster.hold_sync():
            if png != self._raster.image.value:
                self._swap_in(png)
            self._place_raster(extent if self._filled else self.extent)
        if self._filled:
            self.limits(*extent)

    def repaint(self) -> None:
        self._spare.send_state()
        self._swap_in(self._raster.image.value)

    def _swap_in(self, png: bytes) -> None:
        self._spare.value = png
        self._raster.image, self._spare = self._spare, self._raster.image

    def on_click(self, act: Callable[[float, float], object]) -> None:
        """Call `act(x, y)`, in data coordinates, for each click inside the axes."""

        def forward(_: object, event: dict[str, Any]) -> None:
            with DRAWING:
                act(event["data"]["click_x"], event["data"]["click_y"])

        self._raster.on_element_click(forward)

    def separations(self, points: Any, x: float, y: float) -> np.ndarray:
        """How far (n, 2) points look from (x, y), in heights of the plot."""
        x0, x1, y0, y1 = self.extent
        offsets = np.asarray(points, float).reshape(-1, 2) - (x, y)
        return np.hypot(*(offsets / ((x1 - x0) / ASPECT, y1 - y0)).T)

    def nearest(self, points: Any, x: float, y: float, reach: float = 0.06) -> int | None:
        """The index of the point that looks nearest to (x, y), if any is within `reach`."""
        apart = np.nan_to_num(self.separations(points, x, y), nan=np.inf)
        return int(apart.argmin()) if len(apart) and apart.min() <= reach else None

    def close(self) -> None:
        self._spare.close()
        super().close()

    def _place_raster(self, extent: Sequence[float]) -> None:
        with self._raster.hold_sync():
            self._raster.x, self._raster.y = np.array(extent, float).reshape(2, 2)


class ScatterPlot(Plot):
    """A cloud in the plane, with equal units on both axes."""

    def __init__(self, x_label: str = "", y_label: str = "", *, size: float = 5) -> None:
        super().__init__(x_label, y_label)
        self.points = self.layer(size)

    def show(self, points: Any, colours: Any = FAINT, opacity: Any = 0.8) -> None:
        """Draw (n, 2) points, and fit the limits to them unless a raster has set them."""
        if not self._filled:
            self.fit(points, equal=True)
        self.points.dots(points, colours, opacity)


class DiagramPlot(Plot):
    """A persistence diagram, with an optional band of noise along the diagonal."""

    def __init__(self, *, size: float = 6) -> None:
        super().__init__("birth", "death")
        self._band = self.layer(0, fill="inside", fill_colors=[FAINT], fill_opacities=[0.2])
        self._diagonal = self.layer(1)
        self.points = self.layer(size)

    def show(
        self,
        bars: Any,
        colours: Any = FAINT,
        opacity: Any = 0.85,
        *,
        band: float = 0.0,
        span: tuple[float, float] | None = None,
    ) -> None:
        """Draw (k, 2) bars within `span`, shading persistence up to `band`."""
        self.points.dots(self.frame(bars, band, span), colours, opacity)

    def frame(
        self, bars: Any, band: float = 0.0, span: tuple[float, float] | None = None
    ) -> np.ndarray:
        """Draw all but the dots, and return their places."""
        low, high, corners, points = DiagramFrame.around(bars, band, span)
        self.limits(low, high, low, high)
        self.label("birth", "death")
        self._diagonal.segments([(low, low), (high, high)])
        self._band.curves([corners] if len(corners) else [])
        return points

    def frame_barcode(self, bars: Any, count: int) -> None:
        """Make room for `count` of these bars as lines, the first at the top."""
        low, high, *_ = DiagramFrame.around(bars)
        self.limits(low, high, count + 1, -1 - count / 50)
        self.label("edge length", "bars by length")
        self._diagonal.clear()
        self._band.clear()


def next_after(current: int | None, candidates: list[int]) -> int:
    """The first candidate, or the next if `current` is one, so that repeated clicks reach all."""
    following = candidates.index(current) + 1 if current in candidates else 0
    return candidates[following % len(candidates)]


def colour_bar(colour_map: str, low: str, high: str) -> str:
    """HTML of a colour bar between two labels, for a card's caption."""
    stops = ",".join(shades(np.linspace(0, 1, 9), colour_map))
    bar = f'<i class="cmpi-ramp" style="background:linear-gradient(90deg,{stops})"></i>'
    return f'<span class="cmpi-key">{escape(low)}{bar}{escape(high)}</span>'


def legend(colours: dict[str, str]) -> str:
    """HTML of a swatch for each name, for a card's caption."""
    return "".join(
        f'<span class="cmpi-key"><i style="background:{colour}"></i>{escape(name)}</span>'
        for name, colour in colours.items()
    )


def tint_key(tint: Tint) -> str:
    """HTML of the key to a cloud's colours."""
    title = f'<span class="cmpi-key"><b>{escape(tint.title)}</b></span>' * bool(tint.title)
    ramp = "" if tint.ramp is None else colour_bar(*tint.ramp)
    return title + ramp + "".join(legend({name: colour}) for name, colour in tint.swatches)


def raster_png(
    values: np.ndarray, colour_map: str, low: float | None = None, high: float | None = None
) -> bytes:
    """A matrix as a PNG whose bottom row is row 0."""
    picture = Image.fromarray(levels(values[::-1], 256, low, high))
    if colour_map == HAZE:
        picture = Image.merge("LA", [Image.new("L", picture.size, 128), picture])
    else:
        picture.putpalette(palette(colour_map, 256).tobytes())
    return png_bytes(picture)


def png_bytes(picture: Image.Image) -> bytes:
    contents = io.BytesIO()
    picture.save(contents, "png", compress_level=1)
    return contents.getvalue()


def _round_ticks(low: float, high: float) -> np.ndarray:
    """Three to six round values. Given only a count, bqplot spaces ticks evenly, round or not."""
    rough = abs(high - low) / 6
    if not 0 < rough < np.inf:
        return np.array([low])
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[np.searchsorted(steps[:-1], rough)]
    return np.arange(np.ceil(min(low, high) / step), np.floor(max(low, high) / step) + 1) * step + 0


@cache
def _clear_png() -> bytes:
    return png_bytes(Image.new("RGBA", (1, 1)))
