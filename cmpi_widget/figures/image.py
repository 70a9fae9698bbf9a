"""A persistence or prevalence image as a still figure."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cmpi_widget.core.record import Scored
from cmpi_widget.core.surface import Surface
from cmpi_widget.figures.style import COLOUR_MAPS, FAINT, PEAKS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Image(Surface):
    """An image on the birth-persistence plane, which can draw itself.

    Attributes
    ----------
    spots : ndarray of shape (k, 2)
        Each spot's birth and persistence.
    weights : ndarray of shape (k,)
        Its brightness.
    sigma : float
        The spots' width.
    extent : tuple of float
        The first and last birth, and the lowest and highest persistence.
    resolution : int
        Pixels a side.
    """

    degree: int | None = None  # of its features, if that is known

    @classmethod
    def showing(cls, record: Scored) -> Self:
        """A record's prevalence image."""
        return replace(super().showing(record), degree=record.degree)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the image with its row sums and colour bar, in `ax` or in a new figure.

        Parameters
        ----------
        ax : Axes, optional

        Returns
        -------
        Axes
        """
        return plot_image(self, ax)


def plot_image(
    image: Surface, ax: Axes | None = None, *, colour_map: str = COLOUR_MAPS[0], key: bool = True
) -> Axes:
    """Draw an image with its row sums and colour bar inside `ax`, or in a new figure.

    Returns the axes; `ax.figure` is the figure. The row sums have their `PEAKS` marked, as in
    section 5 of the paper. `key=False` leaves out their names and the colour bar.
    """
    from cmpi_widget.figures.canvas import new_figure

    if ax is None:
        ax = new_figure(5.6, 4.2).add_subplot()
    brightest = image.values.max() or 1.0
    picture = ax.imshow(
        image.values,
        origin="lower",
        extent=image.extent,
        aspect="auto",
        cmap=colour_map,
        vmin=0,
        vmax=brightest,
    )
    ax.set(xlabel="birth", ylabel="persistence")
    if image.extent[0] < 0:  # a margin round clusters, which are born at 0
        ax.set(xticks=possible_births(image, ax.get_xticks()), xlim=image.extent[:2])

    sums = ax.inset_axes((1.02, 0, 0.18, 1), sharey=ax)
    heights = row_heights(image)
    sums.fill_betweenx(heights, image.row_sums, color=FAINT, alpha=0.6, linewidth=0)
    sums.set(xticks=[], xlim=(0, 1.1 * (image.row_sums.max() or 1.0)))
    sums.tick_params(left=False, labelleft=False)
    sums.spines[["top", "right"]].set_visible(False)
    if peaks := image.peaks():
        marks = [
            sums.axhline(height, color=colour, linestyle=style, label=name)
            for (height, _), (name, colour), style in zip(peaks, PEAKS.items(), "-:", strict=True)
        ]
        if key:
            where: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.6, -0.16)}
            ax.legend(handles=marks, ncols=2, fontsize="x-small", frameon=False, **where)
    if key:
        sums.set_xlabel("row sums", fontsize="small", labelpad=22)
        bar = ax.figure.colorbar(picture, cax=ax.inset_axes((1.24, 0, 0.035, 1)))
        bar.formatter.set_powerlimits((-2, 2))  # type: ignore[attr-defined]
    return ax


def possible_births(image: Surface, ticks: np.ndarray) -> np.ndarray:
    """The ticks of the birth axis, without those below zero unless something is born there."""
    return ticks if (image.spots[:, 0] < 0).any() else ticks[ticks >= 0]


def row_heights(image: Surface) -> np.ndarray:
    """The persistence at the middle of each row of pixels."""
    borders = np.linspace(image.extent[2], image.extent[3], len(image.values) + 1)
    return (borders[:-1] + borders[1:]) / 2
