"""What the plugin asks of a kernel before it runs one of its notebooks a second time."""

from pathlib import Path

from ipywidgets import widget_serialization

from cmpi_widget.widgets.explorer.explorer import Explorer


def keep_if_current(widget_ids: list[str], file: str | None) -> bool:
    """Whether these Explorers all live and show `file` as it is now. If not, they are closed."""
    found = widget_serialization["from_json"]([f"IPY_MODEL_{id_}" for id_ in widget_ids], None)
    explorers = [widget for widget in found if isinstance(widget, Explorer)]
    if len(explorers) == len(found) and (file is None or all(_shows(e, file) for e in explorers)):
        return True
    for explorer in explorers:
        explorer.close()
    return False


def _shows(explorer: Explorer, file: str) -> bool:
    source = explorer.model.source
    if source is None or source.path != Path(file).absolute():
        return False
    return not source.outdated and (explorer.error is None or explorer.result is not None)
