"""Images side by side: a comparison, the film strip of a sweep, and the reference method."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.figures.canvas import new_figure
from cmpi_widget.figures.diagram import frame_diagram
from cmpi_widget.figures.image import plot_image
from cmpi_widget.figures.style import FAINT, PERSISTENT, PREVALENT

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ACROSS = 5
_PANEL_INCHES = 2.5


def plot_comparison(comparison: Any) -> Figure:
    """Each image, and the table of their L1 distances."""
    names = [textwrap.fill(str(name), 28) for name in comparison.images]
    figure, (*_, ax) = _strip(dict(enumerate(comparison.images.values())), names, spare=1)
    distances = comparison.distances.to_numpy()
    ax.imshow(distances, cmap="Blues", vmin=0, vmax=3.5, aspect="auto")
    for (i, j), distance in np.ndenumerate(distances):
        words = "–" if np.isnan(distance) else f"{distance:.2f}"
        ax.text(j, i, words, ha="center", va="center", size=min(10, 45 / len(names)))
    short = [textwrap.fill(name, 14) for name in names]
    text: dict[str, Any] = {"fontsize": "x-small", "parse_math": False}
    ax.set_xticks(range(len(names)), short, rotation=90 * (len(names) > 3), **text)
    ax.set_yticks(range(len(names)), short, **text)
    ax.set_title("L1 distance, of at most 2", fontsize="medium")
    notes = textwrap.fill(" ".join(comparison.notes), int(13 * figure.get_figwidth()))
    figure.suptitle(notes, x=0.01, ha="left", fontsize="medium", parse_math=False)
    return figure


def plot_film(selection: Any) -> Figure:
    """A frame for each sample size, then the two quantities that the stopping criteria watch."""
    titles = [frame_title(selection, size) for size in selection.images]
    figure, axes = _strip(selection.images, titles, spare=2)
    for ax, size in zip(axes, selection.images, strict=False):
        ax.title.set_fontweight("bold" if size == selection.sample_size else "normal")
    table = selection.table
    watched = (
        ("prevalent_persistence", PREVALENT, "1. Most prevalent:\nits persistence"),
        ("persistent_row_sum", PERSISTENT, "2. Most persistent:\nits row sum"),
    )
    for criterion, (ax, (column, colour, title)) in enumerate(
        zip(axes[-2:], watched, strict=True), start=1
    ):
        ax.axvline(selection.sample_size, color=FAINT, dashes=(3, 3))
        ax.plot(table[column], "o-", color=colour, ms=4)
        if criterion == selection.criterion:
            ax.plot(table[column][[selection.fired_at]], "x", color="black", ms=10)
        ax.set_title(title, fontsize="medium")
        ax.set_xlabel("sample size")
    width = int(11 * figure.get_figwidth())
    figure.suptitle(textwrap.fill(selection.reason, width), x=0.01, ha="left")
    return figure


def frame_title(selection: Any, size: int) -> str:
    notes = {selection.sample_size: ", chosen", selection.fired_at: ", criterion {} fired"}
    return f"s = {size}{notes.get(size, '').format(selection.criterion)}"


def plot_reference(reference: Any) -> Figure:
    """The diagram of the whole cloud, coloured by prevalence, and the prevalence image."""
    figure = new_figure(9.6, 3.8)
    diagram, image = figure.subplots(1, 2)
    bars, prevalence = reference.bars[::-1], reference.record.table["prevalence"][::-1]
    x, y = frame_diagram(diagram, bars).T
    dots = diagram.scatter(x, y, c=prevalence, s=8 + 50 * prevalence, cmap="viridis_r", vmin=0)
    diagram.set_title(f"Bars of all {reference.n_rows:,} rows")
    figure.colorbar(dots, label="prevalence")
    plot_image(reference.image, image).set_title(f"Prevalence image, s = {reference.sample_size}")
    return figure


def _strip(images: Mapping[Any, Any], titles: list[str], spare: int) -> tuple[Figure, list[Axes]]:
    """The images in rows of similar length, followed by `spare` empty axes."""
    count = len(images) + spare
    down = -(-count // _MOST_ACROSS)
    across = -(-count // down)
    figure = new_figure(1.15 * _PANEL_INCHES * across, _PANEL_INCHES * down + 0.4)
    axes = [figure.add_subplot(down, across, place + 1) for place in range(count)]
    for place, (ax, image, title) in enumerate(zip(axes, images.values(), titles, strict=False)):
        plot_image(image, ax, key=False).set_title(title, fontsize="medium", parse_math=False)
        if place % across:
            ax.set_ylabel("")
    return figure, axes
