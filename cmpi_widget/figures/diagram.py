"""A persistence diagram: the frame that still and live ones share, and the still one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cmpi_widget.figures.marks import plot_dots
from cmpi_widget.figures.style import FAINT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARGIN = 0.04


class DiagramFrame(NamedTuple):
    low: float  # of both axes
    high: float
    band: np.ndarray  # the corners of the band of noise, or none
    points: np.ndarray  # the bars, with infinite ones on the border

    @classmethod
    def around(
        cls, bars: Any, band: float = 0.0, span: tuple[float, float] | None = None
    ) -> DiagramFrame:
        """The frame of (k, 2) bars, or of the values in `span`, with persistence `band` shaded.

        Bars that die below their birth, as those of superlevel sets do, have the band on their
        side.
        """
        bars = np.asarray(bars, float).reshape(-1, 2)
        values = bars[np.isfinite(bars)] if span is None else np.array(span, float)
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        margin = _MARGIN * (high - low) or abs(high) / 10 or 1.0
        low, high = low - margin, high + margin
        rise = -band if (bars[:, 1] < bars[:, 0]).any() else band
        corners = [(low, low), (high, high), (high, high + rise), (low, low + rise)]
        return cls(low, high, np.reshape(corners if band else [], (-1, 2)), bars.clip(low, high))


def plot_diagram(
    ax: Axes,
    bars: Any,
    colours: Any = FAINT,
    opacity: Any = 0.85,
    *,
    band: float = 0.0,
    span: tuple[float, float] | None = None,
    size: float = 4.5,
) -> None:
    """Draw (k, 2) bars in `ax`, from the arguments that the live `DiagramPlot.show` takes."""
    plot_dots(ax, frame_diagram(ax, bars, band, span), colours, opacity, size, clip_on=False)


def frame_diagram(
    ax: Axes, bars: Any, band: float = 0.0, span: tuple[float, float] | None = None
) -> np.ndarray:
    """Draw all of a diagram but its dots, and return their places."""
    frame = DiagramFrame.around(bars, band, span)
    ends = frame.low, frame.high
    if len(frame.band):
        ax.fill(*frame.band.T, color=FAINT, alpha=0.2, linewidth=0)
    ax.plot(ends, ends, color=FAINT, linewidth=0.8)
    ax.set(xlabel="birth", ylabel="death", xlim=ends, ylim=ends)
    return frame.points
