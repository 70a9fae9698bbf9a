"""The picture that stands in for a widget in a notebook opened without its kernel.

It is a second output under the widget, which the live widget's style sheet hides.
"""

import base64
import io
import threading
from collections.abc import Callable
from typing import Any

from IPython.display import DisplayHandle, display
from PIL import Image

# Drawing holds the interpreter for a while, so it waits until the user pauses.
_QUIET_SECONDS = 2.0


class Still:
    def __init__(self, figure: Callable[[], Any]) -> None:
        self._figure = figure
        self._handles: list[DisplayHandle] = []
        self._timer: threading.Timer | None = None
        self._drawing = threading.Lock()
        self._stale = False

    def display(self) -> None:
        """Reserve the output under the widget that has just been displayed."""
        blank = io.BytesIO()
        Image.new("RGBA", (1, 1)).save(blank, "png")
        if handle := display(_bundle(blank.getvalue()), raw=True, display_id=True):
            self._handles.append(handle)
        self.schedule(changed=True)

    def schedule(self, *, changed: bool = False) -> None:
        """Redraw a stale picture after a quiet spell."""
        self.postpone()
        self._stale |= changed
        if self._stale and self._handles:
            self._timer = threading.Timer(_QUIET_SECONDS, self.flush)
            self._timer.daemon = True
            self._timer.start()

    def postpone(self) -> None:
        if self._timer is not None:
            self._timer.cancel()

    def flush(self) -> None:
        """Redraw a stale picture now."""
        with self._drawing:
            if not (self._stale and self._handles):
                return
            from cmpi_widget.figures.canvas import figure_bytes

            self._stale = False
            if (figure := self._figure()) is not None:
                picture = _bundle(figure_bytes(figure, "png"))
                for handle in self._handles:
                    handle.update(picture, raw=True)


def _bundle(png: bytes) -> dict[str, str]:
    return {"image/png": base64.b64encode(png).decode(), "text/plain": "<still picture>"}
