"""Tracks through a sequence of frames."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.figures.marks import MOST_VECTOR_MARKS
from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TICKS = 12


def plot_timeline(tracks: Any) -> "Figure":
    """Each bar's persistence at its frame, joined along its track. Firmer matches are wider."""
    from matplotlib.collections import LineCollection

    from cmpi_widget.figures.canvas import new_figure

    ax = (figure := new_figure(9, 4)).add_subplot()
    colours = track_colours(tracks)
    for colour in dict.fromkeys([FAINT, *colours[::-1]]):
        own = tracks.bars[colours == colour]
        ends, affinity = links(own)
        faint = colour == FAINT
        style: dict[str, Any] = {"color": colour, "alpha": 0.4 if faint else 1}
        style["rasterized"] = len(own) > MOST_VECTOR_MARKS
        widths = (0.5 + 3 * affinity) / (3 if faint else 1)
        ax.add_collection(LineCollection(list(ends), linewidths=widths, zorder=2, **style))
        label = "others" if faint else f"track {own['track'].iloc[0]}"
        ax.plot(own["frame"], own["persistence"], "o", ms=2 if faint else 5, label=label, **style)
    ticks = range(0, len(tracks.names), -(-len(tracks.names) // _MOST_TICKS))
    ax.set_xticks(ticks, [frame_name(tracks.names[i]) for i in ticks], parse_math=False)
    ax.set(xlabel="frame", ylabel="persistence", ylim=(0, None))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=True)
    return figure


def links(bars: Any) -> tuple[np.ndarray, np.ndarray]:
    """The matches among whole tracks: (m, 2, 2) ends as frame and persistence, and affinities."""
    points = bars[["frame", "persistence"]].to_numpy(float)
    later = np.flatnonzero(bars["affinity"].notna())
    return np.stack([points[later - 1], points[later]], axis=1), bars["affinity"].to_numpy()[later]


def track_colours(tracks: Any) -> np.ndarray:
    """A colour for each bar: its own for the leading tracks that rise above the floor."""
    bars = tracks.bars
    tallest = bars.groupby("track")["persistence"].max()
    leaders = tallest.index[tallest >= tallest.max() / 4]
    own = dict(zip(leaders, FEATURE_COLOURS, strict=False))
    return np.array([own.get(number, FAINT) for number in bars["track"]], str)


def frame_name(name: Any) -> str:
    return f"{name:.4g}" if isinstance(name, float) and name % 1 else str(name)
