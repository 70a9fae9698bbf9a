import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from cmpi_widget.files.intake import as_space
from cmpi_widget.geometry.metrics import METRICS, SPECTRAL

rng = np.random.default_rng(0)
POINTS = rng.random((45, 6))
ROWS = np.arange(len(POINTS))
NO_POINTS = ("precomputed", "shortest_path")
ON_BITS = ("dice", "hamming", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")


@pytest.mark.parametrize("metric", sorted({*METRICS, "minkowski"} - {*SPECTRAL, *NO_POINTS}))
def test_metrics_are_scipys_and_the_same_in_every_block(metric):
    points = (POINTS > 0.4) | np.eye(1, 6, dtype=bool) if metric in ON_BITS else POINTS
    space = as_space(points, metric=metric)
    matrix = space.distances(ROWS)
    np.testing.assert_allclose(matrix, squareform(pdist(points, metric)), rtol=1e-11, atol=1e-14)
    a, b = np.array([3, 30, 31, 44]), np.array([0, 4, 9, 17, 29, 32, 33, 40, 43])
    np.testing.assert_array_equal(space.between(a, b), matrix[np.ix_(a, b)])
    np.testing.assert_array_equal(space.distances(b[::-1]), matrix[np.ix_(b[::-1], b[::-1])])
    np.testing.assert_allclose(
        space.to_points(points[a] * 1.0, b), matrix[np.ix_(a, b)], atol=1e-14
    )


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "cosine", "correlation", "cityblock"]
)
@pytest.mark.parametrize("offset", [0, 1e8])
def test_wide_sparse_rows_give_the_dense_distances(metric, offset):
    dense = np.random.default_rng(1).exponential(size=(45, 400))
    dense[dense < 2.5] = 0
    dense[:, 0] += offset
    found = as_space(sparse.csr_array(dense), metric=metric).distances(ROWS)
    np.testing.assert_allclose(
        found, squareform(pdist(dense, metric)), rtol=1e-10, atol=400 * 2e-16
    )


@pytest.mark.parametrize(
    ("metric", "row", "message"),
    [("cosine", 0, "Row 7 is a zero vector"), ("correlation", 2, "Row 7 is constant")],
)
def test_undefined_distances_name_their_row(metric, row, message):
    points = POINTS.copy()
    points[7] = row
    with pytest.raises(ValueError, match=message):
        as_space(points, metric=metric).distances(ROWS)
    with pytest.raises(ValueError, match=message):  # also when it is in no sample
        as_space(points, metric=metric).distances(ROWS[:5])


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_constant_column_cannot_be_whitened(metric):
    with pytest.raises(ValueError, match=r"constant|dependent"):
        as_space(np.column_stack([POINTS, np.full(45, 0.1)]), metric=metric)
