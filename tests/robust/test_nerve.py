import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cmpi_widget import datasets, robust
from tests.references import in_order
from tests.robust.clouds import circle_and_box, lengths


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("columns, delta", [(3, 0.55), (10, 1.7)])
def test_nerve_is_the_clique_complex_swept_by_density(degree, columns, delta):
    gudhi = pytest.importorskip("gudhi")
    X = np.random.default_rng(degree).normal(size=(90, columns))
    X[0] = X[1]
    density = robust.kde(X, delta)
    values = -density(X)
    edges = np.where(cdist(X, X) <= 2 * delta, np.maximum.outer(values, values), np.inf)
    tree = gudhi.SimplexTree.create_from_array(edges, max_filtration=0)
    tree.expansion(degree + 1)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    expected = np.minimum(tree.persistence_intervals_in_dimension(degree), 0)
    bars = robust.nerve_barcode(density, degree=degree, delta=delta)
    np.testing.assert_array_equal(in_order(-bars), in_order(expected))


def test_nerve_of_a_cluttered_circle():
    densities = (robust.kde(circle_and_box(300, 150, seed), 0.2) for seed in range(20))
    longest = [lengths(robust.nerve_barcode(density, delta=0.15))[0] for density in densities]
    assert np.mean(longest) == pytest.approx(0.167, abs=0.02)


def test_nerve_refuses_distances_and_crowded_balls():
    X = circle_and_box(5000, 0, 0)
    with pytest.raises(TypeError, match="weighted_barcode"):
        robust.nerve_barcode(robust.distance(X))
    with pytest.raises(ValueError, match="Lower delta"):
        robust.nerve_barcode(robust.kde(X, 1.0), delta=0.75)


def test_the_default_nerve_keeps_a_loop_in_many_dimensions():
    density = robust.kde(datasets.circle(400, dim=50, noise=0.1))
    assert lengths(robust.nerve_barcode(density))[0] > 0.3 * np.median(density(density.cloud))
