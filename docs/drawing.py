"""What the manual's pictures share."""

import io
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import cmpi_widget as cw
from cmpi_widget.figures.canvas import figure_bytes
from cmpi_widget.figures.style import FAINT, FEATURE_COLOURS
from docs.tutorials import DOCS

ORANGE, BLUE, GREEN = FEATURE_COLOURS[:3]
analyse = partial(cw.cmpi, progress=False)


def save(name: str, picture: Figure | bytes) -> None:
    """With a palette, since the pictures are committed."""
    png = picture if isinstance(picture, bytes) else figure_bytes(picture, "png", dpi=110)
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    image.save(DOCS / "pictures" / f"{name}.png", optimize=True)


def plot_cloud(ax: Axes, X: np.ndarray, title: str, colour: str = FAINT, size: int = 4) -> None:
    ax.scatter(*X[:, :2].T, s=size, color=colour, linewidths=0, zorder=2)
    ax.set_title(title, fontsize="medium")
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()


def finish(ax: Axes, title: str, **settings: object) -> None:
    ax.set(**settings)
    ax.set_title(title, fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
