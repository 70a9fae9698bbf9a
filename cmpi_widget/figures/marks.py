"""Many dots in a still figure."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Past this many marks a vector file is slow to open, so they are embedded as pixels.
MOST_VECTOR_MARKS = 5000


def plot_dots(
    ax: Axes, points: np.ndarray, colours: Any, opacity: Any, size: float, **style: Any
) -> None:
    """Draw (n, 2) points. Colours that appear later lie on top, as in a live `Layer`."""
    colours, opacity = (np.broadcast_to(value, len(points)) for value in (colours, opacity))
    style |= {"ms": size, "mew": 0, "rasterized": len(points) > MOST_VECTOR_MARKS}
    for colour, alpha in dict.fromkeys(zip(colours.tolist(), opacity.tolist(), strict=True)):
        own = points[(colours == colour) & (opacity == alpha)]
        ax.plot(*own.T, "o", color=colour, alpha=alpha, **style)
