"""Betti curves beside the alpha complex that a user of gudhi would build for them."""

from functools import partial

import gudhi
import numpy as np

from benchmarks.harness import Row, seconds
from cmpi_widget.invariance import thermodynamic_betti

T = np.geomspace(0.01, 100, 41)


def alpha_barcodes(points):
    tree = gudhi.AlphaComplex(points=points).create_simplex_tree()
    tree.compute_persistence(homology_coeff_field=2)
    return [tree.persistence_intervals_in_dimension(k) for k in range(points.shape[1])]


def rows(rng):
    for n, dimension in ((2000, 2), (100_000, 2), (20_000, 3)):
        points = rng.standard_normal((n, dimension))
        yield Row(
            f"Betti curves of {n:,} points in {dimension} dimensions",
            seconds(partial(thermodynamic_betti, points, T)),
            seconds(partial(alpha_barcodes, points)),
            "gudhi's alpha complex and its persistence",
            target=1.2,
        )
