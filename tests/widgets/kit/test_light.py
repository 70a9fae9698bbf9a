import pytest
from ipywidgets import Widget

from cmpi_widget.widgets.kit import light
from cmpi_widget.widgets.kit.panels import Panel, close_all, show


@pytest.fixture
def sent(monkeypatch):
    """The states that widgets have sent to the page, by widget."""
    states = {}

    def note(widget, message, buffers=None):
        states.setdefault(widget, {}).update(message["state"])

    monkeypatch.setattr(Widget, "_send", note)
    return states


def test_a_layout_and_a_style_reach_the_page_once_they_are_asked_for(sent):
    words = light.HTML("words")
    show(words, True)
    assert not {"layout", "style"} & words.get_state().keys()
    show(words, False)
    words.style.font_size = "9px"
    layout, style = words.layout, words.style
    assert sent[words] == {
        "layout": f"IPY_MODEL_{layout.model_id}",
        "style": f"IPY_MODEL_{style.model_id}",
    }
    assert layout.display == "none"
    close_all(words)
    assert layout.comm is None and style.comm is None


def test_a_new_page_is_sent_every_change_again_and_nothing_else(sent):
    changed, hidden, untouched = light.HTML(), light.HTML(), light.HTML("words")
    panel = Panel(changed, hidden, untouched)
    show(hidden, False)
    panel._ipython_display_()
    changed.value = "new"
    show(hidden, True)
    sent.clear()
    panel._view_count = 1
    assert sent[changed] == {"value": "new"}
    assert list(sent[hidden]) == ["layout"] and sent[hidden.layout] == {"display": None}
    assert untouched not in sent
    panel.close()
