"""A time series coloured by its phase, and how long each of its laps took."""

import math
from functools import partial
from itertools import pairwise
from threading import Event
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cmpi_widget.figures.style import FAINT, feature_colours
from cmpi_widget.figures.tint import Tint
from cmpi_widget.formatting import label_text
from cmpi_widget.geometry.signal import Signal
from cmpi_widget.meaning.angles import along
from cmpi_widget.meaning.laps import laps
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.scene import angle_tint
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Control, Panel, row, show
from cmpi_widget.widgets.kit.plots import INK, Plot, tint_key
from cmpi_widget.widgets.kit.runner import Runner

_MOST_ROWS, _MOST_LAPS = 4000, 30  # on view at a time; the rest is on other pages
_MOST_PAGES, _MOST_DOTS = 200, 2000
_YEAR, _UNITS = pd.Timedelta(days=365.25), ("days", "hours", "minutes", "seconds")


class Page(NamedTuple):
    rows: np.ndarray
    values: np.ndarray
    tint: Tint
    laps: Any  # a DataFrame of all of them, or None


class TimeAxis(NamedTuple):
    """Rows as numbers along an axis. A signal's times are even, so two of them fix it."""

    label: str = "row"
    first: float = 0
    step: float = 1

    @classmethod
    def of(cls, names: pd.Index | None) -> TimeAxis:
        names = names.to_timestamp() if isinstance(names, pd.PeriodIndex) else names
        if (
            names is None
            or names.dtype.kind not in "iufmM"
            or names.equals(pd.RangeIndex(len(names)))
        ):
            return cls()
        first, steps, span = names[0], len(names) - 1, names[-1] - names[0]
        if names.dtype.kind in "iuf":
            return cls(str(names.name or "index"), first, span / steps)
        if names.dtype.kind == "M" and abs(span) > 3 * _YEAR:
            return cls("year", first.year + (first.day_of_year - 1) / 365.25, span / _YEAR / steps)
        unit = next((u for u in _UNITS if abs(span) > pd.Timedelta(3, u)), _UNITS[-1])
        return cls(f"{unit} since {label_text(first)}", 0, span / pd.Timedelta(1, unit) / steps)

    def at(self, rows: Any) -> np.ndarray:
        return self.first + self.step * np.asarray(rows)


class SignalPanel(Panel):
    """Follows the selected loop, or else the first real one.

    Attributes
    ----------
    runner : Runner
        Finds the phases in the background.
    page : Page or None
        What is on view.
    """

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self.page: Page | None = None
        self._axis = TimeAxis()
        self._drawn_for: tuple[Any, int | None] = None, None
        self.stretch = Control(
            light.Dropdown(tooltip="The rows on view"), lambda _: self._compute()
        )
        self.channel = Control(light.Dropdown(tooltip="The channel"), lambda _: self._compute())
        self.plot, self.lap_plot = Plot("row", "value"), Plot("row", "lap length, in rows")
        self._line, self._dots = self.plot.layer(2), self.plot.layer(5)
        self._usual = self.lap_plot.layer(1, line_style="dashed")
        self._laps = self.lap_plot.layer(7)
        menus = self.channel.widget, self.stretch.widget
        self.signal = Card("The signal", self.plot, *menus, hint="Colour gives each row's phase.")
        self.laps = Card("Laps", self.lap_plot, hint="Click a lap to see it in the signal.")
        super().__init__(row(self.signal, self.laps))
        self.lap_plot.on_click(lambda x, _: self._turn_to(x))
        self.on_close(self.runner.cancel)
        self.watch(model, "result selected", self._follow)
        self.watch(self.runner, "status", self._report)

    def _follow(self) -> None:
        model, result = self._model, self._model.result
        if (signal := model.signal) is None:
            self._drawn_for, self.page = (None, None), None
            self.runner.reset()
            return
        real = result.record.verdict.significant if result.degree == 1 else ()
        chosen = model.shown is result and model.selected in real
        loop = model.selected if chosen else next(iter(real), None)
        before, self._drawn_for = self._drawn_for, (result, loop)
        if before == self._drawn_for:
            return
        channels = {name: j for j, name in enumerate(signal.names)}
        for control, options in ((self.stretch, _stretches(signal)), (self.channel, channels)):
            kept, values = control.widget.value, [*options.values()]
            control.set(kept if kept in values else values[0], options=options)
            show(control.widget, len(options) > 1)
        self._compute()

    def _turn_to(self, x: float) -> None:
        position = (x - self._axis.first) / self._axis.step
        for first, last in dict(self.stretch.widget.options).values():
            if first <= position < last:
                self.stretch.widget.value = first, last

    def _compute(self) -> None:
        wanted = self.stretch.widget.value, self.channel.widget.value
        self.runner.submit(partial(_page, *self._drawn_for, *wanted), self._draw)

    def _report(self) -> None:
        if self.runner.status.state == "failed":
            self.signal.say(self.runner.status.message)

    def _draw(self, page: Page) -> None:
        self.page, (result, loop) = page, self._drawn_for
        cloud = result.record.filtration.cloud
        self._axis = TimeAxis.of(cloud.row_names)
        points = np.column_stack([self._axis.at(page.rows), page.values])
        self.plot.label(self._axis.label, self.channel.widget.label)
        self.plot.fit(points, margin=0.03)
        colours = np.broadcast_to(page.tint.colours, len(points))
        self._line.segments(np.stack([points[:-1], points[1:]], axis=1), colours[:-1])
        few = len(points) < 600
        self._dots.dots(points[: len(points) * few], colours[: len(points) * few])
        if loop is None:
            self.signal.say("There is no loop, so the rows have no phase.")
        else:
            self.signal.caption.value = tint_key(page.tint)
        show(self.laps, page.laps is not None and len(page.laps) > 0)
        if page.laps is not None and len(page.laps):
            self._draw_laps(page, loop, cloud)

    def _draw_laps(self, page: Page, loop: Any, cloud: Any) -> None:
        usual, (left, right) = page.laps["length"].mean(), sorted(self._axis.at([0, len(cloud)]))
        self.lap_plot.label(self._axis.label, "lap length, in rows")
        self.lap_plot.fit([(left, 0), (right, 1.1 * page.laps["length"].max())], margin=0.03)
        self._usual.segments([(left, usual), (right, usual)], INK)
        some = page.laps[:: len(page.laps) // _MOST_DOTS + 1]
        on_view = some["row"].between(page.rows[0], page.rows[-1])
        points = np.column_stack([self._axis.at(some["row"]), some["length"]])
        self._laps.dots(points, np.where(on_view, feature_colours([loop])[0], FAINT))
        mean = cloud.signal.clock.span(usual)
        self.laps.say(f"{len(page.laps):,} whole laps, of {mean} on average.")


def _stretches(signal: Signal) -> dict[str, tuple[int, int]]:
    """Pages of rows, each of a few laps or more, but not so many that they blur."""
    rows, period = len(signal.values), max(signal.periods, default=_MOST_ROWS / _MOST_LAPS)
    size = max(min(_MOST_ROWS, _MOST_LAPS * period), 4 * period, rows / _MOST_PAGES)
    cuts = np.linspace(0, rows, math.ceil(rows / size) + 1, dtype=int).tolist()
    return {f"rows {a:,}–{b - 1:,}": (a, b) for a, b in pairwise(cuts)}


def _page(result: Any, loop: int | None, stretch: tuple[int, int], channel: int, _: Event) -> Page:
    cloud = result.record.filtration.cloud
    rows = np.arange(*stretch)
    values = cloud.signal.values[rows, channel]
    if (step := 2 * len(rows) // _MOST_ROWS) > 2:  # each block's extremes, so that spikes stay
        blocks = values[: len(rows) // step * step].reshape(-1, step)
        extremes = np.array([blocks.argmin(axis=1), blocks.argmax(axis=1)])
        kept = np.unique(extremes + step * np.arange(len(blocks)))
        rows, values = rows[kept], values[kept]
    if loop is None:
        return Page(rows, values, Tint(), None)
    turns = laps(along(result.record, loop), from_zero=True)
    # The last rows start no window, and so have no phase.
    tint = angle_tint(result, loop, rows[rows < len(cloud)])
    colours = np.append(tint.colours, [FAINT] * int((rows >= len(cloud)).sum()))
    return Page(rows, values, Tint(colours, 1.0, f"Phase on loop {loop}", tint.ramp), turns)
