"""The live widgets. Each view draws one state model and forwards gestures to it."""

from importlib import import_module
from typing import Any

# Names load on first use, so that one widget does not wait for the imports of the others.
_HOMES = {
    "Explorer": "explorer",
    "Model": "model",
    "Controls": "controls",
    "Headline": "headline",
    "ImageView": "image_view",
    "CloudView": "cloud_view",
    "TableView": "table_view",
    "DiagramView": "diagram_view",
    "GraphView": "graph_view",
    "RankingView": "prevalence_view",
    "SweepView": "prevalence_view",
    "RobustExplorer": "robust",
    "InvarianceExplorer": "invariance",
    "PrivacyExplorer": "privacy",
    "SamplerExplorer": "hmc",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
