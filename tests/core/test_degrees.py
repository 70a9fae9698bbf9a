"""Degrees 0 and 2 through the public functions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import cmpi_widget as cw
from cmpi_widget.core.elders import prim_seniority
from cmpi_widget.files.intake import as_space
from cmpi_widget.homology.edges import all_vertices
from cmpi_widget.homology.trees import prim_order, spanning_tree
from tests import references
from tests.references import in_order


@pytest.mark.parametrize("n", [1, 2, 256, 257, 700])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_seniority_from_blocks_is_prims_order_on_the_whole_matrix(n, metric):
    points = np.random.default_rng(n).integers(0, 12, (n, 3)).astype(float)
    job = prim_seniority(as_space(points, metric=metric).restrict(np.arange(n)), n)
    with pytest.raises(StopIteration) as finished:
        while True:
            next(job)
    whole = spanning_tree(all_vertices(cdist(points, points, metric)))
    np.testing.assert_array_equal(finished.value.value, prim_order(whole))


@pytest.mark.parametrize("degree", [0, 2])
def test_barcodes_and_matches(degree):
    distances, rows = references.small_cloud("non-metric", 14, 1), np.arange(1, 14)
    options = {"degree": degree, "metric": "precomputed"}
    bars = in_order(cw.barcode(distances, **options))
    assert len(bars) > 0
    np.testing.assert_array_equal(bars, references.gudhi_barcode(distances, degree))
    np.testing.assert_array_equal(
        in_order(cw.image_barcode(distances, rows, **options)),
        references.ranked_image_barcode(distances, rows, degree),
    )
    matches = cw.match(distances, range(14), [0, *range(14)], **options)
    np.testing.assert_array_equal(in_order(matches[["birth_a", "death_b"]].to_numpy()), bars)
    assert (matches.affinity == 1).all()


@pytest.mark.parametrize("centres", [[[0, 0], [9, 0], [18, 0]], [[0, 0], [9, 0], [4.5, 7.8]]])
def test_three_evenly_spaced_clusters_give_two_features(centres):
    rng = np.random.default_rng(0)
    cluster = rng.integers(3, size=900)
    points = np.array(centres)[cluster] + 0.4 * rng.normal(size=(900, 2))
    result = cw.cmpi(points, degree=0, sample_size=90, n_samples=20, n_jobs=1)
    prevalence = result.features.prevalence
    assert prevalence[1] > 0.7 and prevalence[1] > 2 * prevalence[2]
    assert {*cluster[result.cycle(0)].flat, *cluster[result.cycle(1)].flat} == {0, 1, 2}


@pytest.mark.parametrize("shape", ["sphere", "flat torus"])
def test_a_closed_surface_gives_one_void(shape):
    rng = np.random.default_rng(0)
    if shape == "sphere":
        points = rng.normal(size=(2000, 3))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    else:
        angles = rng.uniform(0, 2 * np.pi, (2000, 2))
        points = np.hstack([np.cos(angles), np.sin(angles)])
    points += 0.05 * rng.normal(size=points.shape)
    result = cw.cmpi(points, degree=2, sample_size=150, n_samples=10, n_jobs=1)
    prevalence = [*result.features.prevalence, 0]
    assert prevalence[0] > 0.4 and prevalence[0] > 4 * prevalence[1]
    cycle = result.cycle(0)
    assert cycle.shape[1] == 3 and references.is_cycle(cycle)
    assert (np.ptp(points[cycle.ravel()], axis=0) > 1.5).all()
