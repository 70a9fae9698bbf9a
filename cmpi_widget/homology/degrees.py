"""The module for each degree. They share `bars`, `summarise`, `images` and `representatives`."""

from importlib import import_module
from typing import Any

_MODULES = ("components", "loops", "voids")


def in_degree(degree: int) -> Any:
    return import_module(f"cmpi_widget.homology.{_MODULES[degree]}")
