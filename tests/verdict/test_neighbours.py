"""Skipping far points must give what measuring all of them gives."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.shapes import blur, ring
from cmpi_widget.geometry.cloud import Cloud
from cmpi_widget.geometry.metrics import Space
from cmpi_widget.verdict.neighbours import Neighbourhoods

RNG = np.random.default_rng(0)
CLOUDS = {
    "ring": blur(ring(900, RNG), RNG, 0.02),
    "heavy tails": RNG.standard_cauchy((700, 3)),
    "repeats": RNG.integers(12, size=(800, 2)).astype(float),
    "two rows": np.eye(2),
}


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize("name", CLOUDS)
def test_neighbours_are_those_of_all_the_distances(name, metric):
    X, everyone = CLOUDS[name], np.arange(len(CLOUDS[name]))
    points = Neighbourhoods(Space(Cloud(X), metric=metric).restrict(everyone), everyone)
    distances, k = cdist(X, X, metric), min(20, len(X) - 1)
    nearest, lengths, first = points.nearest(k)
    np.testing.assert_allclose(lengths, np.sort(distances)[:, 1 : k + 1], rtol=1e-11)
    np.testing.assert_allclose(lengths, np.take_along_axis(distances, nearest, 1), rtol=1e-11)
    assert (nearest != everyone[:, None]).all()
    np.testing.assert_array_equal(first, (distances == 0).argmax(axis=1))

    reach, seen = np.quantile(distances, 0.05), np.zeros(distances.shape, bool)
    for block, near, _ in points.within(reach, everyone[::2]):
        seen[np.ix_(block, near)] = True
    assert seen[:, ::2][distances[:, ::2] <= reach].all()
