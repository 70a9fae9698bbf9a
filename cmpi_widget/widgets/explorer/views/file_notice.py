"""Says so when the file behind the answer on screen has changed."""

import threading
from html import escape

from cmpi_widget.widgets.explorer.model import Model
from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Panel, box, button, show
from cmpi_widget.widgets.kit.runner import DRAWING

_SECONDS_BETWEEN_LOOKS = 2.0


class FileNotice(Panel):
    """Looks at the file only while some page shows this panel."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._timer: threading.Timer | None = None
        self._words = light.HTML()
        again = button("Read it again", model.reread, "Start afresh, with the same options")
        super().__init__(box("cmpi-bar cmpi-doubt", self._words, again))
        self._view_count = 0
        self.watch(model, "cloud", lambda: show(self, False))
        self.watch(self, "_view_count", self._schedule)
        self.on_close(self._stop)

    def look(self) -> None:
        source = self._model.source
        outdated = source is not None and source.outdated
        with DRAWING:
            if source is self._model.source and source is not None and source.path is not None:
                self._words.value = escape(
                    f"{source.path.name} has changed since it was read. "
                    "What is shown here is about its old contents."
                )
            show(self, outdated and source is self._model.source)
            self._schedule()

    def _schedule(self) -> None:
        self._stop()
        if self._view_count and self.comm is not None:
            self._timer = threading.Timer(_SECONDS_BETWEEN_LOOKS, self.look)
            self._timer.daemon = True
            self._timer.start()

    def _stop(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
