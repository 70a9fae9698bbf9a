"""The cross-matched graph: the strongest features side by side, or one of them opened.

A feature is a ring with a fixed place for each sample, so a gap is a sample that lacks
it. Matches within a feature are chords; those between two features are one bundle.
"""

from typing import Any

import numpy as np

from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS, feature_colours
from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Card, Control
from cmpi_widget.widgets.kit.plots import INK, Plot, colour_bar, shades

_REST = len(FEATURE_COLOURS)  # the place of all weaker features and ungrouped bars
_LARGE = 1.36  # the radius of an opened ring, in a plot of 4×3
_MOST_CHORDS = 1300


def _round(turns: Any) -> np.ndarray:
    """Points of the unit circle, clockwise from the top."""
    angles = 2 * np.pi * np.asarray(turns)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)


_OUTLINE = _round(np.linspace(0, 1, 49))


def _rings(features: int) -> tuple[np.ndarray, float]:
    """The centres and the radius of as many rings as these features need, clockwise."""
    if features <= 2:
        return np.array([(-1.0, 0), (1, 0)]) * (features - 1), 1.2 if features == 1 else 0.8
    if features <= 4:
        return np.array([(-1, 0.75), (1, 0.75), (1, -0.75), (-1, -0.75)]), 0.6
    # The border of a 3×3 grid. Bundles pass through its empty middle.
    return np.sign(_round((np.arange(_REST + 1) - 1) / (_REST + 1)).round(3)) * (1.4, 1.02), 0.4


class GraphView(Card):
    """The cross-matched graph, with a ring for each leading feature.

    Click a feature to select it, and again to open it. Click a member to see its sample.

    Parameters
    ----------
    model : Model
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.plot = Plot(axes=False)
        self.plot.limits(-2, 2, -1.5, 1.5)
        self._bundles, self._chords = self.plot.layer(2.5), self.plot.layer(0.6)
        self._members, self._highlight = self.plot.layer(3), self.plot.layer(1.5)
        self._write = self.plot.text_layer(align="middle")
        self._open = Control(
            light.ToggleButton(description="Open", tooltip="Show the selected feature's members"),
            self._set_opened,
        )
        hint = "A dot is a bar of one sample, a line a match between two. Click a ring."
        super().__init__("Matches", self.plot, self._open.widget, hint=hint, classes="cmpi-graph")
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
            self._draw_feature(result, selected)
        else:
            if not self._drew_overview:
                self._draw_overview(result)
                self._drew_overview = True
            centres, radius = _rings(len(result.features))
            around = [] if selected is None else [centres[min(selected, _REST)]]
            self._highlight.curves([centre + (radius + 0.07) * _OUTLINE for centre in around], INK)

    def _draw_overview(self, result: Any) -> None:
        graph, count = result.graph, len(result.features)
        places = np.where(graph.feature < 0, _REST, np.minimum(graph.feature, _REST))
        centres, radius = _rings(count)
        turns = graph.sample / len(result.barcodes)
        points = centres.take(places, axis=0, mode="clip") + radius * _round(turns)
        first, second = places[graph.edges].T
        inside = np.flatnonzero((first == second) & (first < _REST))
        # One share is kept of every feature's chords, so that denser still means more prevalent.
        drawn = _thinned(inside)
        drawn = drawn[np.argsort(first[drawn], kind="stable")]
        opacity = np.ceil(graph.affinity[drawn] * 4) / 10
        self._chords.segments(points[graph.edges[drawn]], feature_colours(first[drawn]), opacity)
        leading = np.flatnonzero(places < _REST)
        rest = centres[[_REST] * (count > _REST)][:, None] + radius * _OUTLINE[::2]
        colours = [*feature_colours(places[leading]), *[FAINT] * (rest.size // 2)]
        self._members.mark.stroke_width = 3
        self._members.dots(np.vstack([points[leading], *rest]), colours)

        flows = np.zeros((_REST + 1, _REST + 1))
        np.add.at(flows, (np.minimum(first, second), np.maximum(first, second)), graph.affinity)
        pairs = np.argwhere(np.triu(flows, 1)[: min(count, _REST + 1), : min(count, _REST + 1)])
        shares = flows[tuple(pairs.T)] / flows.max()
        bundles = [_bundle(centres[pair], radius) for pair in pairs]
        self._bundles.curves(bundles, FAINT, 0.1 + 0.7 * shares**0.5)

        names = [*map(str, range(min(count, _REST))), *[f"+{count - _REST:,}"] * (count > _REST)]
        self._write(centres[: len(names)], names, INK)
        self.say(f"{len(graph.sample):,} bars, {len(graph.edges):,} matches")

    def _draw_feature(self, result: Any, feature: int) -> None:
        graph = result.graph
        points = _LARGE * _round(graph.sample / len(result.barcodes))
        members = np.flatnonzero(graph.feature == feature)
        inside = np.flatnonzero((graph.feature[graph.edges] == feature).all(axis=1))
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
            samples = graph.sample[graph.feature == model.selected]
            hit = self.plot.nearest(_LARGE * _round(samples / len(model.shown.barcodes)), x, y)
            model.sample = None if hit is None else samples[hit]
            return
        centres, radius = _rings(model.feature_count)
        hit = self.plot.nearest(centres[: model.feature_count], x, y, reach=(radius + 0.1) / 3)
        with model.hold_trait_notifications():
            model.opened, model.selected = hit is not None and hit == model.selected, hit


def _thinned(edges: np.ndarray) -> np.ndarray:
    if len(edges) <= _MOST_CHORDS:
        return edges
    return np.random.default_rng(0).choice(edges, _MOST_CHORDS, replace=False)


def _bundle(centres: np.ndarray, radius: float) -> np.ndarray:
    """A curve between two rings' inner sides, bent towards the middle."""
    ends = centres * (1 - 1.1 * radius / np.linalg.norm(centres, axis=1, keepdims=True))
    along = np.linspace(0, 1, 17)[:, None]
    return (1 - along) ** 2 * ends[0] + along**2 * ends[1]
