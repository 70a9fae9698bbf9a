"""Persistence that resists outliers by changing the filtration.

Build a filter function from a cloud, then take its diagram on a grid or a nerve, or use it to
weight a Rips filtration, in `weighted_barcode` or in `cmpi(weights=...)`.
"""

from cmpi_widget.robust.bands import Band, confidence_band
from cmpi_widget.robust.clutter import add_clutter
from cmpi_widget.robust.densities import kde, robust_kde
from cmpi_widget.robust.distances import distance, distance_to_measure
from cmpi_widget.robust.filter import Filter
from cmpi_widget.robust.grids import Grid, bottleneck, grid_barcode, sample_grid
from cmpi_widget.robust.median_of_means import kernel_distance, mom_distance, mom_kernel_distance
from cmpi_widget.robust.nerve import nerve_barcode
from cmpi_widget.robust.rips import weighted_barcode
from cmpi_widget.robust.sensitivity import birth_influence, influence

# What a menu can offer as `weights=`.
WEIGHTINGS = {
    "distance to measure": distance_to_measure,
    "median-of-means distance": mom_distance,
    "median-of-means kernel distance": mom_kernel_distance,
}

__all__ = [
    "WEIGHTINGS",
    "Band",
    "Filter",
    "Grid",
    "add_clutter",
    "birth_influence",
    "bottleneck",
    "confidence_band",
    "distance",
    "distance_to_measure",
    "grid_barcode",
    "influence",
    "kde",
    "kernel_distance",
    "mom_distance",
    "mom_kernel_distance",
    "nerve_barcode",
    "robust_kde",
    "sample_grid",
    "weighted_barcode",
]
