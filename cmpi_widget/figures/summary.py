"""A whole result on one page: its image, the cloud, the samples' diagrams and the ranking."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.core.surface import Surface
from cmpi_widget.figures.diagram import plot_diagram
from cmpi_widget.figures.image import plot_image
from cmpi_widget.figures.marks import plot_dots
from cmpi_widget.figures.spots import SpotMarks
from cmpi_widget.figures.style import (
    COLOUR_MAPS,
    COMPONENTS,
    FAINT,
    GAP,
    feature_colours,
    gap_edges,
    on_cloud,
    sample_bars,
    simplex_edges,
)
from cmpi_widget.figures.tint import Tint, palette
from cmpi_widget.meaning.places import Places
from cmpi_widget.verdict.answer import answer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RANKED = 20
MOST_BARCODE_LINES = 300


def plot_result(
    record: Record,
    places: Places,
    *,
    selected: int | None = None,
    colour_map: str = COLOUR_MAPS[0],
    scene: Any = None,
    tint: Tint | None = None,
    bar_style: str = "Diagram",
    sample: int | None = None,
    labels: Any = None,
) -> Figure:
    """Four panels under the result's answer, and for a loop a row on what changes round it.

    The cloud shows the cycle of feature `selected`, or else those of the significant features.
    It is drawn from the result's layout, or from the Explorer's `scene` in its `tint`. The bars
    are those of one `sample`, or of all. `labels` replace the data's own.
    """
    from cmpi_widget.figures.along import pictured, plot_along
    from cmpi_widget.figures.canvas import new_figure

    loop = pictured(record, selected, labels)
    figure = new_figure(9.6, 7.2 if loop is None else 10.4)
    parts: Any = [figure] if loop is None else figure.subfigures(2, height_ratios=(7, 3.2))
    (image, cloud), (diagrams, ranking) = parts[0].subplots(2, 2, gridspec_kw={"wspace": 0.06})
    figure.suptitle(textwrap.fill(answer(record), 105), x=0.01, ha="left", parse_math=False)
    _plot_marked_image(record, selected, colour_map, image)
    _plot_cloud(record, places, on_cloud(record, selected), scene, tint or Tint(), cloud)
    _plot_bars(record, selected, bar_style, sample, diagrams)
    _plot_ranking(record, ranking)
    titles = {
        image: "Cross-matched prevalence image",
        cloud: "Cloud",
        diagrams: bar_style + ("s of the samples" if sample is None else f" of sample {sample}"),
        ranking: "Leading features",
    }
    for ax, title in titles.items():
        ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
        ax.spines[["top", "right"]].set_visible(False)
    if loop is not None:
        plot_along(loop, parts[1])
    return figure


def _plot_marked_image(record: Record, selected: int | None, colour_map: str, ax: Axes) -> None:
    image = Surface.showing(record)
    plot_image(image, ax, colour_map=colour_map)
    marks = SpotMarks.of(record, image, selected, colour_map)
    for colour, width in (("black", 2.5), ("white", 1.1)):
        ax.plot(*marks.ring.T, color=colour, linewidth=width, scalex=False, scaley=False)
    for outline, ink in zip(marks.outlines, marks.inks, strict=True):
        ax.plot(*outline.T, ":", color=ink, linewidth=0.8, scalex=False, scaley=False, zorder=1)
    for (x, y), text, ink in zip(marks.places, marks.texts, marks.inks, strict=True):
        ax.text(x, y, text, color=ink, ha="center", va="center", size="small", weight="bold")


def _plot_cloud(
    record: Record, places: Places, features: list[int], scene: Any, tint: Tint, ax: Axes
) -> None:
    from matplotlib.collections import LineCollection

    def place(rows: np.ndarray) -> np.ndarray:
        if scene is not None:
            return scene.place(rows)
        return places.layout.positions[np.searchsorted(places.layout.rows, rows)]

    points = places.layout.positions if scene is None else scene.points
    plot_dots(ax, points, tint.colours, tint.opacity, 3)
    _plot_key(tint, ax)
    colours = feature_colours(features) if tint.is_plain else ["black"] * len(features)
    for feature, colour in zip(features, colours, strict=True):
        cycle = places.cycle(feature)
        sides = place(simplex_edges(cycle).ravel()).reshape(-1, 2, 2)
        width = (2 if tint.is_plain else 1.2) if cycle.shape[1] == 2 else 0.6
        ax.add_collection(LineCollection(list(sides), colors=colour, linewidths=width, zorder=3))
        plot_dots(ax, place(np.unique(cycle)), colour, 1, 5 if tint.is_plain else 3.5)
    for number, gap in enumerate(gap_edges(record, features)):
        ends = place(gap)
        ax.plot(*ends.T, color="white", linewidth=4, zorder=4)
        ax.plot(*ends.T, "o--", color=GAP, linewidth=2, markersize=4, zorder=4)
        if not number:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            middle = tuple(ends.mean(axis=0))
            ax.annotate("gap", middle, (6, 6), textcoords="offset points", bbox=box)
    if scene is None or scene.equal_units:
        ax.set_aspect("equal", adjustable="datalim")
    names = COMPONENTS if scene is None else scene.axes
    ax.set_xlabel(names[0], parse_math=False)
    ax.set_ylabel(names[1], parse_math=False)


def _plot_key(tint: Tint, ax: Axes) -> None:
    from matplotlib.lines import Line2D

    title = textwrap.fill(tint.title, 40)
    if tint.ramp is not None:
        bar = ax.inset_axes((1.02, 0.15, 0.04, 0.85))
        bar.imshow(palette(tint.ramp.colour_map, 256)[:, None], aspect="auto", origin="lower")
        bar.set_yticks([0, 255], [tint.ramp.low, tint.ramp.high], size="small", parse_math=False)
        bar.set_xticks([])
        bar.yaxis.tick_right()
        bar.text(
            1.6, 0.5, title, rotation=90, va="center", transform=bar.transAxes, parse_math=False
        )
    if tint.swatches:
        legend = ax.legend(
            [Line2D([], [], marker="o", ls="", color=colour) for _, colour in tint.swatches],
            [textwrap.fill(name, 24, max_lines=2) for name, _ in tint.swatches],
            title=None if tint.ramp else textwrap.fill(tint.title, 20),
            loc="lower left" if tint.ramp else "upper left",
            bbox_to_anchor=(1, 0 if tint.ramp else 1),
            ncols=1 + (len(tint.swatches) > 13),
            fontsize="x-small",
            title_fontsize="small",
            frameon=False,
            handletextpad=0.1,
            columnspacing=0.5,
        )
        for text in (*legend.get_texts(), legend.get_title()):
            text.set_parse_math(False)


def _plot_bars(
    record: Record, selected: int | None, style: str, sample: int | None, ax: Axes
) -> None:
    every, samples, features = sample_bars(record)
    wanted = np.flatnonzero((sample is None) | (samples == sample))
    if style == "Barcode":
        wanted = wanted[np.argsort(every[wanted, 0] - every[wanted, 1], kind="stable")]
        wanted = wanted[:MOST_BARCODE_LINES]
    else:  # the leaders last, so that they lie on top
        wanted = wanted[np.lexsort((-features[wanted], features[wanted] >= 0))]
    bars, colours = every[wanted], feature_colours(features[wanted])
    members, (births, deaths) = np.flatnonzero(features[wanted] == selected), bars.T
    if style == "Barcode":
        width = min(3, 130 / max(len(bars), 1))
        ax.hlines(members, births[members], deaths[members], color="black", linewidth=width + 1.5)
        ax.hlines(
            np.arange(len(bars)), births, deaths, colors=list(colours) or None, linewidth=width
        )
        ax.set(xlabel="edge length", ylabel="bars by length")
        ax.invert_yaxis()
        return
    span = (every.min(), every.max()) if len(every) else None
    plot_diagram(ax, bars, colours, np.where(colours == FAINT, 0.4, 0.85), span=span, size=4)
    ax.scatter(births[members], deaths[members], 36, colours[members], edgecolors="black", zorder=3)


def _plot_ranking(record: Record, ax: Axes) -> None:
    leaders = {name: column[:RANKED] for name, column in record.feature_columns().items()}
    numbers = np.arange(min(record.n_features, RANKED))
    bars = ax.bar(numbers, leaders["prevalence"], color=list(feature_colours(numbers)) or None)
    for bar, significant in zip(bars, leaders["significant"], strict=True):
        bar.set_alpha(1 if significant else 0.4)
    ax.set(xticks=numbers[:: 1 + (len(numbers) > 10)], ylim=(0, 1), ylabel="prevalence")
    ax.set_xlabel("feature (solid if real)")
