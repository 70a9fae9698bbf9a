"""What stands in for a widget in a notebook whose kernel has gone: its last result, as a picture.

It is a second output under the widget, which the live widget's style sheet hides. The plugin
(js/src/stills.ts) keeps it up to date in a reloaded page, and hides a dead widget above it.
"""

import base64
import secrets
import threading
from collections.abc import Callable
from html import escape
from typing import Any

from IPython import get_ipython
from IPython.display import display

MIME_TYPE = "application/vnd.cmpi.still+json"
# Drawing holds the interpreter for a while, so it waits until the user pauses.
_QUIET_SECONDS = 2.0


class Still:
    """`figure` gives a matplotlib figure or None; `words` gives the answer, and must be quick."""

    def __init__(self, figure: Callable[[], Any], words: Callable[[], str]) -> None:
        self._figure, self._words = figure, words
        self._id = secrets.token_hex(8)
        self._timer: threading.Timer | None = None
        self._drawing, self._sending = threading.Lock(), threading.RLock()
        self._displayed = self._stale = False
        self._said, self._png = "", b""
        self._results = 0  # counts them, so that a picture that was overtaken is dropped

    def display(self) -> None:
        """Add the output under the widget that has just been displayed."""
        if get_ipython() is not None:
            with self._sending:
                display(self._bundle(), raw=True, display_id=self._id)
                self._displayed = True
            self.schedule(changed=True)

    def follow(self, state: str) -> None:
        """Take in a runner's state. A new result replaces the old picture at once, with words."""
        words = self._words()
        if state == "done" or words != self._said:
            with self._sending:
                self._said, self._png, self._stale = words, b"", True
                self._results += 1
                self.send()
        if state == "running":
            self.postpone()
        else:
            self.schedule()

    def schedule(self, *, changed: bool = False) -> None:
        """Redraw a stale picture after a quiet spell."""
        self.postpone()
        self._stale |= changed
        if self._stale and self._displayed:
            self._timer = threading.Timer(_QUIET_SECONDS, self.flush)
            self._timer.daemon = True
            self._timer.start()

    def postpone(self) -> None:
        if self._timer is not None:
            self._timer.cancel()

    def flush(self) -> None:
        """Redraw a stale picture now."""
        with self._drawing:
            if not (self._stale and self._displayed):
                return
            from cmpi_widget.figures.canvas import figure_bytes

            self._stale, results = False, self._results
            if (figure := self._figure()) is not None:
                png = figure_bytes(figure, "png")
                with self._sending:
                    if results == self._results:
                        self._png = png
                        self.send()

    def send(self) -> None:
        """Update every copy of the output, also for a page that has missed earlier updates."""
        with self._sending:
            if self._displayed:
                display(self._bundle(), raw=True, display_id=self._id, update=True)

    def _bundle(self) -> dict[str, Any]:
        words = self._said or "No picture yet."
        bundle = {MIME_TYPE: {"id": self._id}, "text/plain": words}
        if self._png:
            plain = self._said or "A picture of the last result."
            return bundle | {"text/plain": plain, "image/png": base64.b64encode(self._png).decode()}
        return bundle | {"text/html": f'<p class="cmpi-still">{escape(words)}</p>'}
