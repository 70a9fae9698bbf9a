"""Along the loop: heat maps of the leading columns and the labels, and one of them as a curve."""

from collections.abc import Callable, Hashable
from functools import partial
from html import escape
from typing import Any

import numpy as np

from cmpi_widget.figures.along import ANGLE_TICKS, HEAT, HEAT_LIMIT, short
from cmpi_widget.figures.style import FAINT
from cmpi_widget.figures.tint import label_tint
from cmpi_widget.meaning.drivers import AS_LABEL
from cmpi_widget.meaning.overview import Overview, Strips, column_title, overview
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.scene import Column
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import (
    Card,
    Control,
    Panel,
    StatusBar,
    button,
    row,
    show,
    styled,
)
from cmpi_widget.widgets.kit.plots import INK, SOFT, Plot, colour_bar, legend
from cmpi_widget.widgets.kit.runner import Runner

_TURN = 2 * np.pi
_MOST_CURVES = 8


def _angle_plot(y_label: str = "") -> Plot:
    plot = Plot("angle", y_label)
    plot.name_ticks({round(angle, 2): name for angle, name in ANGLE_TICKS.items()})
    plot.limits(0, _TURN, 0, 1)
    return plot


def _label_name(name: Hashable) -> str:
    return str(name).removesuffix(AS_LABEL)


class StripsView(Card):
    """A heat map with a named strip for each column. Click one to choose it."""

    def __init__(self, title: str, hint: str, choose: Callable[[Hashable], None]) -> None:
        self.plot, self._names = _angle_plot(), list[Hashable]()
        self.plot.fig_margin = self.plot.fig_margin | {"left": 96}
        self.plot.axes[1].visible = False
        self._outline = self.plot.layer(1.5)
        self._write = self.plot.text_layer(align="end", x_offset=-4, font_weight="normal")
        super().__init__(title, self.plot, hint=hint, classes="cmpi-strips")
        self.plot.on_click(lambda _, y: self._pick(y, choose))

    def draw(self, strips: Strips, chosen: Hashable) -> None:
        self._names, count = strips.names, len(strips.names)
        show(self, bool(count))
        if not count:
            return
        # Browsers blur a small picture as they enlarge it.
        pixels = np.nan_to_num(strips.values)[::-1].repeat(256 // count, 0).repeat(8, 1)
        self.plot.raster(pixels, (0, _TURN, 0, count), HEAT, low=-HEAT_LIMIT, high=HEAT_LIMIT)
        middles, own = count - 0.5 - np.arange(count), np.array([n == chosen for n in self._names])
        titles = [short(title) for title in strips.titles]
        self._write(np.column_stack([0 * middles, middles]), titles, np.where(own, INK, SOFT))
        if own.any():
            low, high = middles[own].min() - 0.5, middles[own].max() + 0.5
            self._outline.curves(
                [[(0, low), (_TURN, low), (_TURN, high), (0, high), (0, low)]], INK
            )
        else:
            self._outline.clear()
        key = colour_bar(HEAT, f"−{HEAT_LIMIT}", f"+{HEAT_LIMIT} standard deviations")
        self.caption.value = f"{key} Click a strip."

    def _pick(self, y: float, choose: Callable[[Hashable], None]) -> None:
        if 0 < y < len(self._names):
            choose(self._names[-1 - int(y)])


class CurveView(Card):
    """The means of one column or label round the loop. Any other can be asked for by name."""

    def __init__(self, find: Callable[[str], None]) -> None:
        self.plot = _angle_plot()
        self._lines, self._dots = self.plot.layer(1.5), self.plot.layer(5)
        field = light.Text(
            placeholder="Any name", continuous_update=False, tooltip="Column or label"
        )
        self.name = Control(field, find)
        super().__init__("Curve", self.plot, field, hint="The mean in each sector of the loop.")

    def draw(self, seen: Overview, name: Hashable, labels: Any) -> None:
        means = seen.course.profile([name])
        means = means.iloc[:, np.sort(np.argsort(-means.mean().to_numpy())[:_MOST_CURVES])]
        curves = [np.column_stack([means.index, values]) for values in means.to_numpy().T]
        curves = [curve[~np.isnan(curve[:, 1])] for curve in curves]
        label = seen.course.labels.get(name)
        shares = label is not None and label.values is not None
        colours = [INK] * len(curves)
        if shares:  # as in the cloud
            swatches = label_tint(labels[_label_name(name)]).swatches
            known = {f"{name}: {value}": colour for value, colour in swatches}
            colours = [known.get(title, FAINT) for title in means]
        self.plot.fit(np.vstack(curves))
        self.plot.limits(0, _TURN, *self.plot.extent[2:])
        logged = label is None and seen.course.depth
        self.plot.label(
            "angle", "share of rows" if shares else "mean log count" if logged else "mean"
        )
        self._lines.curves(curves, colours)
        self._dots.dots(np.vstack(curves), np.repeat(colours, [len(curve) for curve in curves]))
        strength = seen.drivers.loc[[name], "strength"].iloc[0]
        key = legend(dict(zip(means, colours, strict=True))) if shares else ""
        self.caption.value = (
            f"The angle explains {strength:.0%} of {escape(column_title(name))}. {key}"
        )


class AlongPanel(Panel):
    """The selected loop, or else the first. `chosen` is the name of the curve's column or label."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self.seen: Overview | None = None
        self.chosen: Hashable = None
        self.columns = StripsView("Leading columns", "Sorted by where they peak.", self.choose)
        self.labels = StripsView("Labels", "The strongest first.", self.choose)
        self.curve = CurveView(self._find)
        self._words = styled(light.HTML(), "cmpi-note")
        self.plane = button(
            "Show the loop's plane",
            lambda: model.set_trait("projection", "loop"),
            "Draw the cloud in the plane in which this loop is widest",
        )
        self._status = StatusBar(self.runner)
        self._body = Panel(
            styled(light.Box([self.plane, self._words]), "cmpi-bar"),
            row(self.columns, self.labels, self.curve),
        )
        super().__init__(self._status, self._body)
        self.watch(model, "result shown selected", self._follow)
        self.watch(model, "projection", lambda: show(self.plane, model.projection != "loop"))
        self.watch(self.runner, "status", self._show_status)
        self.on_close(self.runner.cancel)

    def choose(self, name: Hashable) -> None:
        """Draw this column's or label's curve, and colour the cloud by it."""
        assert self.seen is not None
        self.chosen, model = name, self._model
        self._draw(self.seen)
        course = self.seen.course
        if name in course.names or name == course.depth_name:
            model.colour_by = Column(name)
        elif _label_name(name) in model.colourings:
            model.colour_by = _label_name(name)

    def _find(self, text: str) -> None:
        if self.seen is None or not text.strip():
            return
        known = {column_title(name): name for name in self.seen.drivers.index}
        known = {title.removeprefix("column ").casefold(): n for title, n in known.items()} | known
        name = known.get(text.strip(), known.get(text.strip().casefold()))
        if name is None:
            self.curve.say(f"No column or label is called {text.strip()}.")
        else:
            self.choose(name)

    def _show_status(self) -> None:
        show(self._status, self.runner.status.state in ("running", "failed", "cancelled"))

    def _follow(self) -> None:
        model = self._model
        if not model.has_loops:
            self.runner.reset()
            self._publish(None)
        elif model.shown is model.result:  # numbers within a partial result mean other loops
            self._publish(None)
            compute = partial(overview, model.result.record, model.selected or 0, model.labels)
            self.runner.submit(lambda _: compute(), self._publish, "Following the loop")

    def _publish(self, seen: Overview | None) -> None:
        self.seen = seen
        show(self._body, seen is not None)
        if seen is not None:
            if self.chosen not in seen.drivers.index:
                self.chosen = next(
                    iter(seen.drivers.sort_values("kind", kind="stable").index), None
                )
            self._draw(seen)

    def _draw(self, seen: Overview) -> None:
        rows, n_rows = seen.course.n_rows, len(seen.course.cloud)
        words = [f"Loop {seen.k}.", f"From {rows:,} of {n_rows:,} rows." * (rows < n_rows)]
        words.append("Distances have no columns to follow." * (not seen.columns.names))
        warning = f' <b class="cmpi-remark">{escape(seen.caution)}</b>' * bool(seen.caution)
        self._words.value = " ".join(words) + warning
        self.columns.draw(seen.columns, self.chosen)
        self.labels.draw(seen.labels, self.chosen)
        show(self.curve, self.chosen is not None)
        if self.chosen is not None:
            self.curve.draw(seen, self.chosen, self._model.labels)
