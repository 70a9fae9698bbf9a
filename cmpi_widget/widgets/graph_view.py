"""The cross-matched graph: the strongest clusters side by side, or one of them opened.

A cluster is a ring with a fixed place for each sample, so a gap is a sample that lacks the
feature. Matches within a cluster are chords; those between two clusters are one bundle.
"""

from typing import Any

import ipywidgets as ipw
import numpy as np

from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS, feature_colours
from cmpi_widget.widgets.layout import Card, Control
from cmpi_widget.widgets.model import Model
from cmpi_widget.widgets.plots import INK, Plot, colour_bar, shades

_REST = len(FEATURE_COLOURS)  # the place of all weaker clusters and unclustered bars
_SMALL, _LARGE = 0.4, 1.36  # radii of a ring among others and of an opened one
_MOST_CHORDS = 1300


def _round(turns: Any) -> np.ndarray:
    """Points of the unit circle, clockwise from the top."""
    angles = 2 * np.pi * np.asarray(turns)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)


# The border of a 3×3 grid, clockwise from the top left; bundles pass through its empty middle.
_CENTRES = np.sign(_round((np.arange(_REST + 1) - 1) / (_REST + 1)).round(3)) * (1.4, 1.02)
_OUTLINE = _round(np.linspace(0, 1, 49))


class GraphView(Card):
    """Click a cluster to select it, and again to open it. Click a member to see its sample."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.plot = Plot(axes=False)
        self.plot.limits(-2, 2, -1.5, 1.5)
        self._bundles, self._chords = self.plot.layer(2.5), self.plot.layer(0.6)
        self._members, self._highlight = self.plot.layer(3), self.plot.layer(1.5)
        self._write = self.plot.text_layer(align="middle")
        self._open = Control(
            ipw.ToggleButton(description="Open", tooltip="Show the selected cluster's members"),
            self._set_opened,
        )
        hint = "A dot is a bar of one sample, a line a match between two. Click a ring."
        super().__init__("Matches", self.plot, self._open.widget, hint=hint)
        self.add_class("cmpi-graph")
        self.plot.on_click(self._pick)
        self.watch(model, "shown opened", self._draw)
        self.watch(model, "selected sample", self._draw_selection)

    @property
    def _opened(self) -> bool:
        return self._model.opened and self._model.selected is not None

    def _set_opened(self, opened: bool) -> None:
        model = self._model
        if opened and model.selected is None and model.feature_count:
            model.selected = 0
        model.opened = opened

    def _draw(self) -> None:
        self._open.set(self._model.opened)
        self._drew_overview = False
        self._draw_selection()

    def _draw_selection(self) -> None:
        result, selected = self._model.shown, self._model.selected
        if result is None or result.features.empty:
            for layer in (self._bundles, self._chords, self._members, self._highlight):
                layer.clear()
            self._write([], [], INK)
            self.say("")
        elif self._opened:
            self._drew_overview = False
            self._draw_cluster(result, selected)
        else:
            if not self._drew_overview:
                self._draw_overview(result)
                self._drew_overview = True
            centres = [] if selected is None else [_CENTRES[min(selected, _REST)]]
            self._highlight.curves([centre + 1.16 * _SMALL * _OUTLINE for centre in centres], INK)

    def _draw_overview(self, result: Any) -> None:
        graph, count = result.graph, len(result.features)
        places = np.where(graph.cluster < 0, _REST, np.minimum(graph.cluster, _REST))
        points = _CENTRES[places] + _SMALL * _round(graph.sample / len(result.barcodes))
        first, second = places[graph.edges].T
        inside = np.flatnonzero((first == second) & (first < _REST))
        # One share is kept of every cluster's chords, so that denser still means more prevalent.
        drawn = _thinned(inside)
        drawn = drawn[np.argsort(first[drawn], kind="stable")]
        opacity = np.ceil(graph.affinity[drawn] * 4) / 10
        self._chords.segments(points[graph.edges[drawn]], feature_colours(first[drawn]), opacity)
        leading = np.flatnonzero(places < _REST)
        rest = _CENTRES[[_REST] * (count > _REST)][:, None] + _SMALL * _OUTLINE[::2]
        colours = [*feature_colours(places[leading]), *[FAINT] * (rest.size // 2)]
        self._members.mark.stroke_width = 3
        self._members.dots(np.vstack([points[leading], *rest]), colours)

        flows = np.zeros((_REST + 1, _REST + 1))
        np.add.at(flows, (np.minimum(first, second), np.maximum(first, second)), graph.affinity)
        pairs = np.argwhere(np.triu(flows, 1)[: min(count, _REST + 1), : min(count, _REST + 1)])
        shares = flows[tuple(pairs.T)] / flows.max()
        self._bundles.curves([_bundle(*pair) for pair in pairs], FAINT, 0.1 + 0.7 * shares**0.5)

        names = [*map(str, range(min(count, _REST))), *[f"+{count - _REST:,}"] * (count > _REST)]
        self._write(_CENTRES[: len(names)], names, INK)
        self.say(f"{len(graph.sample):,} bars, {len(graph.edges):,} matches")

    def _draw_cluster(self, result: Any, feature: int) -> None:
        graph = result.graph
        points = _LARGE * _round(graph.sample / len(result.barcodes))
        members = np.flatnonzero(graph.cluster == feature)
        inside = np.flatnonzero((graph.cluster[graph.edges] == feature).all(axis=1))
        drawn = _thinned(inside)
        drawn = drawn[np.argsort(graph.affinity[drawn])]
        colours = shades(graph.affinity[drawn], "viridis", 0, 1)
        member = members[graph.sample[members] == self._model.sample]
        own = inside[np.isin(graph.edges[inside], member).any(axis=1)]
        self._chords.segments(points[graph.edges[drawn]], colours, 0.12 if len(member) else 0.6)
        colours = shades(graph.affinity[own], "viridis", 0, 1)
        self._highlight.segments(points[graph.edges[own]], colours)
        self._members.mark.stroke_width = 7
        self._members.dots(points[members], feature_colours(feature))
        self._bundles.clear()
        self._write([(-1.75, 1.35)], [str(feature)], feature_colours(feature))
        words = f"{len(members)} members"
        if len(own):
            words = f"sample {self._model.sample}: mean {graph.affinity[own].mean():.2f}"
        self.caption.value = colour_bar("viridis", "affinity 0", "1") + words

    def _pick(self, x: float, y: float) -> None:
        model = self._model
        if not model.feature_count:
            return
        if self._opened:
            graph = model.shown.graph
            samples = graph.sample[graph.cluster == model.selected]
            hit = self.plot.nearest(_LARGE * _round(samples / len(model.shown.barcodes)), x, y)
            model.sample = None if hit is None else samples[hit]
            return
        hit = self.plot.nearest(_CENTRES[: model.feature_count], x, y, reach=1.3 * _SMALL / 3)
        model.opened = hit is not None and hit == model.selected
        model.selected = hit


def _thinned(edges: np.ndarray) -> np.ndarray:
    if len(edges) <= _MOST_CHORDS:
        return edges
    return np.random.default_rng(0).choice(edges, _MOST_CHORDS, replace=False)


def _bundle(first: int, second: int) -> np.ndarray:
    """A curve between two rings' inner sides, bent towards the middle."""
    ends = _CENTRES[[first, second]]
    ends = ends * (1 - 1.1 * _SMALL / np.linalg.norm(ends, axis=1, keepdims=True))
    along = np.linspace(0, 1, 17)[:, None]
    return (1 - along) ** 2 * ends[0] + along**2 * ends[1]
