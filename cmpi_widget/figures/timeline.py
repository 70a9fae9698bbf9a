"""Tracks through a sequence of frames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cmpi_widget.figures.marks import MOST_VECTOR_MARKS
from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS
from cmpi_widget.formatting import label_texts, number_texts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TICKS = 12
_LONGEST_TICK, _LONGEST_NUMBER = 24, 12


def plot_timeline(tracks: Any) -> Figure:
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
    ticks = frame_ticks(tracks.names, 90)
    ax.set_xticks(list(ticks), list(ticks.values()), parse_math=False)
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


def frame_texts(names: list[Any]) -> list[str]:
    """The names as given, but measured values with only the digits that tell them apart."""
    texts = label_texts(names)
    if all(isinstance(name, float) for name in names) and max(map(len, texts)) > _LONGEST_NUMBER:
        rounded = (number_texts(names, digits) for digits in range(3, 17))
        return next((each for each in rounded if len(set(each)) == len(names)), texts)
    return texts


def frame_ticks(names: list[Any], room: int) -> dict[int, str]:
    """The names of as many evenly spaced frames as fit in `room` characters, by frame."""
    texts = frame_texts(names)
    texts = [t if len(t) <= _LONGEST_TICK else f"{t[: _LONGEST_TICK - 1]}…" for t in texts]
    most = min(_MOST_TICKS, room // (max(map(len, texts)) + 3))
    return {frame: texts[frame] for frame in range(0, len(names), -(-len(names) // most))}
