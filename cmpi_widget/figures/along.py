"""What changes round a loop: its own plane, the leading columns and the labels."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.figures.marks import plot_dots
from cmpi_widget.figures.style import FAINT
from cmpi_widget.figures.tables import table_html
from cmpi_widget.figures.tint import palette, shades
from cmpi_widget.geometry.projection import fitting_rows
from cmpi_widget.meaning.angles import along
from cmpi_widget.meaning.loop import Placed
from cmpi_widget.meaning.overview import Overview, Strips, column_title, overview

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

HEAT, HEAT_LIMIT = "RdBu_r", 2  # the colour map, and its ends in standard deviations
PLANE = ("loop's plane 1", "loop's plane 2")
ANGLE_TICKS = {0: "0", np.pi / 2: "π/2", np.pi: "π", 3 * np.pi / 2: "3π/2", 2 * np.pi: "2π"}
_DOTS, _LONGEST_TITLE, _LISTED = 2000, 16, 20
_ABOUT_DRIVERS = """<h2>What changes round each loop</h2>
<p>Strength is the share of a column's or label's variance that the angle explains. Peak is the
angle, in radians, of its highest mean, and amplitude is half the range of its means. The angle was
fitted to these same columns, so strengths rank them but test nothing.</p>"""


class Pictured(NamedTuple):
    overview: Overview
    placed: Placed


def pictured(record: Record, k: int | None, labels: Any = None) -> Pictured | None:
    """Loop k, or else the first real one. None if there is none, or its data is gone."""
    k = next(iter(record.verdict.significant), None) if k is None else k
    if k is None or record.degree != 1:
        return None
    try:
        found, seen = along(record, k), overview(record, k, labels)
    except ValueError:  # the data is gone or changed, or no angle winds round the loop
        return None
    placed = found.at(np.union1d(fitting_rows(found.space.cloud, _DOTS), found.loop.landmarks))
    return Pictured(seen, Placed(*(values[~np.isnan(placed.turns)] for values in placed)))


def drivers_html(record: Record, loops: list[int]) -> str:
    """A report's section with each loop's leading drivers, or nothing."""
    sections = []
    for seen, _ in filter(None, (pictured(record, k) for k in loops)):
        rows, n_rows = seen.course.n_rows, len(seen.course.cloud)
        some = f", from {rows:,} of the {n_rows:,} rows" * (rows < n_rows)
        if len(leaders := seen.drivers.head(_LISTED)):
            table = table_html(leaders.rename(column_title).rename_axis(index=None))
            sections.append(f"<h3>Loop {seen.k}{some}</h3>{table}")
    return "\n".join([_ABOUT_DRIVERS, *sections]) if sections else ""


def short(title: str) -> str:
    title = "".join(letter if letter.isprintable() else " " for letter in title)
    return title if len(title) <= _LONGEST_TITLE else f"{title[:7]}…{title[8 - _LONGEST_TITLE :]}"


def plot_along(loop: Pictured, figure: FigureBase) -> None:
    seen, placed = loop
    maps = {"Leading columns, by peak": seen.columns, "Labels": seen.labels}
    maps = {title: strips for title, strips in maps.items() if strips.names}
    plane, *others = figure.subplots(1, 1 + len(maps), squeeze=False)[0]
    plot_dots(plane, placed.positions, shades(placed.turns, "cyclic", 0, 1), 0.8, 2.5)
    plane.set_aspect("equal", adjustable="datalim")
    plane.set(xlabel=PLANE[0], ylabel=PLANE[1])
    plane.spines[["top", "right"]].set_visible(False)
    for ax, strips in zip(others, maps.values(), strict=True):
        image = _plot_strips(strips, ax)
    if maps:
        bar = figure.colorbar(image, ax=others[-1], aspect=30, ticks=[-HEAT_LIMIT, 0, HEAT_LIMIT])
        bar.set_label("mean, in standard deviations", size="small")
    titles = [f"Loop {seen.k}, coloured by angle", *maps]
    for ax, title in zip([plane, *others], titles, strict=True):
        ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
    if seen.caution:
        figure.suptitle(textwrap.fill(seen.caution, 120), x=0.01, ha="left", size="medium")


def _plot_strips(strips: Strips, ax: Axes) -> Any:
    """A heat map over a key to the angles' colours."""
    count = len(strips.names)
    ax.set_facecolor(FAINT)
    style: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest"}
    extent = (0, 2 * np.pi, count - 0.5, -0.5)
    image = ax.imshow(
        strips.values, HEAT, vmin=-HEAT_LIMIT, vmax=HEAT_LIMIT, extent=extent, **style
    )
    bottom = 1.03 * count - 0.5
    ax.imshow(palette("cyclic", 64)[None], extent=(0, 2 * np.pi, bottom, count - 0.5), **style)
    ax.set(ylim=(bottom, -0.5), xlabel="angle")
    ax.set_xticks(list(ANGLE_TICKS), list(ANGLE_TICKS.values()))
    ax.set_yticks(range(count), map(short, strips.titles), size="x-small", parse_math=False)
    return image
