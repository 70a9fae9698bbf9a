"""The frame round the plots: themed dashboards, cards, rows, controls and the status bar."""

import html
import threading
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import ipywidgets as ipw
from traitlets import HasTraits

from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.plots import Plot
from cmpi_widget.widgets.kit.runner import DRAWING, Runner
from cmpi_widget.widgets.kit.still import Still


class Panel(light.Box):
    """A themed column of widgets that shows alone in a cell or inside another panel.

    `close()` stops what it watches and closes every widget inside it.
    """

    children: tuple[ipw.Widget, ...]
    _view_count: int | None

    def __init__(self, *children: ipw.Widget, classes: str = "") -> None:
        self._undo: list[Callable[[], object]] = []
        super().__init__(children, _dom_classes=("cmpi", *classes.split()))

    def watch(self, model: HasTraits, names: str, draw: Callable[[], object]) -> None:
        """Call `draw()` now, and whenever one of the space-separated traits of `model` changes."""

        def redraw(_: object) -> None:
            with DRAWING:
                draw()

        with DRAWING:
            model.observe(redraw, names.split())
            self.on_close(lambda: model.unobserve(redraw, names.split()))
            draw()

    def on_close(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    def close(self) -> None:
        if self.comm is None:
            return
        with DRAWING:
            while self._undo:
                self._undo.pop()()
            for part in _parts(self):
                close_all(part)
            super().close()

    def _repr_keys(self) -> Iterator[str]:
        # The default text form spells out every child, style sheet and array, into the notebook.
        return iter(())

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if not any("cmpi-theme" in child._dom_classes for child in self.children):
            self.children = (*self.children, _theme())
        if self._view_count is None:
            self._view_count = 0
            self.observe(self._catch_up, "_view_count")
        display(self._repr_mimebundle_(), raw=True)

    def _catch_up(self, views: Any) -> None:
        """Send every change again to a page that has loaded while the kernel was at work.

        Such a page drops the updates that come between fetching the state and building its widgets.
        That can be the first page too, when the plugin runs a notebook as it opens.
        """
        if views.new > views.old:
            with DRAWING:
                _send_all(self, set())


class Dashboard(Panel):
    """The outermost panel of a widget, which owns its runner.

    `still` gives a matplotlib figure of the current state, or None. It is drawn after each
    finished job and is what a saved notebook shows when there is no kernel. `words` gives the
    answer as text, which stands there until the figure is drawn.
    """

    def __init__(
        self,
        *children: ipw.Widget,
        runner: Runner,
        still: Callable[[], Any] = lambda: None,
        words: Callable[[], str] = str,
    ) -> None:
        super().__init__(*children, _theme(), classes="cmpi-dashboard")
        self.runner = runner
        self._still = Still(still, words)
        self.watch(runner, "status", lambda: self._still.follow(runner.status.state))
        self.on_close(runner.cancel)
        self.on_close(self._still.postpone)

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the work and its still picture are done. False if time ran out."""
        idle = self.runner.wait(timeout)
        if idle:
            self._still.flush()
        return idle

    def _catch_up(self, views: Any) -> None:
        super()._catch_up(views)
        if views.new > views.old:
            self._still.send()

    def _ipython_display_(self) -> None:
        super()._ipython_display_()
        self._still.display()


class Card(Panel):
    """A titled view, with small controls beside the title and a line of text below."""

    def __init__(
        self, title: str, body: ipw.Widget, *tools: ipw.Widget, hint: str = "", classes: str = ""
    ) -> None:
        self.caption = light.HTML(_dom_classes=["cmpi-caption"])
        words = f'<span title="{html.escape(hint)}">{html.escape(title)}</span>'
        heading = light.HTML(words, _dom_classes=["cmpi-title"])
        self.header = box("cmpi-card-head", heading, *tools)
        parts = self.header, body, self.caption, _theme()
        super().__init__(*parts, classes=f"cmpi-card {classes}")

    def say(self, words: str) -> None:
        """Put plain text under the view."""
        self.caption.value = html.escape(words)


class StatusBar(Panel):
    """A runner's progress and time left, its error in plain words, and a Cancel button."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._words = light.HTML()
        self.cancel = button("Cancel", runner.cancel, "Stop, and keep the last finished result")
        super().__init__(self._words, self.cancel, classes="cmpi-status")
        self.watch(runner, "status", self._draw)

    def _draw(self) -> None:
        status = self._runner.status
        words = status.message
        if status.seconds_left is not None:
            words += f" · about {duration(status.seconds_left)} left"
        if status.seconds_taken is not None:
            words += f" in {duration(status.seconds_taken)}"
        waiting = " cmpi-waiting" if status.fraction is None else ""
        self._words.value = (
            f'<div class="cmpi-progress cmpi-{status.state}{waiting}" role="status">'
            f'<i style="--done:{status.fraction or 0:.1%}"></i>'
            f"<span>{html.escape(words)}</span></div>"
        )
        self.cancel.disabled = not self._runner.busy


def box(classes: str, *children: ipw.Widget) -> ipw.Box:
    return light.Box(children, _dom_classes=classes.split())


def row(*cards: ipw.Widget) -> ipw.Box:
    """Cards of equal width side by side, which stack when the page is narrow."""
    return box("cmpi-row", *cards)


def toolbar(*controls: ipw.Widget) -> ipw.Box:
    """A line of controls that wraps, each with its description above it."""
    return box("cmpi-toolbar", *controls)


def button(words: str, act: Callable[[], object], tooltip: str) -> ipw.Button:
    def forward(_: object) -> None:
        with DRAWING:
            act()

    made = light.Button(description=words, tooltip=tooltip)
    made.on_click(forward)
    return made


def styled[W: ipw.DOMWidget](widget: W, classes: str) -> W:
    """The widget, with CSS classes of the theme added."""
    widget._dom_classes = (*widget._dom_classes, *classes.split())
    return widget


def show(widget: ipw.DOMWidget, visible: bool) -> None:
    if widget.trait_has_value("layout"):
        widget.layout.display = None if visible else "none"
    elif not visible:
        widget.layout = light.Layout(display="none")


class Control:
    """Ties a control to an action that only the user's changes set off, and `set` does not."""

    def __init__(self, widget: Any, act: Callable[[Any], object]) -> None:
        self.widget = widget
        self._act = act
        self._setter: int | None = None
        widget.observe(self._forward, "value")

    def set(self, value: Any, **traits: Any) -> None:
        """Show a value, after setting other traits such as `options` or `max`."""
        self._setter = threading.get_ident()
        try:
            with self.widget.hold_sync():
                for name, setting in traits.items():
                    setattr(self.widget, name, setting)
                self.widget.value = value
        finally:
            self._setter = None

    def _forward(self, change: Any) -> None:
        if self._setter != threading.get_ident():
            with DRAWING:
                self._act(change.new)


def duration(seconds: float) -> str:
    """Such as "0.4 s", "12 s", "3 min" or "1.5 h"."""
    if seconds < 10:
        return f"{max(seconds, 0.1):.1f} s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def close_all(widget: ipw.Widget) -> None:
    """Close a widget and all it refers to. ipywidgets keeps every unclosed one alive for good."""
    if widget.comm is None:
        return
    parts = [] if isinstance(widget, Panel) else _parts(widget)
    widget.close()
    for part in parts:
        close_all(part)


def _send_all(widget: ipw.Widget, sent: set[ipw.Widget]) -> None:
    sent.add(widget)
    for part in _parts(widget):
        if part not in sent:
            _send_all(part, sent)
    if isinstance(widget, light.Light):
        widget.send_changes()
    else:
        widget.send_state()
    if isinstance(widget, Plot):
        widget.repaint()


def _parts(widget: ipw.Widget) -> list[ipw.Widget]:
    found: list[Any] = []
    for name in widget.keys:
        value = getattr(widget, name)
        if isinstance(value, dict):
            value = list(value.values())
        found += value if isinstance(value, list | tuple) else [value]
    return [part for part in found if isinstance(part, ipw.Widget)]


def _theme() -> ipw.HTML:
    """The style sheet. Every card brings it along, for wherever the card is put."""
    return light.HTML(_style_sheet(), _dom_classes=["cmpi-theme"])


@cache
def _style_sheet() -> str:
    return f"<style>{files(__package__).joinpath('theme.css').read_text('utf-8')}</style>"
