"""Clouds of known topology, and simulated experiments with a known answer."""

from cmpi_widget.datasets.images import ellipse_torus, image_patches
from cmpi_widget.datasets.recordings import cell_cycle, circadian, head_direction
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
    "cell_cycle",
    "circadian",
    "circle",
    "clusters",
    "doughnut",
    "ellipse_torus",
    "figure_eight",
    "flat_torus",
    "head_direction",
    "image_patches",
    "noisy_circle",
    "sphere",
]
