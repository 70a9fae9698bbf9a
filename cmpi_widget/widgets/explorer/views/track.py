"""Features followed through slices of the cloud: a timeline, and the frame under the cursor."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget.figures.style import FAINT, simplex_edges
from cmpi_widget.figures.timeline import frame_texts, frame_ticks, links, track_colours
from cmpi_widget.geometry.layout import Layout, lay_out
from cmpi_widget.paper.tracking import Tracks, track_steps
from cmpi_widget.widgets.explorer.changes import LOOKS, differences
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.explorer.scene import column_names
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import (
    Card,
    Panel,
    StatusBar,
    button,
    row,
    show,
    styled,
    toolbar,
)
from cmpi_widget.widgets.kit.plots import INK, Plot, ScatterPlot, legend
from cmpi_widget.widgets.kit.runner import Runner

_MOST_BARS = 4000
_MOST_COLUMNS = 100
_OPTIONS_UNUSED = ("sample_size", "n_samples", "samples", "sampling", "weights", *LOOKS)


class TrackPanel(Panel):
    """Click a dot of the timeline to see its cycle. `tracks` holds what is on display, or None."""

    def __init__(self, model: Model) -> None:
        self._model, self.runner = model, Runner()
        self.tracks: Tracks | None = None
        self.by = light.Dropdown(
            description="Frames by",
            tooltip="Time, depth or stage. A coordinate used for this is left out of the distances",
        )
        self.n_frames = ipw.IntText(
            12, description="Frames", tooltip="Neighbouring values merge to give at most this many"
        )
        self.sample_size = ipw.IntText(
            200, description="Rows per frame", tooltip="Larger frames are sampled down to this"
        )
        self.start = button(
            "Follow features",
            self.run,
            "Match each frame's bars with those of the next, without weights",
        )
        self.timeline, self.frame = Plot("frame", "persistence"), ScatterPlot()
        self._links, self._ring = self.timeline.layer(2), self.timeline.layer(12)
        self._dots = self.timeline.layer(6)
        self._edges, self._corners = self.frame.layer(2), self.frame.layer(7)
        hint = "A dot for each bar, joined to its match in the next frame. Click one."
        self._timeline_card = Card("Timeline", self.timeline, hint=hint)
        self._frame_card = Card("Frame", self.frame, hint="The frame's rows, and the bar's cycle")
        self._cards = row(self._timeline_card, self._frame_card)
        super().__init__(
            toolbar(styled(self.by, "cmpi-wide"), self.n_frames, self.sample_size, self.start),
            StatusBar(self.runner),
            self._cards,
            classes="cmpi-track",
        )
        self.timeline.on_click(self._pick)
        self.on_close(self.runner.cancel)
        self._asked = model.applied
        self.watch(model, "cloud", self._list_ways)
        self.watch(model, "applied", self._drop_if_stale)
        self.watch(model.runner, "status", self._offer)
        for control in (self.by, self.n_frames, self.sample_size):
            self.watch(control, "value", self._reset)

    def run(self) -> None:
        """Follow the features, with the options of the result on screen."""
        model = self._model
        source, options, by = model.source, model.applied, self._ways[self.by.index]
        cloud = model.cloud
        assert source is not None
        sizes, name = (self.n_frames.value, self.sample_size.value), self.by.label

        def job(cancel: Event) -> Iterator[Any]:
            values = np.arange(len(cloud)) if by is None else by
            steps = track_steps(cloud, options, values, *sizes, cancel)
            for step in source.guarded("Tracking", steps):
                yield replace(step, result=partial(_placed, step))

        self._reset()
        self.runner.stream(job, lambda found, _: self._draw(name, *found))

    def select(self, bar: int) -> None:
        """Show the frame and the cycle of one row of `tracks.bars`."""
        assert self.tracks is not None
        tracks, layout = self.tracks, self._layout
        number, frame = (int(tracks.bars[name][bar]) for name in ("track", "frame"))
        positions = layout.positions[layout.rows.searchsorted(tracks.frames.rows[frame])]
        cycle = tracks.frames.given_rows[frame].searchsorted(tracks.cycle(number, frame))
        colour = INK if self._colours[bar] == FAINT else self._colours[bar]
        self._ring.dots(self._points[bar], INK)
        self.frame.points.dots(positions, FAINT, 0.7)
        self._edges.segments(positions[simplex_edges(cycle)], colour)
        self._corners.dots(positions[np.unique(cycle)], colour)
        affinity = tracks.bars["affinity"][bar]
        link = "it starts here" if np.isnan(affinity) else f"affinity {affinity:.2f} to the last"
        name = f"{self._by_name} {frame_texts(tracks.names)[frame]}"
        self._frame_card.say(f"Track {number} in frame {frame} ({name}); {link}.")

    def _offer(self) -> None:
        self.start.disabled = self._model.cloud is None or self._model.runner.busy

    def _drop_if_stale(self) -> None:
        if differences(self._asked, self._model.applied, _OPTIONS_UNUSED):
            self._asked = self._model.applied
            self._reset()

    def _reset(self) -> None:
        self.runner.reset()
        self.tracks = None
        show(self._cards, False)

    def _list_ways(self) -> None:
        model = self._model
        self._reset()
        labels = None if model.source is None or model.cloud is None else model.source.labels
        columns = column_names(model.cloud)[:_MOST_COLUMNS] if model.has_points else []
        names = [] if labels is None else list(labels)
        self._ways = [None, *([] if labels is None else map(labels.get, names))]
        self._ways += range(len(columns))
        self.by.options = [(name, i) for i, name in enumerate(["row", *names, *columns])]
        self.by.index = 0

    def _draw(self, by_name: str, tracks: Tracks, layout: Layout) -> None:
        self.tracks, self._layout, self._by_name = tracks, layout, by_name
        self._colours, bars = track_colours(tracks), tracks.bars
        self._points = bars[["frame", "persistence"]].to_numpy(float)
        # Whole tracks, the leaders last so that they lie on top.
        count = np.count_nonzero(bars["track"] <= bars["track"][:_MOST_BARS].max())
        self._points, colours = self._points[:count], self._colours[:count]
        ends, affinity = links(bars[:count])
        linked = colours[bars["affinity"][:count].notna()]
        opacity = np.where(linked == FAINT, 0.3, 0.4 + 0.6 * affinity.round(1))
        self._links.segments(ends[::-1], linked[::-1], opacity[::-1])
        self._dots.dots(self._points[::-1], colours[::-1], np.where(colours == FAINT, 0.4, 1)[::-1])
        top = self._points[:, 1].max(initial=0) or 1
        self.timeline.name_ticks(frame_ticks(tracks.names, 55))
        self.timeline.limits(-0.5, len(tracks.names) - 0.5, 0, 1.06 * top)
        self.timeline.label(by_name, "persistence")
        self.frame.fit(layout.positions, equal=True)
        show(self._cards, True)
        show(self._frame_card, not bars.empty)
        if bars.empty:
            self._ring.clear()
            self._timeline_card.say("No frame has a feature.")
            return
        leaders = zip(bars["track"], self._colours, strict=True)
        self._timeline_card.caption.value = legend(
            {f"track {k}": c for k, c in leaders if c != FAINT}
        )
        self.select(int(bars["persistence"][bars["track"] == 0].idxmax()))

    def _pick(self, x: float, y: float) -> None:
        if (bar := self.timeline.nearest(self._points, x, y)) is not None:
            self.select(bar)


def _placed(step: Any) -> tuple[Tracks, Layout] | None:
    """The tracks, and one projection of the rows of all their frames."""
    if (tracks := step.result()) is None:
        return None
    return tracks, lay_out(tracks.space, np.sort(np.concatenate(tracks.frames.rows)))
