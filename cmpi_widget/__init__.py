"""Which loops and voids in a noisy point cloud are real, and where they lie."""

from importlib import import_module
from typing import Any

# Names load on first use, so that importing the package, and starting a worker, stay quick.
_HOMES = {
    "barcode": "core.barcodes",
    "image_barcode": "core.barcodes",
    "match": "core.barcodes",
    "cmpi": "core.pipeline",
    "load": "core.storage",
    "Result": "core.result",
    "prevalence": "core.reference",
    "persistence_image": "core.comparison",
    "compare": "core.comparison",
    "select_sample_size": "core.selection",
    "track": "core.tracking",
    "CMPITransformer": "core.transformer",
    "read": "inputs.read",
    "Cloud": "inputs.cloud",
    "explore": "widgets.explorer",
}
_SUBPACKAGES = ("datasets", "hmc", "invariance", "privacy", "robust", "widgets")

__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
