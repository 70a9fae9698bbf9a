"""The usual widgets, with fewer messages. Each costs the kernel, server and page a millisecond."""

from typing import Any

import bqplot as bq
import ipywidgets as ipw
from traitlets import All, default, observe

_LOOKS = ("layout", "style")


class Light(ipw.Widget):
    """Knows which of its traits have changed, and has no layout or style until one is asked for.

    Those are widgets too, and the theme makes most of them needless.
    """

    def __init__(self, *args: Any, **traits: Any) -> None:
        self._changed: set[str] = set()
        super().__init__(*args, **traits)

    def send_changes(self) -> None:
        """Send again whatever differs from the state that this widget was opened with."""
        self.send_state(tuple(self._changed))

    def notify_change(self, change: Any) -> None:
        if self.comm is not None and change["name"] in self.keys:
            self._changed.add(change["name"])
        super().notify_change(change)

    @default("keys")
    def _keys_in_use(self) -> list[str]:
        names = self.traits(sync=True)
        return [name for name in names if name not in _LOOKS or self.trait_has_value(name)]

    @observe(*_LOOKS, type=All)  # type: ignore[arg-type]
    def _share_looks(self, change: Any) -> None:
        if change["name"] not in self.keys:
            self.keys.append(change["name"])
            self._changed.add(change["name"])
            self.send_state(change["name"])


class Box(Light, ipw.Box):
    pass


class Button(Light, ipw.Button):
    pass


class Dropdown(Light, ipw.Dropdown):
    pass


class HTML(Light, ipw.HTML):
    pass


class Image(Light, ipw.Image):
    pass


class Layout(Light, ipw.Layout):
    pass


class Text(Light, ipw.Text):
    pass


class ToggleButton(Light, ipw.ToggleButton):
    pass


class Axis(Light, bq.Axis):
    pass


class Figure(Light, bq.Figure):
    pass


class Label(Light, bq.Label):
    pass


class LinearScale(Light, bq.LinearScale):
    pass


class Lines(Light, bq.Lines):
    pass
