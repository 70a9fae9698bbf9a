"""Clouds of known topology. Each function returns a float array with a row per point."""

from cmpi_widget.datasets.images import ellipse_torus, image_patches
from cmpi_widget.datasets.shapes import (
    circle,
    clusters,
    doughnut,
    figure_eight,
    flat_torus,
    noisy_circle,
    sphere,
)

__all__ = [
    "circle",
    "clusters",
    "doughnut",
    "ellipse_torus",
    "figure_eight",
    "flat_torus",
    "image_patches",
    "noisy_circle",
    "sphere",
]
