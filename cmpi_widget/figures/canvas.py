"""Matplotlib figures made without pyplot, so that any thread may draw and no setting changes."""

import io
import threading

from matplotlib.figure import Figure

# Matplotlib's font and mathtext caches are shared between figures and are not thread-safe.
_DRAWING = threading.RLock()


class _NotebookFigure(Figure):
    """Shows itself in a notebook even when pyplot has never set up the inline backend."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png")


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of that size in inches."""
    return _NotebookFigure(figsize=(width, height), layout="constrained", facecolor="white")


def figure_bytes(figure: Figure, kind: str, *, dpi: int = 100) -> bytes:
    """The figure as the contents of a "png", "svg" or "pdf" file."""
    contents = io.BytesIO()
    with _DRAWING:
        figure.savefig(contents, format=kind, dpi=dpi)
    return contents.getvalue()
