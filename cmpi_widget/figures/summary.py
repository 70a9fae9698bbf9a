"""A whole result on one page: its image, the cloud, the samples' diagrams and the ranking."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.core.surface import Surface
from cmpi_widget.figures.diagram import plot_diagram
from cmpi_widget.figures.image import plot_image
from cmpi_widget.figures.marks import plot_dots
from cmpi_widget.figures.style import (
    COLOUR_MAPS,
    COMPONENTS,
    FAINT,
    feature_colours,
    featured,
    sample_bars,
    simplex_edges,
)
from cmpi_widget.meaning.places import Places
from cmpi_widget.verdict.answer import answer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RANKED = 20


def plot_result(
    record: Record,
    places: Places,
    *,
    selected: int | None = None,
    colour_map: str = COLOUR_MAPS[0],
    scene: Any = None,
) -> "Figure":
    """Four panels under the result's answer.

    The cloud shows the cycle of feature `selected`, or else those of the significant features.
    It is drawn from the result's layout, or from the Explorer's `scene`.
    """
    from cmpi_widget.figures.canvas import new_figure

    figure = new_figure(9.6, 7.2)
    (image, cloud), (diagrams, ranking) = figure.subplots(2, 2)
    figure.suptitle(textwrap.fill(answer(record), 105), x=0.01, ha="left", parse_math=False)
    plot_image(Surface.showing(record), image, colour_map=colour_map)
    _plot_cloud(places, featured(record, selected), scene, cloud)
    _plot_diagrams(record, diagrams)
    _plot_ranking(record, ranking)
    titles = {
        image: "Cross-matched prevalence image",
        cloud: "Cloud",
        diagrams: "Diagrams of the samples",
        ranking: "Features by prevalence",
    }
    for ax, title in titles.items():
        ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def _plot_cloud(places: Places, features: list[int], scene: Any, ax: "Axes") -> None:
    from matplotlib.collections import LineCollection

    def place(rows: np.ndarray) -> np.ndarray:
        if scene is not None:
            return scene.place(rows)
        return places.layout.positions[np.searchsorted(places.layout.rows, rows)]

    plot_dots(ax, places.layout.positions if scene is None else scene.points, FAINT, 0.5, 3)
    for feature, colour in zip(features, feature_colours(features), strict=True):
        cycle = places.cycle(feature)
        sides = place(simplex_edges(cycle).ravel()).reshape(-1, 2, 2)
        width = 2 if cycle.shape[1] == 2 else 0.6
        ax.add_collection(LineCollection(list(sides), colors=colour, linewidths=width, zorder=3))
        plot_dots(ax, place(np.unique(cycle)), colour, 1, 5)
    if scene is None or scene.equal_units:
        ax.set_aspect("equal", adjustable="datalim")
    names = COMPONENTS if scene is None else scene.axes
    ax.set_xlabel(names[0], parse_math=False)
    ax.set_ylabel(names[1], parse_math=False)


def _plot_diagrams(record: Record, ax: "Axes") -> None:
    bars, _, features = sample_bars(record)
    order = np.lexsort((-features, features >= 0))  # the leaders last, so that they lie on top
    colours = feature_colours(features[order])
    plot_diagram(ax, bars[order], colours, np.where(colours == FAINT, 0.4, 0.85), size=4)


def _plot_ranking(record: Record, ax: "Axes") -> None:
    leaders = {name: column[:RANKED] for name, column in record.feature_columns().items()}
    numbers = np.arange(min(record.n_features, RANKED))
    bars = ax.bar(numbers, leaders["prevalence"], color=list(feature_colours(numbers)) or None)
    for bar, significant in zip(bars, leaders["significant"], strict=True):
        bar.set_alpha(1 if significant else 0.4)
    ax.set(xticks=numbers[::2], ylim=(0, 1), ylabel="prevalence")
    ax.set_xlabel("feature (solid if significant)")
